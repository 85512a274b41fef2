"""The shape of one DXF entity, in world coordinates."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import shapely
from ezdxf import path as paths
from ezdxf.math import OCS

from fishbone.data.formats.text import finite

# A circle then loses 0.001% of its area. The Bézier curves that ezdxf makes of arcs would add 0.03%.
_STEP = math.radians(0.5)
_CURVE_ERROR = 2e-6  # as a part of an ellipse's or a spline's size


def shape_of(entity: Any, stays_a_line: bool = False) -> shapely.Geometry | None:
    """None for a kind of entity that has no shape on a map. A ValueError for one whose numbers make no shape."""
    kind, dxf = entity.dxftype(), entity.dxf
    if kind in ("POINT", "MTEXT"):
        return shapely.Point(finite([(dxf.location if kind == "POINT" else dxf.insert).xyz]))
    if kind in ("TEXT", "INSERT"):
        place = entity.get_placement()[1] if kind == "TEXT" else dxf.insert
        return shapely.Point(finite([entity.ocs().to_wcs(place).xyz]))
    if kind in ("HATCH", "MPOLYGON"):
        return _filled(entity)
    if (points := _path(entity)) is None:
        return None
    is_closed = len(points) > 3 and math.dist(points[0, :2], points[-1, :2]) < 1e-7
    if is_closed and not stays_a_line:
        return shapely.polygons(points[:-1])
    return shapely.linestrings(points)


def _path(entity: Any) -> np.ndarray | None:
    kind, dxf = entity.dxftype(), entity.dxf
    if kind == "LINE":
        return finite([dxf.start.xyz, dxf.end.xyz])
    if kind == "LWPOLYLINE":
        return _to_world(
            entity.ocs(), _bulged(entity.lwpoints.values[:, [0, 1, 4]].tolist(), entity.closed), dxf.elevation
        )
    if kind == "POLYLINE" and (entity.is_2d_polyline or entity.is_3d_polyline):
        # A smoothed polyline also holds the frame that it was smoothed from.
        vertices = [one.dxf for one in entity.vertices if not one.dxf.flags & one.SPLINE_FRAME_CONTROL_POINT]
        if entity.is_3d_polyline:
            return finite([one.location.xyz for one in vertices + vertices[:1] * entity.is_closed])
        flat = _bulged([(one.location.x, one.location.y, one.bulge) for one in vertices], entity.is_closed)
        return _to_world(entity.ocs(), flat, dxf.elevation.z or vertices[0].location.z)
    if kind in ("ARC", "CIRCLE"):
        start, sweep = (dxf.start_angle, (dxf.end_angle - dxf.start_angle) % 360 or 360) if kind == "ARC" else (0, 360)
        arc = _arc(complex(dxf.center.x, dxf.center.y), dxf.radius, math.radians(start), math.radians(sweep))
        return _to_world(entity.ocs(), arc, dxf.center.z)
    if kind == "ELLIPSE":
        return _listed(entity.flattening(dxf.major_axis.magnitude * _CURVE_ERROR))
    if kind == "SPLINE":
        return _listed(entity.flattening(_error(entity.control_points or entity.fit_points)))
    if kind in ("SOLID", "TRACE", "3DFACE"):
        return _listed(entity.wcs_vertices(close=True))
    return None


def _listed(points: Iterable[Any]) -> np.ndarray:
    return finite([point.xyz for point in points])


def _error(frame: Iterable[Any]) -> float:
    """How far a curve with these control points may stray from its segments."""
    points = finite([tuple(point) for point in frame])
    return max(float(np.ptp(points, axis=0).max()) * _CURVE_ERROR, float(np.abs(points).max()) * 1e-12, 1e-9)


def _arc(centre: complex, radius: float, start: float, sweep: float) -> np.ndarray:
    angles = start + np.linspace(0, sweep, math.ceil(abs(sweep) / _STEP) + 1)
    return centre + radius * np.exp(1j * angles)


def _bulged(vertices: Sequence[Sequence[float]], is_closed: bool) -> np.ndarray:
    """Points as complex numbers. A vertex's bulge is the tangent of a quarter of the arc that starts at it."""
    x, y, bulges = finite([*vertices, *vertices[: int(is_closed)]]).T
    points = x + 1j * y
    if not bulges.any():
        return points
    pieces: list[Any] = np.split(points, bent := np.flatnonzero(np.abs(bulges[:-1]) > 1e-8) + 1)
    for number, end in enumerate(bent):
        bulge, chord = bulges[end - 1], points[end] - points[end - 1]
        to_centre = chord / 2 * (1 + 1j * (1 - bulge**2) / (2 * bulge))
        arc = _arc(points[end - 1] + to_centre, abs(to_centre), np.angle(-to_centre), 4 * math.atan(bulge))
        pieces[number] = np.append(pieces[number], arc[1:-1])
    return np.concatenate(pieces)


def _to_world(system: OCS, flat: np.ndarray, height: float) -> np.ndarray:
    """A mirrored entity keeps its numbers, in a system whose x runs the other way."""
    points = finite(np.column_stack([flat.real, flat.imag, np.full(len(flat), height)]))
    return points @ np.array([system.ux.xyz, system.uy.xyz, system.uz.xyz]) if system.transform else points


def _filled(hatch: Any) -> shapely.Geometry:
    """What lies inside an odd number of its boundaries."""
    system, height = hatch.ocs(), hatch.dxf.elevation.z
    rings = []
    for boundary in hatch.paths:
        if hasattr(boundary, "vertices"):
            points = _to_world(system, _bulged(boundary.vertices, True), height)
        else:
            curve = paths.from_hatch_boundary_path(boundary, system, height)
            points = _listed(curve.flattening(_error(curve.control_vertices())))
        rings.append(shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False))
    filled = reduce(shapely.symmetric_difference, rings or [shapely.Polygon()])
    if filled.is_empty:
        raise ValueError("nothing is filled")
    return filled
