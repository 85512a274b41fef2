"""The lie of the land, in metres from the town's centre."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import LineString, Polygon

GRID = 0.01  # every vertex is on this grid, so shapes that meet still meet once stored
REACH = 3400  # a line this far each way from the centre crosses the whole town

RIVER_BENDS = (
    (-3400, 1500), (-2500, 1750), (-1900, 950), (-1250, 1050), (-800, 650), (-650, -50),
    (-50, -450), (650, -200), (1150, -550), (1350, -1350), (2100, -1150), (2600, -1700), (3400, -1900),
)  # fmt: skip


@dataclass(frozen=True)
class Land:
    boundary: Polygon
    course: LineString  # the middle of the river
    river: Polygon
    flood: Polygon


def shape_land() -> Land:
    turn = np.linspace(0, 2 * np.pi, 150, endpoint=False)
    waves = ((2, 130, 2.0), (3, 170, 0.6), (5, 110, 2.4), (8, 55, 1.0), (13, 28, 4.0), (23, 12, 0.0))
    radius = 2330 + sum(height * np.sin(count * turn + phase) for count, height, phase in waves)
    boundary = shapely.set_precision(Polygon(np.c_[1.05 * radius * np.cos(turn), 0.95 * radius * np.sin(turn)]), GRID)
    course = LineString(rounded(RIVER_BENDS))
    along = np.arange(0, course.length, 40)
    river = _swath(course, along, 46 + 10 * np.sin(along / 420))
    flood = (
        _swath(course, along, 310 + 90 * np.sin(along / 380 + 1) + 35 * np.sin(along / 130)).buffer(120).buffer(-120)
    )
    return Land(boundary, course, *shapely.intersection([river, flood], boundary, grid_size=GRID))


def bend(across: ArrayLike, up: ArrayLike) -> np.ndarray:
    """Points of a square plan on the ground, where its straight lines tilt and curve."""
    u, v = np.broadcast_arrays(across, up)
    x = u - 0.13 * v + 85 * np.sin(v / 620 + u / 1500 + 0.5)
    y = v + 0.11 * u + 75 * np.sin(u / 700 - v / 1300 + 2.2)
    return np.c_[x, y]


def rounded(corners: ArrayLike) -> np.ndarray:
    """A smooth line along these points, by cutting its corners again and again."""
    points = np.asarray(corners, dtype=float)
    for _ in range(4):
        cuts = np.stack([0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], axis=1)
        points = np.vstack([points[0], *cuts, points[-1]])
    return points


def _swath(line: LineString, along: np.ndarray, half_widths: np.ndarray) -> Polygon:
    discs = shapely.buffer(shapely.line_interpolate_point(line, along), half_widths)
    return shapely.union_all(shapely.convex_hull(shapely.union(discs[:-1], discs[1:]))).simplify(1.5)
