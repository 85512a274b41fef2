"""The legend: its rows, and how they are set in columns."""

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely
from PIL import Image

from fishbone.errors import warn
from fishbone.maps.colors import blend, rgb
from fishbone.maps.document import Extent
from fishbone.maps.drawing import AnyDrawing, Drawing
from fishbone.maps.printing.layers import draw_shapes
from fishbone.maps.printing.lettering import width_of, wrapped
from fishbone.maps.printing.pen import Pen
from fishbone.maps.symbols import Ramp, Symbol

_HEAD, _PADDING, _GAP = 11, 4, 4  # millimetres, as all sizes here
_ROW_HEIGHTS = (7.0, 6.0, 5.0, 4.2, 3.6)
_LONGEST_LABEL = 14  # characters
_MEASURE_NAMES = {"@area": "面积，平方米", "@length": "长度，米"}


@dataclass(frozen=True)
class Row:
    """A heading, unless it has a symbol or a ramp."""

    label: str
    look: Symbol | Ramp | None = None
    geometry: str = ""
    opacity: float = 1


def rows_of(drawing: AnyDrawing, is_alone: bool) -> list[Row]:
    """The named classes of a map's only layer need no heading; numbers always do."""
    layer, theme = drawing.layer, drawing.layer.theme
    field = _MEASURE_NAMES.get(theme.field, theme.field) if theme else ""
    if theme and isinstance(drawing, Drawing):
        field = next((one.alias for one in drawing.data.layer.fields if one.name == theme.field and one.alias), field)
    heading = Row(f"{layer.name}（{field}）" if field else layer.name)
    if drawing.ramp:
        return [heading, Row("", drawing.ramp, opacity=drawing.opacity)]
    rows = [Row(symbol.label, symbol, layer.geometry, drawing.opacity) for symbol in drawing.legend()]
    is_plain = theme is None or (
        is_alone and theme.kind == "unique" and not any(row.label[:1].isdigit() for row in rows)
    )
    return rows if is_plain else [heading, *rows]


@dataclass(frozen=True)
class Legend:
    columns: list[list[Row]]
    row_height: float
    column_width: float
    left_out: int

    @classmethod
    def fitted(cls, rows: list[Row], width: float, height: float, is_wide: bool) -> "Legend":
        """In the largest rows that fit this room: in as few columns as can be, or if `is_wide`, as many."""
        for row_height in _ROW_HEIGHTS:
            widths = (_indent(row, row_height) + _label_width(row, _text_size(row_height)) for row in rows)
            column_width = max(widths, default=0) + _GAP
            across = max(1, int((width - 2 * _PADDING + _GAP) // column_width))
            down = int((height - _HEAD - _PADDING) // row_height)
            if len(rows) <= down or (len(rows) <= across * (down - 1) and (is_wide or row_height <= 5)):
                break
        columns = _in_columns(rows, down)
        fewest = math.ceil(len(rows) / (across if is_wide else max(len(columns), 1)))
        even = (_in_columns(rows, count) for count in range(max(fewest, 3), down + 1))
        columns = next((one for one in even if len(one) <= (across if is_wide else len(columns))), columns)
        shown, left_out = columns[:across], 0
        if len(columns) > across:
            left_out = sum(row.look is not None for row in rows[sum(map(len, shown)) - 1 :])
            shown[-1][-1] = Row(f"另有 {left_out} 项")
        return cls(shown, row_height, column_width, left_out)

    @property
    def size(self) -> tuple[float, float]:
        deepest = max(map(len, self.columns), default=0)
        return len(self.columns) * self.column_width - _GAP + 2 * _PADDING, _HEAD + deepest * self.row_height + _PADDING

    def draw(self, pen: Pen, box: Extent) -> None:
        left, _, right, top = box
        pen.text((left + right) / 2, top - _HEAD / 2 - 0.5, "图　例", 4.6, halo=("#1a1a1a", 0.04))
        spare = right - left - self.size[0]
        spread = min(spare / (len(self.columns) + 1), 12)
        left += _PADDING + (spare - spread * (len(self.columns) - 1)) / 2
        for across, column in enumerate(self.columns):
            for down, row in enumerate(column):
                x, y = left + across * (self.column_width + spread), top - _HEAD - (down + 0.5) * self.row_height
                self._draw_row(pen, row, x, y)
        if self.left_out:
            warn("legend_cut", f"图例放不下，有 {self.left_out} 项没有列出。请减少分类，或改用 A3 纸。")

    def _draw_row(self, pen: Pen, row: Row, x: float, y: float) -> None:
        size, indent = _text_size(self.row_height), _indent(row, self.row_height)
        half = 0.3 * self.row_height
        if isinstance(row.look, Ramp):
            start = x + width_of(row.look.low, size) + 1
            bar = (start, y - half, start + 16, y + half)
            colors = np.array([[rgb(color) for color in blend(row.look.colors, 64)]], "uint8")
            pen.text(x, y, row.look.low, size, "left")
            pen.picture(Image.fromarray(colors), bar, row.opacity)
            pen.text(bar[2] + 1, y, row.look.high, size, "left")
            return
        if row.look:
            end = x + indent - 2.5
            sample = {
                "line": shapely.LineString([(x, y), (end, y)]),
                "point": shapely.Point((x + end) / 2, y),
                "multipoint": shapely.Point((x + end) / 2, y),
            }.get(row.geometry, shapely.box(x, y - half, end, y + half))
            most = 3 * self.row_height  # in screen pixels, about four fifths of the row
            symbol = replace(row.look, diameter=min(row.look.diameter, most), width=min(row.look.width, most / 2))
            draw_shapes(pen, np.array([sample]), [symbol], row.opacity)
        pen.text(x + indent, y, _label(row, size), size, "left")


def _in_columns(rows: list[Row], down: int) -> list[list[Row]]:
    """A heading never ends a column."""
    columns: list[list[Row]] = []
    for row in rows:
        if not columns or len(columns[-1]) >= down - (row.look is None):
            columns.append([])
        columns[-1].append(row)
    return columns


def _text_size(row_height: float) -> float:
    return min(3.2, 0.62 * row_height)


def _indent(row: Row, row_height: float) -> float:
    return 1.2 * row_height + 2.5 if isinstance(row.look, Symbol) else 0


def _label(row: Row, size: float) -> str:
    return wrapped(row.label, size, size * (_LONGEST_LABEL + 3 * (row.look is None)))


def _label_width(row: Row, size: float) -> float:
    if isinstance(row.look, Ramp):
        return width_of(row.look.low + row.look.high, size) + 18
    return width_of(_label(row, size), size)
