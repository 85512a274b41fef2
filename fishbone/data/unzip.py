"""Zips are read from an unpacked copy in the user's cache, so every reader sees ordinary files."""

import hashlib
import os
import shutil
import tempfile
import time
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from fishbone import settings, storage
from fishbone.errors import FishBoneError, excerpt

MAX_BYTES = 20 * 2**30
MAX_MEMBERS = 100_000
MAX_RATIO = 500  # sparse tables shrink about 200-fold; a zip made to fill a disk shrinks about 1,000-fold
SEARCHED_BYTES = 500 * 2**20
_KEEP_SECONDS = 7 * 86400
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1


def is_worth_searching(archive: Path) -> bool:
    """Whether to look inside unasked: it holds GIS data, and unpacking it is quick."""
    members = _members(archive)
    has_data = any(
        name.lower().endswith((".gdbtable", ".shp", ".gpkg", ".geojson", ".csv", ".xlsx")) for name, _ in members
    )
    return has_data and sum(info.file_size for _, info in members) <= SEARCHED_BYTES


def unpacked(archive: Path) -> Path:
    """The folder that holds the zip's content, unpacked now if this version of it has not been."""
    stat = archive.stat()
    key = hashlib.sha256(os.fsencode(f"{archive}|{stat.st_size}|{stat.st_mtime_ns}")).hexdigest()[:16]
    folder = settings.home() / "unzipped" / key
    if not folder.is_dir():
        _unpack(archive, folder)
    os.utime(folder)
    return folder


def _unpack(archive: Path, folder: Path) -> None:
    members = _members(archive)
    _check(archive, members)
    folder.parent.mkdir(parents=True, exist_ok=True)
    for old in folder.parent.iterdir():
        if time.time() - old.stat().st_mtime > _KEEP_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
    aside = Path(tempfile.mkdtemp(dir=folder.parent))
    # Some people zip the files of a geodatabase without their folder.
    is_bare_gdb = any(name.lower() == "a00000001.gdbtable" for name, _ in members)
    root = aside / (archive.stem.removesuffix(".gdb") + ".gdb") if is_bare_gdb else aside
    try:
        with zipfile.ZipFile(archive) as opened:
            for name, info in members:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                with opened.open(info) as source, (root / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
        aside.rename(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise _broken(archive) from error
    except OSError:
        if not folder.is_dir():  # otherwise another process has just unpacked it
            raise
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def _members(archive: Path) -> list[tuple[str, zipfile.ZipInfo]]:
    try:
        with zipfile.ZipFile(archive) as opened:
            infos = opened.infolist()
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise _broken(archive) from error
    # Windows writes names in its own code page with no mark, and zipfile reads those as CP437.
    unmarked = [info for info in infos if not info.flag_bits & _UTF8_NAME]
    raw = "\0".join(info.orig_filename for info in unmarked).encode("cp437")
    decoded = dict(zip(unmarked, storage.decode(raw, archive.name).split("\0"), strict=False))
    named = [(decoded.get(info, info.filename).replace("\\", "/"), info) for info in infos]
    return [(name, info) for name, info in named if not name.endswith("/")]


def _check(archive: Path, members: list[tuple[str, zipfile.ZipInfo]]) -> None:
    size = sum(info.file_size for _, info in members)
    if len(members) > MAX_MEMBERS or size > min(MAX_BYTES, max(SEARCHED_BYTES, MAX_RATIO * archive.stat().st_size)):
        raise FishBoneError(
            "too_large",
            f"压缩包「{archive.name}」解开后有 {len(members)} 个文件、{size / 2**30:.1f} GB，超出了直接读取的上限。"
            "如果确认它没有问题，请先手动解压。",
        )
    for name, info in members:
        path = PureWindowsPath(name)
        if path.anchor or ".." in path.parts or ":" in name:
            raise FishBoneError(
                "bad_file", f"压缩包「{archive.name}」里的「{excerpt(name)}」指向包外的位置。请向提供方重新索取。"
            )
        if info.flag_bits & _ENCRYPTED:
            raise FishBoneError("unsupported", f"压缩包「{archive.name}」有密码。请先手动解压。")


def _broken(archive: Path) -> FishBoneError:
    return FishBoneError("bad_file", f"「{archive.name}」不是完整的 zip 压缩包。请重新拷贝，或先手动解压。")
