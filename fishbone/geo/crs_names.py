"""Reading, identifying and naming coordinate systems."""

import math
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from pyproj import CRS, network
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import TransverseMercatorConversion
from pyproj.exceptions import CRSError

from fishbone.errors import FishBoneError, excerpt

network.set_network_enabled(False)


@dataclass(frozen=True)
class Datum:
    pattern: str  # found in the datum's own name, and in what users call it
    semi_major: float
    code: int
    # EPSG code of the first Gauss-Krüger zone: 6° with the zone prefix, 6° without, 3° with, 3° without.
    zones: tuple[int, ...] = ()


DATUMS = {
    "CGCS2000": Datum(
        r"cgcs(?:2000)?|(?:china|国家|大地)2000|chinageodeticcoordinatesystem2000|^d?2000|2000(?=坐标|国家|大地|$)",
        6378137,
        4490,
        (4491, 4502, 4513, 4534),
    ),
    "西安80": Datum(
        r"(?:xian|西安)(?:19)?80|(?:19)?80(?:年?西安|(?=坐标))|^(?:19)?80", 6378140, 4610, (2327, 2338, 2349, 2370)
    ),
    "北京54": Datum(
        r"(?:beijing|北京|bj)(?:19)?54|(?:19)?54(?:年?北京|(?=坐标))|^(?:19)?54",
        6378245,
        4214,
        (21413, 21453, 2401, 2422),
    ),
    "WGS84": Datum(r"(?:wgs|worldgeodeticsystem)(?:19)?84|^84", 6378137, 4326),
}
_WEB_MERCATOR = ("web墨卡托", "网络墨卡托", "伪墨卡托", "webmercator", "pseudomercator")
_FILLER = r"国家|大地|地理|投影|坐标系统|坐标系|坐标|经纬度|高斯|克吕格|gausskruger|gk|gcs|的|系|为|是|采用|直角"
# Other ways to say a zone or a meridian → the usual one.
_REWORDINGS = {
    r"平面(?=.)|(?<=.)平面": "",
    r"(?<!\d)(7[58]|[89]\d|1[0-3]\d)[度°]带": r"中央经线\1",
    r"(?<!\d)(\d\d)(?:[度°]带|分带)|带号(\d\d)带?(?!\d)": r"\1\2带",
    r"^(第?\d\d号?带)([36三六][度°]分?带)": r"\2\1",
    r"中央经度|中央子午线|^cm": "中央经线",
}
_PROJ_KEYS = r"proj|lat_\w+|lon_0|lonc|alpha|gamma|k|k_0|[xy]_0|a|b|rf|R|ellps|datum|zone|south|units|no_defs|type"


