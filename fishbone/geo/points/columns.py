"""Which of a table's columns are coordinates, and the numbers that they spell."""

import re
import unicodedata

import numpy as np
import pandas as pd
from pyproj import CRS

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.features import Features
from fishbone.geo.fields import Field

_CHINA_LON, _CHINA_LAT = (73, 136), (3, 54)
# Names of the column that runs east and of the one that runs north. X and Y can be either.
DEGREE_NAMES = (
    r".*经度.*|东经|(.*[ _])?(lon|lng|long|longitude)([ _].*)?|jd|l",
    r".*纬度.*|北纬|(.*[ _])?(lat|latitude)([ _].*)?|wd|b",
)
COMPASS_NAMES = (r".*(东坐标|横坐标).*|东|e|east|easting|e坐标", r".*(北坐标|纵坐标).*|北|n|north|northing|n坐标")
_LETTER_NAMES = tuple(rf"(.*[ _\u4e00-\u9fff])?{axis}([ _]?(坐标|coord)值?)?" for axis in "xy")
HEIGHT_NAMES = r"高程.?|海拔|(坐标_?|point_)?[zh](坐标)?|elev|elevation|alt|altitude"
_FRACTION_NAMES = (r"(?i)(分|′|(?<![a-z])min(utes?)?)\W?(_\d)?$", r"(?i)(秒|″|(?<![a-z])sec(onds?)?)\W?(_\d)?$")
_PART = r"(\d{1,3}(?:\.\d+)?)"
_ANGLE = re.compile(
    rf"([东西南北][经纬]|[NSEW+-])? ?{_PART}"
    rf"(?:[°o度:\- ] ?(?:{_PART}(?:[′'’分:\- ] ?(?:{_PART}[″\"”秒′'’]*)?)?)?)? ?([NSEW])?"
)
WKT_START = re.compile(r"\s*(MULTI)?(POINT|LINESTRING|POLYGON)\s*(Z|M|ZM)?\s*\(", re.IGNORECASE)
_PAIR = r"^\s*[(\[（]?\s*(-?\d+\.\d+)\s*[,，; ]\s*(-?\d+\.\d+)\s*[)\]）]?\s*$"
ASK_FOR_COLUMNS = "请写明 x（东西方向：经度或东坐标）和 y（南北方向：纬度或北坐标）各是哪个字段。"


def is_named(field: Field, *patterns: str) -> bool:
    for name in (field.name, field.alias):
        bare = re.sub(r"\(.*\)|\[.*\]|/(m|米)$", "", unicodedata.normalize("NFKC", name).casefold()).strip()
        if "经纬度" not in bare and any(re.fullmatch(pattern, bare) for pattern in patterns):
            return True
    return False


def may_be_surveyors(pair: tuple[Field, Field]) -> bool:
    """ArcGIS's own POINT_X runs east."""
    return (
        is_named(pair[0], _LETTER_NAMES[0])
        and not is_named(pair[0], "point_x", COMPASS_NAMES[0])
        and "东" not in pair[0].name
    )


def pair_by_name(table: Features, crs: CRS | None) -> tuple[Field, Field] | None:
    styles = [DEGREE_NAMES, COMPASS_NAMES, _LETTER_NAMES]
    if crs and not crs.is_geographic:
        styles = [*styles[1:], styles[0]]
    fractions = [part for field in table.fields for part in _minutes_and_seconds(table, field)]
    fields = [field for field in table.fields if field not in fractions]
    for style in styles:
        east, north = ([f for f in fields if is_named(f, name) and _has_coordinates(table, f)] for name in style)
        if len(east) == len(north) == 1:
            # A single letter is also a width or a length, unless the values agree.
            is_vague = style is DEGREE_NAMES and len(east[0].name) == 1
            if not is_vague or mostly(in_china(*(read_coordinates(table, field) for field in (*east, *north)))):
                return east[0], north[0]
        elif east and north:
            names = listing(field.name for field in east + north)
            raise FishBoneError("ambiguous", f"「{table.name}」有不止一组坐标字段：{names}。{ASK_FOR_COLUMNS}")
    return None


def _minutes_and_seconds(table: Features, degrees: Field) -> tuple[Field, ...]:
    """The two columns after this one, where a form has a column each for 度, 分 and 秒."""
    after = table.fields[table.fields.index(degrees) + 1 :][:2]
    is_split = len(after) == 2 and all(map(re.search, _FRACTION_NAMES, (field.name for field in after)))
    return after if is_split else ()


