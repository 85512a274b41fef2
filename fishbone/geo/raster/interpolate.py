"""A surface through measured points."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import shapely

from fishbone.errors import FishBoneError, warn
from fishbone.geo.derived import warn_rows
from fishbone.geo.features import Features
from fishbone.geo.guards.tables import warn_if_code, warn_if_missing
from fishbone.geo.raster.band import Band, computed
from fishbone.geo.raster.grid import Grid, Window
from fishbone.geo.raster.ground import Ground
from fishbone.geo.shapes import XY_TOLERANCE, is_blank
from fishbone.geo.statistics import as_numbers

NEIGHBOURS = 12
MAX_CELLS = {"idw": 25_000_000, "tin": 100_000_000, "kriging": 4_000_000}
_FEWEST = {"idw": 2, "tin": 3, "kriging": 6}
_BATCH = 20_000
Estimate = Callable[[np.ndarray], np.ndarray]


def with_numbers(features: Features, field: str) -> tuple[Features, np.ndarray]:
    """The features that have a shape and a value, and those values. A null is never taken for zero."""
    definition = features.field(field)
    if not definition.is_number and definition.type != "TEXT":
        raise FishBoneError("bad_argument", f"字段「{field}」不是数字。请改用数字字段。")
    numbers = as_numbers(definition, features.table[field])
    warn_if_code(definition, features.table[field])
    warn_if_missing(definition, numbers, nulls_are_reported=True)
    values = numbers.to_numpy(float, na_value=np.nan)
    blank = ~np.isfinite(values) | is_blank(features.shapes)
    warn_rows("null_values", features, blank, f"没有图形或「{field}」是空值，没有参与计算")
    return features.take(~blank), values[~blank]


def interpolated(features: Features, values: np.ndarray, grid: Grid, method: str) -> tuple[Band, str]:
    """The surface, and a sentence on how it was made."""
    dx, dy = Ground(grid, features.name).middle
    points, owners = shapely.get_coordinates(features.shapes, return_index=True)
    rows, columns = grid.position(*points.T)
    places, values = _merge_twins(np.c_[columns * dx, rows * dy], values[owners])
    if len(places) < _FEWEST[method]:
        raise FishBoneError(
            "bad_argument", f"这种插值至少要 {_FEWEST[method]} 个位置不同的点，现在只有 {len(places)} 个。请补充数据。"
        )
    estimate, how = {"idw": _idw, "tin": _tin, "kriging": _kriging}[method](places, values)

    def compute(window: Window) -> np.ndarray:
        rows, columns = window.centres()
        wanted = np.stack(np.meshgrid(columns * dx, rows * dy), axis=-1).reshape(-1, 2)
        batches = [estimate(wanted[start : start + _BATCH]) for start in range(0, len(wanted), _BATCH)]
        return np.concatenate(batches).reshape(window.shape)

    band = Band(features.name, grid, computed(compute))
    band.check_size(MAX_CELLS[method], "这种插值", "请加大像元大小。")
    return band, f"用了 {len(places)} 个点，{how}。"


def _merge_twins(places: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    table = pd.DataFrame({"x": places[:, 0], "y": places[:, 1], "value": values})
    groups = table.groupby(list((places / XY_TOLERANCE).round().T))
    if differing := int((groups["value"].nunique() > 1).sum()):
        warn("duplicate_points", f"有 {differing} 处位置上有几个取值不同的点，已取它们的平均值。")
    merged = groups.mean().to_numpy()
    return merged[:, :2], merged[:, 2]


def _neighbours(places: np.ndarray) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
    from scipy.spatial import KDTree

    tree = KDTree(places)
    return lambda wanted: tree.query(wanted, min(NEIGHBOURS, len(places)))


def _idw(places: np.ndarray, values: np.ndarray) -> tuple[Estimate, str]:
    nearest = _neighbours(places)

    def estimate(wanted: np.ndarray) -> np.ndarray:
        distances, found = nearest(wanted)
        weights = np.maximum(distances, 1e-9) ** -2
        return (weights * values[found]).sum(axis=1) / weights.sum(axis=1)

    return estimate, f"反距离权重法（幂 2，最近 {NEIGHBOURS} 个点）"


def _tin(places: np.ndarray, values: np.ndarray) -> tuple[Estimate, str]:
    from scipy.interpolate import LinearNDInterpolator
    from scipy.spatial import QhullError

    try:
        return LinearNDInterpolator(places, values), "三角网线性插值，点的凸包之外为无数据"
    except QhullError:
        raise FishBoneError("bad_argument", "这些点都在一条直线上，构不成三角网。请改用反距离权重法。") from None


def _kriging(places: np.ndarray, values: np.ndarray) -> tuple[Estimate, str]:
    nearest = _neighbours(places)
    nugget, reach = _fit_variogram(places, values)

    def variogram(distances: np.ndarray) -> np.ndarray:
        return np.where(distances > 1e-9, nugget + (1 - nugget) * _spherical(distances / reach), 0)

    def estimate(wanted: np.ndarray) -> np.ndarray:
        distances, found = nearest(wanted)
        count, (x, y) = found.shape[1], places[found].transpose(2, 0, 1)
        matrices = np.ones((len(wanted), count + 1, count + 1))
        matrices[:, :count, :count] = variogram(np.hypot(x[:, None] - x[..., None], y[:, None] - y[..., None]))
        matrices[:, count, count] = 0
        weights = np.linalg.solve(matrices, np.c_[variogram(distances), np.ones(len(wanted))][..., None])
        return (weights[:, :count, 0] * values[found]).sum(axis=1)

    if nugget > 0.9:
        warn("no_spatial_pattern", "这些点的取值与位置几乎无关，克里金的结果接近邻近点的平均值，请谨慎使用。")
    return estimate, f"普通克里金法（球状模型，变程 {reach:.0f} 米，块金占 {nugget:.0%}，最近 {NEIGHBOURS} 个点）"


def _spherical(share: np.ndarray) -> np.ndarray:
    share = np.minimum(share, 1)
    return share * (1.5 - 0.5 * share * share)


def _fit_variogram(places: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """The nugget's share of the sill, and the range. Near lags with many pairs weigh most."""
    from scipy.optimize import nnls
    from scipy.spatial.distance import pdist

    chosen = np.random.default_rng(0).permutation(len(places))[:2000]
    distances, halves = pdist(places[chosen]), pdist(values[chosen, None], "sqeuclidean") / 2
    farthest = distances.max() / (2 if len(chosen) > 30 else 1)
    pairs = pd.DataFrame({"lag": distances, "half": halves})[distances <= farthest]
    bins = pairs.groupby((pairs["lag"] / farthest * 15).astype(int))
    lags, halves = bins.mean().to_numpy().T
    weights = np.sqrt(bins.size().to_numpy()) / lags
    fits = []
    for reach in np.linspace(0.1, 2, 39) * farthest:
        terms = np.c_[np.ones(len(lags)), _spherical(lags / reach)]
        (nugget, rest), misfit = nnls(terms * weights[:, None], halves * weights)
        fits.append((misfit, float(nugget / (nugget + rest or 1)), float(reach)))
    return min(fits)[1:]
