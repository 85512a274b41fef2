"""What all of Tianditu's services share: the key, the hosts and the refusals."""

import json
from contextlib import suppress
from typing import Any

from fishbone import settings
from fishbone.errors import FishBoneError
from fishbone.maps.fetching import Reply, fetch

NO_KEY = "没有底图：在「设置」里填入天地图密钥即可显示。"
_REFUSALS = {
    301001: "天地图不认这个密钥。请在「设置」里重新填写。",
    301012: "这是天地图的浏览器端密钥。请申请一个「服务端」密钥，填到「设置」里。",
    301013: "天地图把这次请求当成了浏览器发出的，不接受服务端密钥。请检查网络代理是否改写了请求。",
}
_QUOTA = 302010


class QuotaSpent(FishBoneError):
    pass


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


BASE_MAPS = {"矢量": ("vec", "cva"), "影像": ("img", "cia")}
MAX_ZOOM = 18


def __getattr__(name: str) -> Any:
    if name not in ("Tiles", "media_type"):
        raise AttributeError(name)
    from fishbone.maps import basemaps

    return getattr(basemaps, name)