def _has_coordinates(table: Features, field: Field) -> bool:
    return any(np.isfinite(_angle(value)) for value in table.table[field.name].dropna()[:200].tolist())


def pair_by_range(table: Features) -> tuple[tuple[Field, Field], np.ndarray, np.ndarray]:
    measured = {}
    for field in table.fields:
        values = table.table[field.name].dropna()[:200]
        if field.type == "TEXT" and mostly(np.isfinite(split_pairs(values)[0])):
            return (field, field), *split_pairs(table.table[field.name])
        numbers = np.array([_angle(value) for value in values.tolist()])
        # Coordinates have many decimals, which counts, ages and most areas lack. In metres two will do.
        if mostly(np.abs(numbers - np.where(numbers > 1e5, numbers.round(), numbers.round(2))) > 1e-9):
            measured[field] = numbers
    for tests in ((lambda v: _within(v, _CHINA_LON), lambda v: _within(v, _CHINA_LAT)), (is_easting, is_northing)):
        east, north = ([field for field, values in measured.items() if np.mean(test(values)) > 0.9] for test in tests)
        if len(east) == len(north) == 1:
            warn(
                "columns_guessed", f"列名看不出坐标，「{east[0].name}」「{north[0].name}」是按数值范围认出的，请核对。"
            )
            return (east[0], north[0]), read_coordinates(table, east[0]), read_coordinates(table, north[0])
    names = listing((field.name for field in table.fields), 40)
    raise FishBoneError("not_found", f"看不出「{table.name}」的哪两列是坐标（现有字段：{names}）。{ASK_FOR_COLUMNS}")


def wkt_field(table: Features) -> Field | None:
    texts = {field: table.table[field.name].dropna()[:200].tolist() for field in table.fields if field.type == "TEXT"}
    return next((field for field, values in texts.items() if mostly([bool(WKT_START.match(v)) for v in values])), None)


def split_pairs(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The two numbers of cells such as 121.48,31.22."""
    first, second = values.astype("str").str.extract(_PAIR).astype(float).to_numpy().T
    return first, second


def read_coordinates(table: Features, field: Field) -> np.ndarray:
    column = table.table[field.name]
    values = (
        column.to_numpy(float, na_value=np.nan) if field.is_number else np.array([_angle(v) for v in column.tolist()])
    )
    present = values[np.isfinite(values)]
    if (parts := _minutes_and_seconds(table, field)) and not (present % 1).any():
        minutes, seconds = (np.array([_angle(v) for v in table.table[part.name].tolist()]) for part in parts)
        fraction = np.where((minutes < 60) & (seconds <= 60), minutes / 60 + seconds / 3600, np.nan)
        return values + np.copysign(fraction, values)
    is_angle = is_named(field, *DEGREE_NAMES)
    is_spelled_out = not field.is_number and column.astype("str").str.contains("[°度]").any()
    if re.search(r"度分秒|dms|mmss", field.name + field.alias, re.IGNORECASE) and not is_spelled_out:
        return _unpack(values / 10000 if mostly(np.abs(present) > 1000) else values)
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
    if re.fullmatch(r"[+-]?(\d{1,3}(,\d{3})+(?=\.)|\d+)(\.\d*)?([eE][+-]?\d\d?)?", text) and len(text) < 40:
        return float(text.replace(",", ""))
    if not (match := _ANGLE.fullmatch(text)):
        return np.nan
    degrees, minutes, seconds = (float(part or 0) for part in match.group(2, 3, 4))
    if minutes >= 60 or seconds > 60 or (match[3] and degrees % 1) or (match[4] and minutes % 1):
        return np.nan
    sign = -1 if re.search("[-SW西南]", (match[1] or "") + (match[5] or "")) else 1
    return sign * (degrees + minutes / 60 + seconds / 3600)


def mostly(holds: np.ndarray | list[bool]) -> bool:
    """Whether it holds for most."""
    return bool(2 * np.count_nonzero(holds) > len(holds))


def _within(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return (values >= limits[0]) & (values <= limits[1])


def in_china(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    return _within(lon, _CHINA_LON) & _within(lat, _CHINA_LAT)


def is_northing(values: np.ndarray) -> np.ndarray:
    return _within(values, (1e6, 6e6))


def is_easting(values: np.ndarray) -> np.ndarray:
    """Six digits, or eight with a zone from 13 to 45 in front."""
    return _within(values, (1e5, 1e6)) | _within(values, (13e6, 46e6))
