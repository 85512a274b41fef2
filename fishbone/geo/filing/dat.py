"""CASS point lines, 点名,编码,东坐标,北坐标,高程, and the layouts that instruments write instead. Digits stay text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from fishbone.geo.cells import HALF_WIDTH, parse_number

_ABOVE_ANY_HEIGHT = 10_000
_NATIONAL = 1_000_000  # beside a coordinate this large, the other is never as small as a height
_SUMS = ("合计", "总计", "小计", "平均", "平均值", "total")  # rows that a spreadsheet adds
_NO_HEIGHT = re.compile(r"\W*|[无空缺]|未测|#?n/?a|nan|null|none", re.IGNORECASE)


class Point(NamedTuple):
    name: str
    code: str
    east: str
    north: str
    height: str

    def line(self, layout: str = "A") -> str:
        """A is CASS's own, B has the code last, and C has none."""
        place = (self.east, self.north, self.height)
        return ",".join({"A": self, "B": (self.name, *place, self.code), "C": (self.name, *place)}[layout])

    @property
    def place(self) -> tuple[float, float]:
        return float(self.east), float(self.north)

    @property
    def is_small(self) -> bool:
        return min(map(abs, self.place)) < _ABOVE_ANY_HEIGHT


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    point: Point | None = None  # None if the line is blank or cannot be read
    layout: str = ""
    other: Point | None = None  # a second reading, which the file does not rule out

    @property
    def is_blank(self) -> bool:
        return not any(_cells(self.text))


def parse(texts: Iterable[str], assumed: str = "") -> list[Line]:
    """Every line. `assumed` is the layout, A or B, of those that can be read both ways."""
    found = [(text.rstrip("\r\n"), _readings(text)) for text in texts]
    sure = [next(iter(readings.items())) for _, readings in found if len(readings) == 1]
    # Small numbers are ordinary in a file on a local grid, and then its other lines show the layout.
    layouts = {layout.replace("C", "B") for layout, _ in sure}
    if not assumed and len(layouts) == 1 and all(point.is_small for _, point in sure):
        assumed = layouts.pop()
    lines = []
    for number, (text, readings) in enumerate(found, 1):
        ranked = sorted(readings, key=lambda layout: (_has_decimals(readings[layout].code), layout != assumed))
        line = Line(number, text, readings[ranked[0]], ranked[0]) if ranked else Line(number, text)
        lines.append(replace(line, other=readings[ranked[1]]) if len(ranked) > 1 and not assumed else line)
    return lines


def _cells(text: str) -> list[str]:
    text = text.replace("，", ",").strip("\r\n\ufeff")
    if "," in text:
        cells = text.split(",")
        if len(cells) < 5:  # tabs may stand for the missing commas
            cells = [cell for part in cells for cell in part.strip().split("\t")]
    else:
        text = text.replace("；", ";")
        cells = text.split(next((mark for mark in ";\t" if mark in text.strip()), None))
    return [cell.strip().strip('"') for cell in cells]


def _readings(text: str) -> dict[str, Point]:
    """What the line can mean, by layout. The layout shows in where the two coordinates sit."""
    cells = _cells(text)
    if any(cells[5:]) or "".join(cells[:1]).casefold() in _SUMS:
        return {}
    name, second, third, fourth, fifth = [*cells, "", "", "", "", ""][:5]
    moved = "B" if len(cells) > 4 else "C"
    both = {"A": _point(name, second, third, fourth, fifth), moved: _point(name, fifth, second, third, fourth)}
    readings = {layout: point for layout, point in both.items() if point}
    for is_odd in (
        lambda point: _has_decimals(point.code) and not point.is_small,
        lambda point: abs(parse_number(point.height) or 0) >= _ABOVE_ANY_HEIGHT,
        lambda point: point.is_small,
    ):
        readings = {layout: point for layout, point in readings.items() if not is_odd(point)} or readings
    if len(readings) > 1 and not fifth and (moved == "C" or _has_decimals(second)):
        del readings["A"]
    return readings


def _point(name: str, code: str, *texts: str) -> Point | None:
    east, north, height = (text.translate(HALF_WIDTH) for text in texts)
    x, y, z = map(parse_number, (east, north, height))
    if x is None or y is None or (z is None and not _NO_HEIGHT.fullmatch(height)):
        return None
    # Such a pair is a northing and a height: a comma is missing further left.
    if max(abs(x), abs(y)) >= _NATIONAL and min(abs(x), abs(y)) < _ABOVE_ANY_HEIGHT:
        return None
    return Point(name, code, east, north, height)


def _has_decimals(code: str) -> bool:
    """A code may be a number, but a whole one."""
    return "." in code and parse_number(code) is not None
