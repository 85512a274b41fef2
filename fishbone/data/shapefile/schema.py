"""A shapefile's encoding and fields, as GDAL reads them."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fishbone import storage
from fishbone.data.shapefile.dbf import NAME_BYTES, Column, Header, read_header
from fishbone.data.shapefile.files import sidecar
from fishbone.errors import FishBoneError
from fishbone.geo.fields import Field

GBK_LANGUAGE = 0x4D
_GBK_LANGUAGES = (GBK_LANGUAGE, 0x7A)
_CODE_PAGES = {
    **dict.fromkeys(("UTF8", "65001"), "UTF-8"),
    **dict.fromkeys(("GBK", "936", "GB2312", "20936", "EUCCN"), "GBK"),
    **dict.fromkeys(("GB18030", "54936"), "GB18030"),
    **dict.fromkeys(("BIG5", "950"), "CP950"),
    **{str(page): f"CP{page}" for page in (437, 850, 852, 866, 874, 932, 949, *range(1250, 1259))},
    **{f"8859{part}": f"ISO-8859-{part}" for part in (*range(1, 10), 13, 15)},
}
_SAMPLE_CELLS = 2000
_CHUNK_BYTES = 2**22


def encoding(shp: Path) -> str:
    """The encoding of the table's text, by a name that Python and GDAL both know."""
    if declared := declared_encoding(shp):
        return declared
    dbf = sidecar(shp, ".dbf")
    cells = foreign_cells(dbf)
    # Pure ASCII reads the same either way, and GBK leaves room for five Chinese characters in a new field's name.
    return _detect(cells, dbf) if cells else "GBK"


def declared_encoding(shp: Path) -> str | None:
    cpg = sidecar(shp, ".cpg")
    label = re.sub(rb"[^A-Z0-9]", b"", cpg.read_bytes()[:80].upper()).decode("ascii") if cpg.is_file() else ""
    return _CODE_PAGES.get(re.sub("^(ANSI|OEM|CP|WINDOWS|ISO|MS)", "", label))


def check_encoding(shp: Path, encoding: str) -> None:
    """Refuse a .cpg that the text contradicts: writing would leave two encodings in one table."""
    try:
        for cell, is_full in foreign_cells(sidecar(shp, ".dbf")):
            _decode(cell, "GB18030" if encoding == "GBK" else encoding, may_be_cut=is_full)
    except UnicodeDecodeError as error:
        cause = f"「{shp.name}」的文字不是 .cpg 文件所写的 {encoding} 编码。"
        raise FishBoneError("bad_file", cause + "请改正或移走这个 .cpg 文件后重试。") from error


def foreign_cells(dbf: Path) -> list[tuple[bytes, bool]]:
    """A sample of the names and cells that are not ASCII, each with whether it fills its width."""
    header = read_header(dbf)
    found = {column.name: len(column.name) >= NAME_BYTES for column in header.columns if not column.name.isascii()}
    for number, cell in enumerate(_foreign_text(dbf, header)):
        text = cell.partition(b"\0")[0].rstrip(b" ")
        if not text.isascii():
            found[text] = len(text) == len(cell)
        if number == _SAMPLE_CELLS:
            break
    return list(found.items())


def _foreign_text(dbf: Path, header: Header) -> Iterator[bytes]:
    spans = [span for column, span in zip(header.columns, header.spans(), strict=True) if column.kind == "C"]
    rows = _CHUNK_BYTES // header.record_size
    with dbf.open("rb") as file:
        file.seek(header.size)
        while spans and (chunk := file.read(rows * header.record_size)):
            if chunk.isascii():
                continue
            whole = len(chunk) - len(chunk) % header.record_size
            records = np.frombuffer(chunk, np.uint8, whole).reshape(-1, header.record_size)
            for row in np.flatnonzero(records.max(axis=1) > 127):
                yield from (cell for span in spans if not (cell := records[row, span].tobytes()).isascii())


def _detect(cells: list[tuple[bytes, bool]], dbf: Path) -> str:
    sample = _without_cut_characters(cells)
    found = storage.encoding_of(sample, dbf.name)
    if found == "utf_8":
        # A few GBK words, such as 小学, are also valid UTF-8, in which they are not Chinese.
        is_chinese = re.search("[\u4e00-\u9fff]", sample.decode(found))
        return "GBK" if not is_chinese and read_header(dbf).language in _GBK_LANGUAGES else "UTF-8"
    if found == "gb18030":
        return "GBK" if sample.decode("gbk", "replace") == sample.decode(found) else "GB18030"
    advice = f"请新建「{dbf.stem}.cpg」，在其中写明编码（如 936 或 UTF-8）后重试。"
    raise FishBoneError("bad_file", f"认不出「{dbf.name}」的文字编码。{advice}")


def _without_cut_characters(cells: list[tuple[bytes, bool]]) -> bytes:
    """The cells as one text. Programs cut a cell at its width, leaving half a character that no encoding accepts."""
    for name in ("utf-8", "gb18030"):
        try:
            return "\n".join(_decode(cell, name, may_be_cut=is_full) for cell, is_full in cells).encode(name)
        except UnicodeDecodeError:
            continue
    return b"\n".join(cell for cell, _ in cells)


def _decode(raw: bytes, encoding: str, *, may_be_cut: bool) -> str:
    return codecs.getincrementaldecoder(encoding)().decode(raw, final=not may_be_cut)


def table_fields(shp: Path) -> tuple[Field, ...]:
    """The row id, unless a real field has its name, then the stored fields. Text lengths are in bytes."""
    fields = stored_fields(shp, encoding(shp))
    if any(field.name.upper() == "FID" for field in fields):
        return fields
    return (Field("FID", "OID", editable=False), *fields)


def stored_fields(shp: Path, encoding: str) -> tuple[Field, ...]:
    columns = read_header(sidecar(shp, ".dbf")).columns
    try:
        return tuple(column_field(_decode(column.name, encoding, may_be_cut=True), column) for column in columns)
    except UnicodeDecodeError as error:
        cause = f"「{shp.name}」的字段名不是 .cpg 文件所写的 {encoding} 编码。"
        raise FishBoneError("bad_file", cause + "请改正或移走这个 .cpg 文件后重试。") from error


def decimals(shp: Path) -> dict[str, int]:
    """How many decimals each stored field keeps."""
    columns = read_header(sidecar(shp, ".dbf")).columns
    fields = stored_fields(shp, encoding(shp))
    return {field.name: column.decimals for field, column in zip(fields, columns, strict=True)}


def column_field(name: str, column: Column) -> Field:
    if column.kind in "NF":
        if column.decimals or column.width > 18:
            return Field(name, "DOUBLE")
        return Field(name, "LONG" if column.width < 10 else "BIGINTEGER")
    if column.kind in "DL":
        return Field(name, "DATEONLY" if column.kind == "D" else "BOOLEAN")
    return Field(name, "TEXT", column.width, editable=column.kind == "C")
