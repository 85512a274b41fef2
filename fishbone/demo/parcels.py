"""The land between the roads, cut into parcels and given a use."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np
import shapely
from shapely import LineString, Point, Polygon
from shapely.ops import split

from fishbone.demo import names
from fishbone.demo.land import GRID, Land
from fishbone.demo.streets import WIDTHS, Road, built_up_area

_CENTRE = Point(150, 200)
_WORKS = Point(1250, 900)
_SMALLEST = 3000  # m²; a smaller scrap is left as verge


@dataclass
class Parcel:
    shape: Polygon
    use: str
    name: str = ""


def cut_parcels(land: Land, roads: list[Road], random: Random) -> list[Parcel]:
    """From the centre outwards."""
    paved = [road.line.buffer(WIDTHS[road.grade] / 2 + 2, quad_segs=3) for road in roads]
    blocks = shapely.get_parts(land.boundary - shapely.union_all([*paved, land.river.buffer(4, quad_segs=2)]))
    town = built_up_area()
    parcels = []
    for block in sorted(blocks, key=lambda block: _CENTRE.distance(block.centroid)):
        is_urban = town.contains(block.point_on_surface())
        for plot in _divide(block, (45_000, 130_000) if is_urban else (60_000, 380_000), random):
            # Shrinking and growing again drops thin tails, rounds the corners and leaves a path between neighbours.
            for shape in shapely.get_parts(plot.buffer(-11).buffer(8, quad_segs=3).simplify(0.5)):
                if shape.area > _SMALLEST:
                    use = _urban_use(shape, land, random) if is_urban else _rural_use(shape, land, random)
                    parcels.append(Parcel(shapely.set_precision(shape, GRID), use))
    parcels.sort(key=lambda parcel: _CENTRE.distance(parcel.shape.centroid))
    _found_schools(parcels)
    for use in sorted({parcel.use for parcel in parcels if not parcel.name}):
        unused = names.for_parcels(use, random)
        for parcel in parcels:
            if parcel.use == use:
                parcel.name = unused.pop()
    return parcels


def _divide(block: Polygon, largest: tuple[float, float], random: Random) -> Iterator[Polygon]:
    """Cut across the long side until each piece is under a limit drawn from `largest`."""
    if block.area < random.uniform(*largest):
        yield block
        return
    corners = np.array(block.oriented_envelope.normalize().exterior.coords)
    short, long = sorted((corners[1] - corners[0], corners[2] - corners[1]), key=lambda side: side @ side)
    middle = np.array(block.centroid.coords[0]) + long * random.uniform(-0.1, 0.1)
    for piece in split(block, LineString([middle - 2 * short, middle + 2 * short])).geoms:
        yield from _divide(piece, largest, random)


def _urban_use(shape: Polygon, land: Land, random: Random) -> str:
    middle, chance = shape.point_on_surface(), random.random()
    if land.course.distance(middle) < 125 or shape.area < 7000 or chance < 0.05:
        return "公园绿地"
    if _WORKS.distance(middle) < 560:
        return "工业用地"
    return "商服用地" if chance < (0.6 if _CENTRE.distance(middle) < 420 else 0.2) else "住宅用地"


def _rural_use(shape: Polygon, land: Land, random: Random) -> str:
    chance = random.random()
    if chance < (0.5 if land.river.distance(shape) < 20 else 0.08):
        return "林地"
    return "园地" if chance > 0.82 else "耕地"


def _found_schools(parcels: list[Parcel]) -> None:
    """Each school takes the housing plot that is farthest from the schools so far."""
    sites = [parcel for parcel in parcels if parcel.use == "住宅用地" and 15_000 < parcel.shape.area < 60_000]
    chosen = sites[:1]
    while len(chosen) < len(names.SCHOOLS):
        taken = shapely.MultiPoint([parcel.shape.centroid for parcel in chosen])
        chosen.append(max(sites, key=lambda parcel: taken.distance(parcel.shape.centroid)))
    for parcel, (name, _) in zip(sorted(chosen, key=sites.index), names.SCHOOLS, strict=True):
        parcel.use, parcel.name = "教育用地", name
