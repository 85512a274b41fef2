"""Where the map looks: extents, scales, and bringing layers into view."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import shapely
from pyproj import CRS

from fishbone.data import glimpse
from fishbone.data.items import Item
from fishbone.data.layer import Layer, open_layer
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError
from fishbone.geo.crs import is_local, moved
from fishbone.geo.features import Features
from fishbone.maps import mercator, store
from fishbone.maps.document import Extent, MapDocument, MapLayer, View

CHINA = (73.0, 17.0, 136.0, 54.0)
VIEW_NAME = "当前范围"
_PIXEL_METRES = 0.0254 / 96
_LEAST_SPAN = 300  # metres on the plane, shown around a single point
_UNNOTICED = 16  # a layer this many times smaller than the view is too small to notice


def place_of(workspace: Workspace, layer: MapLayer) -> tuple[Extent | None, str]:
    """The bounds of what the layer shows, on the plane, and why that is no real place, if it is not."""
    from fishbone.maps import drawing

    if layer.geometry != "raster" and not layer.where:
        data = open_layer(store.require_source(workspace, layer))
        if data.count > glimpse.FEW_ROWS and data.extent:  # its header will do
            placement = mercator.Placement.of(data.crs, np.array([data.extent]))
            if not placement.unplaced:
                return placement.bounds(data.extent), ""
    drawn = drawing.of(workspace, layer)
    return drawn.extent, drawn.unplaced


def full_bounds(workspace: Workspace, layers: Sequence[MapLayer]) -> tuple[Extent | None, str]:
    """The bounds of those layers that have a place. If none has, the name of one to look at alone."""
    boxes, alone = [], ""
    for layer in layers:
        with suppress(FishBoneError):  # the list of layers says what is wrong with it
            bounds, unplaced = place_of(workspace, layer)
            alone = layer.name if unplaced else alone
            boxes += [bounds] if bounds and not unplaced else []
    return (mercator.enclosing(np.array(boxes)), "") if boxes else (None, alone)


def show_bounds(document: MapDocument, bounds: Extent | None, alone: str = "", *, always: bool = True) -> None:
    """Frame these bounds with a margin. Unless `always`, a view that shows them is kept, and so is having none."""
    view = document.view
    if alone:
        store.look_at(document, view.extent if view else CHINA, alone)
    elif bounds:
        (west, south, east, north), least = bounds, _LEAST_SPAN * (bounds[:2] == bounds[2:])
        room = max(0.04 * max(east - west, north - south), least / 2, 15)
        above = max(room, 0.11 * (north - south))  # clear of the page's toolbar
        framed = west - room, south - above, east + room, north + above
        if always or (view and (view.alone or not _is_well_seen(framed, mercator.in_metres(view.extent)))):
            store.look_at(document, mercator.in_degrees(framed))


def pan_to(document: MapDocument, x: float, y: float) -> None:
    """Centre on a place that is out of sight, at the same scale."""
    if document.view:
        west, south, east, north = mercator.in_metres(document.view.extent)
        across, down = (east - west) / 2, (north - south) / 2
        if document.view.alone or not (west < x < east and south < y < north):
            store.look_at(document, mercator.in_degrees((x - across, y - down, x + across, y + down)))


def add(workspace: Workspace, item: Item, geometry: str, name: str | None = None) -> MapLayer:
    """Put data on the map. The view moves only if the data would not be noticed in it."""
    layer = store.show(workspace, item, geometry, name)
    reveal(workspace, [layer], always=False)
    return layer


def reveal(workspace: Workspace, layers: Sequence[MapLayer], *, always: bool) -> None:
    found = full_bounds(workspace, layers)
    with store.editing(workspace) as document:
        show_bounds(document, *found, always=always)


def current(workspace: Workspace, document: MapDocument) -> View:
    """The view; before any page has shown the map, all its visible layers."""
    if document.view is None:
        show_bounds(document, *full_bounds(workspace, [layer for layer in document.layers if layer.visible]))
    if document.view is None:
        raise FishBoneError("not_found", "地图上还没有内容，也就没有范围。请先添加图层，或在页面里打开地图。")
    if document.view.alone:
        raise FishBoneError(
            "missing_crs", f"地图正在单独显示位置不明的「{document.view.alone}」，没有地理范围。请先「缩放到全图」。"
        )
    return document.view


def scale_of(view: View) -> float:
    """N of 1:N, from west to east at the centre of a screen of 96 pixels to the inch."""
    west, south, east, north = mercator.in_metres(view.extent)
    pixel = max((east - west) / view.pixels[0], (north - south) / view.pixels[1])
    return pixel * mercator.ground_per_metre((south + north) / 2)[0] / _PIXEL_METRES


def at_scale(view: View, scale: float) -> Extent:
    west, south, east, north = mercator.in_metres(view.extent)
    x, y = (west + east) / 2, (south + north) / 2
    across, down = (side / 2 * scale * _PIXEL_METRES / mercator.ground_per_metre(y)[0] for side in view.pixels)
    return mercator.in_degrees((x - across, y - down, x + across, y + down))


def as_seen(shape: shapely.Geometry, crs: CRS | None) -> tuple[shapely.Geometry, CRS]:
    """A shape in the map's degrees, moved into `crs` so that it lies on that system's layers as it did on screen."""
    crs = crs if crs is not None and not is_local(crs) else CRS.from_epsg(4490)
    flat = shapely.segmentize(moved(np.array([shape]), mercator.from_lonlat), 2000)  # what looks straight stays so
    placed = moved(flat, mercator.Placement(crs, "", (0, 0), 1).from_plane)
    return (placed[0], crs) if np.isfinite(shapely.get_coordinates(placed)).all() else as_seen(shape, None)


def usual_crs(workspace: Workspace) -> CRS | None:
    """The system of most of the visible layers."""
    systems: Counter[CRS] = Counter()
    for layer in store.load(workspace).layers:
        with suppress(FishBoneError):
            if layer.visible and layer.geometry != "raster":
                data = open_layer(store.require_source(workspace, layer))
                if data.crs and data.extent and not mercator.Placement.of(data.crs, np.array([data.extent])).unplaced:
                    systems[data.crs] += 1
    return max(systems, key=lambda crs: systems[crs], default=None)


def view_layer(workspace: Workspace, crs: CRS | None) -> Layer:
    """The view as a layer of one rectangle."""
    west, south, east, north = current(workspace, store.load(workspace)).extent
    shape, crs = as_seen(shapely.box(max(west, -180), south, min(east, 180), north), crs)
    item = Item(VIEW_NAME, workspace.store / VIEW_NAME, "view", "feature_class")
    features = Features.build(VIEW_NAME, {}, [shape], "polygon", crs)
    return Layer(item, (), "polygon", crs, 1, shape.bounds, lambda *_: features)


def _is_well_seen(bounds: Extent, seen: Extent) -> bool:
    boxes = shapely.box(*np.transpose([bounds, seen]))
    is_inside = shapely.intersection(*boxes).area > shapely.area(boxes).min() / 2
    shares = [max(bounds[side + 2] - bounds[side], 1500) / (seen[side + 2] - seen[side]) for side in (0, 1)]
    return bool(is_inside) and max(shares) > 1 / _UNNOTICED
