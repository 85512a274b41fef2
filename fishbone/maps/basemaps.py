"""The base maps, and their tiles: fetched by the server, kept on disk, always in true position."""

import hashlib
import io
import itertools
import math
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fishbone import settings
from fishbone.errors import FishBoneError
from fishbone.maps import tianditu
from fishbone.maps.fetching import Pauses, Reply, fetch
from fishbone.survey.shifts import to_gcj02

Provider = Literal["tianditu", "amap", "osm"]

PROVIDERS: dict[Provider, str] = {"tianditu": "天地图", "amap": "高德地图", "osm": "OpenStreetMap"}
MAX_CACHE_BYTES = 500 * 2**20
FRESH_SECONDS = 30 * 86400
_SIDE = 256
_MEDIA_TYPES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}
_AMAP_STYLES: dict[str, tuple[str, dict[str, str | int]]] = {
    "amap": ("webrd", {"lang": "zh_cn", "size": 1, "scale": 1, "style": 8}),
    "amap_img": ("webst", {"style": 6}),
    "amap_labels": ("webst", {"style": 8}),
}


@dataclass(frozen=True)
class BaseMap:
    label: str
    provider: Provider
    layers: tuple[str, ...]  # bottom first
    max_zoom: int

    def attribution(self) -> str:
        if self.provider == "tianditu":
            return tianditu.attribution()
        return "© 高德地图" if self.provider == "amap" else "© OpenStreetMap contributors"

    def why_unavailable(self) -> str:
        """Empty if it can be used."""
        if self.provider == "tianditu":
            return "" if settings.get("TIANDITU_KEY") else tianditu.NO_KEY
        if self.provider in settings.words("FISHBONE_BASEMAPS"):
            return ""
        return f"「{PROVIDERS[self.provider]}」底图还没有启用。请在「设置」的「其他底图」里勾选它。"


BASE_MAPS = {
    "vector": BaseMap("矢量", "tianditu", ("vec", "cva"), 18),
    "imagery": BaseMap("影像", "tianditu", ("img", "cia"), 18),
    "terrain": BaseMap("地形", "tianditu", ("ter", "cta"), 14),
    "amap": BaseMap("高德", "amap", ("amap",), 18),
    "amap_imagery": BaseMap("高德影像", "amap", ("amap_img", "amap_labels"), 18),
    "osm": BaseMap("OSM", "osm", ("osm",), 19),
}
_BY_LAYER = {layer: base for base in BASE_MAPS.values() for layer in base.layers}


def media_type(content: bytes) -> str | None:
    """Judged by the bytes: services label pictures loosely and send some errors with status 200."""
    return next((kind for start, kind in _MEDIA_TYPES.items() if content.startswith(start)), None)


