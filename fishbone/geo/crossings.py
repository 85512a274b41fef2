"""Lines broken where they meet, each piece still belonging to its row."""

import numpy as np
import shapely

from fishbone.geo.convert import in_parts
from fishbone.geo.features import Features
from fishbone.geo.noding import feet, linework, numbered, points_of
from fishbone.geo.shapes import tolerance
from fishbone.survey.area import single_parts


def _tips(lines: np.ndarray) -> np.ndarray:
    return shapely.get_coordinates([shapely.get_point(lines, 0), shapely.get_point(lines, -1)])


def _junctions(lines: np.ndarray) -> np.ndarray:
    """Where a line ends or three ways meet. A stretch that is drawn twice has none in its middle."""
    nodes, node = numbered(_tips(single_parts(np.array([shapely.union_all(lines)]))[0]))
    return np.r_[numbered(_tips(lines))[0], nodes[np.bincount(node) > 2]]


def _broken(lines: np.ndarray, near: float) -> tuple[np.ndarray, np.ndarray]:
    """The pieces, in order, and the position of each one's line."""
    points, line = points_of(lines)
    flat, is_first = points[:, :2], np.diff(line, prepend=-1) != 0
    is_last = np.roll(is_first, -1)
    # All lines are laid end to end on one scale, with a space between them.
    steps = np.where(is_last[:-1], 10 * near, np.linalg.norm(np.diff(flat, axis=0), axis=1))
    along = np.r_[0, np.cumsum(steps)]
    starts = np.flatnonzero(~is_last[:-1] & (steps > 0))
    segments, nodes = np.stack([flat[starts], flat[starts + 1]], axis=1), _junctions(lines)
    node, segment = shapely.STRtree(shapely.linestrings(segments)).query(shapely.points(nodes), "dwithin", near)
    start = starts[segment]
    at, owner = along[start] + feet(nodes[node], segments[segment])[1] * steps[start], line[start]

    cuts = np.flatnonzero((at > along[is_first][owner] + 2 * near) & (at < along[is_last][owner] - 2 * near))
    cuts = cuts[np.argsort(at[cuts], kind="stable")]
    cuts = cuts[np.diff(at[cuts], prepend=-np.inf) > 2 * near]
    at, spots = at[cuts], nodes[node[cuts]]
    if points.shape[1] == 3:
        spots = np.column_stack([spots, np.interp(at, along, points[:, 2])])
    kept = np.searchsorted(at, along - near / 10) == np.searchsorted(at, along + near / 10)  # not replaced by a cut

    # Each cut comes twice: it ends one piece and begins the next.
    order = np.argsort(np.r_[along[kept], at, at], kind="stable")
    begins = np.r_[is_first[kept], np.zeros(len(at), bool), np.ones(len(at), bool)][order]
    pieces = shapely.linestrings(np.r_[points[kept], spots, spots][order], indices=np.cumsum(begins) - 1)
    return pieces, np.sort(np.r_[np.arange(len(lines)), owner[cuts]])


def split_at_crossings(features: Features) -> Features:
    """A row for each stretch of a line, or of a polygon's ring, between junctions."""
    lines, owners = linework(features.shapes)
    pieces, line = _broken(lines, tolerance(features)) if len(lines) else (lines, owners)
    return in_parts(features, pieces, owners[line], "line")
