"""What stands around the map: the north arrow, the scale, and the coordinates along the neat line."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from fishbone.geo.series import round_steps
from fishbone.maps.mercator import Placement, to_lonlat
from fishbone.maps.printing.frame import Frame
from fishbone.maps.printing.lettering import width_of
from fishbone.maps.printing.paper import INK
from fishbone.maps.printing.pen import Pen, corners

BAND = 5  # millimetres between the inner and the outer neat line
_TICK_SIZE, _LEAST_TICK_GAP = 2.3, 36
_SECONDS = (0.1, 0.2, 0.5, *(unit * step for unit in (1, 60, 3600) for step in (1, 2, 5, 10, 15, 20, 30)), 324_000)


def north_arrow(pen: Pen, x: float, y: float) -> None:
    """About 19 mm tall, around this point. Every meridian of the map's plane is upright."""
    tip, notch = (x, y + 4.5), (x, y - 6)
    pen.polygon([tip, (x - 3.6, y - 9), notch], INK, 0.2, "north-arrow")
    pen.polygon([tip, (x + 3.6, y - 9), notch], "white", 0.2)
    pen.text(x, y + 7.5, "北", 3.8)


def scale_bar(pen: Pen, x: float, y: float, scale: int, room: float) -> None:
    """The longest bar of a round length that fits, centred under the scale in figures."""
    longest = room * scale / 1000
    metres = max(step for step in round_steps(longest / 10, longest, (1, 2, 3, 4, 5, 6, 8)) if step <= longest)
    length, pieces = metres * 1000 / scale, {"3": 3, "5": 5, "6": 3}.get(f"{metres:e}"[0], 4)
    edges = np.linspace(x - length / 2, x + length / 2, pieces + 1).tolist()
    pen.text(x, y + 5, "比例尺　1:" + f"{scale:,}".replace(",", " "), 3.2)
    for number, (start, end) in enumerate(pairwise(edges)):
        pen.box((start, y - 4.4, end, y - 3), 0, "white" if number % 2 else INK)
    pen.box((edges[0], y - 4.4, edges[-1], y - 3), 0.15, name="scale-bar")
    unit, size = ("千米", 1000) if metres >= 2000 else ("米", 1)
    figures = [f"{metres * number / pieces / size:g}" for number in range(pieces + 1)]
    is_tight = max(width_of(figure, _TICK_SIZE) for figure in figures) + 1 > length / pieces
    for number in (0, pieces) if is_tight else range(pieces + 1):
        pen.text(edges[number], y - 1.2, figures[number], _TICK_SIZE)
    pen.text(edges[-1] + 1, y - 3.7, unit, _TICK_SIZE, "left")


def ticks(pen: Pen, frame: Frame, grid: Placement | None) -> None:
    """Where round coordinates cross the neat line: longitude and latitude, or those of the projection in `grid`."""
    around = corners(frame.box)
    for start, end in zip(around, [*around[1:], around[0]], strict=True):
        axis = int(start[0] == end[0])  # 0 on the bottom and top edges, which eastings cross
        along = np.linspace(start, end, 400)
        outward = np.sign([end[1] - start[1], start[0] - end[0]])
        values = (grid.from_plane if grid else to_lonlat)(*frame.on_plane(along).T)[axis]
        for value, text in _round_values(frame, values, axis, is_degrees=grid is None):
            order = np.argsort(values)
            at = np.array([np.interp(value, values[order], side[order]) for side in along.T])
            pen.line([at.tolist(), (at + 1.1 * outward).tolist()], 0.15)
            if min(math.dist(at, start), math.dist(at, end)) > width_of(text, _TICK_SIZE) / 2 - 1:
                x, y = at + 2.8 * outward
                pen.text(x, y, text, _TICK_SIZE, angle=90 * axis)


def degrees_text(seconds: float, step: float, sides: str) -> str:
    """As fine as the step needs. `sides` are the letters for positive and negative."""
    minutes, tenths = divmod(round(abs((seconds + 648_000) % 1_296_000 - 648_000) * 10), 600)
    parts = [f"{minutes // 60}°", f"{minutes % 60:02}′", f"{tenths / 10:04.1f}″" if step < 1 else f"{tenths // 10:02}″"]
    return "".join(parts[: 1 + (step < 3600) + (step < 60)]) + sides[seconds % 1_296_000 > 648_000]


def _round_values(frame: Frame, values: np.ndarray, axis: int, is_degrees: bool) -> Iterator[tuple[float, str]]:
    if not np.isfinite(values).all():
        return
    per_unit = 3600 if is_degrees else 1
    low, high = values.min() * per_unit, values.max() * per_unit
    least = (high - low) * _LEAST_TICK_GAP / frame.size[axis]
    steps = _SECONDS if is_degrees else round_steps(least, least)
    step = next((step for step in steps if step >= least), steps[-1])
    for number in range(math.ceil(low / step), math.floor(high / step) + 1):
        value = number * step
        yield value / per_unit, degrees_text(value, step, ("EW", "NS")[axis]) if is_degrees else f"{value:.12g}"
