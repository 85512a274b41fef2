"""Shapes from the coordinates in a table's columns."""

import re
import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.features import Features, Geometry
from fishbone.geo.fields import Field

CGCS2000 = 4490
_CHINA_LON, _CHINA_LAT = (73, 136), (3, 54)
# Names of the column that runs east and of the one that runs north. X and Y can be either.
_DEGREE_NAMES = (
    r".*经度.*|东经|(.*[ _])?(lon|lng|long|longitude)([ _].*)?|jd|l",
    r".*纬度.*|北纬|(.*[ _])?(lat|latitude)([ _].*)?|wd|b",
)
_COMPASS_NAMES = (r".*(东坐标|横坐标).*|东|e|east|easting|e坐标", r".*(北坐标|纵坐标).*|北|n|north|northing|n坐标")
_LETTER_NAMES = tuple(rf"(.*[ _\u4e00-\u9fff])?{axis}([ _]?(坐标|coord)值?)?" for axis in "xy")
_HEIGHT_NAMES = r"高程.?|海拔|(坐标_?|point_)?[zh](坐标)?|elev|elevation|alt|altitude"
_PART = r"(\d{1,3}(?:\.\d+)?)"
_ANGLE = re.compile(
    rf"([东西南北][经纬]|[NSEW+-])? ?{_PART}"
    rf"(?:[°o度:\- ] ?(?:{_PART}(?:[′'’分:\- ] ?(?:{_PART}[″\"”秒′'’]*)?)?)?)? ?([NSEW])?"
)
_WKT = re.compile(r"\s*(MULTI)?(POINT|LINESTRING|POLYGON)\s*(Z|M|ZM)?\s*\(", re.IGNORECASE)
_PAIR = r"^\s*[(\[（]?\s*(-?\d+\.\d+)\s*[,，; ]\s*(-?\d+\.\d+)\s*[)\]）]?\s*$"
_KINDS: dict[int, Geometry] = {0: "point", 1: "line", 3: "polygon", 4: "multipoint", 5: "line", 6: "polygon"}
_NO_CRS = "表里看不出坐标系，所以没有设置；知道的话请定义坐标系。"
_NAME_COLUMNS = "请写明 x（东西方向：经度或东坐标）和 y（南北方向：纬度或北坐标）各是哪个字段。"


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
        raise FishBoneError("bad_argument", f"坐标要么是两个字段，要么是一个 WKT 字段。{_NAME_COLUMNS}")
    pair = (table.field(x), table.field(y)) if x and y else None if wkt else _pair_by_name(table, crs)
    text = None if pair else table.field(wkt) if wkt else _wkt_field(table)
    if text:
        shapes, crs, sentence = _from_wkt(table, text, crs)
    else:
        shapes, crs, sentence = _from_columns(table, pair, z, crs, is_chosen=bool(x))
    missing = shapely.is_missing(shapes)
    if missing.all():
        raise FishBoneError("bad_argument", f"「{table.name}」没有一行有可用的坐标。{_NAME_COLUMNS}")
    if missing.any():
        rows = listing(table.table.index[missing], 30)
        warn("no_coordinates", f"{missing.sum()} 行的坐标为空、读不出或超出范围，已保留但没有图形。行号：{rows}。")
    kinds = {_KINDS.get(kind, "mixed") for kind in np.unique(shapely.get_type_id(shapes[~missing])).tolist()}
    geometry = kinds.pop() if len(kinds) == 1 else "multipoint" if kinds == {"point", "multipoint"} else "mixed"
    return replace(table, shapes=shapes, geometry=geometry, crs=crs), sentence


