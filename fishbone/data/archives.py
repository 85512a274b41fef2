"""Zip files: what is in one, whether it is safe to unpack, and making one."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from fishbone import storage
from fishbone.errors import FishBoneError, excerpt
from fishbone.progress import tracked

MAX_BYTES = 20 * 2**30
MAX_MEMBERS = 100_000
MAX_RATIO = 500  # sparse tables shrink about 200-fold; a zip made to fill a disk shrinks about 1,000-fold
SMALL_BYTES = 500 * 2**20  # quick to unpack, whatever its ratio
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1


@contextmanager
def opened(archive: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(archive) as content:
            yield content
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise FishBoneError(
            "bad_file", f"「{archive.name}」不是完整的 zip 压缩包。请重新拷贝，或先手动解压。"
        ) from error


def members(archive: Path) -> list[tuple[str, zipfile.ZipInfo]]:
    """Each file, with its name as its maker saw it."""
    with opened(archive) as content:
        infos = content.infolist()
    # Windows writes names in its own code page with no mark, and zipfile reads those as CP437.
    unmarked = [info for info in infos if not info.flag_bits & _UTF8_NAME]
    raw = "\0".join(info.orig_filename for info in unmarked).encode("cp437")
    decoded = dict(zip(unmarked, storage.decode(raw, archive.name).split("\0"), strict=False))
    named = [((_unicode_name(info) or decoded.get(info, info.filename)).replace("\\", "/"), info) for info in infos]
    return [(name, info) for name, info in named if not name.endswith("/")]


def _unicode_name(info: zipfile.ZipInfo) -> str:
    """GDAL and WinRAR put the real name in an extra field, after its length, a version and a checksum."""
    extra = info.extra
    while len(extra) >= 4:
        end = 4 + int.from_bytes(extra[2:4], "little")
        if extra.startswith(b"up"):
            return extra[9:end].decode(errors="replace").replace("\0", "")
        extra = extra[end:]
    return ""


def check(archive: Path, members: list[tuple[str, zipfile.ZipInfo]]) -> None:
    size = sum(info.file_size for _, info in members)
    if len(members) > MAX_MEMBERS or size > min(MAX_BYTES, max(SMALL_BYTES, MAX_RATIO * archive.stat().st_size)):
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


def pack(archive: Path, files: Mapping[str, Path]) -> None:
    """Write a zip that holds each file under its name."""
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as content:
        for name in tracked(list(files), "正在压缩"):
            content.write(files[name], name)
