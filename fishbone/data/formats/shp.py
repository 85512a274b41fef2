"""Shapefiles. Their bytes are the business of `data.shapefile`."""

import re
from contextlib import suppress
from pathlib import Path

from fishbone.data import ogr, shapefile
from fishbone.data.formats.base import FID, Contents, Format, Placing, check_count, through_gdal
from fishbone.data.shapefile.schema import declared_encoding, foreign_cells, stored_fields
from fishbone.data.source import Source
from fishbone.errors import warn
from fishbone.geo.features import Features

_TWO_CHINESE = re.compile("[\u4e00-\u9fff]{2}")
_WESTERN = ("CP1252", "ISO-8859-1")


def _open(path: Path, member: str) -> Contents:
    shapefile.check_whole(path)
    encoding = _true_encoding(path)
    fields = stored_fields(path, encoding)
    ids = () if any(field.name.upper() == FID.name for field in fields) else (FID,)
    return through_gdal(Source(path.stem, ogr.gdal_path(path), None, {"encoding": encoding}), (*ids, *fields), _check)


def _true_encoding(path: Path) -> str:
    """The .cpg is believed unless the text is plainly Chinese in another encoding."""
    declared = declared_encoding(path)
    if declared is None:
        return shapefile.encoding(path)
    cells = [cell for cell, _ in foreign_cells(shapefile.sidecar(path, ".dbf"))]
    # GB2312 holds the common characters, so other text seldom passes for it.
    if declared in ("UTF-8", *_WESTERN) and not _mostly_chinese(cells, "utf-8"):
        is_sound = declared == "UTF-8" and all(_decoded(cell, "utf-8") for cell in cells)
        found = "GBK" if not is_sound and _mostly_chinese(cells, "gb2312") else declared
    else:
        found = "UTF-8" if _mostly_chinese(cells, "utf-8") else declared
    if found != declared:
        warn(
            "encoding_corrected",
            f"「{path.name}」的 .cpg 文件写的是 {declared}，文字实际是 {found} 编码，已按 {found} 读取。"
            "在别的软件里它会是乱码，请改正这个 .cpg 文件。",
        )
    return found


def _mostly_chinese(cells: list[bytes], encoding: str) -> bool:
    texts = [_decoded(cell, encoding) for cell in cells]
    return 2 * sum(map(bool, texts)) > len(texts) and any(map(_TWO_CHINESE.search, texts))


def _decoded(cell: bytes, encoding: str) -> str:
    with suppress(UnicodeDecodeError):
        return cell.decode(encoding)
    return ""


def _check(features: Features, count: int, shapes: bool) -> None:
    if len(features) < count:
        warn("rows_marked_deleted", f"「{features.name}」有 {count - len(features)} 条记录带着删除标记，未计入。")
    else:
        check_count(features, count)


def _write(path: Path, features: Features, placing: Placing) -> None:
    shapefile.write_shapefile(path, features, placing.dimensions)


SHP = Format("shp", "Shapefile", (".shp",), "feature_class", _open, _write)
