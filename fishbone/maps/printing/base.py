"""The base map under the layers. It is printed whole or not at all."""

import io
import math
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from PIL import Image

from fishbone import settings
from fishbone.errors import FishBoneError, warn
from fishbone.maps.basemaps import BASE_MAPS, BaseMap, Tiles
from fishbone.maps.mercator import RADIUS
from fishbone.maps.printing.frame import Frame
from fishbone.maps.printing.paper import MM_PER_INCH
from fishbone.maps.printing.pen import Pen
from fishbone.progress import tracked

MAX_TILES = 64  # of each of its layers
MAX_SECONDS = 20
_SIDE, _WORLD = 256, 2 * math.pi * RADIUS
_DPI = 135  # sharper tiles would print their names too small to read


def draw_base_map(pen: Pen, frame: Frame, name: str) -> str:
    """Returns its attribution; nothing if none is set up, or if it fails, which gives a warning."""
    base = BASE_MAPS.get(name)
    if base is None or base.why_unavailable():
        return ""
    try:
        pen.picture(_picture(base, frame), frame.box)
    except FishBoneError as error:
        warn("no_base_map", f"图上没有底图，图层照常画出。{error.message}")
        return ""
    return base.attribution()


def _picture(base: BaseMap, frame: Frame) -> Image.Image:
    west, south, east, north = frame.bounds
    size = round(frame.size[0] / MM_PER_INCH * 2 * _DPI), round(frame.size[1] / MM_PER_INCH * 2 * _DPI)
    sharp = round(math.log2(_WORLD / (east - west) * size[0] / 2 / _SIDE))
    for zoom in range(max(1, min(sharp, base.max_zoom)), 0, -1):
        left, top, right, bottom = ((0.5 + side / _WORLD) * 2**zoom for side in (west, -north, east, -south))
        columns, rows = range(math.floor(left), math.ceil(right)), range(math.floor(top), math.ceil(bottom))
        if len(columns) * len(rows) <= MAX_TILES:
            break
    else:
        raise FishBoneError("too_large", "图幅比整个地球还大。请放大地图。")
    places = [(layer, x, y) for layer, x, y in product(base.layers, columns, rows) if 0 <= y < 2**zoom]
    whole = Image.new("RGBA", (len(columns) * _SIDE, len(rows) * _SIDE), "white")
    for (_, x, y), content in zip(places, _fetched(places, zoom), strict=True):
        with Image.open(io.BytesIO(content)) as tile:
            corner = (x - columns[0]) * _SIDE, (y - rows[0]) * _SIDE
            whole.alpha_composite(tile.convert("RGBA").resize((_SIDE, _SIDE)), corner)
    x0, x1, y0, y1 = left - columns[0], right - columns[0], top - rows[0], bottom - rows[0]
    return whole.resize(size, Image.Resampling.BICUBIC, (x0 * _SIDE, y0 * _SIDE, x1 * _SIDE, y1 * _SIDE))


def _fetched(places: list[tuple[str, int, int]], zoom: int) -> list[bytes]:
    """After one failure `Tiles` refuses at once, so a service that is away costs one wait."""
    get, deadline = Tiles(settings.home() / "tiles").get, time.monotonic() + MAX_SECONDS
    threads = ThreadPoolExecutor(4)
    try:
        asked = [threads.submit(get, layer, zoom, x % 2**zoom, y) for layer, x, y in places]
        return [one.result(deadline - time.monotonic()) for one in tracked(asked, "正在下载底图")]
    except TimeoutError:
        raise FishBoneError("service", f"底图在 {MAX_SECONDS} 秒内没有下载完。再出一次图会接着下载。") from None
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
