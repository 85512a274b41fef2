"""Putting one sheet into a workbook.

The other sheets are copied as bytes. Saving them through openpyxl would drop their charts and the results of their
formulas, and the last digit of every number.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from html import escape
from itertools import chain, count
from pathlib import Path
from xml.dom import minidom

from fishbone.data.tables.grid import MAX_COLUMNS, TEXT_MARK, plain
from fishbone.data.tables.workbook import BOOK, LINKS, linked_parts, opened, sheet_parts
from fishbone.errors import FishBoneError, excerpt
from fishbone.geo.cells import as_text

MAX_ROWS = 1_048_576
_MAX_CELL_LENGTH = 32_767
_TYPES = "[Content_Types].xml"
_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
# Our cell styles, in order, as Excel's built-in number formats. The same six follow in bold.
_FORMATS = {"general": 0, "text": 49, "marked": 49, "integer": 1, "date": 14, "moment": 22}
_STYLES = {name: position for position, name in enumerate(_FORMATS)}
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_DAY_ZERO, _DAY_ZERO_1904 = datetime(1899, 12, 30), datetime(1904, 1, 1)
_FIRST_SAFE_DAY = 61  # before March 1900, Excel's calendar is a day off


def write_sheet(
    path: Path, name: str, header: list[str], columns: list[list[object]], total: list[object] | None
) -> None:
    """Add the sheet, or replace the one of that name."""
    if not re.fullmatch(r"(?!')[^\\/?*\[\]:\x00-\x1f]{1,31}(?<!')", name):
        cause = f"「{excerpt(name)}」不能用作工作表名：最长 31 个字，不能含有 \\ / ? * [ ] :。"
        raise FishBoneError("bad_argument", cause + "请换一个名称。")
    height = len(columns[0]) + 1 + bool(total)
    if height > MAX_ROWS or len(header) > MAX_COLUMNS:
        cause = f"Excel 的一个工作表最多 {MAX_ROWS} 行、{MAX_COLUMNS} 列，这里有 {height} 行、{len(header)} 列。"
        raise FishBoneError("too_large", cause + "请改存为 .csv 或地理数据库，或先筛选。")
    with opened(path) if path.exists() else zipfile.ZipFile(_blank_workbook(name)) as archive:
        parts = {entry: archive.read(entry) for entry in archive.namelist()}
        part = next((part for title, part in sheet_parts(archive).items() if title.lower() == name.lower()), None)
        if part:
            _forget_contents(parts, part, linked_parts(archive, "calcChain"))
        else:
            part = _add_sheet(parts, name)
        first_style = _add_styles(parts, linked_parts(archive, "styles").popitem()[1])
    day_zero = _DAY_ZERO_1904 if re.search(rb'date1904="(1|true)"', parts[BOOK]) else _DAY_ZERO
    parts[part] = "".join(_sheet_xml(header, columns, total, first_style, day_zero)).encode()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as written:
        for entry, content in parts.items():
            written.writestr(entry, content)


def _blank_workbook(name: str) -> io.BytesIO:
    import openpyxl

    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.title, book.properties.creator = name, "FishBone"
    book.save(file)
    return file


def _find(document: minidom.Document, tag: str) -> list[minidom.Element]:
    return list(document.getElementsByTagNameNS("*", tag))


def _append(parent: minidom.Element, tag: str, **attributes: object) -> minidom.Element:
    child = minidom.Document().createElement(f"{parent.prefix}:{tag}" if parent.prefix else tag)
    child.prefix = parent.prefix
    for key, value in attributes.items():
        child.setAttribute(key, str(value))
    parent.appendChild(child)
    return child


def _add_sheet(parts: dict[str, bytes], name: str) -> str:
    book, links, types = (minidom.parseString(parts[entry]) for entry in (BOOK, LINKS, _TYPES))
    sheets = _find(book, "sheet")
    if any(sheet.getAttribute("name").lower() == name.lower() for sheet in sheets):
        raise FishBoneError("bad_argument", f"工作簿里已经有一张叫「{name}」的图表。请换一个工作表名。")
    part = next(part for number in count(1) if (part := f"xl/worksheets/sheet{number}.xml") not in parts)
    taken = {link.getAttribute("Id") for link in _find(links, "Relationship")}
    link = next(link for number in count(1) if (link := f"rId{number}") not in taken)
    sheet_id = 1 + max(int(sheet.getAttribute("sheetId")) for sheet in sheets)
    _append(_find(book, "sheets")[0], "sheet", name=name, sheetId=sheet_id, **{"xmlns:r": _RELATIONS, "r:id": link})
    target = part.removeprefix("xl/")
    _append(_find(links, "Relationships")[0], "Relationship", Id=link, Type=f"{_RELATIONS}/worksheet", Target=target)
    _append(_find(types, "Types")[0], "Override", PartName=f"/{part}", ContentType=_SHEET_TYPE)
    parts |= {BOOK: book.toxml("utf-8"), LINKS: links.toxml("utf-8"), _TYPES: types.toxml("utf-8")}
    return part


def _forget_contents(parts: dict[str, bytes], part: str, calculation_chains: dict[str, str]) -> None:
    """Drop what points into a sheet that is replaced, and have Excel recalculate the formulas that use it."""
    folder, _, file = part.rpartition("/")
    for stale in (f"{folder}/_rels/{file}.rels", *calculation_chains.values()):
        parts.pop(stale, None)
    for entry in (LINKS, _TYPES):
        parts[entry] = re.sub(rb"<[^<>]*calcChain[^<>]*/>", b"", parts[entry])
    book = minidom.parseString(parts[BOOK])
    for settings in _find(book, "calcPr"):
        settings.setAttribute("fullCalcOnLoad", "1")
    parts[BOOK] = book.toxml("utf-8")


def _add_styles(parts: dict[str, bytes], part: str) -> int:
    """Add our cell styles after the workbook's own, and return the number of the first."""
    styles = minidom.parseString(parts[part])
    fonts, formats = _find(styles, "fonts")[0], _find(styles, "cellXfs")[0]
    bold, first = (len(parent.getElementsByTagNameNS("*", tag)) for parent, tag in ((fonts, "font"), (formats, "xf")))
    font = _append(fonts, "font")
    _append(font, "b")
    _append(font, "sz", val=11)
    _append(font, "name", val="宋体")
    for font_id in (0, bold):
        for name, number_format in _FORMATS.items():
            style = _append(formats, "xf", numFmtId=number_format, fontId=font_id, fillId=0, borderId=0, xfId=0)
            for flag in ("applyNumberFormat", "applyFont", *["quotePrefix"] * (name == "marked")):
                style.setAttribute(flag, "1")
    fonts.setAttribute("count", str(bold + 1))
    formats.setAttribute("count", str(first + 2 * len(_FORMATS)))
    parts[part] = styles.toxml("utf-8")
    return first


