"""Zips are read from an unpacked copy in the user's cache, so every reader sees ordinary files."""

import hashlib
import os
import shutil
import tempfile
import time
from pathlib import Path

from fishbone import settings
from fishbone.data import archives, formats

_DATA_ENDINGS = (".gdbtable", ".tif", ".tiff", *formats.LAYER_SUFFIXES)
_KEEP_SECONDS = 7 * 86400


def is_worth_searching(archive: Path) -> bool:
    """Whether to look inside unasked: it holds GIS data, and unpacking it is quick."""
    members = archives.members(archive)
    has_data = any(name.lower().endswith(_DATA_ENDINGS) for name, _ in members)
    return has_data and sum(info.file_size for _, info in members) <= archives.SMALL_BYTES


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
    members = archives.members(archive)
    archives.check(archive, members)
    folder.parent.mkdir(parents=True, exist_ok=True)
    for old in folder.parent.iterdir():
        if time.time() - old.stat().st_mtime > _KEEP_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
    aside = Path(tempfile.mkdtemp(dir=folder.parent))
    # Some people zip the files of a geodatabase without their folder.
    is_bare_gdb = any(name.lower() == "a00000001.gdbtable" for name, _ in members)
    root = aside / (archive.stem.removesuffix(".gdb") + ".gdb") if is_bare_gdb else aside
    try:
        with archives.opened(archive) as opened:
            for name, info in members:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                with opened.open(info) as source, (root / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
        aside.rename(folder)
    except OSError:
        if not folder.is_dir():  # otherwise another process has just unpacked it
            raise
    finally:
        shutil.rmtree(aside, ignore_errors=True)
