"""Tianditu's search for points of interest."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from pyproj import Geod

from fishbone.errors import FishBoneError, listing, warn
from fishbone.maps.document import Extent, Place
from fishbone.maps.tianditu import ask_api, number, objects, parameter, part, position, text

MAX_RADIUS = 10_000
DISTANCE = "距离米"
_PAGES = ((0, 300), (300, 200))  # start and count: neither may pass 300, nor their sum 500
_FOUND, _NOTHING, _SERVER_FAULT = 1000, 3001, 3000
_GEOD = Geod(ellps="GRS80")


@dataclass
class Found:
    places: list[Place] = field(default_factory=list)
    total: int | None = None  # what the service counts, if it handed over fewer
    hint: str = ""  # what it offered in place of places


def around(keyword: str, lon: float, lat: float, metres: float) -> Found:
    """Nearest first. The service's own distances are rounded text and its circle is loose, so both are redone."""
    found = _search(keyword, queryType=3, pointLonlat=f"{lon:.7f},{lat:.7f}", queryRadius=math.ceil(metres))
    measured = [(_GEOD.inv(lon, lat, place.lon, place.lat)[2], place) for place in found.places]
    near = sorted((pair for pair in measured if pair[0] <= metres), key=lambda pair: pair[0])
    return replace(found, places=[replace(one, details={DISTANCE: round(far, 1), **one.details}) for far, one in near])


def within(keyword: str, extent: Extent) -> Found:
    west, south, east, north = max(extent[0], -180), max(extent[1], -90), min(extent[2], 180), min(extent[3], 90)
    level = round(math.log2(4 * 360 / max(east - west, 1e-6)))  # a map is about four tiles wide
    bounds = f"{west:.6f},{south:.6f},{east:.6f},{north:.6f}"
    found = _search(keyword, queryType=2, mapBound=bounds, level=min(max(level, 1), 18))
    return replace(found, places=[one for one in found.places if west <= one.lon <= east and south <= one.lat <= north])


def in_district(keyword: str, district: str) -> Found:
    code = f"156{district}" if district.isdigit() and len(district) == 6 else district  # 156 is China
    return _search(keyword, queryType=12, specify=code)


def _search(keyword: str, **scope: object) -> Found:
    entries: list[dict[str, Any]] = []
    total, hint = 0, ""
    for start, count in _PAGES:
        try:
            answer = _page(parameter(keyWord=keyword, start=start, count=count, show=2, **scope))
        except FishBoneError as error:
            if not entries:
                raise
            warn("service", f"后面的结果没有取到：{error.message}")
            break
        page = objects(answer.get("pois"))
        if not page and not entries:
            page, hint = _in_place_of_pois(keyword, answer)
        else:
            total = max(total, int(number(answer.get("count")) or 0))
        entries += page
        if len(page) < count or len(entries) == total:
            break
    return Found(_places(entries), total if total > len(entries) else None, hint)


def _page(request: str) -> dict[str, Any]:
    answer = ask_api("v2/search", {"postStr": request, "type": "query"})
    code = number(part(answer, "status").get("infocode"))
    if code in (_FOUND, _NOTHING) or (code is None and "pois" in answer):
        return answer
    if code is None or code == _SERVER_FAULT:
        raise FishBoneError("service", "天地图的搜索服务出错了。请稍后再试。")
    raise FishBoneError("service", f"天地图不接受这次搜索的条件（代码 {code:g}）。请换一个关键词或范围。")


def _in_place_of_pois(keyword: str, answer: dict[str, Any]) -> tuple[list[dict[str, Any]], str]:
    if districts := objects(part(answer, "statistics").get("allAdmins")):
        counts = listing(
            f"{text(one.get('adminName') or one.get('name'))}（{text(one.get('count'))} 个）" for one in districts
        )
        raise FishBoneError(
            "ambiguous",
            f"范围太大，天地图只给出了各地「{keyword}」的个数：{counts}。请指定其中一个行政区，或缩小范围。",
        )
    if areas := objects(answer.get("area")):
        return [area | {"typeName": "行政区"} for area in areas], ""
    for name, saying in (("suggests", "天地图建议改搜"), ("lineData", "天地图只找到了没有坐标的公交线路")):
        if offered := objects(answer.get(name)):
            return [], f"{saying}：{listing(dict.fromkeys(text(one.get('name')) for one in offered), 5)}"
    return [], ""


def _places(entries: list[dict[str, Any]]) -> list[Place]:
    """Without repeats, which come under the same id or under the same name and position."""
    places: list[Place] = []
    seen: set[object] = set()
    unplaced = []
    for entry in entries:
        name = text(entry.get("name")) or "（无名称）"
        if not (at := position(*text(entry.get("lonlat")).replace(",", " ").split())):
            unplaced.append(name)
            continue
        marks = {text(entry.get("hotPointID")), (name, at)} - {""}
        if not marks & seen:
            details = {"类别": entry.get("typeName"), "地址": entry.get("address"), "电话": entry.get("phone")}
            places.append(Place(name, *at, "poi", {key: text(value) for key, value in details.items() if text(value)}))
        seen |= marks
    if unplaced:
        warn("no_position", f"有 {len(unplaced)} 个结果没有坐标，未列入：{listing(unplaced)}。")
    return places
