"""Lines made to meet where they cross or nearly touch."""

import numpy as np
import shapely

from fishbone.survey.area import single_parts

NEARBY = 3  # times the reach


def linework(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every single line and polygon ring, in order, with the position of the shape it came from."""
    parts, owners = single_parts(shapes)
    solid = shapely.get_dimensions(parts) == 2
    parts[solid] = shapely.boundary(parts[solid])
    is_line = shapely.get_dimensions(parts) == 1
    lines, part = single_parts(parts[is_line])
    return lines, owners[is_line][part]


def points_of(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vertices, with heights if any shape has them, and the position of each one's shape."""
    points, owners = shapely.get_coordinates(shapes, include_z=bool(shapely.has_z(shapes).any()), return_index=True)
    return np.nan_to_num(points), owners


def segments(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The straight pieces of single lines, as an array [piece, start or end, x or y], and each one's line."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    real = (line[1:] == line[:-1]) & (points[1:] != points[:-1]).any(axis=1)
    return np.stack([points[:-1][real], points[1:][real]], axis=1), line[1:][real]


def numbered(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct x and y, from west to east, and each point's number among them."""
    distinct, numbers = np.unique(points[:, 0] + 1j * points[:, 1], return_inverse=True)
    return np.column_stack([distinct.real, distinct.imag]), numbers


def feet(points: np.ndarray, pieces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point and straight piece, the nearest point of the piece, and its share of the way along."""
    start, end = pieces[:, 0], pieces[:, 1]
    share = np.clip(((points - start) * (end - start)).sum(axis=1) / ((end - start) ** 2).sum(axis=1), 0, 1)
    return np.where(share[:, None] == 1, end, start + share[:, None] * (end - start)), share


def least(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each key, the position of its least value; of equal ones, the first."""
    order = np.lexsort((values, keys))
    return order[np.unique(keys[order], return_index=True)[1]]


def components(ours: np.ndarray, theirs: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` things, the number of the set that these pairs tie it into."""
    from scipy.sparse import coo_array, csgraph

    return csgraph.connected_components(coo_array((np.ones(len(ours)), (ours, theirs)), (count, count)), False)[1]


def _misses(tips: np.ndarray, pieces: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Positions (tip, piece): for each tip, the nearest piece of each line within `reach` that it is not yet tied to.

    What is tied within a few times `reach` needs no link, which would only cut a corner.
    """
    tip, piece = shapely.STRtree(shapely.linestrings(pieces)).query(shapely.points(tips), "dwithin", NEARBY * reach)
    gap = np.linalg.norm(feet(tips[tip], pieces[piece])[0] - tips[tip], axis=1)
    is_near = (gap <= reach + reach / 1e6) & (pieces[piece] != tips[tip, None]).any(axis=2).all(axis=1)
    if not is_near.any():
        return tip[:0], piece[:0]
    nodes, node = numbered(np.r_[pieces.reshape(-1, 2), tips])
    ends = node[: 2 * len(pieces)].reshape(-1, 2)[piece]
    pair, end = np.nonzero(np.linalg.norm(nodes[ends] - tips[tip, None], axis=2) <= NEARBY * reach)
    keys = np.r_[np.arange(len(tips)), tip[pair]] * len(nodes) + np.r_[node[2 * len(pieces) :], ends[pair, end]]
    joint = len(tip) + np.unique(keys, return_inverse=True)[1]
    tied = components(pair, joint[len(tips) :], joint.max() + 1)

    missed = np.flatnonzero((tied[: len(tip)] != tied[joint[tip]]) & is_near)
    best = missed[least(tied[missed], gap[missed])]
    return tip[best], piece[best]


def _links(tips: np.ndarray, pieces: np.ndarray, overshoot: float) -> np.ndarray:
    """A line from each tip to its piece. No computed point is exactly on a slanting line, so it goes a hair beyond."""
    foot, share = feet(tips, pieces)
    along = pieces[:, 1] - pieces[:, 0]
    across = along[:, ::-1] * [-1, 1] / np.linalg.norm(along, axis=1, keepdims=True) * overshoot
    across[((foot - tips) * across).sum(axis=1) < 0] *= -1
    across[np.isin(share, (0, 1))] = 0  # a vertex is met exactly
    return shapely.linestrings(np.stack([tips, foot - across, foot + across], axis=1))


def _broken(lines: np.ndarray) -> np.ndarray:
    return single_parts(np.array([shapely.union_all(lines)]))[0]


def noded(lines: np.ndarray, reach: float, near: float) -> np.ndarray:
    """The lines broken wherever they meet, with doubled stretches once. An end is linked to what it misses by `reach`
    or less. `near` is the XY tolerance."""
    tips = numbered(shapely.get_coordinates([shapely.get_point(lines, 0), shapely.get_point(lines, -1)]))[0]
    lines = _broken(lines)
    pieces = segments(lines)[0]
    if not len(pieces):
        return lines
    tip, piece = _misses(tips, pieces, reach)
    return _broken(np.r_[lines, _links(tips[tip], pieces[piece], near / 1000)]) if len(tip) else lines
