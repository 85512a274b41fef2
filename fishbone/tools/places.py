"""Addresses and points of interest."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any

from fishbone.data.targets import Target
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError, listing, warn
from fishbone.maps import marks, places, pois, store
from fishbone.maps.document import Extent, MapDocument, Place
from fishbone.toolkit import Distance, Flag, Integer, Outcome, Output, tool
from fishbone.toolkit.places import Degrees, Query
from fishbone.tools.common import number, saved

_NEARBY_METRES = 1000
_CLOSE_UP_METRES = 500
_SURE_SCORE = 60
_SAME_SPOT_DEGREES = 1e-4  # a model rounds the coordinates that it passes on
# Levels of match that are a whole district, and how many metres around it to show.
_DISTRICT_LEVELS = {"省|直辖市": 200_000, "(?<!超)市$": 30_000, "县": 10_000, "乡|镇|街道": 3_000}


@tool(
    "查地点坐标",
    "map",
    aliases="Geocode",
    keywords="地理编码 的坐标 的经纬度 坐标是 经纬度是 在哪 定位 的位置 标出 地标",
    example=("天安门的坐标是多少？", {"address": "天安门"}),
)
def geocode(workspace: Workspace, address: Annotated[str, Query("地址或地名", hint="带上城市更准")]) -> Outcome:
    """联网查一个地址或地名的经纬度，并标在地图上。"""
    landmark, match = _locate(address)
    reach = next((metres for level, metres in _DISTRICT_LEVELS.items() if re.search(level, match.level)), None)
    marks.mark(workspace, landmark, None, marks.framing([landmark], reach or _CLOSE_UP_METRES))
    message = f"「{address}」在{_coordinates(landmark)}（CGCS2000），已标在地图上。{_whereabouts(landmark)}"
    message += f"匹配级别：{match.level}{'，只是大致位置' if reach else ''}。" if match.level else ""
    message += f"匹配度 {match.score:g} 分。" if match.score is not None else ""
    return Outcome(message, {**vars(match), "address": landmark.details.get("地址", "")})


@tool(
    "查坐标地址",
    "map",
    keywords="逆地理编码 反查 什么地方 是哪里 是哪儿 什么地址 的地址 属于哪个",
    example=("经度116.3975、纬度39.9087是什么地方？", {"lon": 116.3975, "lat": 39.9087}),
)
def reverse_geocode(
    workspace: Workspace, lon: Annotated[float, Degrees("经度")], lat: Annotated[float, Degrees("纬度")]
) -> Outcome:
    """联网查一个经纬度所在的地址和行政区，并标在地图上。"""
    lon, lat = _in_order(lon, lat)
    address = places.describe(lon, lat)
    landmark = Place(address.text, lon, lat, "landmark", {"类别": "地标", "地址": address.text})
    marks.mark(workspace, landmark, None, marks.framing([landmark], _CLOSE_UP_METRES))
    message = f"{_coordinates(landmark)} 处是「{address.text}」，已标在地图上。"
    return Outcome(message, {"address": address.text, "lon": lon, "lat": lat, **address.parts})


@tool(
    "搜索地点",
    "map",
    aliases="POISearch",
    keywords="poi 兴趣点 附近 周边 周围 搜索 搜一下 餐厅 餐馆 饭店 酒店 银行 超市 加油站 停车场 药店 地铁站",
    example=("天安门周边500米有哪些餐厅？", {"keyword": "餐厅", "address": "天安门", "distance": "500米"}),
    headings={
        "name": "名称",
        "distance": "距离（米）",
        "address": "地址",
        "phone": "电话",
        "lon": "经度",
        "lat": "纬度",
    },
)
def search_poi(
    workspace: Workspace,
    keyword: Annotated[str, Query("要找什么", hint="如 餐厅")],
    address: Annotated[str | None, Query("中心地点", hint="不填则用上次标出的地点或当前地图范围")] = None,
    lon: Annotated[float | None, Degrees("中心经度")] = None,
    lat: Annotated[float | None, Degrees("中心纬度")] = None,
    distance: Annotated[float | None, Distance("半径", hint="默认 1000米，最大 10公里")] = None,
    district: Annotated[str | None, Query("行政区", hint="在整个区县里找时才填")] = None,
    in_view: Annotated[bool, Flag("在当前地图范围内找")] = False,
    limit: Annotated[int | None, Integer("最多几个", minimum=1)] = None,
    output: Annotated[Target | None, Output("另存为图层", hint="要保存时才填")] = None,
) -> Outcome:
    """联网搜索某地周边的餐厅、银行等地点，标在地图上。不是在已有图层里查找。"""
    if distance is not None and not 0 < distance <= pois.MAX_RADIUS:
        raise FishBoneError("bad_argument", "搜索半径须大于 0，最大 10 公里。请改小半径，或改为在一个行政区里找。")
    document = store.load(workspace)
    landmark = _given_centre(document, address, lon, lat)
    if not (landmark or district or in_view):
        landmark = next(reversed(marks.landmarks(document)), None)
    centre = landmark or (_middle(document, district) if distance else None)
    if centre:
        radius = distance or _NEARBY_METRES
        found, scope = pois.around(keyword, centre.lon, centre.lat, radius), f"「{centre.name}」{number(radius)} 米内"
    elif district:
        found, scope = pois.in_district(keyword, district), f"「{district}」"
    else:
        found, scope = pois.within(keyword, _view(document)), "当前地图范围内"

    kept = found.places[:limit]
    view = marks.framing([centre], radius) if centre else marks.framing(kept, 200) if district and kept else None
    marks.mark(workspace, landmark, kept, view)
    message = f"在{scope}{_tally(keyword, found, kept, bool(centre))}{_whereabouts(landmark)}"
    data: dict[str, Any] = {"count": len(kept), "total": found.total or len(found.places)}
    data |= {"lon": centre.lon, "lat": centre.lat, "distance": radius} if centre else {}
    if_empty = found.hint or "天地图没有收录。可以加大范围，或换一个叫法"
    if output:
        outcome = saved(marks.as_features(kept), output, message, if_empty=if_empty)
        return replace(outcome, data=data, rows=list(map(_row, kept)))
    if not kept:
        warn("empty_result", f"结果为空：{if_empty}。")
    return Outcome(message, data, list(map(_row, kept)))


@tool(
    "保存地点",
    "create",
    keywords="搜索结果 搜到的 标记存 保存标记 存成图层 存为图层",
    example=("把搜到的地点存成图层", {}),
)
def save_places(workspace: Workspace, output: Annotated[Target, Output(suffix="地点")]) -> Outcome:
    """把地图上标出的地点和搜索结果存成点图层。"""
    document = store.load(workspace)
    if not document.places:
        raise FishBoneError("not_found", "地图上还没有标出的地点。请先查一个地址，或搜索周边的地点。")
    names = [landmark.name for landmark in marks.landmarks(document)]
    is_mixed = 0 < len(names) < len(document.places)
    note = f"除搜索结果外，还包括标出的{listing(f'「{name}」' for name in names)}。" if is_mixed else ""
    return saved(marks.as_features(document.places), output, f"{note}坐标系是 CGCS2000。", if_empty="")


@tool("清除地点标记", "map", keywords="标记 图钉 清除搜索结果", example=("清除地图上的标记", {}))
def clear_places(workspace: Workspace) -> Outcome:
    """去掉地图上标出的地点和搜索结果，不影响图层。"""
    with store.editing(workspace) as document:
        count, document.places = len(document.places), []
    return Outcome(f"已清除地图上的 {count} 个地点标记。" if count else "地图上没有地点标记。", {"count": count})


def _locate(address: str) -> tuple[Place, places.Match]:
    match = places.locate(address)
    if match.score is not None and match.score < _SURE_SCORE:
        warn("weak_match", f"「{address}」的匹配度只有 {match.score:g} 分，位置可能不对。请加上省、市、区县再查。")
    landmark = Place(address, match.lon, match.lat, "landmark", {"类别": "地标"})
    with suppress(FishBoneError):  # only so that a namesake in another city is noticed
        landmark.details["地址"] = places.describe(match.lon, match.lat).text
    return landmark, match


def _given_centre(document: MapDocument, address: str | None, lon: float | None, lat: float | None) -> Place | None:
    marked = marks.landmarks(document)[::-1]
    if lon is not None and lat is not None and (lon or lat):  # a model fills what it does not know with 0
        lon, lat = _in_order(lon, lat)
        same = (one for one in marked if math.dist((one.lon, one.lat), (lon, lat)) < _SAME_SPOT_DEGREES)
        return next(same, Place(address or f"{lon:.6f}, {lat:.6f}", lon, lat, "landmark", {"类别": "地标"}))
    if address:
        return next((one for one in marked if one.name == address), None) or _locate(address)[0]
    if lon or lat:
        raise FishBoneError("bad_argument", "中心的经度和纬度要一起给出。请补上另一个，或改填中心地点。")
    return None


def _in_order(lon: float, lat: float) -> tuple[float, float]:
    if abs(lat) <= 90:
        return lon, lat
    if abs(lon) > 90:
        raise FishBoneError("bad_argument", f"纬度应在 -90 到 90 之间，收到的是 {lat:g}。请改正后重试。")
    warn("swapped_axes", f"经度和纬度写反了，已按经度 {lat}、纬度 {lon} 查询。")
    return lat, lon


def _view(document: MapDocument) -> Extent:
    if not document.view:
        raise FishBoneError("bad_argument", "不知道在哪里找。请给出中心地点、经纬度或行政区，或先在页面上打开地图。")
    return document.view.extent


def _middle(document: MapDocument, district: str | None) -> Place:
    if district:
        return _locate(district)[0]
    west, south, east, north = _view(document)
    return Place("地图中心", (west + east) / 2, (south + north) / 2, "landmark")


def _tally(keyword: str, found: pois.Found, kept: list[Place], is_measured: bool) -> str:
    if found.total:
        warn(
            "truncated", f"天地图共有 {found.total} 个结果，这里只取到 {len(found.places)} 个。请缩小范围，分几次搜索。"
        )
    if not kept:
        return f"没有找到「{keyword}」。"
    total = found.total or len(found.places)
    which = "最近的 " if is_measured and not found.total else " "
    marked = f"已把其中{which}{len(kept)} 个标在地图上" if len(kept) < total else "已标在地图上"
    return f"找到 {total} 个「{keyword}」，{marked}。" + ("距离是椭球面上的直线距离。" if is_measured else "")


def _coordinates(place: Place) -> str:
    return f"经度 {place.lon:.6f}、纬度 {place.lat:.6f}"


def _whereabouts(place: Place | None) -> str:
    address = place.details.get("地址") if place else None
    return f"「{place.name}」位于{address}。" if place and address not in (None, place.name) else ""


def _row(place: Place) -> dict[str, Any]:
    return {
        "name": place.name,
        "distance": place.details.get(pois.DISTANCE),
        "address": place.details.get("地址", ""),
        "phone": place.details.get("电话", ""),
        "lon": place.lon,
        "lat": place.lat,
    }
