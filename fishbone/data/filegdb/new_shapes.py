"""Shapely geometries to stored shapes."""

from dataclasses import dataclass

import numpy as np
import shapely
from shapely import GeometryType

from fishbone.data.filegdb.columns import Layout, Space
from fishbone.data.filegdb.rows import Cells, concatenate, grouped, sizes_of, spread, varints
from fishbone.errors import FishBoneError, warn

_POINT, _MULTIPOINT, _LINE, _POLYGON = 1, 2, 3, 4
# For each kind of class: its label, the geometries that it takes, and the shape's code for XY, Z, M and ZM.
_CLASSES = {
    _POINT: ("点", (GeometryType.POINT, GeometryType.MULTIPOINT), (1, 9, 21, 11)),
    _MULTIPOINT: ("多点", (GeometryType.POINT, GeometryType.MULTIPOINT), (8, 20, 28, 18)),
    _LINE: ("线", (GeometryType.LINESTRING, GeometryType.MULTILINESTRING), (3, 10, 23, 13)),
    _POLYGON: ("面", (GeometryType.POLYGON, GeometryType.MULTIPOLYGON), (5, 19, 25, 15)),
}
_NO_MEASURES = -2  # stands in place of a shape's whole list of M values


@dataclass(frozen=True)
class Encoded:
    cells: Cells
    snapped: np.ndarray  # the flat shapes as they are stored, for measuring; None where there is none
    extent: tuple[float, ...]  # the class's, grown to hold them


def encode_shapes(shapes: np.ndarray, layout: Layout, space: Space) -> Encoded:
    present = ~(shapely.is_missing(shapes) | shapely.is_empty(shapes))
    kind, filled = layout.shape_type, shapes[present]
    _check_fit(filled, layout)
    if kind == _POLYGON:
        filled = shapely.orient_polygons(filled, exterior_cw=True)
    axes = ["X", "Y", *"Z" * layout.has_z, *"M" * layout.has_m]
    coordinates, owner = shapely.get_coordinates(
        filled, include_z=layout.has_z, include_m=layout.has_m, return_index=True
    )
    if layout.has_z:
        coordinates[np.isnan(coordinates[:, 2]), 2] = 0
    counts = np.bincount(owner, minlength=len(filled))
    unmeasured = np.bincount(owner, np.isnan(coordinates[:, -1]) & layout.has_m, len(filled)) > 0
    origin = np.array([space.lattice[f"{axis}ORIGIN"] for axis in axes])
    scale = np.array([space.lattice[f"{'XY' if axis in 'XY' else axis}SCALE"] for axis in axes])
    coordinates[unmeasured[owner], -1] = origin[-1]
    steps = np.floor((coordinates - origin) * scale + 0.5)
    if not ((steps >= 0) & (steps < 2**53)).all():
        message = "有图形的坐标超出了目标要素类允许的范围。请检查它们的坐标系是否正确、带号是否一致。"
        raise FishBoneError("bad_argument", message)

    code = _CLASSES[kind][2][layout.has_z + 2 * layout.has_m]
    body = _bodies(filled, kind, steps.astype(np.int64), counts, unmeasured)
    content = concatenate([varints(np.full(len(filled), code)), *body])
    coordinates = steps / scale + origin
    coordinates[unmeasured[owner], -1] = np.nan
    snapped = np.full(len(shapes), None, object)
    snapped[present] = shapely.set_coordinates(shapely.force_2d(filled), coordinates[:, :2])
    cells = spread(concatenate([varints(sizes_of(content)), content]), present)
    return Encoded(cells, snapped, _grown(space.extent, coordinates))


def _check_fit(shapes: np.ndarray, layout: Layout) -> None:
    label, accepted, _ = _CLASSES[layout.shape_type]
    fits = np.isin(shapely.get_type_id(shapes), accepted)
    if layout.shape_type == _POINT:
        fits &= shapely.get_num_coordinates(shapes) == 1
    if not fits.all():
        message = f"有 {(~fits).sum()} 个图形不是{label}，不能放进{label}要素类。请先筛选或转换它们。"
        raise FishBoneError("bad_argument", message)
    if (not layout.has_z and shapely.has_z(shapes).any()) or (not layout.has_m and shapely.has_m(shapes).any()):
        warn("z_dropped", "目标要素类不存高程（Z）或测量值（M），新图形的这些值没有写入。")


def _bodies(
    shapes: np.ndarray, kind: int, steps: np.ndarray, counts: np.ndarray, unmeasured: np.ndarray
) -> list[Cells]:
    """The pieces of each shape after its code. `steps` are the vertices on the lattice, `counts` of them a shape."""
    if kind == _POINT:
        steps = steps + 1
        steps[unmeasured, -1] = 0
        return [varints(axis) for axis in steps.T]
    starts = counts.cumsum() - counts
    low, high = np.minimum.reduceat(steps[:, :2], starts), np.maximum.reduceat(steps[:, :2], starts)
    box = [varints(values) for values in (*low.T, *(high - low).T)]
    if kind != _MULTIPOINT:
        part_counts, part_sizes = _parts(shapes, kind)
        leading = np.delete(part_sizes, part_counts.cumsum() - 1)  # the size of the last part is implied
        box = [varints(part_counts), *box, grouped(varints(leading), part_counts - 1)]
    moves = np.diff(steps, axis=0, prepend=0)
    moves[starts] = steps[starts]
    pieces = [varints(counts), *box, grouped(varints(moves[:, :2].ravel(), signed=True), 2 * counts)]
    pieces += [grouped(varints(axis, signed=True), counts) for axis in moves.T[2:]]
    if unmeasured.any():
        marks = varints(np.full(unmeasured.sum(), _NO_MEASURES), signed=True)
        pieces[-1:] = [spread(pieces[-1].filter(~unmeasured), ~unmeasured), spread(marks, unmeasured)]
    return pieces


def _parts(shapes: np.ndarray, kind: int) -> tuple[np.ndarray, np.ndarray]:
    """How many paths or rings each shape has, and how many vertices each of those has."""
    parts, owner = shapely.get_parts(shapes, return_index=True)
    if kind == _POLYGON:
        parts, polygon = shapely.get_rings(parts, return_index=True)
        owner = owner[polygon]
    sizes = shapely.get_num_coordinates(parts)
    return np.bincount(owner[sizes > 0], minlength=len(shapes)), sizes[sizes > 0]


def _grown(extent: tuple[float, ...], coordinates: np.ndarray) -> tuple[float, ...]:
    """A class without shapes has NaN for its extent."""
    grown = list(extent)
    for values, (low, high) in zip(coordinates.T, [(0, 2), (1, 3), (4, 5), (6, 7)], strict=False):
        grown[low] = float(np.fmin.reduce(values, initial=extent[low]))
        grown[high] = float(np.fmax.reduce(values, initial=extent[high]))
    return tuple(grown)