def _squeeze(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


@lru_cache(maxsize=256)
def horizontal(crs: CRS) -> CRS:
    """The system without its heights or attached datum shift."""
    if crs.is_bound and crs.source_crs:
        return horizontal(crs.source_crs)
    return horizontal(crs.sub_crs_list[0]) if crs.is_compound else crs


@lru_cache(maxsize=256)
def datum_name(crs: CRS) -> str:
    """A key of `DATUMS`, or else the datum's own name."""
    crs = horizontal(crs)
    name = crs.datum.name if crs.datum else ""
    semi_major = crs.ellipsoid.semi_major_metre if crs.ellipsoid else None
    for label, datum in DATUMS.items():
        if semi_major == datum.semi_major and re.search(datum.pattern, _squeeze(name)):
            return label
    return name


@lru_cache(maxsize=256)
def _definition(crs: CRS) -> tuple[str, dict[str, float], float]:
    """The projection's method, its parameters by EPSG code in metres and radians, and the size of its unit."""
    operation = crs.coordinate_operation if crs.is_projected else None
    unit = crs.axis_info[0].unit_conversion_factor
    if operation is None:
        return "", {}, unit
    numbers = [each for each in operation.params if not isinstance(each.value, str)]
    return operation.method_name, {each.code: float(each.value) * each.unit_conversion_factor for each in numbers}, unit


def gauss_kruger(crs: CRS) -> tuple[float, float] | None:
    """The central meridian and false easting of a Gauss-Krüger plane in metres; None for any other system."""
    method, values, unit = _definition(horizontal(crs))
    origin_and_scale = [values.get(code) for code in ("8801", "8807", "8805")]
    if method != "Transverse Mercator" or unit != 1 or origin_and_scale != [0, 0, 1]:
        return None
    return round(math.degrees(values["8802"]), 8), values["8806"]


def zone_code(datum: str, width: int, meridian: float, prefixed: bool) -> int | None:
    zones = DATUMS[datum].zones if datum in DATUMS else ()
    if not zones or not 75 <= meridian <= 135 or (meridian - 75) % width:
        return None
    return zones[2 * (width == 3) + (not prefixed)] + int(meridian - 75) // width


def gauss_crs(datum_of: CRS, meridian: float, zone: int = 0) -> CRS:
    """A Gauss-Krüger plane on the datum of another system, with `zone` before its eastings."""
    plane = TransverseMercatorConversion(longitude_natural_origin=meridian, false_easting=zone * 1e6 + 500_000)
    base = horizontal(datum_of).geodetic_crs
    return CRS(ProjectedCRS(plane, f"Gauss-Kruger CM {meridian:.9g}E", geodetic_crs=base).to_wkt())


def zone_width(meridian: float, easting: float) -> int | None:
    """3 or 6 if the false easting begins with the number of that zone."""
    zone = (easting - 500_000) / 1e6
    return 3 if meridian == 3 * zone else 6 if meridian == 6 * zone - 3 else None


@lru_cache(maxsize=256)
def crs_code(crs: CRS | None) -> int | None:
    """The EPSG code of the horizontal system, whatever name and axis order its definition uses."""
    if crs is None:
        return None
    crs = horizontal(crs)
    datum = datum_name(crs)
    if datum in DATUMS and crs.is_geographic and crs.axis_info[0].unit_name.casefold() == "degree":
        return DATUMS[datum].code
    if datum in DATUMS and DATUMS[datum].zones and (plane := gauss_kruger(crs)):
        meridian, easting = plane
        if width := zone_width(meridian, easting):
            return zone_code(datum, width, meridian, True)
        if easting != 500_000:
            return None
        # Without a prefix a 6° zone and the 3° zone on its meridian differ in name only.
        six = re.search(r"(?<!degree)(gausskruger|gk)(cm|zone)", _squeeze(crs.name))
        return (six and zone_code(datum, 6, meridian, False)) or zone_code(datum, 3, meridian, False)
    return crs.to_epsg()


@lru_cache(maxsize=256)
def crs_label(crs: CRS | None) -> str:
    if crs is None:
        return "未定义坐标系"
    crs = horizontal(crs)
    datum, code, name = datum_name(crs), crs_code(crs), excerpt(crs.name, 80)
    if code == 3857:
        name = "Web 墨卡托"
    elif datum in DATUMS and crs.is_geographic:
        name = f"{datum} 经纬度"
    elif datum in DATUMS and (plane := gauss_kruger(crs)):
        meridian, easting = plane
        if width := zone_width(meridian, easting):
            name = f"{datum} {width}度带 {easting // 1e6:.0f}带，中央经线 {meridian:g}°，有带号"
        elif easting == 500_000:
            name = f"{datum} 高斯投影，中央经线 {meridian:.9g}°，无带号"
        else:
            name = f"{datum} 高斯投影，中央经线 {meridian:.9g}°，东偏 {easting:.0f} 米"
    return f"{name}（EPSG:{code}）" if code else f"{name}（自定义）"


def same_datum(a: CRS, b: CRS) -> bool:
    """Esri's spelling of a datum, D_ and underscores, does not make it another one."""

    def identity(crs: CRS) -> tuple[object, ...]:
        name = _squeeze(datum_name(crs).removeprefix("D_"))
        origin = crs.prime_meridian and crs.prime_meridian.longitude
        return name, crs.ellipsoid and crs.ellipsoid.semi_major_metre, origin

    return identity(a) == identity(b)


@lru_cache(maxsize=256)
def same_crs(a: CRS | None, b: CRS | None) -> bool:
    """Whether the same x and y mean the same place in both. Two missing systems are the same."""
    if a is None or b is None:
        return a is b
    a, b = horizontal(a), horizontal(b)
    if a.equals(b, ignore_axis_order=True):
        return True
    if same_datum(a, b) and _definition(a) == _definition(b):
        return True
    return crs_code(a) is not None and crs_code(a) == crs_code(b)


def esri_wkt(crs: CRS) -> str:
    try:
        return crs.to_wkt("WKT1_ESRI")
    except CRSError as error:
        cause = f"坐标系「{crs.name}」不能写进 Shapefile 或地理数据库。"
        raise FishBoneError("unsupported", cause + "请先投影到别的坐标系，或改存为 GeoPackage。") from error


def split_datum(text: str) -> tuple[str, str]:
    """The key of the datum that a description names, if any, and the rest of its words that say something."""
    words = re.sub(r"[\s_,;:()'、/-]", "", unicodedata.normalize("NFKC", text).casefold())
    datum = next((label for label in DATUMS if re.search(DATUMS[label].pattern, words)), "")
    words = re.sub(_FILLER, "", re.sub(DATUMS[datum].pattern, "", words, count=1) if datum else words)
    for pattern, usual in _REWORDINGS.items():
        words = re.sub(pattern, usual, words)
    return datum, words


def _on_own_meridian(text: str) -> CRS | None:
    """A project's own plane, such as CGCS2000 中央经线118°30′."""
    datum, words = split_datum(text)
    match = re.fullmatch(r"中央经线(?:东经)?(\d{2,3}(?:\.\d+)?)(?:[度°](?:([0-5]?\d)[分′]?)?)?e?", words)
    if not datum or not match or not 73 <= (meridian := float(match[1]) + int(match[2] or 0) / 60) <= 136:
        return None
    return gauss_crs(CRS.from_epsg(DATUMS[datum].code), meridian)


def _described(text: str) -> int | None:
    """The code for words such as 西安80, or 2000坐标系 3度带 39带, or CGCS2000 中央经线117."""
    if _squeeze(text).removesuffix("投影") in _WEB_MERCATOR:
        return 3857
    datum, words = split_datum(text)
    if not datum:
        return None
    if not words:
        return DATUMS[datum].code
    match = re.fullmatch(
        r"(?:(?P<width>[36三六])(?:度|°|degree)分?带?)?(?:(?:第|带号|zone)?(?P<zone>\d\d)号?带?)??"
        r"(?:(?:中央(?:经线|子午线)|cm)(?:东经)?(?P<meridian>\d{2,3})[度°]?e?)?(?:(?P<prefix>[不无]?[有带加含]?)带号)?",
        words,
    )
    if not match or not (match["zone"] or match["meridian"]):
        return None
    zone = int(match["zone"] or 0)
    width = (3 if match["width"] in "3三" else 6) if match["width"] else 6 if 0 < zone < 24 else 3
    meridian = (3 * zone if width == 3 else 6 * zone - 3) if zone else int(match["meridian"])
    if match["meridian"] and int(match["meridian"]) != meridian:
        return None
    prefixed = bool(zone) if match["prefix"] is None else not match["prefix"].startswith(("不", "无"))
    return zone_code(datum, width, meridian, prefixed)


def _read(text: str) -> CRS | None:
    if re.match(r"[A-Za-z_]+\s*\[", text):
        # A grid or a PROJ extension inside the text would name a file.
        return None if re.search(r"PARAMETERFILE|PROJ4_GRIDS|grids=(?!@null)|init=|file=", text) else CRS.from_wkt(text)
    text = unicodedata.normalize("NFKC", text)
    if len(text) > 300:
        return None
    if re.fullmatch(rf"(\+({_PROJ_KEYS})(=[\w.-]+)?\s*)+", text):
        return CRS.from_proj4(text)
    if match := re.fullmatch(r"(?:epsg|esri|wkid)?[\s:=]*(\d{4,6})|.*\(epsg:(\d+)\)", text, re.IGNORECASE):
        code = match[1] or match[2]
        # In China these years name datums; as EPSG codes they are Caribbean grids or nothing.
        if text not in ("2000", "1980", "1954"):
            with suppress(CRSError):
                return CRS.from_epsg(code)
            return CRS.from_authority("ESRI", code)
    if described := _described(text):
        return CRS.from_epsg(described)
    if own := _on_own_meridian(text):
        return own
    if re.fullmatch(r"[A-Za-z][\w ()/+-]*", text):
        found = CRS.from_string(text)
        # PROJ matches names loosely ("foo" finds Amersfoort), so the name must be the system's own or Esri's.
        if _squeeze(text) in (_squeeze(found.name), _squeeze((found.to_wkt("WKT1_ESRI") or '""').split('"')[1])):
            return found
    return None


def parse_crs(value: str | int) -> CRS:
    """A code, WKT, a PROJ string, an EPSG or Esri name, or a Chinese description. Never a file or an address."""
    text = str(value).strip()
    with suppress(CRSError):
        crs = _read(text) if len(text) <= 20_000 else None
        if crs is not None and (crs.is_geographic or crs.is_projected or crs.is_engineering):
            return crs
    if re.search(r"gcj|bd-?09|火星|高德|百度", text, re.IGNORECASE):
        problem = "是互联网地图的加偏坐标，不能作为数据的坐标系；加偏和纠偏请用「投影」"
    else:
        problem = "不是能确定的坐标系"
    raise FishBoneError(
        "bad_argument",
        f"「{excerpt(text)}」{problem}。请写 EPSG 代码（如 4490、4527），或写明基准和带号（如 CGCS2000 3度带 39带）。",
    )


def datums_agree(one: str, other: str) -> bool:
    """By name. WGS 84 is taken as CGCS2000."""
    return one == other or {one, other} == {"WGS84", "CGCS2000"}
