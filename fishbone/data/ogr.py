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

from fishbone.errors import Code, FishBoneError, excerpt

# An IndexError is pyogrio's answer to a file with no layer.
_FAILURES = (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, pa.ArrowException, ValueError, IndexError)


def gdal_path(path: Path) -> str:
    if vsi_path(path) != str(path):  # pyogrio would take it for an address inside an archive
        raise FishBoneError("unsupported", f"路径「{path}」含有无法处理的字符（! 或 ;）。请改名后重试。")
    return str(path)


def checked_path(path: Path, start: bytes, label: str) -> str:
    """What to give pyogrio for a single file whose first bytes must match `start`."""
    with path.open("rb") as file:
        check_start(path, file.read(4096), start, label)
    return gdal_path(path)


def check_start(path: Path, content: bytes, start: bytes, label: str) -> None:
    """GDAL picks a driver by content, so a VRT that points at other files or at an address must be stopped here."""
    head = content[:4096]
    if b"<OGRVRTDataSource" in head or b'"gdal_streamed_alg"' in head:
        cause = f"「{path.name}」不是 {label} 文件，而是指向其他文件或网址的虚拟数据（VRT），小鱼骨不会去打开它们。"
        raise FishBoneError("bad_file", cause + "请向提供方索取数据本身。")
    if not re.match(start, head):
        raise FishBoneError("bad_file", f"「{path.name}」不是 {label} 文件，或者已经损坏。请核对扩展名，或重新导出。")


def list_layers(path: str, name: str) -> list[tuple[str, bool]]:
    """Each layer's name, and whether it has shapes."""
    with reading(name):
        return [(layer, geometry is not None) for layer, geometry in pyogrio.list_layers(path)]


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
    except _FAILURES as error:
        raise FishBoneError(code, f"{message}（GDAL：{excerpt(error, 120)}）。") from error
