"""What all of Tianditu's services share: the key, the hosts, the refusals and the loose typing."""

import json
import math
from contextlib import suppress
from typing import Any

from fishbone import settings
from fishbone.errors import FishBoneError, excerpt
from fishbone.maps.fetching import QuotaSpent, Reply, fetch

NO_KEY = "没有底图：在「设置」里填入天地图密钥即可显示。"
_REFUSALS = {
    301001: "天地图不认这个密钥。请在「设置」里重新填写。",
    301012: "这是天地图的浏览器端密钥。请申请一个「服务端」密钥，填到「设置」里。",
    301013: "天地图把这次请求当成了浏览器发出的，不接受服务端密钥。请检查网络代理是否改写了请求。",
}
_QUOTA = 302010
_MAX_TEXT = 200


def attribution() -> str:
    return f"© 天地图 {settings.get('TIANDITU_APPROVAL_NUMBER')}"


def ask(host: str, path: str, query: dict[str, str | int]) -> Reply:
    """The reply, unless it refuses the key. The service's own words are not passed on: they may quote the key."""
    address = settings.get("TIANDITU_BASE_URL").rstrip("/") or f"https://{host}.tianditu.gov.cn"
    reply = fetch("天地图", f"{address}/{path}", query | {"tk": settings.get("TIANDITU_KEY")})
    code = 0
    with suppress(ValueError, KeyError, TypeError, OverflowError, RecursionError):  # a refusal may come with status 200
        code = int(json.loads(reply.content)["code"])
    if code == _QUOTA or reply.status == 429:
        raise QuotaSpent("service", "天地图密钥已被限流，或今天的配额已用完。请稍后再试。")
    if code:
        unknown = f"天地图拒绝了这个密钥（代码 {code}）。请到天地图控制台检查它的权限和 IP 白名单。"
        raise FishBoneError("service", _REFUSALS.get(code, unknown))
    return reply


def ask_api(path: str, query: dict[str, str | int]) -> dict[str, Any]:
    if not settings.get("TIANDITU_KEY"):
        raise FishBoneError(
            "service", "查地址和搜索地点要用天地图，还没有填写密钥。请申请一个「服务端」密钥，填到「设置」里。"
        )
    reply = ask("api", path, query)
    with suppress(ValueError, RecursionError):
        if reply.status == 200 and isinstance(answer := json.loads(reply.content), dict):
            return answer
    raise FishBoneError(
        "service",
        f"天地图返回的是错误页面，不是查询结果（HTTP {reply.status}）。请检查密钥和网络（是否要先登录），或稍后再试。",
    )


def parameter(**values: object) -> str:
    return json.dumps(values, ensure_ascii=False, separators=(",", ":"))


# Any part of an answer may be missing or of another type than documented, so each is read through one of these.


def objects(value: object) -> list[dict[str, Any]]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]


def part(answer: dict[str, Any], name: str) -> dict[str, Any]:
    return next(iter(objects(answer.get(name))), {})


def text(value: object) -> str:
    written = str(value) if isinstance(value, str | int | float) else ""
    return excerpt(" ".join(written.replace("\0", "").split()), _MAX_TEXT)


def number(value: object) -> float | None:
    with suppress(ValueError):
        return found if math.isfinite(found := float(text(value))) else None
    return None


def position(*pair: object) -> tuple[float, float] | None:
    """Longitude and latitude, if the pair is such. A zero is taken to mean unknown."""
    lon, lat = map(number, pair) if len(pair) == 2 else (None, None)
    return (lon, lat) if lon and lat and abs(lon) <= 180 and abs(lat) <= 90 else None
