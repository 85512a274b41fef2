"""Zones and map sheets."""

from fractions import Fraction
from typing import Annotated, Any

from pyproj import CRS

from fishbone.data.targets import Target
from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo import sheet_grid
from fishbone.geo.crs import crs_label, own_lonlat, transformer
from fishbone.geo.crs_names import DATUMS, datum_name, zone_code
from fishbone.geo.features import Features
from fishbone.geo.zones import ZONES, in_china, meridian_of, width_of, zone_at, zone_crs
from fishbone.survey.sheets import EAST_LIMIT, NORTH_LIMIT, Sheet, dms, is_old_style, parse_sheet, scale_label
from fishbone.toolkit import Choice, Flag, Outcome, Output, Shapes, Text, tool
from fishbone.toolkit.graticule import ChineseDatum, ExactDegrees, SheetScale, ZoneNumber
from fishbone.tools.common import saved

_LON = ExactDegrees("经度", hint="如 116.3975；度分秒照原样写，如 116°23′51″")
_WIDTH = Choice("分带", {"3": "3度带 3度 3° 3°带 三度 三度带 3度分带", "6": "6度带 6度 6° 6°带 六度 六度带 6度分带"})
_DATUM = ChineseDatum("基准", hint="CGCS2000、西安80 或 北京54")
_MAX_ROWS = 1000


@tool(
    "带号计算",
    "read",
    aliases="Zone_Calc",
    keywords="带号 哪一带 哪个带 几带 第几带 多少带 分带 中央经线 中央子午线 3度带 6度带 epsg wkid",
    example=("东经114.3度在3度带的哪一带，中央经线是多少", {"lon": "114.3", "width": "3"}),
    headings={
        "width": "分带（度）",
        "zone": "带号",
        "central_meridian": "中央经线",
        "west": "西边界",
        "east": "东边界",
        "epsg": "EPSG（无带号）",
        "epsg_prefixed": "EPSG（有带号）",
    },
)
def zone_calc(
    lon: Annotated[Fraction | None, _LON] = None,
    zone: Annotated[int | None, ZoneNumber("带号")] = None,
    central_meridian: Annotated[Fraction | None, ExactDegrees("中央经线")] = None,
    width: Annotated[str | None, _WIDTH] = None,
    datum: Annotated[str, _DATUM] = "CGCS2000",
    lat: Annotated[Fraction | None, ExactDegrees("纬度", hint="填了则一并算出平面坐标")] = None,
) -> Outcome:
    """由经度、带号或中央经线，求高斯投影的带号、中央经线和 EPSG 代码。"""
    if lat is not None and (lon is None or not in_china(float(lon), float(lat))):
        raise _misplaced(lon, lat, "我国")
    found = _zone(lon, zone, central_meridian, int(width or 0))
    rows = [_zone_facts(found, datum)]
    if not width and zone is None and width_of(found) == 3:  # the 6° zone may be the one that is meant
        six = zone_at(float(lon or meridian_of(found)), 6)
        rows += [_zone_facts(six, datum)] if central_meridian in (None, meridian_of(six)) else []
    message = f"东经 {float(lon):.10g}° 在 " if lon else ""
    message += "；".join(
        "{width}度带第 {zone} 带，中央经线 {central_meridian}°，范围东经 {west:g}° 至 {east:g}°，{datum} 的代码是 "
        "EPSG:{epsg_prefixed}（东坐标带带号）或 EPSG:{epsg}（不带带号）".format(**row, datum=datum)
        for row in rows
    )
    message += "。它正在分带线上，按惯例归东边的一带。" if any(lon == row["west"] for row in rows) else "。"
    data = {**rows[0], "datum": datum}
    if lon and lat:
        plane = zone_crs(datum, found)
        east, north = transformer(own_lonlat(plane), plane).transform(float(lon), float(lat))
        data |= {"easting": round(east, 4), "northing": round(north, 4)}
        message += f"该点在第 {found} 带的东坐标是 {east:.3f} 米，北坐标是 {north:.3f} 米。"
    return Outcome(message, data, rows)


