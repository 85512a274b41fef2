"""The set of files that makes one shapefile."""

import os
import re
import struct
from pathlib import Path

from fishbone.data.shapefile.dbf import read_header
from fishbone.errors import FishBoneError

SPATIAL_INDEXES = (".sbn", ".sbx", ".qix", ".fbn", ".fbx")
ATTRIBUTE_INDEXES = (".atx", ".ain", ".aih", ".idm", ".ind", ".ixs", ".mxs")
_ENDINGS = {".shp", ".shx", ".dbf", ".prj", ".qpj", ".cpg", ".shp.xml", *SPATIAL_INDEXES, *ATTRIBUTE_INDEXES}
_FIELD_INDEX = re.compile(r"\.[^.]+\.atx")  # ArcGIS keeps one per field: roads.NAME.atx
HEADER_BYTES = 100  # of a .shp or .shx
_MAGIC = struct.pack(">i", 9994)
_NEXT_STEP = "请重新拷贝完整的一套文件（.shp、.shx、.dbf 等）后重试。"


def parts(shp: Path) -> list[Path]:
    """The existing files of this shapefile."""
    if not shp.parent.is_dir():
        return []
    with os.scandir(shp.parent) as entries:
        return sorted(shp.with_name(entry.name) for entry in entries if _belongs(entry.name, shp) and entry.is_file())


def _belongs(name: str, shp: Path) -> bool:
    stem, ending = name[: len(shp.stem)], name[len(shp.stem) :].lower()
    return _is_ending(ending) and os.path.normcase(stem) == os.path.normcase(shp.stem)


def _is_ending(ending: str) -> bool:
    return ending in _ENDINGS or _FIELD_INDEX.fullmatch(ending) is not None


def is_sidecar(name: str, stems: set[str]) -> bool:
    """Whether the file goes with the .shp of one of these case-folded names."""
    name = name.casefold()
    dots = (found.start() for found in re.finditer(r"\.", name))
    return not name.endswith(".shp") and any(name[:dot] in stems and _is_ending(name[dot:]) for dot in dots)


def sidecar(shp: Path, extension: str) -> Path:
    """The part with this extension in whatever case it has; in lower case if there is none yet."""
    usual = shp.with_suffix(extension)
    if usual.is_file():
        return usual
    return next((part for part in parts(shp) if part.suffix.lower() == extension), usual)


def check_whole(shp: Path) -> None:
    """Refuse an incomplete shapefile, which GDAL would read as null shapes or fewer rows."""
    shx, dbf = sidecar(shp, ".shx"), sidecar(shp, ".dbf")
    for part in (shp, shx, dbf):
        if not part.is_file():
            raise FishBoneError("bad_file", f"「{shp.name}」缺少同名的 {part.suffix} 文件。{_NEXT_STEP}")
    _declared_size(shp)
    shapes = (_declared_size(shx) - HEADER_BYTES) // 8
    if shapes and _end_of_shape(shx, shapes - 1) > shp.stat().st_size:
        raise FishBoneError("bad_file", f"「{shp.name}」不完整：「{shx.name}」记载的图形不在其中。{_NEXT_STEP}")
    header = read_header(dbf)
    _check_size(dbf, header.size + header.count * header.record_size)
    if header.count != shapes:
        cause = f"「{shp.name}」有 {shapes} 个图形，「{dbf.name}」却有 {header.count} 条记录，两者对不上。"
        raise FishBoneError("bad_file", cause + _NEXT_STEP)


def _declared_size(part: Path) -> int:
    with part.open("rb") as file:
        header = file.read(HEADER_BYTES)
    if not _MAGIC.startswith(header[:4]):
        raise FishBoneError("bad_file", f"「{part.name}」的内容不是 Shapefile，可能已损坏或被加密。{_NEXT_STEP}")
    size = max(HEADER_BYTES, 2 * int.from_bytes(header[24:28], "big"))
    _check_size(part, size)
    return size


def _check_size(part: Path, declared: int) -> None:
    actual = part.stat().st_size
    if actual < declared:
        raise FishBoneError(
            "bad_file", f"「{part.name}」不完整：应有 {declared} 字节，只有 {actual} 字节。{_NEXT_STEP}"
        )


def _end_of_shape(shx: Path, number: int) -> int:
    with shx.open("rb") as file:
        file.seek(HEADER_BYTES + 8 * number)
        offset, length = struct.unpack(">II", file.read(8))
    return 2 * (offset + length) + 8
