"""The workspace's map: which layers it shows, and how."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from filelock import FileLock

from fishbone import storage
from fishbone.data.items import Item
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError
from fishbone.geo.fields import free_name

FORMAT = 1
_COLORS = ("#2f7ed8", "#f28f2c", "#3aa876", "#d9534f", "#8e6bbf", "#17a5b5", "#c9a227", "#d9669f", "#7a8b3c", "#8a6d5a")
_DRAWING_ORDER = {"polygon": 0, "mixed": 0, "line": 1, "multipoint": 2, "point": 2}


@dataclass
class MapLayer:
    name: str
    source: str  # relative to the workspace
    geometry: str
    color: str
    visible: bool = True


@dataclass
class MapDocument:
    layers: list[MapLayer] = field(default_factory=list)  # bottom first

    def add(self, item: Item, geometry: str, name: str | None = None) -> MapLayer:
        """Show the item, above the layers of its own kind of shape and below those it would hide."""
        same = next((layer for layer in self.layers if layer.source == item.ref and name in (None, layer.name)), None)
        if same:
            same.geometry, same.visible = geometry, True
            return same
        used = [layer.color for layer in self.layers]
        name = free_name(name or item.name, (layer.name for layer in self.layers))
        layer = MapLayer(name, item.ref, geometry, min(_COLORS, key=used.count))
        below = sum(_DRAWING_ORDER[other.geometry] <= _DRAWING_ORDER[geometry] for other in self.layers)
        self.layers.insert(below, layer)
        return layer


def load(workspace: Workspace) -> MapDocument:
    stored = storage.load(workspace.store / "map.json", version=FORMAT) or {"layers": []}
    try:
        return MapDocument([MapLayer(**layer) for layer in stored["layers"]])
    except (KeyError, TypeError) as error:
        raise storage.damaged(workspace.store / "map.json") from error


@contextmanager
def editing(workspace: Workspace) -> Iterator[MapDocument]:
    workspace.store.mkdir(exist_ok=True)
    with FileLock(workspace.store / "map.lock"):
        document = load(workspace)
        yield document
        storage.save(workspace.store / "map.json", asdict(document), version=FORMAT)


def show(workspace: Workspace, item: Item, geometry: str, name: str | None = None) -> MapLayer:
    with editing(workspace) as document:
        # A layer whose data is gone is kept, so that undo brings it back, until its name is wanted.
        wanted = (name or item.name).casefold()
        document.layers = [
            layer for layer in document.layers if layer.name.casefold() != wanted or source_of(workspace, layer)
        ]
        return document.add(item, geometry, name)


def source_of(workspace: Workspace, layer: MapLayer) -> Item | None:
    """The layer's data, or None while it is missing."""
    try:
        return workspace.at(workspace.split(layer.source))
    except FishBoneError:
        return None


def find(workspace: Workspace, name: str) -> Item | None:
    """The data of the map layer with this name."""
    layer = next((layer for layer in load(workspace).layers if layer.name.casefold() == name.casefold()), None)
    return source_of(workspace, layer) if layer else None
