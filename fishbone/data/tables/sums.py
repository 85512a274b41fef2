"""Rows that sum up the others without saying 合计. Their figures give them away."""

import math
import re

from fishbone.data.tables.columns import read_number
from fishbone.data.tables.grid import Row, leave_out, quote_rows
from fishbone.errors import warn

WHOLE = re.compile(r"全[国省市州县区旗镇乡村组]|全街道|(?:[合总共]\s*计|共\s*\d|累计|sum\b).*", re.IGNORECASE)
AVERAGE = re.compile(r"平均[值数]?|均值|average|mean", re.IGNORECASE)
_ROUNDING = 0.006  # of each figure


def without_sums(name: str, rows: list[Row]) -> list[Row]:
    """A row such as 全镇 or 平均, at either end, is left out if it adds up. One with no label is only pointed out."""
    found: list[Row] = []
    for end, label, is_mean in ((-1, AVERAGE, True), (-1, WHOLE, False), (0, WHOLE, False)):
        if len(rows) > 2 and _is_called(rows[end], label):
            others = rows[:-1] if end else rows[1:]
            parts = [row for row in others if not _is_called(row, WHOLE)] if is_mean else others
            if _adds_up(rows[end], parts, is_mean):
                found, rows = [*found, rows[end]], others
    leave_out("total_rows", name, sorted(found), "是其余各行的合计或平均")
    if len(rows) > 3 and not _words(rows[-1]) and _words(rows[-2]) and _adds_up(rows[-1], rows[:-1], False):
        cause = f"「{name}」的{quote_rows(rows[-1:])}没有名称，数值等于上面各行之和，像是合计，这次仍当作数据。"
        warn("maybe_total", cause + "若是合计，求和时会多算一倍，请在这一行写上“合计”后重做。")
    return rows


def _words(row: Row) -> list[str]:
    return [cell for cell in row[1] if cell and read_number(cell) is None]


def _is_called(row: Row, label: re.Pattern[str]) -> bool:
    return any(map(label.fullmatch, _words(row)[:1]))


def _adds_up(row: Row, others: list[Row], is_mean: bool) -> bool:
    """In some column, since shares and ratios do not add up."""
    for column, cell in enumerate(row[1]):
        if figure := read_number(cell):
            cells = (cells[column] for _, cells in others if column < len(cells))
            parts = [number for number in map(read_number, cells) if number is not None]
            slack = (
                _ROUNDING * (1 if is_mean else math.sqrt(len(parts) + 1)) * any(part % 1 for part in (figure, *parts))
            )
            if len(parts) > 1 and math.isclose(figure, sum(parts) / (len(parts) if is_mean else 1), abs_tol=slack):
                return True
    return False
