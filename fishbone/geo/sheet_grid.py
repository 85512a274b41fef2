"""The map sheets that a layer falls on, and their frames."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import shapely
from pyproj import CRS

from fishbone.errors import FishBoneError
from fishbone.geo.crs import is_local, moved, own_lonlat, project, transformer
from fishbone.geo.crs_checks import DEFINE_FIRST
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.zones import extent_of
from fishbone.survey.area import single_parts
from fishbone.survey.sheets import EAST_LIMIT, NORTH_LIMIT, Sheet, scale_label, sheet_size

MAX_SHEETS = 50_000
HEADINGS = {
    "sheet": "图幅号",
    "west": "西经度",
    "south": "南纬度",
    "east": "东经度",
    "north": "北纬度",
    "area": "理论面积",
}
_STEP = 10 / 3600  # degrees between a frame's vertices: in a Gauss plane its chords then stay within about 1 mm
_SLIVER = 1e-7  # degrees, about 1 cm: a polygon drawn along a frame does not reach into the next sheet
_ROUNDING = 1e-11  # degrees: a point on an edge may be stored a little short of it


def sheets_under(features: Features, scale: int, whole_extent: bool) -> list[Sheet]:
    """In reading order, on the layer's own datum."""
    if features.crs is None or is_local(features.crs):
        raise FishBoneError("missing_crs", f"「{features.name}」没有大地坐标系，定不出图幅。{DEFINE_FIRST}")
    parts = single_parts(project(features, own_lonlat(features.crs)).shapes)[0]
    if not len(parts):
        return []
    west, south, east, north = extent_of(shapely.bounds(parts))
    if min(west, south) < 0 or east >= EAST_LIMIT or north >= NORTH_LIMIT:
        raise FishBoneError(
            "bad_argument",
            f"「{features.name}」位于经度 {west:.2f}° 至 {east:.2f}°、纬度 {south:.2f}° 至 {north:.2f}°，"
            f"超出了东经 0° 至 {EAST_LIMIT}°、北纬 0° 至 {NORTH_LIMIT}° 的分幅范围。请核对坐标系，或先裁剪。",
        )
    if whole_extent:
        parts = np.array([shapely.multipoints([(west, south), (east, north)]).envelope])
    size = np.tile(np.array(sheet_size(scale), float), 2)
    cells = _cells((shapely.bounds(parts) + _ROUNDING) // size, scale)
    boxes = np.c_[cells, cells + 1] * size
    is_area, is_met = shapely.get_dimensions(parts) == 2, np.zeros(len(cells), bool)
    for some, margin in ((parts[is_area], _SLIVER * np.array([1, 1, -1, -1])), (parts[~is_area], -_ROUNDING)):
        is_met[shapely.STRtree(shapely.box(*(boxes + margin).T)).query(some, "intersects")[1]] = True
    return [Sheet(scale, across, up) for across, up in cells[is_met].tolist()]


def _cells(spans: np.ndarray, scale: int) -> np.ndarray:
    """Every cell within any of these first and last columns and rows."""
    cells: set[tuple[int, int]] = set()
    for left, bottom, right, top in np.unique(spans.astype(int), axis=0).tolist():
        if max(len(cells), (right - left + 1) * (top - bottom + 1)) > MAX_SHEETS:
            raise FishBoneError(
                "too_large", f"{scale_label(scale)} 的图幅超过了 {MAX_SHEETS} 幅。请换小一些的比例尺，或缩小范围。"
            )
        cells.update(product(range(left, right + 1), range(bottom, top + 1)))
    return np.array(sorted(cells, key=lambda cell: (-cell[1], cell[0])))


def facts(sheet: Sheet, crs: CRS) -> dict[str, Any]:
    """Under the keys of `HEADINGS`."""
    assert crs.ellipsoid is not None
    area = sheet.area(crs.ellipsoid.semi_major_metre, crs.ellipsoid.semi_minor_metre)
    return dict(zip(HEADINGS, (sheet.number, *map(float, sheet.bounds), area), strict=True))


def frames(rows: Sequence[dict[str, Any]], crs: CRS) -> Features:
    """A polygon for each sheet's `facts`."""
    columns = {key: [row[key] for row in rows] for key in HEADINGS}
    boxes = shapely.box(*(np.array(columns[side], float) for side in ("west", "south", "east", "north")))
    shapes = moved(shapely.segmentize(boxes, _STEP), transformer(own_lonlat(crs), crs).transform)
    fields = {Field(name, "TEXT" if key == "sheet" else "DOUBLE"): columns[key] for key, name in HEADINGS.items()}
    return Features.build("图幅", fields, shapes, "polygon", crs)
