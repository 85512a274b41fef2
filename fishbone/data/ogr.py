"""The way into pyogrio: only the driver that the extension names, and errors in Chinese."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyogrio
import pyogrio.errors
from pyogrio.util import vsi_path

from fishbone import storage
from fishbone.errors import Code, FishBoneError, excerpt

MAX_TEXT_BYTES = 2**30
OPEN_OPTIONS: dict[str, dict[str, str]] = {"GeoJSON": {"DATE_AS_STRING": "YES", "ARRAY_AS_STRING": "YES"}, "GPX": {}}
_FORMAT_NAMES = {"GPKG": "GeoPackage", "GeoJSON": "GeoJSON", "GPX": "GPX"}
_STARTS = {
    "GPKG": rb"SQLite format 3\0",
    "GeoJSON": rb"\s*\{",
    "GPX": rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>)?\s*(<!--.*?-->\s*)*<gpx",
}
_LINKED_CRS = re.compile(r'"crs"\s*:\s*\{[^}]*"(?:href|url|link)"', re.IGNORECASE)


def gdal_path(path: Path) -> str:
    if vsi_path(path) != str(path):  # pyogrio would take it for an address inside an archive
        raise FishBoneError("unsupported", f"路径「{path}」含有无法处理的字符（! 或 ;）。请改名后重试。")
    return str(path)


def source(path: Path, driver: str) -> str | bytes:
    """What to give pyogrio for a single file.

    GDAL picks a driver by content, so a file of another kind, such as a VRT that points at other files or at an
    address, must be stopped here.
    """
    content = _geojson(path) if driver == "GeoJSON" else None
    with path.open("rb") as file:
        start = content[:4096] if content else file.read(4096)
    disguised = b"<OGRVRTDataSource" in start or b'"gdal_streamed_alg"' in start
    if disguised or not re.match(_STARTS[driver], start, re.DOTALL):
        raise FishBoneError(
            "bad_file", f"「{path.name}」不是 {_FORMAT_NAMES[driver]} 文件，或者已经损坏。请核对扩展名，或重新导出。"
        )
    return content or gdal_path(path)


def list_layers(path: Path, driver: str) -> list[tuple[str, bool]]:
    """Each layer's name, and whether it has shapes."""
    with reading(path.name):
        return [(name, geometry is not None) for name, geometry in pyogrio.list_layers(source(path, driver))]


@contextmanager
def reading(name: str) -> Iterator[None]:
    with _translated("bad_file", f"无法读取「{name}」，文件可能已损坏或不完整。请重新拷贝或重新导出"):
        yield


@contextmanager
def writing(name: str) -> Iterator[None]:
    with _translated("engine", f"无法写出「{name}」。请检查磁盘空间，或换一种格式"):
        yield


@contextmanager
def _translated(code: Code, message: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # GDAL's remarks are in English; what matters is checked by our own code
            yield
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, pa.ArrowException, ValueError) as error:
        raise FishBoneError(code, f"{message}（GDAL：{excerpt(error, 120)}）。") from error


def _geojson(path: Path) -> bytes:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise FishBoneError("too_large", f"「{path.name}」超过 1 GB。请先转成地理数据库或 GeoPackage。")
    text = storage.decode(path.read_bytes(), path.name)
    if _LINKED_CRS.search(text):
        raise FishBoneError("unsupported", f"「{path.name}」的坐标系是一个网址链接。请把它改成 EPSG 代码后重试。")
    return text.encode()