@tool(
    "图幅号",
    "create",
    aliases="Topo_Map_Number",
    keywords="图幅 图幅号 图号 分幅 标准分幅 接图表 结合表 接合表 图框 图廓 理论面积",
    example=("东经114.3、北纬30.6的1比1万图幅号是多少", {"lon": "114.3", "lat": "30.6", "scale": "10000"}),
    headings=sheet_grid.HEADINGS | {"area": "理论面积（平方米）"},
)
def sheet_number(
    lon: Annotated[Fraction | None, _LON] = None,
    lat: Annotated[Fraction | None, ExactDegrees("纬度")] = None,
    scale: Annotated[int | None, SheetScale("比例尺", hint="如 1:5万、2000；不填是 1:1万")] = None,
    sheet: Annotated[str | None, Text("图幅号", hint="如 J50G015010，反算它的范围")] = None,
    layer: Annotated[Features | None, Shapes("图层", hint="求它涉及的图幅")] = None,
    whole_extent: Annotated[bool, Flag("铺满图层的外接矩形")] = False,
    datum: Annotated[str | None, _DATUM] = None,
    output: Annotated[Target | None, Output(hint="填了则把图框存成图层")] = None,
) -> Outcome:
    """由经纬度求标准图幅号，由图幅号求范围和理论面积，或生成图层的分幅接图表。"""
    if [lon is not None or lat is not None, sheet is not None, layer is not None].count(True) != 1:
        raise FishBoneError("bad_argument", "请在「经度和纬度」「图幅号」「图层」里填一种，也只填一种。")
    crs = CRS.from_epsg(DATUMS[datum or "CGCS2000"].code)
    if layer is not None:
        sheets, crs = sheet_grid.sheets_under(layer, scale or 10_000, whole_extent), layer.crs or crs
        if datum not in (None, datum_name(crs)):
            raise FishBoneError(
                "bad_argument", f"「{layer.name}」是 {crs_label(crs)}，不是{datum}。请先用「投影」转换。"
            )
        message = f"「{layer.name}」涉及 {len(sheets)} 幅 {scale_label(scale or 10_000)} 图幅"
        message += f"：{listing(one.number for one in sheets)}。" if sheets else "。"
    else:
        one, message = _named_sheet(sheet, scale) if sheet else _sheet_at(lon, lat, scale or 10_000)
        sheets = [one]
    rows = [sheet_grid.facts(one, crs) for one in sheets]
    data: dict[str, Any] = {"count": len(rows)}
    if len(sheets) == 1:
        west, south, east, north = map(dms, sheets[0].bounds)
        data |= rows[0] | {"scale": sheets[0].scale}
        message += f"图幅范围是东经 {west} 至 {east}、北纬 {south} 至 {north}，理论面积 {data['area']:,.2f} 平方米。"
    if rows and not any(map(_reaches_china, sheets)):
        warn(
            "abroad",
            f"图幅 {rows[0]['sheet']} 在经度 {rows[0]['west']:g}°、纬度 {rows[0]['south']:g}°，不在我国。请核对。",
        )
    message += f"按 GB/T 13989-2012 分幅，基准是 {datum_name(crs)}。"
    message += f"下表只列前 {_MAX_ROWS} 幅。" * (len(rows) > _MAX_ROWS)
    if output is None:
        return Outcome(message + "要生成接图表，请填上「输出」。" * (layer is not None), data, rows[:_MAX_ROWS])
    outcome = saved(sheet_grid.frames(rows, crs), output, message, if_empty="图层里没有图形", **data)
    outcome.rows = rows[:_MAX_ROWS]
    return outcome


def _reaches_china(sheet: Sheet) -> bool:
    west, south, east, north = map(float, sheet.bounds)
    is_near = any(in_china(lon, lat) for lon in (west, east) for lat in (south, north))
    return is_near and east > 73.4 and west < 135.1 and south < 53.6  # `in_china` leaves room to spare


