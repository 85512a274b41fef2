"""The cells of one Excel sheet as text that loses nothing."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

from fishbone.data.tables.grid import TEXT_MARK, Grid, Merge
from fishbone.data.tables.workbook import opened, sheet_parts
from fishbone.errors import FishBoneError, excerpt, listing, warn

# Its value, whether that is an error, whether an apostrophe marks it as text, and its number format; None if empty.
Cell = tuple[Any, bool, bool, str] | None

_MERGE = re.compile(rb"""mergeCell ref=["']([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})""")
# The end of a formula that no value follows.
_UNCALCULATED = re.compile(rb"</(?:\w+:)?f>\s*(?:<(?:\w+:)?v ?/>|<v></v>)?\s*</(?:\w+:)?c>")
_ESCAPE = re.compile(r"_x(00[0-9A-F]{2}|FFF[EF])_")  # how a file spells the characters that XML forbids
_PACKED_ANGLE = re.compile(r"[0#]+\W?[°度]\W?[0#]{2}\W{0,2}[′'分]\W?[0#]{2}")  # 1212908 shown as 121°29′08″
_EXACT_DIGITS = 15
_PROBLEMS = {
    "cell_errors": "是公式的错误值（如 #DIV/0!），已当作空值",
    "digits_lost": f"是超过 {_EXACT_DIGITS} 位的数字，Excel 已丢掉了它的末几位。如果是代码或证号，请按文本重新录入",
}


def read_sheet(path: Path, sheet: str) -> tuple[str, Grid]:
    """The sheet's own name, and its cells. With no name given: the only visible sheet that has anything in it."""
    import openpyxl

    with opened(path) as archive, path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        parts = sheet_parts(archive)
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
            for name in parts:
                book[name].reset_dimensions()  # some programs declare a wrong size
            used = ((name, book[name].sheet_state == "visible") for name in parts if _has_values(book[name]))
            sheet = chosen_sheet(path, list(parts), sheet, used)
            grid = grid_of(_rows(book[sheet]), f"{path.name}/{sheet}")
        _inspect(archive.read(parts[sheet]), grid)
    return sheet, grid


def chosen_sheet(path: Path, names: list[str], wanted: str, used: Iterable[tuple[str, bool]]) -> str:
    """`used` gives the sheets that are not empty, each with whether it is visible."""
    return _named(path, names, wanted) if wanted else _only(path, dict(used) or {names[0]: True})


def _named(path: Path, names: list[str], wanted: str) -> str:
    alike = (name for name in names if name.strip().casefold() == wanted.strip().casefold())
    if found := wanted if wanted in names else next(alike, None):
        return found
    raise FishBoneError(
        "not_found", f"「{path.name}」没有工作表「{excerpt(wanted)}」。请从中选：{listing(names, 40)}。"
    )


def _only(path: Path, used: dict[str, bool]) -> str:
    names = [name for name, is_visible in used.items() if is_visible] or list(used)
    if len(names) > 1:
        cause = f"「{path.name}」有多个工作表：{listing(names, 40)}。"
        raise FishBoneError("ambiguous", f"{cause}请写明用哪一个，如「{path.name}/{names[0]}」。")
    return names[0]


def _has_values(sheet: Any) -> bool:
    return any(value is not None for row in sheet.values for value in row)


def _rows(sheet: Any) -> Iterator[list[Cell]]:
    styles: dict[int, tuple[bool, str]] = {}

    def read(cell: Any) -> Cell:
        if cell._style_id not in styles:
            styles[cell._style_id] = (bool(cell.style_array.quotePrefix), cell.number_format)
        return cell.value, cell.data_type == "e", *styles[cell._style_id]

    return ([None if cell.value is None else read(cell) for cell in row] for row in sheet.iter_rows())


def grid_of(rows: Iterable[list[Cell]], name: str) -> Grid:
    from openpyxl.utils import get_column_letter

    grid = Grid(name)
    problems = defaultdict(list)
    for number, row in enumerate(rows, 1):
        cells = [""] * len(row)
        for column, cell in enumerate(row):
            if cell is None:
                continue
            value, is_error, has_apostrophe, number_format = cell
            if is_error:
                problems["cell_errors"].append(f"{get_column_letter(column + 1)}{number}")
            elif isinstance(value, int | float) and 10**_EXACT_DIGITS <= value < 10**20:
                problems["digits_lost"].append(f"{get_column_letter(column + 1)}{number}")
                cells[column] = (
                    f"{value:.{_EXACT_DIGITS - 1}e}".partition("e")[0].replace(".", "").ljust(len(str(int(value))), "0")
                )
            else:
                cells[column] = _text(value, has_apostrophe, number_format)
        grid.add(number, cells)
    for code, places in problems.items():
        warn(code, f"「{name}」的单元格 {listing(places)} {_PROBLEMS[code]}。")
    return grid


def _text(value: object, has_apostrophe: bool, number_format: str) -> str:
    if isinstance(value, str):
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value)
        if text and has_apostrophe:
            return TEXT_MARK + text
        text = text.strip()
        return TEXT_MARK + text if number_format == "@" and text.isdecimal() else text
    if isinstance(value, int) and len(number_format) > 1 and not number_format.strip("0"):
        return str(value).zfill(len(number_format))  # 101 shown as 0101
    if isinstance(value, int | float) and value > 10_000 and _PACKED_ANGLE.match(number_format):
        whole, _, fraction = str(value).partition(".")
        return f"{whole[:-4]}°{whole[-4:-2]}′{whole[-2:]}{'.' * bool(fraction)}{fraction}″"
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    return TEXT_MARK + str(value) if isinstance(value, time | timedelta) else str(value)


def _inspect(xml: bytes, grid: Grid) -> None:
    """What openpyxl does not tell when it reads row by row."""
    from openpyxl.utils import range_boundaries

    for reference in _MERGE.findall(xml):
        left, top, right, bottom = range_boundaries(reference.decode("ascii"))
        grid.merges.append(Merge(top, left - 1, bottom, right - 1))
    if b"f>" not in xml:
        return
    starts = (
        xml[max(end.start() - 9000, 0) : end.start()].rpartition(b'c r="')[2] for end in _UNCALCULATED.finditer(xml)
    )
    # A formula that gives empty text has been calculated.
    if places := [start.partition(b'"')[0][:10].decode() for start in starts if b't="str"' not in start]:
        cause = f"「{grid.name}」的单元格 {listing(places)} 是还没有算出结果的公式，已当作空值。"
        warn("formulas_uncalculated", cause + "请用 Excel 或 WPS 打开并保存一次后重读。")
