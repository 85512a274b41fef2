"""The smallest rectangle, circle or convex polygon round features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from fishbone.geo.columns import Column, warn_stale_measures
from fishbone.geo.derived import collected, from_groups, from_rows, warn_rows
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.plane import Plane
from fishbone.geo.shapes import is_blank, keep_dimension, tolerance

SIDES = 256  # of a circle, drawn just outside the true one so that it covers everything; 0.005% large


def _shifted(shapes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    each = np.repeat(offsets, shapely.get_num_coordinates(shapes), axis=0)
    return shapely.transform(shapes, lambda points: points + each)


def _rectangles(hulls: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    shapes = keep_dimension(shapely.oriented_envelope(hulls), 2)
    rings = shapely.get_exterior_ring(shapes)
    corners = [shapely.get_point(rings, number) for number in range(3)]
    east, north = (np.diff(ordinate(corners), axis=0) for ordinate in (shapely.get_x, shapely.get_y))
    sides, bearings = np.hypot(east, north), np.degrees(np.arctan2(east, north)).round(6) % 180
    bearing = np.where(sides[0] >= sides[1], *bearings)
    return shapes, {"MBG_Width": sides.min(axis=0), "MBG_Length": sides.max(axis=0), "MBG_Orientation": bearing}


def _circles(hulls: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    radius = shapely.minimum_bounding_radius(hulls)
    centres = shapely.centroid(shapely.minimum_bounding_circle(hulls))
    shapes = shapely.buffer(centres, np.nan_to_num(radius) / np.cos(np.pi / SIDES), quad_segs=SIDES // 4)
    return shapes, {"MBG_Diameter": 2 * radius}


def _on_ground(features: Features, shape: str) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    plane = Plane(features, each=True)
    hulls = shapely.convex_hull(plane.flatten(features.shapes, keep_course=True))
    corners = shapely.bounds(hulls)[:, :2]  # eight-digit eastings cost GEOS its precision here
    shapes, sizes = (_circles if shape == "circle" else _rectangles)(_shifted(hulls, -corners))
    return plane.restore(_shifted(shapes, corners), keep_course=True), sizes


def bound(features: Features, shape: str, by: Sequence[str] = (), *, together: bool = False) -> Features:
    """An envelope, rectangle, circle or hull for each row; or for each group, if `by` is given or `together`."""
    is_grouped = together or bool(by)
    shapes, rows = collected(features, by) if is_grouped else (features.shapes, np.arange(len(features)))
    sources = replace(features.take(rows), shapes=shapely.force_2d(shapes))
    sizes: dict[str, np.ndarray] = {}
    if shape in ("envelope", "hull"):
        shapes = (shapely.envelope if shape == "envelope" else shapely.convex_hull)(sources.shapes)
    else:
        shapes, sizes = _on_ground(sources, shape)
    shapes = keep_dimension(shapes, 2, tolerance(features))
    made = ~is_blank(shapes)
    problem = "所在的组" * is_grouped + "只有一个位置或排成一条直线，围不出面，结果中没有它们"
    warn_rows("no_extent", sources, ~made & ~is_blank(sources.shapes), problem)
    added: list[Column] = [(Field(name, "DOUBLE"), values[made]) for name, values in sizes.items()]
    if is_grouped:
        return from_groups(features, by, rows[made], shapes[made], "polygon", added)
    if features.geometry == "polygon":
        warn_stale_measures(features)
    return from_rows(features, rows[made], shapes[made], "polygon", added)
