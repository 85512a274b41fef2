"""Which neighbour takes in each small polygon."""

from collections.abc import Callable

import numpy as np
import shapely

from fishbone.geo.noding import least
from fishbone.geo.shapes import meeting_pairs


def hosts(
    shapes: np.ndarray,
    is_small: np.ndarray,
    near: float,
    groups: np.ndarray | None = None,
    length: Callable[[np.ndarray], np.ndarray] = shapely.length,
) -> np.ndarray:
    """For each polygon, the position of the one that it becomes part of: its own, if it stays.

    A small one goes to the large one of its group with which it shares the longest edge, to within `near`. One that
    touches only small ones follows them. Of equal edges the earlier row wins.
    """
    small = np.flatnonzero(is_small)
    rims = shapely.buffer(shapes[small], near, quad_segs=1)
    rim, theirs = meeting_pairs(rims, shapes)
    ours = small[rim]
    allowed = (ours != theirs) & (True if groups is None else groups[ours] == groups[theirs])
    rim, ours, theirs = rim[allowed], ours[allowed], theirs[allowed]
    outlines = np.full(len(shapes), None, dtype=object)
    outlines[np.unique(theirs)] = shapely.boundary(shapes[np.unique(theirs)])
    edges = shapely.intersection(outlines[theirs], rims[rim])
    beside = shapely.length(edges) > 10 * near  # more than a corner
    ours, theirs, shared = ours[beside], theirs[beside], length(edges[beside])

    host = np.arange(len(shapes))
    while (ready := is_small[host[ours]] & ~is_small[host[theirs]]).any():
        pairs, pair = np.unique(ours[ready] * len(shapes) + host[theirs[ready]], return_inverse=True)
        guest, offered = np.divmod(pairs, len(shapes))
        best = least(guest, -np.bincount(pair, shared[ready]).round(2))
        host[guest[best]] = offered[best]
    return host
