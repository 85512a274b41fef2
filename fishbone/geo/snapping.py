"""Edges that were meant to coincide, made to do so exactly."""

import numpy as np
import shapely

from fishbone.geo.noding import feet, numbered, points_of


def edge_keys(vertex: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """A number for the edge from each of these positions to the next, the same in both directions."""
    one, other = vertex[steps], vertex[steps + 1]
    return np.minimum(one, other) * (vertex.max(initial=0) + 1) + np.maximum(one, other)


def without_repeats(points: np.ndarray, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    is_new = (np.diff(path, prepend=-1) != 0) | (np.diff(points[:, :2], axis=0, prepend=np.nan) != 0).any(axis=1)
    return points[is_new], path[is_new]


def matched(paths: np.ndarray, near: float, *, are_rings: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The points of single lines, and the line of each. Lines within `near` of each other get the same vertices."""
    from scipy.spatial import KDTree

    points, path = without_repeats(*points_of(paths))
    places, vertex = numbered(points)
    leader = np.arange(len(places))
    first, second = KDTree(places).query_pairs(near, output_type="ndarray").T
    np.minimum.at(leader, second, first)
    while (leader != leader[leader]).any():
        leader = leader[leader]
    snapped = np.column_stack([places[leader[vertex]], points[:, 2:]])
    # A shape so small that it would be snapped away is left as it is.
    is_speck = np.bincount(without_repeats(snapped, path)[1]) < np.minimum(np.bincount(path), 4)
    points, path = without_repeats(np.where(is_speck[path, None], points, snapped), path)

    places, vertex = numbered(points)
    steps = np.flatnonzero(path[1:] == path[:-1])
    if are_rings:  # an edge with a polygon on both sides already matches, and most edges have
        _, edge, uses = np.unique(edge_keys(vertex, steps), return_inverse=True, return_counts=True)
        steps = steps[uses[edge] == 1]
    pieces = np.stack([points[steps, :2], points[steps + 1, :2]], axis=1)
    corners = np.unique(np.r_[steps, steps + 1])
    corners = corners[np.unique(vertex[corners], return_index=True)[1]]
    piece, corner = shapely.STRtree(shapely.points(points[corners, :2])).query(
        shapely.linestrings(pieces), "dwithin", near
    )
    corner = corners[corner]
    share = feet(points[corner, :2], pieces[piece])[1]
    between = (share > 0) & (share < 1) & (path[corner] != path[steps[piece]])
    order = np.lexsort((np.r_[np.zeros(len(path)), share[between]], np.r_[np.arange(len(path)), steps[piece[between]]]))
    return np.r_[points, points[corner[between]]][order], np.r_[path, path[steps[piece[between]]]][order]