def _zone(lon: Fraction | None, zone: int | None, meridian: Fraction | None, width: int) -> int:
    """The one zone that all that is given agrees on."""
    width = width or (3 if zone is None else width_of(zone))
    zones = ZONES[width]
    said = {f"带号 {zone}": zone} if zone is not None else {}
    for name, angle in (("经度", lon), ("中央经线", meridian)):
        said |= {} if angle is None else {f"{name} {float(angle):.10g}°": zone_at(float(angle), width)}
    if not said:
        raise FishBoneError("bad_argument", "请填上「经度」「带号」或「中央经线」中的一个。")
    for words, found in said.items():
        if found not in zones:
            raise FishBoneError(
                "bad_argument",
                f"{words} 不在我国的 {width}度带范围内（{zones[0]} 至 {zones[-1]} 带，约东经 73.5° 至 135°）。"
                + ("请核对带号和分带。" if words.startswith("带号") else "请核对，是否把纬度当成了经度。"),
            )
    if meridian is not None and meridian != meridian_of(found):
        raise FishBoneError(
            "bad_argument",
            f"{words} 不是 {width}度带的中央经线，最近的是 {meridian_of(found)}°。请核对，或改填「经度」。",
        )
    if len(set(said.values())) > 1:
        each = "，".join(f"{words} 是第 {number} 带" for words, number in said.items())
        raise FishBoneError("bad_argument", f"所填的值不在同一个 {width}度带：{each}。请只留一个。")
    return found


def _zone_facts(zone: int, datum: str) -> dict[str, Any]:
    width, meridian = width_of(zone), meridian_of(zone)
    return {
        "width": width,
        "zone": zone,
        "central_meridian": meridian,
        "west": meridian - width / 2,
        "east": meridian + width / 2,
        "epsg": zone_code(datum, width, meridian, False),
        "epsg_prefixed": zone_code(datum, width, meridian, True),
    }


def _misplaced(lon: Fraction | None, lat: Fraction | None, region: str) -> FishBoneError:
    if lon is None or lat is None:
        return FishBoneError("bad_argument", f"还缺少「{'经度' if lon is None else '纬度'}」。请补上后重试。")
    advice = "两个数像是写反了，请对调后重试。" if in_china(float(lat), float(lon)) else "请核对这两个数。"
    return FishBoneError(
        "bad_argument", f"经度 {float(lon):.10g}°、纬度 {float(lat):.10g}° 不在{region}范围内。{advice}"
    )


def _sheet_at(lon: Fraction | None, lat: Fraction | None, scale: int) -> tuple[Sheet, str]:
    if lon is None or lat is None or not (0 <= lon < EAST_LIMIT and 0 <= lat < NORTH_LIMIT):
        raise _misplaced(lon, lat, f"东经 0° 至 {EAST_LIMIT}°、北纬 0° 至 {NORTH_LIMIT}° 的分幅")
    sheet = Sheet.at(lon, lat, scale)
    message = f"东经 {dms(lon)}、北纬 {dms(lat)} 的 {scale_label(scale)} 图幅号是 {sheet.number}。"
    is_on_edge = lon == sheet.bounds[0] or lat == sheet.bounds[1]
    return sheet, message + "该点正在图廓线上，归它东边、北边的图幅。" * is_on_edge


def _named_sheet(text: str, scale: int | None) -> tuple[Sheet, str]:
    sheet = parse_sheet(text)
    message = f"{sheet.number} 是 {scale_label(sheet.scale)} 的图幅。"
    if is_old_style(text):
        message = f"{text} 是旧式编号，现行编号 {message}旧图多是北京54 或西安80 的，图廓的实地位置随基准而不同。"
    if scale and scale != sheet.scale:
        warn("scale_ignored", f"{message}所填的比例尺 {scale_label(scale)} 与它不符，没有采用。")
    return sheet, message
