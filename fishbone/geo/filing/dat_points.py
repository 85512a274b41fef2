"""A point layer as the five columns of a CASS point file."""

import math
from collections.abc import Iterator

import numpy as np
import shapely

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.cells import parse_number
from fishbone.geo.features import GEOMETRY_LABELS, Features
from fishbone.geo.fields import Field
from fishbone.geo.filing.dat import Point
from fishbone.geo.filing.text import as_cells, field_called, texts

FIELDS = (
    Field("点号", "TEXT"),
    Field("编码", "TEXT"),
    *(Field(name, "DOUBLE") for name in ("东坐标", "北坐标", "高程")),
)
_SOURCES = ("点号 点名 名称 name 编号", "编码 地物编码 代码 code", "高程 z h elevation ele 海拔 标高")
_COORDINATES = ("东坐标", "北坐标", "x", "y", "经度", "纬度")


def as_dat(features: Features) -> Features:
    """Rounded as they will be written. A height comes from a field if there is one, or else from the shape."""
    if not len(features) or (shapely.get_num_coordinates(features.shapes) != 1).any():
        held = f"是{GEOMETRY_LABELS[features.geometry]}图层" if len(features) else "没有可写的点"
        raise FishBoneError(
            "unsupported", f"DAT 只能存点，而「{features.name}」{held}。可先用「界址点」或转换图形得到点。"
        )
    name, code, height = sources = [field_called(features, names) for names in _SOURCES]
    if lost := [
        one.name for one in features.fields if one.name not in sources and one.name.lower() not in _COORDINATES
    ]:
        warn(
            "attributes_dropped",
            f"DAT 只有点号、编码、坐标和高程，{listing(lost)} 未写入。"
            "要用某个字段，请在导出的字段里写“字段名:高程”这样。",
        )
    east, north, heights = shapely.get_coordinates(features.shapes, include_z=True).T
    if height:
        stated = np.array([parse_number(text) for text in texts(features, height)], dtype=float)
        heights = np.where(np.isnan(stated), heights, stated)
    if (unknown := np.isnan(heights)).any():
        warn("no_height", f"{unknown.sum()} 个点没有高程，这一列留空，编号：{listing(features.table.index[unknown])}。")
    names = texts(features, name) if name else [str(number) for number in range(1, len(features) + 1)]
    east, north = (values.round(_decimals(features)) for values in (east, north))
    columns = (as_cells(names), as_cells(texts(features, code)), east, north, heights.round(3))
    return Features.build(features.name, dict(zip(FIELDS, columns, strict=True)), shapely.points(east, north), "point")


def lines_of(points: Features) -> Iterator[str]:
    digits = _decimals(points)
    for name, code, east, north, height in points.table.itertuples(index=False):
        place = f"{east:.{digits}f}", f"{north:.{digits}f}", "" if math.isnan(height) else f"{height:.3f}"
        yield Point(name, code, *place).line()


def _decimals(points: Features) -> int:
    """To the millimetre, also where the numbers may be degrees."""
    return 8 if np.abs(shapely.total_bounds(points.shapes)).max() <= 180 else 3
