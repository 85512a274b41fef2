"""What can be seen from points, by carrying the horizon outwards one ring of cells at a time."""

import numpy as np
import shapely

from fishbone.errors import FishBoneError
from fishbone.geo.crs import align
from fishbone.geo.derived import warn_rows
from fishbone.geo.features import Features
from fishbone.geo.raster.band import Band, Class, held
from fishbone.geo.raster.classes import ramp
from fishbone.geo.raster.grid import Window
from fishbone.geo.raster.ground import Ground
from fishbone.geo.raster.zonal import sample
from fishbone.progress import tracked

MAX_CELLS = 25_000_000
MAX_OBSERVERS = 250
_DROP = (1 - 0.13) / (2 * 6_371_000)  # the earth's curvature less refraction, for each square metre of distance
_NO_HORIZON = -1e6


def viewshed(heights: Band, observers: Features, eye: float, target: float, reach: float | None) -> tuple[Band, int]:
    """How many observers see each cell, and how many there are. Each stands at the centre of its cell."""
    ground = Ground(heights.grid, heights.name)
    rows, columns = _stations(heights, align(observers, heights.footprint))
    sides = ground.at(rows + 0.5, columns + 0.5)[:2].T
    area = heights.grid.whole
    if reach is not None:
        around = Window(int(rows.min()), int(columns.min()), int(rows.max()) + 1, int(columns.max()) + 1)
        area = around.grown(int(reach / sides.min()) + 1).within(area)
    part = heights.part(area)
    part.check_size(MAX_CELLS, "可视域分析", "请填写最远距离，或先用「裁剪栅格」取出一部分。")
    z = part.whole()
    counts, reached = np.zeros(z.shape, "float32"), np.full(z.shape, reach is None)
    for row, column, (dx, dy) in tracked(
        list(zip(rows - area.top, columns - area.left, sides, strict=True)), "正在分析视线"
    ):
        squares = np.add.outer(((np.arange(len(z)) - row) * dy) ** 2, ((np.arange(z.shape[1]) - column) * dx) ** 2)
        near = squares <= (np.inf if reach is None else reach**2)
        squares *= -_DROP
        squares += z
        counts += _visible(np.subtract(squares, z[row, column] + eye, out=squares), row, column, target) & near
        reached |= near
    counts[np.isnan(z) | ~reached] = np.nan
    names = ["可见"] if len(rows) == 1 else [f"{count} 个点可见" for count in range(1, len(rows) + 1)]
    seen = map(Class, names, ramp(len(rows), ((116, 196, 118), (0, 68, 27))))
    classes = dict(enumerate([Class("不可见", (189, 189, 189)), *seen]))
    return Band(heights.name, part.grid, held(counts), "uint8", classes=classes), len(rows)


def _stations(heights: Band, observers: Features) -> tuple[np.ndarray, np.ndarray]:
    points, owners = shapely.get_coordinates(observers.shapes, return_index=True)
    if len(points) > MAX_OBSERVERS:
        raise FishBoneError("too_large", f"观察点有 {len(points)} 个，超过了 {MAX_OBSERVERS} 个。请先筛选出一部分。")
    stands = ~np.isnan(sample(heights, points))
    if not stands.any():
        raise FishBoneError(
            "bad_argument", f"「{observers.name}」没有一个点落在「{heights.name}」有高程的范围内。请核对位置和坐标系。"
        )
    left_out = np.bincount(owners[~stands], minlength=len(observers)) > 0
    warn_rows("outside_raster", observers, left_out, "所在处没有高程，没有参与分析")
    rows, columns = np.floor(heights.grid.position(*points[stands].T)).astype(int)
    return rows.clip(max=heights.grid.height - 1), columns.clip(max=heights.grid.width - 1)  # the edge is inside


def _visible(above_eye: np.ndarray, row: int, column: int, target: float) -> np.ndarray:
    seen = np.zeros(above_eye.shape, bool)
    seen[row, column] = True
    for z, out, start, middle in ((above_eye, seen, row, column), (above_eye.T, seen.T, column, row)):
        for step in (1, -1):
            _sweep(z[start::step], out[start::step], middle, target)
    return seen


def _sweep(z: np.ndarray, seen: np.ndarray, middle: int, target: float) -> None:
    """The quarter that fans out from (0, middle). The horizon is the steepest rise for each row of distance so far."""
    offsets, horizon = np.zeros(1, int), np.full(1, _NO_HORIZON)
    for ring in range(1, len(z)):
        span = slice(max(middle - ring, 0), min(middle + ring + 1, z.shape[1]))
        ours = np.arange(span.start, span.stop) - middle
        before = np.interp(ours * (ring - 1) / ring, offsets, horizon)
        seen[ring, span] = (z[ring, span] + target) / ring >= before - 1e-9
        offsets, horizon = ours, np.fmax(before, z[ring, span] / ring)
