"""From features to cells and back."""

import numpy as np
import pandas as pd
import shapely

from fishbone.errors import FishBoneError
from fishbone.geo.derived import warn_rows
from fishbone.geo.features import Features, Geometry
from fishbone.geo.fields import Field
from fishbone.geo.raster.band import Band, Class, computed
from fishbone.geo.raster.classes import MAX_CODE, distinct_classes
from fishbone.geo.raster.cover import Cover
from fishbone.geo.raster.grid import Grid, Window
from fishbone.progress import tracked

MAX_CELLS = 50_000_000
MAX_POINTS = 2_000_000
MAX_CORNERS = 10_000_000


def rasterized(features: Features, field: str | None, grid: Grid) -> Band:
    """Where features overlap, the later one wins. Text becomes classes numbered from 1; without a field, all is 1."""
    values, dtype, classes = _burn_values(features, field)
    blank = np.isnan(values)
    warn_rows("null_values", features, blank, f"的「{field}」是空值，没有写进栅格")
    features, values = features.take(~blank), values[~blank]
    cover = Cover(features, grid)

    def owners(window: Window) -> np.ndarray:
        last = np.full(window.size, -1)
        for shapes, cells in cover.cells(window):
            np.maximum.at(last, cells, shapes)
        return last

    placed, overruled = np.zeros((2, len(features)), bool)
    for window in tracked(grid.windows(), "正在检查要素"):
        last = owners(window)
        for shapes, cells in cover.cells(window):
            placed[shapes] = True
            overruled[shapes[values[shapes] != values[last[cells]]]] = True
    warn_rows("smaller_than_cell", features, ~placed, "没有占到像元（比像元小，或在范围之外），栅格里没有它们")
    warn_rows("overlap", features, overruled, "与取值不同的要素落在同一像元，这些像元取排在后面的要素的值")
    lookup = np.append(values, np.nan)
    opener = computed(lambda window: lookup[owners(window)].reshape(window.shape))
    return Band(features.name, grid, opener, dtype, classes=classes)


def _burn_values(features: Features, name: str | None) -> tuple[np.ndarray, str, dict[int, Class]]:
    if name is None:
        return np.ones(len(features)), "uint8", distinct_classes({1: features.name})
    field, column = features.field(name), features.table[name]
    if field.is_number:
        dtype = {"FLOAT": "float32", "DOUBLE": "float64"}.get(field.type, "uint8")
        return column.to_numpy(float, na_value=np.nan), dtype, {}
    codes, texts = pd.factorize(column.astype("str").replace("", None), sort=True)
    if len(texts) > MAX_CODE:
        raise FishBoneError("too_large", f"字段「{name}」有 {len(texts)} 种值，超过了 {MAX_CODE} 种。请改用数字字段。")
    return np.where(codes < 0, np.nan, codes + 1), "uint8", distinct_classes(dict(enumerate(texts, 1)))


def polygons(band: Band, field: str) -> Features:
    """One polygon for each patch of equal cells that share a side."""
    from rasterio.features import shapes

    band.check_size(MAX_CELLS, "栅格转面")
    numbers: dict[float, int] = {}
    codes = np.zeros(band.grid.whole.shape, "int32")  # 0 is NoData
    for window, cells in band.windows("正在读取栅格"):
        local, found = pd.factorize(cells.ravel())
        if (found % 1).any():
            raise FishBoneError(
                "bad_argument",
                f"「{band.name}」的像元值带小数，几乎每个像元都会成为一个面。请先「重分类」，或改为转成点。",
            )
        lookup = np.array([*(numbers.setdefault(value, len(numbers) + 1) for value in found), 0])
        codes[window.slices] = lookup[local].reshape(window.shape)
    south, east = codes[1:] != codes[:-1], codes[:, 1:] != codes[:, :-1]
    if np.count_nonzero((south[:, 1:] | south[:, :-1]) & (east[1:] | east[:-1])) > MAX_CORNERS:
        raise FishBoneError(
            "too_large", f"图斑太碎，拐点超过了 {MAX_CORNERS // 10_000} 万个。请先重分类、加大像元，或裁剪出一部分。"
        )
    patches = shapes(codes, codes > 0, transform=band.grid.profile()["transform"])
    made = [(shapely.geometry.shape(shape), int(code)) for shape, code in patches]
    values = np.array([np.nan, *numbers])[[code for _, code in made]]
    return _features(band, field, values, [shape for shape, _ in made], "polygon")


def points(band: Band, field: str) -> Features:
    """A point at the centre of each cell that has a value, row by row."""
    found, count = [], 0
    for window, cells in band.windows("正在读取栅格"):
        rows, columns = np.nonzero(~np.isnan(cells))
        found.append([rows + window.top, columns + window.left, cells[rows, columns]])
        if (count := count + len(rows)) > MAX_POINTS:
            raise FishBoneError("too_large", f"会生成超过 {MAX_POINTS // 10_000} 万个点。请加大像元，或先裁剪栅格。")
    table = np.hstack(found)
    rows, columns, values = table[:, np.lexsort(table[1::-1])]
    values = band.as_typed(values)
    return _features(band, field, values, list(shapely.points(*band.grid.xy(rows + 0.5, columns + 0.5))), "point")


def _features(band: Band, name: str, values: np.ndarray, shapes: list[object], geometry: Geometry) -> Features:
    is_long = not (values % 1).any() and np.abs(values).max(initial=0) < 2**31
    columns: dict[Field, object] = {Field(name, "LONG" if is_long else "DOUBLE"): values}
    if names := {code: each.name for code, each in band.classes.items() if each.name}:
        columns[Field("类别" if name != "类别" else "类别名称", "TEXT")] = pd.Series(values).map(names)
    return Features.build(band.name, columns, shapes, geometry, band.grid.crs)