def _sheet_xml(
    header: list[str], columns: list[list[object]], total: list[object] | None, first_style: int, day_zero: datetime
) -> Iterator[str]:
    from openpyxl.utils import get_column_letter

    height = len(columns[0]) + 1 + bool(total)
    letters = [get_column_letter(number + 1) for number in range(max(len(header), len(total or ())))]
    yield f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n<worksheet xmlns="{_MAIN}">'
    yield f'<dimension ref="A1:{letters[-1]}{height}"/><sheetViews><sheetView workbookViewId="0">'
    yield '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>'
    for number, (title, cells) in enumerate(zip(header, columns, strict=True), 1):
        shown = [title, *cells[:200], *(total or [])[number - 1 : number]]
        yield f'<col min="{number}" max="{number}" width="{_width(shown)}" customWidth="1"/>'
    yield "</cols><sheetData>"
    for number, row in enumerate(chain([header], zip(*columns, strict=True), [total] if total else []), 1):
        style = first_style + len(_FORMATS) * (row is header or row is total)
        filled = ((letter, value) for letter, value in zip(letters, row, strict=False) if value is not None)
        xml = "".join([_cell_xml(f"{letter}{number}", value, style, day_zero) for letter, value in filled])
        yield f'<row r="{number}">{xml}</row>'
    yield "</sheetData></worksheet>"


def _width(cells: Sequence[object]) -> int:
    """In half-width characters; a Chinese one takes two. A number or date that does not fit would show as ###."""
    return min(max(8, *(len(as_text(cell).encode("gbk", "replace")) for cell in cells)), 58) + 2


def _cell_xml(place: str, value: object, first_style: int, day_zero: datetime) -> str:
    style, kind = "general", "n"
    if isinstance(value, date):
        moment = datetime.fromisoformat(value.isoformat())
        days = (moment - day_zero) / timedelta(days=1)
        style = "date" if days.is_integer() else "moment"
        value = days if days >= _FIRST_SAFE_DAY else as_text(moment)
    if isinstance(value, str):
        if len(plain(value)) > _MAX_CELL_LENGTH:
            cause = f"{place} 的文字有 {len(value)} 个字，而 Excel 的单元格最多 {_MAX_CELL_LENGTH} 个。"
            raise FishBoneError("too_large", cause + "请改存为 .csv，或去掉这个字段。")
        text = escape(_FORBIDDEN.sub(lambda match: f"_x{ord(match[0]):04X}_", plain(value)))
        number = first_style + _STYLES["marked" if value[0] == TEXT_MARK else "text"]
        return f'<c r="{place}" s="{number}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
    if isinstance(value, bool):
        value, kind = int(value), "b"
    elif isinstance(value, int):
        style = "integer"  # or Excel shows twelve digits as 3.2E+11
    return f'<c r="{place}" s="{first_style + _STYLES[style]}" t="{kind}"><v>{value!r}</v></c>'