def _from_columns(
    table: Features, pair: tuple[Field, Field] | None, z: str | None, crs: CRS | None, *, is_chosen: bool
) -> tuple[np.ndarray, CRS | None, str]:
    if pair and pair[0] == pair[1]:
        east, north = _split(table.table[pair[0].name])
    elif pair:
        east, north = (_coordinates(table, field) for field in pair)
    else:
        pair, east, north = _pair_by_range(table)
    names = [field.name for field in pair]
    usable = np.isfinite(east) & np.isfinite(north)
    if not usable.any():
        raise FishBoneError("bad_argument", f"「{names[0]}」和「{names[1]}」里没有可用的坐标。{_NAME_COLUMNS}")
    is_degrees = _is_degrees(pair, east[usable], north[usable], crs)
    if not is_degrees and _is_named(pair[0], *_DEGREE_NAMES) and _share(_in_china(east / 1e4, north / 1e4)[usable]):
        cause = f"「{names[0]}」的值（如 {east[usable][0]:.10g}）不是度。"
        raise FishBoneError("ambiguous", cause + "如果是连写的度分秒，请在两列的列名里加上“度分秒”后重做。")
    is_swapped = _is_swapped(east[usable], north[usable], is_degrees, crs)
    if is_swapped is None and not (is_chosen or is_degrees or crs) and _may_be_surveyors(pair):
        cause = f"「{names[0]}」「{names[1]}」不像高斯坐标，看不出哪个朝北（测量上 X 朝北，GIS 和 CAD 里 X 朝东）。"
        raise FishBoneError("ambiguous", cause + _NAME_COLUMNS)
    if is_swapped:
        if is_chosen or _is_named(pair[0], _DEGREE_NAMES[0], _COMPASS_NAMES[0]):
            warn("axes_swapped", f"从数值看，「{names[0]}」是南北方向，「{names[1]}」是东西方向，已对调。")
        east, north, names = north, east, names[::-1]
    if is_degrees or _share(_is_northing(north[usable])):
        usable &= (east != 0) & (north != 0) if not is_degrees or _share(_in_china(east, north)[usable]) else True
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
    texts = [text if isinstance(text, str) and _WKT.match(text) else None for text in table.table[field.name].tolist()]
    shapes = shapely.from_wkt(np.array(texts, dtype=object), on_invalid="ignore")
    east, north = shapely.get_coordinates(shapes).T
    is_degrees = _share(_in_china(east, north)) if crs is None else crs.is_geographic and _share(np.abs(east) <= 180)
    crs, datum = _datum(crs, is_degrees, east, [field.name]) if len(east) else (crs, "")
    return shapes, crs, f"图形取自「{field.name}」的 WKT 文本；{datum}"


def _is_named(field: Field, *patterns: str) -> bool:
    for name in (field.name, field.alias):
        bare = re.sub(r"\(.*\)|\[.*\]|/(m|米)$", "", unicodedata.normalize("NFKC", name).casefold()).strip()
        if "经纬度" not in bare and any(re.fullmatch(pattern, bare) for pattern in patterns):
            return True
    return False


def _may_be_surveyors(pair: tuple[Field, Field]) -> bool:
    """ArcGIS's own POINT_X runs east."""
    return (
        _is_named(pair[0], _LETTER_NAMES[0])
        and not _is_named(pair[0], "point_x", _COMPASS_NAMES[0])
        and "东" not in pair[0].name
    )


def _pair_by_name(table: Features, crs: CRS | None) -> tuple[Field, Field] | None:
    styles = [_DEGREE_NAMES, _COMPASS_NAMES, _LETTER_NAMES]
    if crs and not crs.is_geographic:
        styles = [*styles[1:], styles[0]]
    for style in styles:
        east, north = ([f for f in table.fields if _is_named(f, name) and _has_coordinates(table, f)] for name in style)
        if len(east) == len(north) == 1:
            # A single letter is also a width or a length, unless the values agree.
            is_vague = style is _DEGREE_NAMES and len(east[0].name) == 1
            if not is_vague or _share(_in_china(*(_coordinates(table, field) for field in (*east, *north)))):
                return east[0], north[0]
        elif east and north:
            names = listing(field.name for field in east + north)
            raise FishBoneError("ambiguous", f"「{table.name}」有不止一组坐标字段：{names}。{_NAME_COLUMNS}")
    return None


def _has_coordinates(table: Features, field: Field) -> bool:
    return any(np.isfinite(_angle(value)) for value in table.table[field.name].dropna()[:200].tolist())


