"""An .xlsx file as the zip of XML parts that it is."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from fishbone.data.tables.grid import MAX_BYTES, entities_refused, too_large
from fishbone.errors import FishBoneError

BOOK = "xl/workbook.xml"
LINKS = "xl/_rels/workbook.xml.rels"
_VALUE = re.compile(rb"<(?:\w+:)?(?:v|is|f)[ >]")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, ValueError, TypeError, RuntimeError)


@contextmanager
def opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > 2 * MAX_BYTES:
                raise too_large(path.name)
            for part in archive.namelist():
                if part.endswith((".xml", ".rels")):
                    with archive.open(part) as file:
                        if b"<!DOCTYPE" in file.read(4096):  # Excel never writes one
                            raise entities_refused(path.name)
            yield archive
    except _DAMAGE as error:
        cause = f"「{path.name}」不是 .xlsx 工作簿，可能是改了扩展名的 .xls、加了密码或已损坏。"
        raise FishBoneError("bad_file", cause + "请用 Excel 或 WPS 打开，另存为不带密码的 .xlsx 后重试。") from error


def sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Each sheet's name and its part in the archive."""
    parts = linked_parts(archive, "worksheet")
    return {
        sheet.attrib["name"]: parts[link]
        for sheet in ElementTree.fromstring(archive.read(BOOK)).iterfind("{*}sheets/{*}sheet")
        for key, link in sheet.attrib.items()
        if key.endswith("}id") and link in parts
    }


def has_values(archive: zipfile.ZipFile, part: str) -> bool:
    """Whether a sheet holds more than formats. Reading stops at the first value."""
    with archive.open(part) as file:
        text = b""
        while piece := file.read(2**16):
            text = text[-16:] + piece
            if _VALUE.search(text):
                return True
    return False


def linked_parts(archive: zipfile.ZipFile, kind: str) -> dict[str, str]:
    """The workbook's parts of one kind, by the id of their link."""
    return {
        link.attrib["Id"]: posixpath.normpath(posixpath.join("/xl", link.attrib["Target"])).lstrip("/")
        for link in ElementTree.fromstring(archive.read(LINKS))
        if link.attrib["Type"].endswith(f"/{kind}")
    }
