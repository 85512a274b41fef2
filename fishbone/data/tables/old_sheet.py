"""Excel's .xls, from before 2007."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fishbone.data.tables.grid import MAX_BYTES, Grid, Merge, too_large
from fishbone.data.tables.sheet import Cell, chosen_sheet, grid_of
from fishbone.errors import FishBoneError


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import xlrd

    if path.stat().st_size > MAX_BYTES:
        raise too_large(path.name)
    damage = (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, LookupError, ValueError, AssertionError)
    try:
        # Given no bytes at all, xlrd would look for a file name.
        options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "logfile": io.StringIO()}
        with xlrd.open_workbook(file_contents=path.read_bytes() or b"?", **options) as book:
            yield book
    except damage as error:
        cause = f"「{path.name}」不是 .xls 工作簿，可能是改了扩展名的网页或文本、加了密码或已损坏。"
        raise FishBoneError("bad_file", cause + "请用 Excel 或 WPS 打开，另存为不带密码的 .xlsx 后重试。") from error


def old_sheet_names(path: Path, only_used: bool = False) -> list[str]:
    with _opened(path) as book:
        return [one.name for one in book if one.nrows] if only_used else list(book.sheet_names())


def read_old_sheet(path: Path, sheet: str) -> tuple[str, Grid]:
    with _opened(path) as book:
        used = ((one.name, not one.visibility) for one in book if one.nrows)
        name = chosen_sheet(path, book.sheet_names(), sheet, used)
        cells = book.sheet_by_name(name)
        grid = grid_of(([_cell(book, cell) for cell in row] for row in cells.get_rows()), f"{path.name}/{name}")
        grid.merges = [Merge(top + 1, left, bottom, right - 1) for top, bottom, left, right in cells.merged_cells]
    return name, grid


def _cell(book: Any, cell: Any) -> Cell:
    import xlrd

    value = cell.value
    if cell.ctype in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
        return None
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    elif cell.ctype == xlrd.XL_CELL_DATE and 0 <= value < 2_958_466:
        moment = xlrd.xldate_as_datetime(value, book.datemode)
        value = moment if value >= 1 else moment.time()
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
    return value, cell.ctype == xlrd.XL_CELL_ERROR, False, (style and style.format_str) or ""
