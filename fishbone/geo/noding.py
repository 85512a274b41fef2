"""Lines made to meet where they cross or nearly touch."""

import numpy as np
import shapely

from fishbone.survey.area import single_parts


def linework(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every single line and polygon ring, in order, with the position of the shape it came from."""
    parts, owners = single_parts(shapes)
    solid = shapely.get_dimensions(parts) == 2
    parts[solid] = shapely.boundary(parts[solid])
    lines, part = single_parts(np.where(shapely.get_dimensions(parts) == 1, parts, None))
    return lines, owners[part]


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


def links(lines: np.ndarray, reach: float, overshoot: float) -> np.ndarray:
    """Short lines from the end of each line to the lines that it misses by no more than `reach`.

    A computed point is never exactly on a slanting line, so a link goes `overshoot` beyond it and is sure to cross.
    """
    pieces, line = segments(lines)
    if not len(pieces):
        return np.empty(0, dtype=object)
    first, last = np.flatnonzero(np.diff(line, prepend=-1)), np.flatnonzero(np.diff(line, append=-1))
    tips, own = np.r_[pieces[first, 0], pieces[last, 1]], np.r_[first, last]
    drawn = shapely.linestrings(pieces)
    tip, piece = shapely.STRtree(drawn).query(shapely.points(tips), "dwithin", reach)

    # A line may close on itself, but the stretch that leads up to an end is no gap.
    length = shapely.length(drawn)
    foot, share = feet(tips[tip], pieces[piece])
    after = np.cumsum(length)
    along = np.r_[after[first] - length[first], after[last]][tip] - (after[piece] - (1 - share) * length[piece])
    gap = np.hypot(*(foot - tips[tip]).T)
    other = np.flatnonzero((line[piece] != line[own[tip]]) | (np.abs(along) > 2 * reach + gap))
    best = other[least(tip[other] * len(lines) + line[piece[other]], gap[other])]
    best = best[~shapely.intersects(shapely.points(tips[tip[best]]), drawn[piece[best]])]

    start, foot, (dx, dy) = tips[tip[best]], foot[best], (pieces[piece[best], 1] - pieces[piece[best], 0]).T
    across = np.column_stack([-dy, dx]) / length[piece[best], None] * overshoot
    across[((foot - start) * across).sum(axis=1) < 0] *= -1
    across[np.isin(share[best], (0, 1))] = 0  # a vertex is met exactly
    start = np.where(gap[best, None] < overshoot, np.where(across.any(axis=1)[:, None], foot - across, start), start)
    return shapely.linestrings(np.stack([tips[tip[best]], start, foot + across], axis=1))


def noded(lines: np.ndarray, reach: float) -> np.ndarray:
    """The lines with their gaps linked, broken wherever they meet, and with doubled stretches once."""
    whole = shapely.multilinestrings(np.r_[lines, links(lines, reach, reach / 1000)])
    return single_parts(np.array([shapely.union_all(whole)]))[0]
