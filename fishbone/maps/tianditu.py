"""Tianditu's base maps, fetched with the user's key and kept on disk."""

import hashlib
import time
import uuid
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import httpx

from fishbone import settings
from fishbone.errors import FishBoneError

BASE_MAPS = {"矢量": ("vec", "cva"), "影像": ("img", "cia")}  # the picture, then its labels
MAX_ZOOM = 18
MAX_CACHE_BYTES = 500 * 2**20
NO_KEY = "没有底图：在「设置」里填入天地图密钥即可显示。"
_PAUSE_SECONDS = 60
_QUOTA_PAUSE_SECONDS = 600
_QUOTA = 302010
_REFUSALS = {
    301001: "天地图不认这个密钥。请在「设置」里重新填写。",
    301012: "这是天地图的浏览器端密钥。请申请一个「服务端」密钥，填到「设置」里。",
    _QUOTA: "天地图密钥已被限流，或今天的配额已用完。请稍后再试。",
}
_MEDIA_TYPES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}


def attribution() -> str:
    return f"© 天地图 {settings.get('TIANDITU_APPROVAL_NUMBER')}"


def media_type(content: bytes) -> str | None:
    """Judged by the bytes: the service labels pictures loosely and sends some errors with status 200."""
    return next((kind for start, kind in _MEDIA_TYPES.items() if content.startswith(start)), None)


class Tiles:
    """After a failure the service is left alone for a while, so that nothing waits on it. Errors are never kept."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._failures: dict[tuple[str, str], tuple[float, str]] = {}  # by address and key: until when, and why

    def get(self, layer: str, z: int, x: int, y: int) -> bytes:
        is_known = any(layer in layers for layers in BASE_MAPS.values())
        if not (is_known and 1 <= z <= MAX_ZOOM and 0 <= x < 2**z and 0 <= y < 2**z):
            raise FishBoneError("not_found", "没有这块底图。")
        address, key = settings.get("TIANDITU_BASE_URL").rstrip("/"), settings.get("TIANDITU_KEY")
        file = self._cache / hashlib.sha256(address.encode()).hexdigest()[:8] / layer / f"{z}-{x}-{y}"
        with suppress(OSError):
            return file.read_bytes()
        if not key:
            raise FishBoneError("service", NO_KEY)
        until, message = self._failures.get((address, key), (0, ""))
        if time.monotonic() < until:
            raise FishBoneError("service", message)
        url = f"{address or f'https://t{(x + y) % 8}.tianditu.gov.cn'}/DataServer"
        try:
            reply = self._client.get(url, params={"T": f"{layer}_w", "x": x, "y": y, "l": z, "tk": key})
        except (httpx.HTTPError, httpx.InvalidURL):
            message, pause = "连不上天地图，暂时没有底图。请检查网络。", _PAUSE_SECONDS
        else:
            if reply.status_code == 200 and media_type(reply.content):
                _keep(file, reply.content)
                return reply.content
            message, pause = _refusal(reply)
        self._failures[address, key] = time.monotonic() + pause, message
        raise FishBoneError("service", message)

    def trim(self, budget: int = MAX_CACHE_BYTES) -> None:
        """Drop the oldest tiles beyond the budget."""
        with suppress(OSError):
            tiles = [(file.stat(), file) for file in self._cache.glob("*/*/*")]
            for stat, file in sorted(tiles, key=lambda tile: -tile[0].st_mtime):
                budget -= stat.st_size
                if budget < 0:
                    file.unlink()

    @cached_property
    def _client(self) -> httpx.Client:
        # A server key is refused if the caller looks like a browser.
        return httpx.Client(headers={"User-Agent": "FishBone"}, timeout=httpx.Timeout(6, connect=2))


def _refusal(reply: httpx.Response) -> tuple[str, int]:
    """The service's own words are not passed on: they may quote the key."""
    code = _QUOTA if reply.status_code == 429 else 0
    with suppress(ValueError, KeyError, TypeError):
        code = int(reply.json()["code"])
    message = _REFUSALS.get(code, f"天地图没有返回图片（HTTP {reply.status_code}）。请检查密钥，或稍后再试。")
    return message, _QUOTA_PAUSE_SECONDS if code == _QUOTA else _PAUSE_SECONDS


def _keep(file: Path, content: bytes) -> None:
    aside = file.with_name(uuid.uuid4().hex)
    with suppress(OSError):  # a full disk costs the cache, not the tile
        file.parent.mkdir(parents=True, exist_ok=True)
        aside.write_bytes(content)
        aside.replace(file)