class Tiles:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._pauses = Pauses()

    def get(self, layer: str, z: int, x: int, y: int) -> bytes:
        base = _BY_LAYER.get(layer)
        if not (base and 1 <= z <= base.max_zoom and 0 <= x < 2**z and 0 <= y < 2**z):
            raise FishBoneError("not_found", "没有这块底图。")
        if reason := base.why_unavailable():
            raise FishBoneError("service", reason)
        return self._unshifted(layer, z, x, y) if base.provider == "amap" else self._kept(layer, z, x, y)

    def trim(self, budget: int = MAX_CACHE_BYTES) -> None:
        """Drop the oldest tiles beyond the budget."""
        with suppress(OSError):
            tiles = [(file.stat(), file) for file in self._cache.glob("*/*/*")]
            for stat, file in sorted(tiles, key=lambda tile: -tile[0].st_mtime):
                budget -= stat.st_size
                if budget < 0:
                    file.unlink()

    def _unshifted(self, layer: str, z: int, x: int, y: int) -> bytes:
        """Cut from the tiles that GCJ-02 moved it onto. Across one tile the shift varies by about a pixel."""
        from PIL import Image

        left, top = _shifted_corner(z, x, y)
        columns, rows = ({start // _SIDE, (start + _SIDE - 1) // _SIDE} for start in (left, top))
        tile, file, is_photo = Image.new("RGBA", (_SIDE, _SIDE)), io.BytesIO(), True
        for column, row in itertools.product(columns, rows):
            with Image.open(io.BytesIO(self._kept(layer, z, column, row))) as part:
                is_photo &= part.format == "JPEG"
                tile.paste(part.convert("RGBA").resize((_SIDE, _SIDE)), (column * _SIDE - left, row * _SIDE - top))
        if is_photo:
            tile.convert("RGB").save(file, "JPEG", quality=90)
        else:
            tile.save(file, "PNG", compress_level=1)
        return file.getvalue()

    def _kept(self, layer: str, z: int, x: int, y: int) -> bytes:
        provider = _BY_LAYER[layer].provider
        file = self._cache / hashlib.sha256(_address(provider).encode()).hexdigest()[:8] / layer / f"{z}-{x}-{y}"
        with suppress(OSError):
            if time.time() - file.stat().st_mtime < FRESH_SECONDS:
                return file.read_bytes()
        try:
            content = self._fetched(provider, layer, z, x, y)
        except FishBoneError:
            with suppress(OSError):  # offline, an old tile beats none
                return file.read_bytes()
            raise
        _keep(file, content)
        return content

    def _fetched(self, provider: Provider, layer: str, z: int, x: int, y: int) -> bytes:
        with self._pauses.trying((provider, _address(provider), settings.get("TIANDITU_KEY")), layer):
            return _picture(provider, _request(provider, layer, z, x, y))


def _address(provider: Provider) -> str:
    """Empty for the provider's own hosts."""
    return settings.get(f"{provider.upper()}_BASE_URL").rstrip("/")


def _request(provider: Provider, layer: str, z: int, x: int, y: int) -> Reply:
    if provider == "tianditu":
        return tianditu.ask(f"t{(x + y) % 8}", "DataServer", {"T": f"{layer}_w", "x": x, "y": y, "l": z})
    if provider == "osm":
        return fetch(
            PROVIDERS[provider], f"{_address(provider) or 'https://tile.openstreetmap.org'}/{z}/{x}/{y}.png", {}
        )
    host, style = _AMAP_STYLES[layer]
    address = _address(provider) or f"https://{host}0{(x + y) % 4 + 1}.is.autonavi.com"
    return fetch(PROVIDERS[provider], f"{address}/appmaptile", style | {"x": x, "y": y, "z": z})


def _picture(provider: Provider, reply: Reply) -> bytes:
    from PIL import Image

    if reply.status == 404:
        raise FishBoneError("not_found", f"{PROVIDERS[provider]}没有这里的底图（HTTP 404）。请缩小地图，或换一种底图。")
    if reply.status == 200 and media_type(reply.content):
        with (
            suppress(OSError, SyntaxError, Image.DecompressionBombError),
            Image.open(io.BytesIO(reply.content)) as tile,
        ):
            if max(tile.size) <= 4 * _SIDE:
                tile.load()  # one that is cut short must not be kept
                return reply.content
    advice = "请检查密钥和网络" if provider == "tianditu" else "请检查网络"
    raise FishBoneError("service", f"{PROVIDERS[provider]}没有返回图片（HTTP {reply.status}）。{advice}，或稍后再试。")


def _shifted_corner(z: int, x: int, y: int) -> tuple[int, int]:
    """Where GCJ-02 puts the tile's top left, in pixels from the top left of the world."""
    lon = (x + 0.5) / 2**z * 360 - 180
    lat = math.degrees(math.atan(math.sinh(math.pi * (1 - 2 * (y + 0.5) / 2**z))))
    lon, lat = to_gcj02(lon, lat)
    across, down = (lon + 180) / 360, (1 - math.asinh(math.tan(math.radians(lat))) / math.pi) / 2
    return round((across * 2**z - 0.5) * _SIDE), round((down * 2**z - 0.5) * _SIDE)


def _keep(file: Path, content: bytes) -> None:
    aside = file.with_name(uuid.uuid4().hex)
    with suppress(OSError):  # a full disk costs the cache, not the tile
        file.parent.mkdir(parents=True, exist_ok=True)
        aside.write_bytes(content)
        aside.replace(file)
