"""The road network. Every road is first drawn right across the town, then cut back to where it belongs."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import LineString, Polygon

from fishbone.demo import names
from fishbone.demo.land import GRID, REACH, Land, bend, rounded

WIDTHS = {"快速路": 44.0, "主干路": 36.0, "次干路": 24.0, "支路": 14.0}

# Where each road lies on the square plan: those that run north, then those that run east.
_AVENUES = {"中山大道": 130, "迎宾大道": -1010}, {"人民大道": 170, "建设大道": -900}
_STREETS = (-1330, -640, -250, 500, 850, 1190), (-1210, -560, -190, 530, 880, 1200)
_LANES = (-440, -60, 320, 680), (-730, -10, 350, 700)
_BRIDGED = (850,), (530,)
_COUNTRY_ROADS = {
    "张庄路": ((900, 700), (1500, 1050), (1750, 1500), (2600, 1900)),
    "李楼路": ((-200, -1000), (-150, -1750), (-450, -2050), (-400, -2900)),
    "王湾路": ((-1200, 400), (-1850, 450), (-2200, 750), (-3000, 700)),
    "刘集路": ((1200, -250), (1900, -100), (2300, -250), (3100, -100)),
}


@dataclass(frozen=True)
class Road:
    name: str
    grade: str
    line: LineString


def built_up_area() -> Polygon:
    """What the ring road encloses."""
    turn = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    radius = (np.abs(np.cos(turn)) ** 2.7 + np.abs(np.sin(turn)) ** 2.7) ** (-1 / 2.7)
    return Polygon(bend(1590 * radius * np.cos(turn) - 70, 1470 * radius * np.sin(turn)))


def avenues() -> dict[str, LineString]:
    return {name: _across(axis, at) for axis, places in enumerate(_AVENUES) for name, at in places.items()}


def lay_roads(land: Land) -> list[Road]:
    """One unbroken line for each road. Roads that meet share a vertex."""
    town = built_up_area()
    banks = [land.course.offset_curve(side * 125).simplify(1.5) for side in (1, -1)]
    dry = town - land.course.buffer(125)
    centre = dry & shapely.Point(100, 230).buffer(850)
    drafts = [(Road("环城路", "快速路", LineString(town.exterior)), land.boundary)]
    drafts += [(Road(name, "主干路", line), land.boundary) for name, line in avenues().items()]
    drafts += [(Road(name, "次干路", line), town) for name, line in zip(("滨河北路", "滨河南路"), banks, strict=True)]
    country = land.boundary - town
    drafts += [(Road(name, "支路", LineString(rounded(bends))), country) for name, bends in _COUNTRY_ROADS.items()]
    for axis in (0, 1):
        drafts += [
            (Road("", "次干路", _across(axis, at)), town if at in _BRIDGED[axis] else dry) for at in _STREETS[axis]
        ]
        drafts += [(Road("", "支路", _across(axis, at)), centre) for at in _LANES[axis]]

    lines = [road.line for road, _ in drafts]
    pieces = shapely.get_parts(shapely.union_all([*lines, land.boundary.exterior], grid_size=GRID))
    middles = shapely.line_interpolate_point(pieces, 0.5, normalized=True)
    kept = {
        piece: number
        for number, (road, area) in enumerate(drafts)
        for piece in pieces[shapely.dwithin(middles, road.line, 2 * GRID) & shapely.contains(area, middles)]
    }
    kept = _without_dead_ends(kept, land.boundary)

    unused = {"次干路": iter(names.STREETS), "支路": iter(names.LANES)}
    roads = []
    for number, (road, _) in enumerate(drafts):
        own = shapely.MultiLineString([piece for piece, owner in kept.items() if owner == number])
        for line in shapely.get_parts(shapely.line_merge(own)):
            roads.append(replace(road, name=road.name or next(unused[road.grade]), line=line))
    return roads


def _across(axis: int, at: float) -> LineString:
    along = np.arange(-REACH, REACH, 80)
    return LineString(bend(along, at) if axis else bend(at, along))


def _without_dead_ends(pieces: dict[LineString, int], boundary: Polygon) -> dict[LineString, int]:
    """A road ends at another road, or leaves the town."""
    ends = {piece: (piece.coords[0], piece.coords[-1]) for piece in pieces}
    while True:
        meeting = Counter(end for piece in pieces for end in ends[piece])
        dead = {
            end for end, count in meeting.items() if count == 1 and boundary.exterior.distance(shapely.Point(end)) > 1
        }
        if not dead:
            return pieces
        pieces = {piece: owner for piece, owner in pieces.items() if dead.isdisjoint(ends[piece])}
