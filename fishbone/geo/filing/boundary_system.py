"""Where a boundary file's points lie, from its header and its coordinates, which must agree."""

import re

from pyproj import CRS

from fishbone.errors import FishBoneError, excerpt, warn
from fishbone.geo.crs_names import crs_label, datum_name, gauss_kruger, split_datum
from fishbone.geo.filing.boundary_text import Corner, Document, fault
from fishbone.geo.zones import CHINESE_DATUMS, ZONES, Reading, meridian_of, readings, width_of, zone_crs


def locate(document: Document, given: CRS | None) -> tuple[CRS | None, float]:
    """The system, and what to add to the eastings. `given` overrules the header; it may name only the datum."""
    name, header = document.name, document.header
    stated = split_datum(header.get("坐标系", ""))[0]
    datum = datum_name(given) if given else stated
    plane = given if given and not given.is_geographic else None
    if given and not plane and datum not in CHINESE_DATUMS:
        cause = f"这种文件用的是高斯平面坐标，不能标成 {crs_label(given)}。"
        raise FishBoneError("bad_argument", cause + "请写 CGCS2000、西安80 或北京54；要经纬度，请导入后再用「投影」。")
    if given and stated and stated != datum:
        warn("header_differs", f"「{name}」写的坐标系是 {stated}，已按指定的 {datum} 标注，坐标没有换算。")
    if plane and not (datum in CHINESE_DATUMS and gauss_kruger(plane)):
        return plane, 0
    is_local = re.search("独立|地方|城建|假定|自定", header.get("坐标系", ""))
    prefix = None if is_local and not given else _prefix(document, must_be_national=bool(datum or header.get("带号")))
    if plane:
        return plane, _shift_to(plane, prefix or 0, document)
    zone = 0 if prefix is None else _zone(document, prefix)
    shift = 0 if prefix else zone * 1e6
    if zone and datum in CHINESE_DATUMS:
        return zone_crs(datum, zone), shift
    lacks = "带号" if datum in CHINESE_DATUMS and not is_local else "是哪个国家坐标系"
    warn("missing_crs", f"「{name}」没有写明{lacks}，结果没有坐标系。请指定坐标系后重做，如 CGCS2000 3度带 39带。")
    return None, 0


def _prefix(document: Document, must_be_national: bool) -> int | None:
    """The zone number before the eastings: 0 if they have none, and None if they are of a local grid."""
    looks = [(one, readings(one.east, one.north)[-1]) for parcel in document.parcels for one in parcel.corners]
    zones = sorted(look.zone for _, look in looks if look.kind == "gauss")
    if not zones and not must_be_national and all(look.kind == "local" for _, look in looks):
        return None
    usual = zones[len(zones) // 2] if zones else 0
    for corner, look in looks:
        if look != Reading("gauss", usual):
            raise _misplaced(document.name, corner, look, usual)
    return usual


def _misplaced(name: str, corner: Corner, look: Reading, usual: int) -> FishBoneError:
    if look.kind == "degrees":
        problem = "像是经纬度，而这种文件用的是高斯平面坐标（米）"
    elif look.kind != "gauss":
        problem = "不是我国范围内的高斯平面坐标"
    elif look.swapped:
        problem = "像是写反了：这种文件的 X 是北坐标，Y 是东坐标。整个文件都如此时，可打开「对调 X、Y」（swap）"
    else:
        problem = f"的带号（{look.zone or '无'}）与其余的点（{usual or '无'}）不同"
    message = fault(name, corner.line, f"X={corner.north:.3f}、Y={corner.east:.3f} {problem}").message
    return FishBoneError("suspect_crs", message)


def _stated(document: Document, key: str) -> int:
    digits = re.search(r"\d{1,9}", document.header.get(key, "").replace("三", "3").replace("六", "6"))
    return int(digits[0]) if digits else 0


def _zone(document: Document, prefix: int) -> int:
    """0 if neither the eastings nor the header give one."""
    zone, width = _stated(document, "带号"), _stated(document, "几度分带")
    said = "、".join(
        f"{key}={excerpt(document.header[key])}" for key in ("几度分带", "带号") if document.header.get(key)
    )
    if prefix:
        if zone not in (0, prefix) or width not in (0, width_of(prefix)):
            warn(
                "header_differs",
                f"「{document.name}」写的是 {said}，而东坐标都以 {prefix} 开头。已按坐标取 {width_of(prefix)}度带 "
                f"{prefix}带（中央经线 {meridian_of(prefix)}°），请向出具文件的单位核实。",
            )
        return prefix
    if zone and (zone not in ZONES[width_of(zone)] or width not in (0, width_of(zone))):
        raise FishBoneError(
            "suspect_crs",
            f"「{document.name}」写的是 {said}，我国没有这样的带（3度带是 25 至 45，6度带是 13 至 23），"
            "东坐标又不带带号。请改正文件，或指定坐标系。",
        )
    return zone


def _shift_to(plane: CRS, prefix: int, document: Document) -> float:
    meridian, easting = gauss_kruger(plane) or (0, 0)
    if prefix and meridian_of(prefix) != meridian:
        cause = f"「{document.name}」的东坐标以带号 {prefix} 开头，与指定的 {crs_label(plane)} 不符。"
        raise FishBoneError("suspect_crs", cause + "请改正坐标系；要换带，请导入后再用「投影」。")
    if not prefix and (zone := _stated(document, "带号")) and meridian_of(zone) != meridian:
        warn("header_differs", f"「{document.name}」写的是 带号={zone}，已按指定的 {crs_label(plane)} 标注。")
    return (easting // 1e6 - prefix) * 1e6
