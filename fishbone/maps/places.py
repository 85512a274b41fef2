"""From an address to a position and back, by Tianditu. Positions are CGCS2000 degrees."""

from dataclasses import dataclass

from fishbone import settings
from fishbone.errors import FishBoneError
from fishbone.maps.fetching import Pauses
from fishbone.maps.tianditu import ask_api, number, parameter, part, position, text

_clicks = Pauses()


@dataclass(frozen=True)
class Match:
    lon: float
    lat: float
    level: str  # what was matched: 门址, 兴趣点, 区县…
    score: float | None  # out of 100


@dataclass(frozen=True)
class Address:
    text: str
    parts: dict[str, str]  # province, city, county, town, road and poi; empty where unknown


def locate(address: str) -> Match:
    answer = ask_api("geocoder", {"ds": parameter(keyWord=address)})
    location, status = part(answer, "location"), text(answer.get("status"))
    if found := position(location.get("lon"), location.get("lat")):
        return Match(*found, text(location.get("level")), number(location.get("score")))
    if status in ("0", "101") or "无结果" in text(answer.get("msg")):
        raise FishBoneError(
            "not_found", f"天地图没有找到「{address}」。请加上省、市、区县，或换一个叫法；它只收录国内的地址。"
        )
    raise _failed()


def describe(lon: float, lat: float) -> Address:
    answer = ask_api("geocoder", {"postStr": parameter(lon=lon, lat=lat, ver=1), "type": "geocode"})
    if text(answer.get("status")) != "0":
        raise _failed()
    result = part(answer, "result")
    if not (address := text(result.get("formatted_address"))):
        raise FishBoneError(
            "not_found", f"天地图没有经度 {lon:.6f}、纬度 {lat:.6f} 处的地址。请换一个国内陆地上的位置。"
        )
    known = part(result, "addressComponent")
    parts = {name: text(known.get(name)) for name in ("province", "city", "county", "town", "road", "poi")}
    if not parts["city"] and parts["province"].endswith("市"):  # a 直辖市
        parts["city"] = parts["province"]
    return Address(address, parts)


def address_at(lon: float, lat: float) -> str:
    """For a click on the map: safe from any thread, and a failing service is left alone. Raises a FishBoneError."""
    if not (abs(lon) < 1e6 and abs(lat) <= 90):
        raise FishBoneError("bad_argument", "这个位置不在地球上。请在地图范围内点击。")
    with _clicks.trying((settings.get("TIANDITU_BASE_URL"), settings.get("TIANDITU_KEY"))):
        return describe(round((lon + 180) % 360 - 180, 7), round(lat, 7)).text  # a map panned round the world counts on


def _failed() -> FishBoneError:
    return FishBoneError("service", "天地图的地址服务出错了。请稍后再试。")
