"""Shapes from the coordinates in a table's columns."""

import re
from dataclasses import replace

import numpy as np
import shapely
from pyproj import CRS

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.crs_names import crs_label
from fishbone.geo.features import Features, Geometry
from fishbone.geo.fields import Field
from fishbone.geo.points.columns import (
    ASK_FOR_COLUMNS,
    COMPASS_NAMES,
    DEGREE_NAMES,
    HEIGHT_NAMES,
    WKT_START,
    in_china,
    is_easting,
    is_named,
    is_northing,
    may_be_surveyors,
    mostly,
    pair_by_name,
    pair_by_range,
    read_coordinates,
    split_pairs,
    wkt_field,
)

CGCS2000 = 4490
_KINDS: dict[int, Geometry] = {0: "point", 1: "line", 3: "polygon", 4: "multipoint", 5: "line", 6: "polygon"}
_NO_CRS = "表里看不出坐标系，所以没有设置；知道的话请填上「坐标系」再转一次。"


def table_to_points(
    table: Features,
    *,
    x: str | None = None,
    y: str | None = None,
    z: str | None = None,
    wkt: str | None = None,
    crs: CRS | None = None,
) -> tuple[Features, str]:
    """Every row with its shape, and a sentence that says which columns and which datum were used.

    `crs` is the one that the coordinates are in. Columns that are not named are found by name, or else by range.
    """
    if bool(x) != bool(y) or (x and wkt):
        raise FishBoneError("bad_argument", f"坐标要么是两个字段，要么是一个 WKT 字段。{ASK_FOR_COLUMNS}")
    pair = (table.field(x), table.field(y)) if x and y else None if wkt else pair_by_name(table, crs)
    text = None if pair else table.field(wkt) if wkt else wkt_field(table)
    if text:
        shapes, crs, sentence = _from_wkt(table, text, crs)
    else:
        shapes, crs, sentence = _from_columns(table, pair, z, crs, is_chosen=bool(x))
    missing = shapely.is_missing(shapes)
    if missing.all():
        raise FishBoneError("bad_argument", f"「{table.name}」没有一行有可用的坐标。{ASK_FOR_COLUMNS}")
    if missing.any():
        rows = listing(table.table.index[missing], 30)
        warn("no_coordinates", f"{missing.sum()} 行的坐标为空、读不出或超出范围，已保留但没有图形。行号：{rows}。")
    if text and table.table[text.name].count() == (~missing).sum():  # all are shapes now, and too long for a shapefile
        fields = tuple(field for field in table.fields if field != text)
        table = replace(table, fields=fields, table=table.table.drop(columns=text.name))
    kinds = {_KINDS.get(kind, "mixed") for kind in np.unique(shapely.get_type_id(shapes[~missing])).tolist()}
    geometry = kinds.pop() if len(kinds) == 1 else "multipoint" if kinds == {"point", "multipoint"} else "mixed"
    return replace(table, shapes=shapes, geometry=geometry, crs=crs), sentence


def as_shapes(table: Features, crs: CRS | None) -> tuple[Features, str]:
    """A table on its way to a format of shapes, which will be in `crs`. Plane coordinates are taken to be in it."""
    if not wkt_field(table) and not pair_by_name(table, crs):
        return table, ""
    made, sentence = table_to_points(table)
    return table_to_points(table, crs=crs) if made.crs is None and crs is not None else (made, sentence)


def _from_columns(
    table: Features, pair: tuple[Field, Field] | None, z: str | None, crs: CRS | None, *, is_chosen: bool
) -> tuple[np.ndarray, CRS | None, str]:
    if pair and pair[0] == pair[1]:
        east, north = split_pairs(table.table[pair[0].name])
    elif pair:
        east, north = (read_coordinates(table, field) for field in pair)
    else:
        pair, east, north = pair_by_range(table)
    names = [field.name for field in pair]
    usable = np.isfinite(east) & np.isfinite(north)
    if not usable.any():
        raise FishBoneError("bad_argument", f"「{names[0]}」和「{names[1]}」里没有可用的坐标。{ASK_FOR_COLUMNS}")
    is_degrees = _is_degrees(pair, east[usable], north[usable], crs)
    if not is_degrees and is_named(pair[0], *DEGREE_NAMES) and mostly(in_china(east / 1e4, north / 1e4)[usable]):
        cause = f"「{names[0]}」的值（如 {east[usable][0]:.10g}）不是度。"
        raise FishBoneError("ambiguous", cause + "如果是连写的度分秒，请在两列的列名里加上“度分秒”后重做。")
    is_swapped = _is_swapped(east[usable], north[usable], is_degrees, crs)
    if is_swapped is None and not (is_chosen or is_degrees or crs) and may_be_surveyors(pair):
        cause = f"「{names[0]}」「{names[1]}」不像高斯坐标，看不出哪个朝北（测量上 X 朝北，GIS 和 CAD 里 X 朝东）。"
        raise FishBoneError("ambiguous", cause + ASK_FOR_COLUMNS)
    if is_swapped:
        if is_chosen or is_named(pair[0], DEGREE_NAMES[0], COMPASS_NAMES[0]):
            warn("axes_swapped", f"从数值看，「{names[0]}」是南北方向，「{names[1]}」是东西方向，已对调。")
        east, north, names = north, east, names[::-1]
    if mostly((in_china(east, north) if is_degrees else is_northing(north))[usable]):
        usable &= (east != 0) & (north != 0)  # among such points, 0 means unknown
    if is_degrees:
        usable &= (np.abs(east) <= 180) & (np.abs(north) <= 90)
    _warn_of_outliers(table, east, north, usable, is_degrees)
    crs, datum = _datum(crs, is_degrees, east[usable], names)
    heights, height_name = _heights(table, z, usable)
    shapes = np.full(len(table), None, dtype=object)
    shapes[usable] = shapely.points(np.column_stack([east, north, *heights])[usable])
    roles = ("经度", "纬度") if is_degrees else ("东坐标", "北坐标")
    sentence = f"以「{names[0]}」为{roles[0]}、「{names[1]}」为{roles[1]}" + f"、「{height_name}」为高程" * bool(
        heights
    )
    return shapes, crs, f"{sentence}；{datum}"


