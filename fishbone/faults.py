"""Any exception as a Chinese message. Tracebacks go to a log file, never to the user."""

import errno
import time
import traceback
from contextlib import suppress
from pathlib import Path

from fishbone import settings
from fishbone.errors import FishBoneError

_MAX_LOG_BYTES = 2**20
_WINDOWS_IN_USE = (32, 33)


def explain(error: BaseException) -> FishBoneError:
    if isinstance(error, FishBoneError):
        return error
    if isinstance(error, MemoryError):
        return FishBoneError("too_large", "内存不够用。请关闭其他程序，或先筛选出一部分数据。")
    if isinstance(error, OSError):
        name = f"「{Path(str(error.filename)).name}」" if error.filename else "文件"
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return FishBoneError("too_large", "磁盘空间不足。请清理出空间后重试。")
        if getattr(error, "winerror", None) in _WINDOWS_IN_USE:
            return FishBoneError("locked", f"{name}正被别的程序（如 ArcGIS、Excel）占用。请关闭它后重试。")
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            return FishBoneError(
                "locked", f"{name}是只读的，或正被别的程序占用。请关闭那个程序，或把数据拷到可写的位置。"
            )
        if error.errno == errno.ENAMETOOLONG:
            return FishBoneError("bad_argument", "路径太长。请换一个短一些的名称或文件夹。")
    log = settings.home() / "errors.log"
    with suppress(OSError):
        log.parent.mkdir(parents=True, exist_ok=True)
        is_full = log.exists() and log.stat().st_size > _MAX_LOG_BYTES
        with log.open("w" if is_full else "a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{time.ctime()}\n{''.join(traceback.format_exception(error))}\n")
    return FishBoneError(
        "engine", f"出现了意料之外的错误（{type(error).__name__}）。请重试；仍不行时，请把「{log}」发给开发者。"
    )
