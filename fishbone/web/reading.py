"""What the page asks of a worker, besides running tools. Each function takes the workspace's folder first."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from fishbone.data import locks
from fishbone.data.items import LAYER_KINDS
from fishbone.data.layer import Layer, open_layer
from fishbone.data.workspace import Workspace
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.maps import old_drawing, scene, store
from fishbone.result import jsonable
from fishbone.session import Session
from fishbone.web.markup import is_shape_size

FIRST_ROWS = 100


@dataclass(frozen=True)
class Snapshot:
    """The workspace as last seen."""

    items: list[dict[str, Any]] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)
    map_layers: list[dict[str, Any]] = field(default_factory=list)
    problem: str = ""

    @property
    def layers(self) -> list[dict[str, Any]]:
        return [item for item in self.items if item["kind"] in LAYER_KINDS and not item.get("problem")]

    @cached_property
    def outline(self) -> str:
        """Differs when a layer or a field comes or goes."""
        return str(hash(str([(item["path"], item["geometry"], item["fields"]) for item in self.items])))


@dataclass(frozen=True)
class Table:
    """A layer's fields and first rows."""

    source: str
    name: str
    count: int
    has_shapes: bool
    fields: tuple[Field, ...]
    rows: dict[int, list[Any]]  # by row id


def snapshot(root: Path) -> Snapshot:
    session = Session(root)
    return Snapshot(
        session.overview()["items"],
        session.history(),
        [one | {"color": "#2f7ed8"} for one in scene.describe(Workspace(root))["layers"] if not one["missing"]],
    )


def shapes(root: Path, source: str, ids: Sequence[int] | None = None) -> str:
    return old_drawing.draw(_open(root, source), ids)


def attributes(root: Path, source: str, row_id: int) -> str:
    """JSON pairs of one row's field labels and values."""
    layer = _open(root, source)
    features = layer.read(_field_names(layer), shapes=False, ids=[row_id])
    labels = [field.alias or field.name for field in features.fields]
    return json.dumps([pair for row in _rows(features).values() for pair in zip(labels, row, strict=True)])


def table(root: Path, source: str) -> Table:
    layer = _open(root, source)
    features = layer.read(_field_names(layer), shapes=False, limit=FIRST_ROWS)
    return Table(source, layer.name, layer.count, layer.geometry != "none", features.fields, _rows(features))


def show(root: Path, sources: Sequence[str]) -> None:
    """Put on the map those of these layers that have shapes."""
    workspace = Workspace(root)
    for item in (workspace.at(workspace.split(source)) for source in sources):
        if item and item.kind in LAYER_KINDS and (geometry := open_layer(item).geometry) != "none":
            on_map = next((layer.name for layer in store.load(workspace).layers if layer.source == item.ref), None)
            store.show(workspace, item, geometry, on_map)


def set_visible(root: Path, name: str, visible: bool) -> None:
    with store.editing(Workspace(root)) as opened:
        for layer in opened.layers:
            if layer.name == name:
                layer.visible = visible


def remove(root: Path, name: str) -> None:
    with store.editing(Workspace(root)) as opened:
        opened.layers = [layer for layer in opened.layers if layer.name != name]


def _open(root: Path, source: str) -> Layer:
    item = Workspace(root).find(source, LAYER_KINDS)
    locks.check(item, "read")
    return open_layer(item)


def _field_names(layer: Layer) -> list[str]:
    return sorted((field.name for field in layer.fields if field.type != "OID"), key=is_shape_size)


def _rows(features: Features) -> dict[int, list[Any]]:
    columns = [jsonable(list(features.table[field.name].array)) for field in features.fields]
    return {int(number): [column[at] for column in columns] for at, number in enumerate(features.table.index)}
