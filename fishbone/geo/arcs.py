"""Lines and rings as arcs between junctions. An edge that neighbours share is one arc, so it changes as one."""

import numpy as np
import shapely

from fishbone.geo.noding import least, linework, numbered
from fishbone.geo.shapes import gather
from fishbone.geo.snapping import edge_keys, matched, without_repeats
from fishbone.survey.area import single_parts


def _spans(starts: np.ndarray, sizes: np.ndarray, backwards: np.ndarray | bool = False) -> np.ndarray:
    """The positions in each span, one span after another."""
    step = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    turned = np.repeat(np.broadcast_to(backwards, len(sizes)), sizes)
    return np.repeat(starts, sizes) + np.where(turned, np.repeat(sizes, sizes) - 1 - step, step)


def _junctions(vertex: np.ndarray, path: np.ndarray, closed: np.ndarray) -> np.ndarray:
    """Whether paths meet, part, end or turn back at each vertex."""
    count = vertex.max() + 1
    edges = np.unique(edge_keys(vertex, np.flatnonzero(path[1:] == path[:-1])))
    is_junction = np.bincount(np.concatenate(np.divmod(edges, count)), minlength=count) != 2
    is_end = (np.diff(path, prepend=-1) != 0) | (np.diff(path, append=-1) != 0)
    is_junction[vertex[is_end & ~closed[path]]] = True
    is_junction[vertex[1:-1][(vertex[2:] == vertex[:-2]) & (path[2:] == path[:-2])]] = True
    return is_junction


class Arcs:
    """`lines` holds each arc once. `is_loop` marks the rings that meet nothing, whose start is no fixed point."""

    def __init__(self, shapes: np.ndarray, near: float) -> None:
        """`shapes` are all lines or all polygons, and not all empty."""
        self._count = len(shapes)
        self._parts, self._owners = single_parts(shapes)
        paths, self._part = linework(self._parts)
        self._is_solid = shapely.get_dimensions(self._parts[0]) == 2
        points, path = matched(paths, near, are_rings=self._is_solid)
        vertex = numbered(points)[1]
        sizes = np.bincount(path)
        starts = np.cumsum(sizes) - sizes
        closed = vertex[starts] == vertex[starts + sizes - 1]
        is_junction = _junctions(vertex, path, closed)

        # A ring is turned to start at a junction, or else at its westernmost vertex.
        pivot = least(path, np.where(is_junction[vertex], -1, vertex))
        step = np.arange(len(path)) - starts[path]
        turned = starts[path] + np.where(closed[path], (step + (pivot - starts)[path]) % (sizes - 1)[path], step)
        points, vertex = points[turned], vertex[turned]

        # A run is one path's use of an arc. Its lowest edge tells which arc, and in which direction.
        steps = np.flatnonzero(path[1:] == path[:-1])
        opens = is_junction[vertex[steps]] | (step[steps] == 0)
        run, keys = np.cumsum(opens) - 1, edge_keys(vertex, steps)
        lowest = least(run, keys)
        is_rising = vertex[steps[lowest]] < vertex[steps[lowest] + 1]
        _, models, self._arc = np.unique(keys[lowest], return_index=True, return_inverse=True)
        self._backwards, self._path = is_rising != is_rising[models][self._arc], path[steps[opens]]
        first, size = steps[opens][models], np.bincount(run)[models] + 1
        self.lines = shapely.linestrings(points[_spans(first, size)], indices=np.repeat(np.arange(len(size)), size))
        self.is_loop = ~is_junction[vertex[first]]

    def rebuilt(self, lines: np.ndarray) -> np.ndarray:
        """The shapes, made of these arcs in place of their own."""
        sizes = shapely.get_num_coordinates(lines)
        points = shapely.get_coordinates(lines, include_z=bool(shapely.has_z(self.lines).any()))
        positions = _spans((np.cumsum(sizes) - sizes)[self._arc], sizes[self._arc], self._backwards)
        points, path = without_repeats(points[positions], np.repeat(self._path, sizes[self._arc]))
        if self._is_solid:
            parts = shapely.polygons(shapely.linearrings(points, indices=path), indices=self._part)
        else:
            parts = shapely.linestrings(points, indices=path)
        return gather(np.where(shapely.has_z(self._parts), parts, shapely.force_2d(parts)), self._owners, self._count)
