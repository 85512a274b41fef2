"""Excel workbooks."""

import zipfile
from pathlib import Path
from xml.etree import ElementTree

from fishbone.errors import FishBoneError


def sheet_names(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError) as error:
        raise FishBoneError("bad_file", f"「{path.name}」不是 Excel 工作簿。请另存为 .xlsx 后重试。") from error
    return [sheet.attrib["name"] for sheet in book.iterfind("{*}sheets/{*}sheet")]
