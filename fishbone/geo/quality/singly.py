"""Checks that look at one shape at a time."""

import re

import numpy as np
import pandas as pd
import shapely

from fishbone.geo.quality.subject import Limits, Subject, somewhere_on
from fishbone.geo.shapes import is_blank
from fishbone.survey.area import single_parts

# GEOS's reasons.
_PROBLEMS = {
    "Self-intersection": "自相交",
    "Ring Self-intersection": "环自相交",
    "Too few points in geometry component": "节点太少",
    "Hole lies outside shell": "洞在面外",
    "Holes are nested": "洞里套洞",
    "Interior is disconnected": "面被洞隔断",
    "Nested shells": "部件互相包含",
    "Duplicate Rings": "环重复",
    "Invalid Coordinate": "坐标不是数字",
}


def empty(subject: Subject, limits: Limits) -> pd.DataFrame:
    rows = np.flatnonzero(is_blank(subject.shapes))
    return subject.faults(rows, "空图形", subject.shapes[rows], "有记录，没有图形")


def broken(subject: Subject) -> pd.DataFrame:
    """The invalid shapes, each at its first fault."""
    rows = np.flatnonzero(subject.invalid)
    reasons = [re.split(r"[\[\]]", text) for text in shapely.is_valid_reason(subject.shapes[rows])]
    problems = [_PROBLEMS.get(reason[0], "图形无效") for reason in reasons]
    places = np.array([reason[1].split()[:2] for reason in reasons], float).reshape(-1, 2)
    return subject.faults(rows, problems, shapely.points(places), "图形无效")


def fault_of(shape: shapely.Geometry) -> str:
    """What makes a shape on a plane invalid, and where."""
    reason, place, _ = re.split(r"[\[\]]", shapely.is_valid_reason(shape))
    east, north = map(float, place.split()[:2])
    return f"{_PROBLEMS.get(reason, '图形无效')}，在北坐标 {north:.3f}、东坐标 {east:.3f}"


def invalid(subject: Subject, limits: Limits) -> pd.DataFrame:
    return pd.concat([broken(subject), crossed_lines(subject)])


def crossed_lines(subject: Subject) -> pd.DataFrame:
    """GEOS counts a line that crosses itself as valid; land surveys do not."""
    rows = np.flatnonzero((shapely.get_dimensions(subject.shapes) == 1) & ~subject.invalid)
    lines, owners = single_parts(subject.shapes[rows])
    crossing = ~shapely.is_simple(lines)
    places = np.array([_crossing(line) for line in lines[crossing]], object)
    return subject.faults(rows[owners[crossing]], "自相交", places, "线与自身交叉或重合")


def _crossing(line: shapely.Geometry) -> shapely.Point:
    """Cut where it meets itself, the line has most ends at such a place."""
    pieces = shapely.get_parts(shapely.node(line))
    ends = shapely.get_coordinates(np.r_[shapely.get_point(pieces, 0), shapely.get_point(pieces, -1)])
    places, counts = np.unique(ends, axis=0, return_counts=True)
    return shapely.Point(places[counts.argmax()])


def multipart(subject: Subject, limits: Limits) -> pd.DataFrame:
    rows = np.flatnonzero(shapely.get_num_geometries(subject.shapes) > 1)
    details = (f"{count} 个部件" for count in shapely.get_num_geometries(subject.shapes[rows]))
    return subject.faults(rows, "多部件", somewhere_on(subject.sound[rows]), details)


def _polygons(subject: Subject) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every part that is a polygon, with its row and its area. A splinter hides well in a multipart shape."""
    parts, rows = single_parts(subject.sound)
    solid = shapely.get_dimensions(parts) == 2
    return parts[solid], rows[solid], subject.areas(parts[solid], rows[solid])


def slivers(subject: Subject, limits: Limits) -> pd.DataFrame:
    parts, rows, sizes = _polygons(subject)
    widths = sizes / subject.lengths(parts, rows)
    is_narrow_by_nature = np.array([bool(one and one.is_linear) for one in subject.classes], bool)
    thin = (widths < limits.width) & ~is_narrow_by_nature[rows]
    details = (
        f"面积 {size:.2f} 平方米，面积与周长之比 {width:.4f} 米"
        for size, width in zip(sizes[thin], widths[thin], strict=True)
    )
    return subject.faults(rows[thin], "狭长面", somewhere_on(parts[thin]), details)


def small(subject: Subject, limits: Limits) -> pd.DataFrame:
    parts, rows, sizes = _polygons(subject)
    least = np.array([limits.by_class[one.size_rank] if one else limits.small for one in subject.classes])[rows]
    tiny = sizes.round(2) < least
    details = (
        f"面积 {size:.2f} 平方米，小于 {limit:g} 平方米" for size, limit in zip(sizes[tiny], least[tiny], strict=True)
    )
    return subject.faults(rows[tiny], "碎面", somewhere_on(parts[tiny]), details).assign(size=sizes[tiny])


def spikes(subject: Subject, limits: Limits) -> pd.DataFrame:
    """Sharp corners, pointing out or in, of the shapes as they are stored."""
    parts, owners = single_parts(subject.shapes)
    rings, part = shapely.get_rings(parts, return_index=True)
    is_line = shapely.get_dimensions(parts) == 1
    paths, rows = np.r_[rings, parts[is_line]], np.r_[owners[part], owners[is_line]]
    points, path = shapely.get_coordinates(paths, return_index=True)

    steps = np.diff(points, axis=0)
    is_edge = (path[1:] == path[:-1]) & (np.hypot(*steps.T) > subject.tolerance)  # a repeated vertex has no direction
    steps, corners, path = steps[is_edge], points[1:][is_edge], path[1:][is_edge]
    if subject.features.crs is not None and subject.features.crs.is_geographic:
        steps[:, 0] *= np.cos(np.radians(corners[:, 1]))
    is_last = np.diff(path, append=-1) != 0
    following = np.where(is_last, np.searchsorted(path, path), np.arange(len(path)) + 1)
    headings = steps[:, 0] + 1j * steps[:, 1]
    angles = np.abs(np.angle(-headings[following] / headings, deg=True))
    sharp = (angles < limits.angle) & (~is_last | shapely.is_closed(paths)[path])
    details = (f"夹角 {angle:.2f}°" for angle in angles[sharp])
    return subject.faults(rows[path[sharp]], "尖锐角", shapely.points(corners[sharp]), details)
