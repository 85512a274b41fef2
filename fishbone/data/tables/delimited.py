"""Text files whose cells are parted by a separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from fishbone import storage
from fishbone.data.tables.grid import MAX_BYTES, TEXT_MARK, Grid, too_large
from fishbone.errors import FishBoneError, listing, warn

_SPACES = " "  # as a separator: any run of blanks
_SEPARATORS = (",", "\t", ";", "|", "，", "；", _SPACES)
_SAMPLE_LINES = 200
_MAX_BAD_QUOTES = 50
_LINE = re.compile(r"[^\r\n]*(?:\r?\r\n|\r|\n)|[^\r\n]+")
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table|OGRVRT)", re.IGNORECASE)
_EXCEL_ERRORS = {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
_DECIMAL_COMMA = re.compile(r"[+-]?(?:\d{1,3}(?:[.\s]\d{3})+|\d+),\d+")
_POINT_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_lines(path: Path) -> list[str]:
    if path.stat().st_size > MAX_BYTES:
        raise too_large(path.name)
    raw = path.read_bytes()
    if raw.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise FishBoneError("bad_file", f"「{path.name}」其实是 Excel 文件。请用 Excel 打开，另存为 .xlsx 后重试。")
    text = storage.decode(raw, path.name).rstrip("\0\x1a") if raw else ""
    if "\0" in text or _MARKUP.match(text):
        raise FishBoneError("bad_file", f"「{path.name}」不是文本表格。请核对扩展名，或重新导出为 CSV。")
    return _LINE.findall(text)


def read_delimited(path: Path) -> Grid:
    lines = read_lines(path)
    csv.field_size_limit(MAX_BYTES)  # one cell may hold a whole polygon as WKT
    if declared := lines and re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE):
        separator, lines = declared[1], lines[1:]  # Excel does not count this line as a row
    else:
        separator = _separator(lines)
    grid, odd_quotes, widths = Grid(path.name, is_delimited=True), [], []
    for number, (cells, is_sound) in enumerate(_records(lines, separator), 1):
        widths.append(len(cells))
        grid.add(number, [_cell(cell) for cell in cells])
        if not is_sound:
            odd_quotes.append(number)
        if len(odd_quotes) > _MAX_BAD_QUOTES:
            cause = f"「{path.name}」第 {listing(odd_quotes)} 行的引号不成对，分不清各列。"
            raise FishBoneError("bad_file", cause + "请用 Excel 打开核对，另存为 .xlsx 后重试。")
    if odd_quotes:
        warn("odd_quotes", f"「{path.name}」第 {listing(odd_quotes)} 行的引号不成对，已当作普通文字。请核对这些行。")
    if len(widths) > 2 and 1 < widths[-1] < min(widths[:-1]) and not lines[-1].endswith(("\n", "\r")):
        warn("cut_short", f"「{path.name}」的最后一行（第 {len(widths)} 行）不完整，文件可能没有拷贝完。请核对。")
    if any("#" in line for line in lines):
        _blank_errors(grid)
    if separator == ";":  # as Excel saves where the comma is the decimal point
        _read_decimal_commas(grid)
    return grid


def _separator(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells."""
    sample = list(islice((line for line in lines if line.strip()), _SAMPLE_LINES))

    def regularity(separator: str) -> float:
        records = [cells for cells, _ in _records(sample, separator)]
        # A mark that is missing from the first lines is punctuation inside the cells.
        widths = Counter(len(cells) for cells in records if len(cells) > 1)
        if not widths or (separator == _SPACES and widths.total() < 0.8 * len(records)):
            return 0
        if len(records[0]) == 1 and widths.total() <= max(1, len(records) / 2):
            return 0
        width, count = widths.most_common(1)[0]
        # Blanks occur inside cells too, so they win only where nothing else fits.
        return 0.1 if separator == _SPACES else (widths.total() + count) / len(records) + min(width, 10) / 1000

    if all(re.fullmatch(r"[+-]?\d{1,3}(,\d{3})*(\.\d+)?", line.strip()) for line in sample[1:]) and not any(
        separator in line for line in sample[:1] for separator in _SEPARATORS[:-1]
    ):
        return "\t"  # one column of numbers with thousands separators
    return max(_SEPARATORS, key=regularity)


def _records(lines: list[str], separator: str) -> Iterator[tuple[list[str], bool]]:
    """Each record, and whether its quotes are sound. A stray quote spoils its own line and swallows no other."""
    if separator == _SPACES:
        lines = [re.sub(r"[\t\u3000]", " ", line).strip() + "\n" for line in lines]
    start = 0
    while start < len(lines):
        rest = (lines[position] for position in range(start, len(lines)))
        reader, used = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True), 0
        try:
            for cells in reader:
                used = reader.line_num
                yield cells, True
            return
        except csv.Error:
            line = lines[start + used].rstrip("\r\n")
            is_paired = line.count('"') % 2 == 0
            is_sound = is_paired and reader.line_num == used + 1
            quote = '"' if is_paired else None
            yield next(csv.reader([line], delimiter=separator, skipinitialspace=True, quotechar=quote)), is_sound
            start += used + 1


def _cell(text: str) -> str:
    stripped = text.strip()
    if not stripped and (text[:1] != TEXT_MARK or text == TEXT_MARK):
        return ""
    if text[0] == TEXT_MARK:
        return text
    # Other programs protect a code from Excel with a tab after it, an apostrophe before it, or a formula.
    if text[-1] == TEXT_MARK:
        return TEXT_MARK + stripped
    if stripped[0] in "='" and (code := re.fullmatch(r"""="([^"]*)"|'(\d+[Xx]?)""", stripped)):
        return TEXT_MARK + (code[1] or code[2] or "") if stripped != '=""' else ""
    return stripped


def _blank_errors(grid: Grid) -> None:
    """A failed formula that Excel has saved would make text of its whole column."""
    failed = [(number, cells) for number, cells in grid.rows if not _EXCEL_ERRORS.isdisjoint(cells)]
    for _, cells in failed:
        cells[:] = ["N/A" if cell in _EXCEL_ERRORS else cell for cell in cells]
    if failed:
        rows = listing(number for number, _ in failed)
        warn("cell_errors", f"「{grid.name}」第 {rows} 行有公式的错误值（如 #DIV/0!），已当作缺失（N/A）。")


def _read_decimal_commas(grid: Grid) -> None:
    """Where numbers such as 31,22 show that the comma is the decimal point, respell them."""
    columns: dict[int, list[list[str]]] = {}
    for _, cells in grid.rows:
        for column, cell in enumerate(cells):
            if "," in cell and _DECIMAL_COMMA.fullmatch(cell):
                columns.setdefault(column, []).append(cells)
    # A few such cells among others are lists, such as the numbers of two parcels.
    columns = {column: rows for column, rows in columns.items() if len(rows) >= len(grid.rows) / 3}
    found = (cells[column] for column, rows in columns.items() for cells in rows)
    if example := next((cell for cell in found if not _THOUSANDS.fullmatch(cell)), None):
        warn("decimal_comma", f"「{grid.name}」中「{example}」这样的逗号已当作小数点。")
        for _, cells in grid.rows:
            for column, cell in enumerate(cells):
                if _DECIMAL_COMMA.fullmatch(cell) or _POINT_GROUPS.fullmatch(cell):
                    cells[column] = cell.replace(".", "").replace(",", ".")