def _from_wkt(table: Features, field: Field, crs: CRS | None) -> tuple[np.ndarray, CRS | None, str]:
    # Only the six plain kinds: nested collections can exhaust the parser's stack.
    texts = [
        text if isinstance(text, str) and WKT_START.match(text) else None for text in table.table[field.name].tolist()
    ]
    shapes = shapely.from_wkt(np.array(texts, dtype=object), on_invalid="ignore")
    east, north = shapely.get_coordinates(shapes).T
    is_degrees = mostly(in_china(east, north)) if crs is None else crs.is_geographic and mostly(np.abs(east) <= 180)
    crs, datum = _datum(crs, is_degrees, east, [field.name]) if len(east) else (crs, "")
    return shapes, crs, f"图形取自「{field.name}」的 WKT 文本；{datum}"


def _is_degrees(pair: tuple[Field, Field], east: np.ndarray, north: np.ndarray, crs: CRS | None) -> bool:
    if not mostly((np.abs(east) <= 180) & (np.abs(north) <= 180)):
        return False
    if (crs and crs.is_geographic) or is_named(pair[0], *DEGREE_NAMES):
        return True
    return not is_named(pair[0], *COMPASS_NAMES) and (mostly(in_china(east, north)) or mostly(in_china(north, east)))


def _is_swapped(east: np.ndarray, north: np.ndarray, is_degrees: bool, crs: CRS | None) -> bool | None:
    """None where the numbers cannot tell."""
    if is_degrees:
        return mostly(np.abs(north) > 90) or mostly(in_china(north, east))
    if crs and not _false_easting(crs):
        return False
    if mostly(is_northing(east) & is_easting(north)):
        return True
    return False if mostly(is_northing(north) & (is_easting(east) | (east > 6e6))) else None


def _false_easting(crs: CRS) -> float:
    parameters = crs.coordinate_operation.params if crs.coordinate_operation else []
    return next((float(parameter.value) for parameter in parameters if parameter.name == "False easting"), 0)


def _warn_of_outliers(
    table: Features, east: np.ndarray, north: np.ndarray, usable: np.ndarray, is_degrees: bool
) -> None:
    usual = in_china(east, north) if is_degrees else is_easting(east) & is_northing(north)
    if mostly(usual[usable]) and (strays := usable & ~usual).any():
        rows = listing(table.table.index[strays], 30)
        warn("far_points", f"{strays.sum()} 行的坐标远离其余的点，可能漏了数字或两列写反了，请核对。行号：{rows}。")


def _datum(crs: CRS | None, is_degrees: bool, east: np.ndarray, names: list[str]) -> tuple[CRS | None, str]:
    middle = float(np.median(east)) if len(east) else 0
    zone = int(middle // 1e6) if 13e6 <= middle < 46e6 else 0
    if re.search(r"gcj|bd[-_]?09|火星|高德|百度|腾讯", "".join(names), re.IGNORECASE):
        warn("shifted_datum", f"从列名「{names[0]}」看，坐标来自互联网地图，带有几百米的偏移，这里没有纠偏。")
    if crs is None and is_degrees:
        return CRS.from_epsg(
            CGCS2000
        ), "表里没有写坐标系，按 CGCS2000 经纬度（EPSG:4490）处理；取自高德、百度等地图的坐标会偏几百米。"
    if crs is None:
        return None, "这是平面坐标，" + f"东坐标以 {zone} 开头，像是带号，但" * bool(zone) + _NO_CRS
    if crs.is_geographic != is_degrees:
        cause = (
            f"坐标是{'经纬度' if is_degrees else '平面坐标'}（如 {middle:.10g}），与坐标系「{crs_label(crs)}」不符。"
        )
        raise FishBoneError(
            "suspect_crs", cause + "请写表里的坐标本来所在的坐标系，或先不写；要换坐标系，请生成后再投影。"
        )
    prefix = int(_false_easting(crs) // 1e6)
    if _false_easting(crs) % 1e6 == 500000 and (zone or prefix >= 13) and zone != prefix:
        zoned = f"的带号是 {zone}" if zone else "不带带号"
        cause = f"东坐标（如 {middle:.10g}）{zoned}，与坐标系「{crs_label(crs)}」不符。"
        raise FishBoneError("suspect_crs", cause + "请改用带号一致的坐标系，或先不写。")
    return crs, f"坐标系为 {crs_label(crs)}。"


def _heights(table: Features, z: str | None, usable: np.ndarray) -> tuple[list[np.ndarray], str]:
    """One column of heights, or none. A missing height is never taken as 0."""
    found = (
        [table.field(z)]
        if z
        else [field for field in table.fields if field.is_number and is_named(field, HEIGHT_NAMES)]
    )
    if len(found) != 1:
        return [], ""
    heights = read_coordinates(table, found[0])
    if (unknown := usable & ~np.isfinite(heights)).any():
        rows = listing(table.table.index[unknown], 30)
        warn(
            "no_heights",
            f"{unknown.sum()} 行的「{found[0].name}」不是数字，所以点都不带 Z 值，高程仍在属性里。行号：{rows}。",
        )
        return [], ""
    return [heights], found[0].name
