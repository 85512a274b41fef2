"""Simplifying and smoothing. Shared edges stay shared, and no edge moves across another."""

from collections.abc import Callable

import numpy as np
import shapely

from fishbone.geo.arcs import Arcs
from fishbone.geo.derived import warn_rows
from fishbone.geo.features import Features
from fishbone.geo.noding import points_of
from fishbone.geo.plane import Plane
from fishbone.geo.shapes import XY_TOLERANCE, is_blank, keep_dimension, repaired, tolerance
from fishbone.progress import tracked

# New arcs from arcs, the farthest that each may move, and which of them are loops.
Reshape = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

CURVE = np.linspace(0, 1, 5)  # where a rounded corner gets its vertices
RETRIES = 6  # an arc in another's way is tried at half the distance so often, and then left alone
NOTABLE_CHANGE = 0.2  # of a polygon's area


def simplified(arcs: np.ndarray, metres: np.ndarray, is_loop: np.ndarray) -> np.ndarray:
    """Douglas-Peucker."""
    return shapely.simplify(arcs, metres, preserve_topology=True)


def smoothed(arcs: np.ndarray, metres: np.ndarray, is_loop: np.ndarray) -> np.ndarray:
    """Each corner becomes a parabola, which passes no farther from it than half the length of its legs."""
    points, arc = points_of(arcs)
    first, last = np.flatnonzero(np.diff(arc, prepend=-1)), np.flatnonzero(np.diff(arc, append=-1))
    before, after = np.arange(len(arc)) - 1, np.arange(len(arc)) + 1
    before[first], before[last] = np.where(is_loop, last - 1, first), np.where(is_loop, last - 1, last)
    after[first], after[last] = np.where(is_loop, first + 1, first), np.where(is_loop, first + 1, last)
    legs = points[[before, after]] - points
    length = np.maximum(np.hypot(legs[..., 0], legs[..., 1]), 1e-12)
    legs *= np.minimum(0.5, 2 * metres[arc] / length)[..., None]
    curves = points[:, None] + (1 - CURVE)[:, None] ** 2 * legs[0][:, None] + CURVE[:, None] ** 2 * legs[1][:, None]

    is_bent = np.abs(legs[0, :, 0] * legs[1, :, 1] - legs[0, :, 1] * legs[1, :, 0]) > XY_TOLERANCE**2
    curves[~is_bent] = points[~is_bent, None]
    kept = is_bent[:, None] | (CURVE == 1)
    kept[first, :-1] = False  # a loop starts where its last corner ends
    lines = shapely.linestrings(curves[kept], indices=np.repeat(arc, kept.sum(axis=1)))
    return shapely.remove_repeated_points(lines, XY_TOLERANCE / 1000)


def _cross(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    return shapely.relate_pattern(ours, theirs, "T********")


def _in_the_way(old: np.ndarray, new: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """The arcs in a clash that one of `moved` has caused: it crosses an arc, lies on one, or has passed over one."""
    ours, theirs = shapely.STRtree(new).query(new[moved], "intersects")
    ours, theirs = moved[ours][moved[ours] != theirs], theirs[moved[ours] != theirs]
    crossing = _cross(new[ours], new[theirs])
    crossing[crossing] = ~_cross(old[ours[crossing]], old[theirs[crossing]])

    both_ways = np.column_stack([old[moved], shapely.reverse(new[moved])]).ravel()
    points, half = shapely.get_coordinates(both_ways, return_index=True)
    swept = shapely.polygons(shapely.linearrings(points, indices=half // 2))
    probes = shapely.line_interpolate_point(np.r_[old, new], 0.5, normalized=True)
    sweeper, probe = shapely.STRtree(probes).query(swept, "contains")
    passed = moved[sweeper] != probe % len(old)
    is_flat = shapely.is_closed(new[moved]) & (shapely.get_num_coordinates(new[moved]) < 4)
    tangled = moved[is_flat | (~shapely.is_simple(new[moved]) & shapely.is_simple(old[moved]))]
    return np.unique(np.r_[ours[crossing], theirs[crossing], moved[sweeper[passed]], tangled])


def _reshaped(old: np.ndarray, is_loop: np.ndarray, metres: float, reshape: Reshape) -> np.ndarray:
    new, allowed = old.copy(), np.full(len(old), float(metres))
    pending = np.flatnonzero(shapely.get_num_coordinates(old) > 2)
    while len(pending):
        new[pending] = old[pending]
        trying = pending[allowed[pending] >= metres / 2**RETRIES]
        for batch in tracked(np.array_split(trying, len(trying) // 5000 + 1) if len(trying) else [], "正在处理边线"):
            new[batch] = reshape(old[batch], allowed[batch], is_loop[batch])
        clashing = _in_the_way(old, new, pending)
        pending = clashing[~shapely.equals_exact(old[clashing], new[clashing])]
        allowed[pending] /= 2
    return new


def _ring_counts(shapes: np.ndarray) -> np.ndarray:
    return shapely.get_num_geometries(shapely.boundary(shapes))


def reshape_edges(features: Features, metres: float, reshape: Reshape) -> tuple[np.ndarray, str]:
    """The new shapes, row for row, and the label of the distance used."""
    plane = Plane(features)
    if is_blank(features.shapes).all():
        return features.shapes, plane.label
    # Edges are matched in the layer's own coordinates, where a vertex that lies on an edge truly does.
    arcs = Arcs(features.shapes, tolerance(features))
    flat = _reshaped(plane.flatten(arcs.lines), arcs.is_loop, metres, reshape)
    shapes = arcs.rebuilt(plane.restore(flat))
    invalid = ~shapely.is_valid(shapes) & ~is_blank(shapes)
    shapes[invalid] = repaired(shapes[invalid])
    if features.geometry == "polygon":
        shapes = keep_dimension(shapes, 2, tolerance(features) / 2)  # a geodatabase would drop these unannounced
        problem = "丢了部件或内洞（多是宽不足 1 毫米的细条）。请核对"
        warn_rows("parts_lost", features, _ring_counts(shapes) < _ring_counts(features.shapes), problem)
        before, after = shapely.area(features.shapes), shapely.area(shapes)
        problem = f"，面积变化超过 {NOTABLE_CHANGE:.0%}。对它们来说这个距离太大"
        warn_rows("area_changed", features, np.abs(after - before) > NOTABLE_CHANGE * before, problem)
    return shapes, plane.label
