"""ArcGIS's lock files, which GDAL ignores. They are read, never deleted. See docs/undo.md."""

import os
import re
import socket
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from fishbone.data import filegdb, geopackage
from fishbone.data.items import Item, files_of
from fishbone.errors import FishBoneError, warn

# "whole" is deleting, renaming or replacing a file, folder or geodatabase; "schema" is the same for one table.
Need = Literal["read", "create", "rows", "schema", "whole"]

_STOPS: dict[str, tuple[Need, ...]] = {
    "sr": ("schema", "whole"),
    "rd": ("rows", "schema", "whole"),
    "ed": ("create", "rows", "schema", "whole"),
    "wr": ("read", "create", "rows", "schema", "whole"),
    "sw": ("read", "create", "rows", "schema", "whole"),
}
_BRIEF = ("rd", "wr", "sw")
_WAIT_SECONDS = 2.0
_ADVICE = {
    "sr": "打开着。请在 ArcGIS 中移除这个图层或关闭 ArcGIS 后重试，也可以先另存一份再改",
    "ed": "编辑。请在 ArcGIS 中保存并停止编辑后重试，也可以先另存一份再改",
}
# <subject>[.<host>.<number>.<number>].<kind>.lock; a shapefile's subject and a host may hold dots.
_NAME = re.compile(
    r"(?P<subject>.+?\.shp|[^.]+)(?:\.(?P<host>.+?)\.(?P<numbers>\d{1,9}(?:\.\d{1,9})?))?\.(?P<kind>sr|rd|ed|wr|sw)\.lock",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Lock:
    file: Path
    subject: str
    kind: str
    host: str
    numbers: tuple[int, ...]  # one of them is the process id

    @property
    def is_live(self) -> bool:
        """One that a crash on this computer left behind is not. Another computer's cannot be judged."""
        if self.host.casefold().partition(".")[0] not in _own_names():
            return True
        return any(_could_have_made(number, self.file) for number in self.numbers)

    @property
    def holder(self) -> str:
        numbers = "/".join(map(str, self.numbers))
        return f"计算机 {self.host} 上的 ArcGIS（进程 {numbers}）" if self.host else " ArcGIS "


def check(item: Item, need: Need) -> None:
    """Refuse what another program's hold on the item, or a read-only file, rules out."""
    if item.zipped or not item.file.exists():
        return
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        held = [lock for lock in _locks_on(item, need) if lock.is_live]
        stopping = [lock for lock in held if need in _STOPS[lock.kind]]
        if not stopping:
            break
        if time.monotonic() > deadline or any(lock.kind not in _BRIEF for lock in stopping):
            raise _refusal(item, stopping[0])
        time.sleep(0.1)
    if need == "rows" and held:
        warn("open_elsewhere", f"「{item.name}」在{held[0].holder}里打开着，请在那边重新加载图层以看到改动。")
    if need != "read":
        _check_writable(item)


def _refusal(item: Item, lock: _Lock) -> FishBoneError:
    advice = _ADVICE.get(lock.kind, "读写。请等它完成后重试")
    leftover = (
        "" if lock.numbers and lock.host.casefold() in _own_names() else "如果那边确已退出，可手动删除这个锁文件。"
    )
    return FishBoneError("locked", f"「{item.ref}」正被{lock.holder}{advice}（锁文件：{lock.file.name}）。{leftover}")


def _locks_on(item: Item, need: Need) -> list[_Lock]:
    if item.format == "shp":
        return [lock for lock in _read(item.file.parent, "*.lock") if lock.subject == item.file.name.casefold()]
    locks = _read(item.file, "**/*.lock") if item.file.is_dir() else []
    if not locks or not item.member:
        return locks
    present = {entry.name.casefold() for entry in filegdb.entries(item.file)}
    anchors = [name for name in (item.member, item.dataset) if name.casefold() in present]
    names = {related for name in anchors for related in filegdb.related_names(item.file, name)}
    # Some versions name a lock after the table's file.
    files = {file.name.partition(".")[0] for name in names for file in filegdb.table_files(item.file, name)}
    subjects = {name.casefold() for name in names | files}
    return [lock for lock in locks if lock.subject in subjects or (lock.subject == "_gdb" and lock.kind != "sr")]


def _read(folder: Path, pattern: str) -> list[_Lock]:
    matches = ((file, _NAME.fullmatch(file.name)) for file in folder.glob(pattern))
    return [
        _Lock(
            file,
            match["subject"].casefold(),
            match["kind"].lower(),
            match["host"] or "",
            tuple(map(int, re.findall(r"\d+", match["numbers"] or ""))),
        )
        for file, match in matches
        if match
    ]


def _own_names() -> set[str]:
    name = socket.gethostname().casefold().partition(".")[0]
    return {name, name[:15]}  # Windows cuts a computer's name to 15 characters


def _could_have_made(process_id: int, lock: Path) -> bool:
    """Process ids are reused, so a process that is younger than the lock is not its holder."""
    try:
        return process_id > 0 and psutil.Process(process_id).create_time() <= lock.stat().st_mtime + 60
    except psutil.AccessDenied:
        return True
    except (psutil.Error, FileNotFoundError):
        return False


def _check_writable(item: Item) -> None:
    if item.format == "gpkg":
        geopackage.check_idle(item.file)
    if file := next((file for file in files_of(item) if not os.access(file, os.W_OK)), None):
        raise FishBoneError(
            "locked", f"「{item.ref}」的文件「{file.name}」是只读的。请去掉只读属性，或先另存一份再改。"
        )
