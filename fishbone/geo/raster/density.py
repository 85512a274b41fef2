"""Kernel density, with Silverman's quartic kernel as in ArcGIS."""

import numpy as np
import pandas as pd
import shapely

from fishbone.errors import FishBoneError
from fishbone.geo.features import Features
from fishbone.geo.measure import lengths
from fishbone.geo.raster.band import Band, computed
from fishbone.geo.raster.grid import Grid, Window
from fishbone.geo.raster.ground import Ground, grid_over
from fishbone.geo.series import round_down
from fishbone.survey.area import single_parts

MAX_WORK = 2_000_000_000  # points times the cells that each reaches
_EXACT_WORK = 100_000_000
_MAX_PIECES = 20_000_000
_BATCH = 2**20


def default_radius(features: Features, weights: np.ndarray) -> float:
    """Silverman's rule of thumb, from the spread of the features about their mean centre."""
    grid = grid_over(features, None)
    dx, dy = Ground(grid, features.name).middle
    points, owners = shapely.get_coordinates(shapely.centroid(features.shapes), return_index=True)
    places = np.transpose(grid.position(*points.T)) * (dy, dx)
    counted = places[weights[owners] > 0]
    away = np.hypot(*(counted - counted.mean(axis=0)).T) if len(counted) else np.zeros(1)
    spread = np.sqrt(np.mean(away**2))
    if spread < 0.01:
        raise FishBoneError("bad_argument", "要素太少或都在一处，定不出搜索半径。请填写搜索半径，如 500米。")
    return float(f"{0.9 * min(spread, np.median(away) / np.sqrt(np.log(2)) or spread) * len(counted) ** -0.2:.3g}")


def density(features: Features, weights: np.ndarray, radius: float, metres: float | None) -> Band:
    """Weight for each square kilometre; a line weighs for each kilometre of its length."""
    if (weights < 0).any():
        raise FishBoneError("bad_argument", "权重字段里有负数，算不了密度。请先筛选，或换一个字段。")
    if metres is not None and metres > radius / 2:
        raise FishBoneError(
            "bad_argument", f"像元（{metres:g} 米）超过了搜索半径（{radius:g} 米）的一半，会漏掉要素。请减小像元大小。"
        )
    if metres is None:
        usual = Ground(grid_over(features, None, radius), features.name).middle[0]
        metres = min(max(usual, round_down(radius / 20)), round_down(radius / 4))
    grid = grid_over(features, metres, radius * 1.02)
    rows, columns, weights = _masses(features, weights, grid)
    stamp = (2 * radius / metres + 2) ** 2
    if len(rows) * stamp > _EXACT_WORK:
        rows, columns, weights = _pooled(rows, columns, weights, max(radius / metres / 20, 0.25))
    if len(rows) * stamp > MAX_WORK or stamp > 4 * _BATCH:
        raise FishBoneError("too_large", "要素多而像元比搜索半径小得多，计算量太大。请加大像元大小，或减小搜索半径。")
    dx, dy, _ = Ground(grid, features.name).at(rows, columns) / radius
    down, right = (int(1 / side.min(initial=1)) + 1 for side in (dy, dx))
    peaks = weights * 3 / (np.pi * radius**2) * 1e6

    def compute(window: Window) -> np.ndarray:
        wide = window.grown(2 * max(down, right) + 1)
        cells, reach = np.zeros(wide.size), window.grown(max(down, right))
        near = np.flatnonzero(
            (rows >= reach.top) & (rows < reach.bottom) & (columns >= reach.left) & (columns < reach.right)
        )
        for batch in np.array_split(near, int(len(near) * stamp / _BATCH) + 1):
            ys = np.floor(rows[batch, None]).astype(int) + np.arange(-down, down + 1)
            xs = np.floor(columns[batch, None]).astype(int) + np.arange(-right, right + 1)
            north = ((ys + 0.5 - rows[batch, None]) * dy[batch, None]) ** 2
            east = ((xs + 0.5 - columns[batch, None]) * dx[batch, None]) ** 2
            shares = np.maximum(1 - north[:, :, None] - east[:, None], 0) ** 2 * peaks[batch, None, None]
            places = (ys[:, :, None] - wide.top) * wide.shape[1] + xs[:, None] - wide.left
            np.add.at(cells, places.ravel(), shares.ravel())
        return cells.reshape(wide.shape)[window.shifted(-wide.top, -wide.left).slices]

    return Band(features.name, grid, computed(compute))


def _masses(features: Features, weights: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions on the grid and their weights. A line is cut into pieces of half a cell."""
    if features.geometry != "line":
        points, owners = shapely.get_coordinates(features.shapes, return_index=True)
        return *grid.position(*points.T), weights[owners]
    step, spans = min(grid.dx, grid.dy) / 2, shapely.length(features.shapes)
    if np.nansum(spans) / step > _MAX_PIECES:
        raise FishBoneError("too_large", "线太长而像元太小，计算量太大。请加大像元大小。")
    parts, owners = single_parts(features.shapes)
    points, paths = shapely.get_coordinates(shapely.segmentize(parts, step), return_index=True)
    first = np.flatnonzero(paths[1:] == paths[:-1])
    starts, ends, owners = points[first], points[first + 1], owners[paths[first]]
    kilometres = np.hypot(*(ends - starts).T) / spans[owners] * lengths(features).values[owners] / 1000
    return *grid.position(*((starts + ends) / 2).T), weights[owners] * kilometres


def _pooled(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, cells: float) -> np.ndarray:
    """Points in one small square become one at their centre of weight, which keeps the total."""
    table = pd.DataFrame({"row": rows * weights, "column": columns * weights, "weight": weights})
    sums = table.groupby([rows // cells, columns // cells]).sum().to_numpy().T
    sums = sums[:, sums[2] > 0]
    return np.array([sums[0] / sums[2], sums[1] / sums[2], sums[2]])
