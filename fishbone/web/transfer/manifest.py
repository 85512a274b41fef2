"""What a browser says it will send. It is judged before any content is."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fishbone.data import shapefile
from fishbone.data.targets import check_file_name
from fishbone.errors import FishBoneError, excerpt, listing

MAX_BYTES = 4 * 2**30
MAX_FILES = 10_000
MAX_MANIFEST_BYTES = 8 * 2**20
_MAX_DEPTH = 12
_TOO_LARGE = "更大的数据请用资源管理器直接拷到工作空间文件夹，或把工作空间切换到它所在的文件夹。"


@dataclass(frozen=True)
class Expected:
    path: PurePosixPath  # legal, and relative
    size: int
    is_mended: bool  # whether its name had to be changed


def parse(line: bytes, root: Path) -> list[Expected]:
    """From JSON pairs of path and size."""
    try:
        files = [_expected(path, size) for path, size in json.loads(line)]
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise garbled() from error
    if not files:
        raise FishBoneError("bad_argument", "里面没有可以拷入的文件。请选择数据文件，或装有数据的文件夹。")
    total = sum(file.size for file in files)
    if len(files) > MAX_FILES or total > MAX_BYTES:
        limit = f"一次最多拷入 {MAX_FILES} 个文件、{MAX_BYTES / 2**30:g} GB"
        raise FishBoneError("too_large", f"{limit}，这次有 {len(files)} 个、{total / 2**30:.2f} GB。{_TOO_LARGE}")
    if total > shutil.disk_usage(root).free:
        raise FishBoneError("too_large", f"磁盘空间不足，放不下这 {total / 2**20:,.0f} MB。请清理出空间后重试。")
    _check_distinct([file.path for file in files])
    _check_complete([file.path.name for file in files if len(file.path.parts) == 1])
    return files


def garbled() -> FishBoneError:
    return FishBoneError("bad_file", "文件没有传完整。请确认它没有正被别的程序改动，再拖入一次。")


def groups(names: list[str]) -> dict[str, list[str]]:
    """Names that must keep a common stem, by that stem: 道路.shp with 道路.dbf, dem.tif with dem.tif.aux.xml."""
    stems = {PurePosixPath(name).stem.casefold() for name in names}
    found: dict[str, list[str]] = {}
    for name in names:
        starts = (name[: dot.start()].casefold() for dot in re.finditer(r"\.", name))
        found.setdefault(next((start for start in starts if start in stems), name.casefold()), []).append(name)
    return found


def _expected(path: str, size: int) -> Expected:
    if type(size) is not int or size < 0:
        raise ValueError(size)
    parts = path.replace("\\", "/").split("/")
    if {"", ".", ".."} & set(parts):
        raise FishBoneError("outside_workspace", f"「{excerpt(path)}」不是工作空间里的位置。请重新选择文件。")
    if len(parts) > _MAX_DEPTH:
        raise FishBoneError("too_large", f"「{excerpt(path)}」的文件夹超过了 {_MAX_DEPTH} 层。请只拖入里层的文件夹。")
    legal = [re.sub(r'[<>:"|?*\x00-\x1f\ud800-\udfff]|[. ]$', "_", part) for part in parts]
    for part in legal:
        check_file_name(part)
    return Expected(PurePosixPath(*legal), size, legal != parts)


def _check_distinct(paths: list[PurePosixPath]) -> None:
    taken = {str(folder).casefold() for path in paths for folder in path.parents}
    for path in paths:
        if str(path).casefold() in taken:
            raise FishBoneError("bad_argument", f"有不止一个文件叫「{path}」（不分大小写）。请分两次拖入。")
        taken.add(str(path).casefold())


def _check_complete(loose: list[str]) -> None:
    if any(name.lower().endswith((".gdbtable", ".gdbtablx")) for name in loose):
        raise FishBoneError("bad_file", "这些是地理数据库内部的文件，单独无法使用。请拖入整个以 .gdb 结尾的文件夹。")
    for stem, names in groups(loose).items():
        shps = [name for name in names if name.lower().endswith(".shp")]
        if not shps and not all(shapefile.is_sidecar(name, {stem}) for name in names):
            continue
        present = {name.casefold() for name in names}
        for start in [name[:-4] for name in shps] or [names[0][: len(stem)]]:
            if missing := [start + end for end in (".shp", ".shx", ".dbf") if (start + end).casefold() not in present]:
                raise FishBoneError(
                    "bad_file",
                    f"Shapefile 由几个同名文件组成，还缺少 {listing(missing)}。"
                    "请把 .shp、.shx、.dbf、.prj 等同名文件全部选中，一起拖入。",
                )