def _pair_by_range(table: Features) -> tuple[tuple[Field, Field], np.ndarray, np.ndarray]:
    measured = {}
    for field in table.fields:
        values = table.table[field.name].dropna()[:200]
        if field.type == "TEXT" and _share(np.isfinite(_split(values)[0])):
            return (field, field), *_split(table.table[field.name])
        numbers = np.array([_angle(value) for value in values.tolist()])
        # Coordinates have many decimals, which counts, ages and most areas lack.
        if _share(np.abs(numbers - numbers.round(2)) > 1e-9):
            measured[field] = numbers
    for tests in ((lambda v: _within(v, _CHINA_LON), lambda v: _within(v, _CHINA_LAT)), (_is_easting, _is_northing)):
        east, north = ([field for field, values in measured.items() if np.mean(test(values)) > 0.9] for test in tests)
        if len(east) == len(north) == 1:
            warn(
                "columns_guessed", f"列名看不出坐标，「{east[0].name}」「{north[0].name}」是按数值范围认出的，请核对。"
            )
            return (east[0], north[0]), _coordinates(table, east[0]), _coordinates(table, north[0])
    names = listing((field.name for field in table.fields), 40)
    raise FishBoneError("not_found", f"看不出「{table.name}」的哪两列是坐标（现有字段：{names}）。{_NAME_COLUMNS}")


def _wkt_field(table: Features) -> Field | None:
    texts = {field: table.table[field.name].dropna()[:200].tolist() for field in table.fields if field.type == "TEXT"}
    return next((field for field, values in texts.items() if _share([bool(_WKT.match(v)) for v in values])), None)


