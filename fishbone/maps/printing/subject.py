"""What a page shows: which of the map's layers, and which part of the ground."""

from dataclasses import dataclass

import numpy as np

from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError, listing, warn
from fishbone.maps import drawing, selection, store
from fishbone.maps.document import Extent, MapDocument, Place, View
from fishbone.maps.drawing import AnyDrawing, Drawing
from fishbone.maps.mercator import Placement, enclosing, in_metres
from fishbone.maps.printing.frame import meet
from fishbone.maps.raster_drawing import glance

_MARGIN = 0.02  # around data, as a part of its size
_AROUND_A_POINT = 250  # metres each way


@dataclass(frozen=True)
class Subject:
    drawings: list[AnyDrawing]  # bottom first
    placements: list[Placement]  # one for each
    places: list[Place]
    bounds: Extent  # what must be on the page
    basemap: str = ""
    unplaced: str = ""  # why its one layer has no place on the earth


def subject_of(workspace: Workspace, document: MapDocument, main: str = "") -> Subject:
    """Around the layer `main` if one is named; else the view, if that shows anything; else everything."""
    drawings, view = _drawings(workspace, document, main), document.view
    placed, unplaced = [one for one in drawings if not one.unplaced], [one for one in drawings if one.unplaced]
    alone = next((one for one in unplaced if one.layer.name == (main or (view and view.alone))), None)
    if alone := alone or (unplaced[-1] if unplaced and not placed else None):
        _warn_of_unplaced([one for one in unplaced if one is not alone])
        assert alone.extent
        return Subject([alone], [_placement(workspace, alone)], [], _with_margin([alone.extent]), "", alone.unplaced)
    _warn_of_unplaced(unplaced)
    places = [in_metres((place.lon, place.lat) * 2) for place in document.places]
    extents = [one.extent for one in placed if one.extent] + places
    if not extents:
        raise FishBoneError(
            "bad_argument", "地图上没有可以画出的图层。请先用「添加图层」把数据放到地图上，或让图层显示。"
        )
    bounds = None
    if main:
        extents = [one.extent for one in placed if one.extent and one.layer.name == main] or extents
    elif view:
        seen = in_metres(view.extent)
        if any(shows(one, seen) for one in placed) or any(meet(place, seen) for place in places):
            bounds = _without_empty_sides(view, extents)
    placed += _selections(workspace, placed)
    placements = [_placement(workspace, one) for one in placed]
    return Subject(placed, placements, document.places, bounds or _with_margin(extents), document.basemap)


def is_cut(subject: Subject, bounds: Extent) -> bool:
    """Whether data that should be on the page reaches out of these bounds."""
    extents = [one.extent for one in subject.drawings if one.extent and meet(one.extent, subject.bounds)]
    corners = np.reshape(extents, (-1, 2)).clip(subject.bounds[:2], subject.bounds[2:])
    return bool((corners < bounds[:2]).any() or (corners > bounds[2:]).any())


def shows(one: AnyDrawing, bounds: Extent) -> bool:
    if one.extent is None or not meet(one.extent, bounds):
        return False
    return not isinstance(one, Drawing) or len(one.rows(bounds)) > 0


def _drawings(workspace: Workspace, document: MapDocument, main: str) -> list[AnyDrawing]:
    """The visible layers that have something to draw. One that cannot be read is left out, unless all are."""
    visible, found = [layer for layer in document.layers if layer.visible], []
    failures = 0
    for layer in visible:
        try:
            one = drawing.of(workspace, layer)
        except FishBoneError as error:
            failures += 1
            if failures == len(visible) or layer.name == main:
                raise
            warn("layer_left_out", f"「{layer.name}」没有画到图上。{error.message}")
            continue
        if one.notice:
            warn("layer_notice", f"「{layer.name}」：{one.notice}")
        if one.extent:
            found.append(one)
        else:
            warn("layer_left_out", f"「{layer.name}」没有可画的要素，没有画到图上。请检查它的数据和定义查询。")
    return found


def _selections(workspace: Workspace, drawings: list[AnyDrawing]) -> list[Drawing]:
    found = []
    for layer in (one.layer for one in drawings if one.layer.selection):
        item = store.require_source(workspace, layer)
        if (ids := selection.ids_of(item, layer.selection)) is not None:
            found.append(drawing.marks(item, ids, layer.where))
            found[-1].layer.name = layer.name
    return found


def _placement(workspace: Workspace, one: AnyDrawing) -> Placement:
    return (one.data if isinstance(one, Drawing) else glance(store.require_source(workspace, one.layer))).placement


def _warn_of_unplaced(left_out: list[AnyDrawing]) -> None:
    if left_out:
        names = listing(f"「{one.layer.name}」（{one.unplaced}）" for one in left_out)
        warn("layer_left_out", f"{names}不能与别的图层叠在一起，没有画到图上。请先定义坐标系，或缩放到它后单独出图。")


def _with_margin(extents: list[Extent]) -> Extent:
    west, south, east, north = enclosing(np.array(extents)) or extents[0]
    room = _MARGIN * max(east - west, north - south) or _AROUND_A_POINT
    return west - room, south - room, east + room, north + room


def _without_empty_sides(view: View, extents: list[Extent]) -> Extent:
    """A screen is much wider than paper. Keeping its empty left and right would shrink the map for nothing."""
    west, south, east, north = seen = in_metres(view.extent)
    if abs((east - west) * view.pixels[1] - (north - south) * view.pixels[0]) > 0.03 * (east - west) * view.pixels[1]:
        return seen  # not a screen's shape, so somebody asked for exactly this
    left, _, right, _ = _with_margin([extent for extent in extents if meet(extent, seen)])
    middle = (west + east) / 2
    reach = min(middle - west, max(middle - left, right - middle, (north - south) / 2))
    return middle - reach, south, middle + reach, north
