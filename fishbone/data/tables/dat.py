"""CASS point files: 点名,编码,东坐标,北坐标,高程 on each line, with no header."""

import re
from pathlib import Path

from fishbone.data.tables.columns import is_missing
from fishbone.data.tables.delimited import read_lines
from fishbone.data.tables.grid import Row, leave_out
from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.cells import HALF_WIDTH, parse_number
from fishbone.geo.fields import Field

_FIELDS = (
    Field("点号", "TEXT"),
    Field("编码", "TEXT"),
    *(Field(name, "DOUBLE") for name in ("东坐标", "北坐标", "高程")),
)
_ABOVE_ANY_HEIGHT = 10000


def read_dat(path: Path) -> tuple[dict[Field, list[object]], list[int]]:
    """The columns, and the number of each point's line."""
    points, numbers, moved = [], [], []
    unreadable: list[Row] = []
    for number, line in enumerate(read_lines(path), 1):
        text = line.translate(HALF_WIDTH).strip()
        cells = [cell.strip(' \t"') for cell in re.split(_separator(text), text)]
        while cells and not cells[-1]:
            cells.pop()
        if not cells:
            continue
        is_standard = _has_code_second(cells)
        point = _point(cells if is_standard else [cells[0], "".join(cells[4:5]), *cells[1:4], *cells[5:]])
        if point is None:
            unreadable.append((number, cells))
            continue
        points.append(point)
        numbers.append(number)
        if not is_standard:
            moved.append(number)
    if not points:
        cause = f"「{path.name}」里没有一行是 CASS 的「点名,编码,东坐标,北坐标,高程」。"
        raise FishBoneError("bad_file", cause + "如果它是普通表格，请把扩展名改成 .csv。")
    leave_out("unreadable_rows", path.name, unreadable, "不是「点名,编码,东坐标,北坐标,高程」")
    if moved:
        warn(
            "dat_layout",
            f"「{path.name}」第 {listing(moved)} 行的编码不在第二列，已按「点名,东坐标,北坐标,高程,编码」读入。",
        )
    return dict(zip(_FIELDS, map(list, zip(*points, strict=True)), strict=True)), numbers


def _separator(line: str) -> str:
    return next((mark for mark in ",;\t" if mark in line), r"\s+")


def _has_code_second(cells: list[str]) -> bool:
    """Some instruments put the code last, or leave it out. A code may be a number, but never has decimals."""
    second, _, fourth, fifth = (parse_number(cell) for cell in [*cells, "", "", "", ""][1:5])
    if second is None:
        return True
    if "." in cells[1] or fourth is None:
        return False
    third = parse_number(cells[2]) or 0
    return abs(fourth) >= _ABOVE_ANY_HEIGHT or (fifth is not None and abs(third) < _ABOVE_ANY_HEIGHT)


def _point(cells: list[str]) -> tuple[object, ...] | None:
    if not 4 <= len(cells) <= 5:
        return None
    name, code, *texts = [*cells, ""][:5]
    east, north, height = (parse_number(text) for text in texts)
    if east is None or north is None or (height is None and texts[2] and not is_missing(texts[2])):
        return None
    return name or None, code or None, east, north, height
