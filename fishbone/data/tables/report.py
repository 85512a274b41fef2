"""A workbook laid out to be printed and handed in: a title, a ruled table and notes on each sheet."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from fishbone.errors import FishBoneError

MAX_CELLS = 500_000


@dataclass(frozen=True)
class Sheet:
    name: str
    title: str
    caption: str  # above the table, on the right
    columns: Sequence[tuple[str, str]]  # a heading over several columns, or the empty text; and the column's own
    formats: Sequence[str]  # Excel's number format for each column
    rows: Sequence[Sequence[object]]
    bold: Sequence[int]  # positions of the rows that are totals
    notes: Sequence[str]


def report(sheets: Sequence[Sheet]) -> bytes:
    import openpyxl

    if sum(len(sheet.rows) * len(sheet.columns) for sheet in sheets) > MAX_CELLS:
        raise FishBoneError("too_large", f"报表超过了 {MAX_CELLS} 个单元格。请换一个组数少的分组字段，或改存为 .csv。")
    book = openpyxl.Workbook()
    book.remove(book.active)
    book.properties.creator = "FishBone"
    for sheet in sheets:
        _fill(book.create_sheet(sheet.name), sheet)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _fill(page: Any, sheet: Sheet) -> None:
    from openpyxl.styles import Alignment, Border, Font, Side
    from openpyxl.utils import get_column_letter

    plain, bold, ruled = Font("宋体", 10), Font("宋体", 10, bold=True), Border(*[Side("thin")] * 4)
    aligned = {side: Alignment(side, "center", wrap_text=True) for side in ("left", "center", "right")}
    width = len(sheet.columns)

    def put(row: int, column: int, value: object, font: Font, side: str = "", down: int = 1, across: int = 1) -> Any:
        cell = write_cell(page, row, column, value)
        cell.font, cell.alignment = font, aligned[side or ("left" if isinstance(value, str) else "right")]
        if across < width:
            cell.border = ruled
        if down * across > 1:
            page.merge_cells(None, row, column, row + down - 1, column + across - 1)
        return cell

    put(1, 1, sheet.title, Font("黑体", 16), "center", across=width)
    put(2, 1, sheet.caption, plain, "right", across=width)
    depth = 2 if any(over for over, _ in sheet.columns) else 1
    for over, run in groupby(enumerate(sheet.columns, 1), lambda item: item[1][0]):
        members = list(run)
        if over:
            put(3, members[0][0], over, bold, "center", across=len(members))
        for column, (_, heading) in members:
            put(4 if over else 3, column, heading, bold, "center", down=1 if over else depth)
    first = 3 + depth
    for place, values in enumerate(sheet.rows):
        font = bold if place in sheet.bold else plain
        for column, (value, form) in enumerate(zip(values, sheet.formats, strict=True), 1):
            put(first + place, column, value, font).number_format = form

    widths = [_width([heading, *(row[at] for row in sheet.rows)]) for at, (_, heading) in enumerate(sheet.columns)]
    for column, size in enumerate(widths, 1):
        page.column_dimensions[get_column_letter(column)].width = size
    for row, note in enumerate(sheet.notes, first + len(sheet.rows) + 1):
        put(row, 1, note, plain, across=width)
        page.row_dimensions[row].height = 15 * (1 + 2 * len(note) // sum(widths))  # merged cells do not grow
    page.row_dimensions[1].height = 32
    page.freeze_panes, page.print_title_rows = f"B{first}", f"1:{first - 1}"
    page.page_setup.paperSize, page.page_setup.fitToHeight = page.PAPERSIZE_A4, 0
    page.page_setup.fitToWidth = 1 + sum(widths) // 200
    page.page_setup.orientation = "landscape" if sum(widths) > 110 else "portrait"
    page.sheet_properties.pageSetUpPr.fitToPage = page.print_options.horizontalCentered = True


def _width(cells: Sequence[object]) -> int:
    """In half-width characters. A number that does not fit would show as ###."""
    texts = (f"{cell:,.4f}" if isinstance(cell, float) else str(cell) for cell in cells)
    return min(max(10, *(len(text.encode("gbk", "replace")) for text in texts)), 40) + 2


def write_cell(page: Any, row: int, column: int, value: object) -> Any:
    """Text stays text, and never becomes a formula."""
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    cell = page.cell(row, column, ILLEGAL_CHARACTERS_RE.sub("", value) if isinstance(value, str) else value)
    if isinstance(value, str):
        cell.data_type = "s"
    return cell