def _split(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The two numbers of cells such as 121.48,31.22."""
    first, second = values.astype("str").str.extract(_PAIR).astype(float).to_numpy().T
    return first, second


def _coordinates(table: Features, field: Field) -> np.ndarray:
    column = table.table[field.name]
    values = (
        column.to_numpy(float, na_value=np.nan) if field.is_number else np.array([_angle(v) for v in column.tolist()])
    )
    present = values[np.isfinite(values)]
    is_angle = _is_named(field, *_DEGREE_NAMES)
    is_spelled_out = not field.is_number and column.astype("str").str.contains("[°度]").any()
    if re.search(r"度分秒|dms|mmss", field.name + field.alias, re.IGNORECASE) and not is_spelled_out:
        return _unpack(values / 10000 if _share(np.abs(present) > 1000) else values)
    distinct = np.unique(present)
    # In decimal degrees, four values in ten would have 60 or more in the place of the seconds.
    if (
        is_angle
        and not is_spelled_out
        and len(np.unique(np.floor(distinct * 10000) % 100)) >= 15
        and np.isfinite(_unpack(distinct)).all()
    ):
        advice = "如果是，请在列名里加上“度分秒”后重做，否则位置会差出很远。"
        warn("maybe_dms", f"「{field.name}」已按十进制的度读入，但数值很像 度.分秒（121.2908 即 121°29′08″）。{advice}")
    return values


def _unpack(values: np.ndarray) -> np.ndarray:
    """Degrees from the surveyor's 121.290815, which is 121°29′08.15″."""
    whole, seconds = np.divmod(np.round(np.abs(values) * 10000, 7), 100)
    degrees, minutes = np.divmod(whole, 100)
    return np.where(
        (minutes < 60) & (seconds < 60), np.sign(values) * (degrees + minutes / 60 + seconds / 3600), np.nan
    )


def _angle(value: object) -> float:
    """A number, or the degrees that text such as 东经121°29′08″ spells; NaN for anything else."""
    if not isinstance(value, str):
        return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else np.nan
    text = " ".join(unicodedata.normalize("NFKC", value).replace("−", "-").split())
    if re.fullmatch(r"[+-]?(\d{1,3}(,\d{3})+(?=\.)|\d+)(\.\d*)?([eE][+-]?\d+)?", text):
        return float(text.replace(",", ""))
    if not (match := _ANGLE.fullmatch(text)):
        return np.nan
    degrees, minutes, seconds = (float(part or 0) for part in match.group(2, 3, 4))
    if minutes >= 60 or seconds > 60 or (match[3] and degrees % 1) or (match[4] and minutes % 1):
        return np.nan
    sign = -1 if re.search("[-SW西南]", (match[1] or "") + (match[5] or "")) else 1
    return sign * (degrees + minutes / 60 + seconds / 3600)


def _share(holds: np.ndarray | list[bool]) -> bool:
    """Whether it holds for most."""
    return bool(2 * np.count_nonzero(holds) > len(holds))


def _within(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return (values >= limits[0]) & (values <= limits[1])


def _in_china(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    return _within(lon, _CHINA_LON) & _within(lat, _CHINA_LAT)


def _is_northing(values: np.ndarray) -> np.ndarray:
    return _within(values, (1e6, 6e6))


def _is_easting(values: np.ndarray) -> np.ndarray:
    """Six digits, or eight with a zone from 13 to 45 in front."""
    return _within(values, (1e5, 1e6)) | _within(values, (13e6, 46e6))


def _is_degrees(pair: tuple[Field, Field], east: np.ndarray, north: np.ndarray, crs: CRS | None) -> bool:
    if not _share((np.abs(east) <= 180) & (np.abs(north) <= 180)):
        return False
    if (crs and crs.is_geographic) or _is_named(pair[0], *_DEGREE_NAMES):
        return True
    return not _is_named(pair[0], *_COMPASS_NAMES) and (
        _share(_in_china(east, north)) or _share(_in_china(north, east))
    )


def _is_swapped(east: np.ndarray, north: np.ndarray, is_degrees: bool, crs: CRS | None) -> bool | None:
    """None where the numbers cannot tell."""
    if is_degrees:
        return _share(np.abs(north) > 90) or _share(_in_china(north, east))
    if crs and not _false_easting(crs):
        return False
    if _share(_is_northing(east) & _is_easting(north)):
        return True
    return False if _share(_is_northing(north) & (_is_easting(east) | (east > 6e6))) else None


def _false_easting(crs: CRS) -> float:
    parameters = crs.coordinate_operation.params if crs.coordinate_operation else []
    return next((float(parameter.value) for parameter in parameters if parameter.name == "False easting"), 0)


def _warn_of_outliers(
    table: Features, east: np.ndarray, north: np.ndarray, usable: np.ndarray, is_degrees: bool
) -> None:
    usual = _in_china(east, north) if is_degrees else _is_easting(east) & _is_northing(north)
    if _share(usual[usable]) and (strays := usable & ~usual).any():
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
        cause = f"坐标是{'经纬度' if is_degrees else '平面坐标'}（如 {middle:.10g}），与坐标系「{crs.name}」不符。"
        raise FishBoneError(
            "suspect_crs", cause + "请写表里的坐标本来所在的坐标系，或先不写；要换坐标系，请生成后再投影。"
        )
    prefix = int(_false_easting(crs) // 1e6)
    if _false_easting(crs) % 1e6 == 500000 and (zone or prefix >= 13) and zone != prefix:
        cause = f"东坐标（如 {middle:.10g}）{f'的带号是 {zone}' if zone else '不带带号'}，与坐标系「{crs.name}」不符。"
        raise FishBoneError("suspect_crs", cause + "请改用带号一致的坐标系，或先不写。")
    return crs, f"坐标系为 {crs.name}。"


def _heights(table: Features, z: str | None, usable: np.ndarray) -> tuple[list[np.ndarray], str]:
    """One column of heights, or none. A missing height is never taken as 0."""
    found = (
        [table.field(z)]
        if z
        else [field for field in table.fields if field.is_number and _is_named(field, _HEIGHT_NAMES)]
    )
    if len(found) != 1:
        return [], ""
    heights = _coordinates(table, found[0])
    if (unknown := usable & ~np.isfinite(heights)).any():
        rows = listing(table.table.index[unknown], 30)
        warn(
            "no_heights",
            f"{unknown.sum()} 行的「{found[0].name}」不是数字，所以点都不带 Z 值，高程仍在属性里。行号：{rows}。",
        )
        return [], ""
    return [heights], found[0].name
