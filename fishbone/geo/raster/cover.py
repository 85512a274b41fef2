"""Which cells a shape has: those whose centres lie in a polygon, and those that a line or point touches.

GDAL's rasterizer keeps one shape for each cell and takes them one by one. Here shapes may overlap, and a million
parcels are scanned at once. A centre on an edge that two polygons share belongs to exactly one of them.
"""

from collections.abc import Iterator

import numpy as np
import shapely

from fishbone.geo.features import Features
from fishbone.geo.raster.grid import Grid, Window
from fishbone.geo.shapes import dimension_of
from fishbone.survey.area import single_parts

_BATCH = 2**21
# For each run of cells along a row: its shape, its row, its first column and the column after its last.
_Runs = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class Cover:
    def __init__(self, features: Features, grid: Grid) -> None:
        self._shapes, self._grid, self._dimension = features.shapes, grid, dimension_of(features)
        self._tree = shapely.STRtree(features.shapes)

    def cells(self, window: Window) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Pairs of a shape's position and an index into the flattened window, in batches, shape by shape."""
        near = np.sort(self._tree.query(shapely.box(*self._grid.part(window.grown(1)).bounds)))
        if not len(near):
            return
        edges = self._edges(near)
        owners, rows, starts, stops = (_inside if self._dimension == 2 else _touched)(*edges, window)
        starts, stops = (np.clip(ends, window.left, window.right).astype(int) - window.left for ends in (starts, stops))
        # Laid end to end on one line, the runs of a shape can be kept from counting a cell twice.
        origins = owners * window.size + (rows - window.top) * window.shape[1]
        order = np.argsort(origins + starts, kind="stable")
        starts, stops = (origins + starts)[order], (origins + stops)[order]
        starts[1:] = np.maximum(starts[1:], np.maximum.accumulate(stops)[:-1])
        lengths = np.maximum(stops - starts, 0)
        cuts = np.flatnonzero(np.diff(np.cumsum(lengths) // _BATCH)) + 1
        for firsts, counts in zip(np.split(starts, cuts), np.split(lengths, cuts), strict=True):
            yield np.divmod(_ranges(firsts, counts)[1], window.size)

    def _edges(self, near: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each edge's shape, and the row and column of its upper and of its lower end. A point is an edge to itself."""
        parts, owners = single_parts(self._shapes[near])
        if self._dimension == 2:
            parts, of_part = shapely.get_rings(parts, return_index=True)
            owners = owners[of_part]
        points, paths = shapely.get_coordinates(parts, return_index=True)
        points, owners = np.array(self._grid.position(*points.T)), near[owners[paths]]
        if self._dimension == 0:
            return owners, points, points
        first = np.flatnonzero(paths[1:] == paths[:-1])
        rises = points[0, first] > points[0, first + 1]
        return owners[first], points[:, first + rises], points[:, first + ~rises]


def _ranges(firsts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Several ranges of whole numbers end to end: which range each number is from, and the numbers."""
    which = np.repeat(np.arange(len(counts)), counts)
    return which, np.arange(len(which)) + (firsts - np.cumsum(counts) + counts)[which]


def _rows(first: np.ndarray, stop: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
    first, stop = (np.clip(rows, window.top, window.bottom).astype(int) for rows in (first, stop))
    return _ranges(first, stop - first)


def _inside(owners: np.ndarray, upper: np.ndarray, lower: np.ndarray, window: Window) -> _Runs:
    edges, rows = _rows(np.ceil(upper[0] - 0.5), np.ceil(lower[0] - 0.5), window)
    (top, left), (bottom, right) = upper[:, edges], lower[:, edges]
    columns = np.ceil(left + (rows + 0.5 - top) / (bottom - top) * (right - left) - 0.5)
    order = np.lexsort((columns, rows, owners[edges]))
    enters, leaves = order[::2], order[1::2]
    return owners[edges][enters], rows[enters], columns[enters], columns[leaves]


def _touched(owners: np.ndarray, upper: np.ndarray, lower: np.ndarray, window: Window) -> _Runs:
    first = np.floor(upper[0])
    edges, rows = _rows(first, np.maximum(np.ceil(lower[0]), first + 1), window)
    (top, left), (bottom, right) = upper[:, edges], lower[:, edges]
    drop = np.where(bottom > top, bottom - top, 1)
    enters = left + np.maximum(rows - top, 0) / drop * (right - left)
    leaves = right - np.maximum(bottom - rows - 1, 0) / drop * (right - left)
    west, east = np.sort(np.round([enters, leaves], 6), axis=0)
    return owners[edges], rows, np.floor(west), np.maximum(np.ceil(east), np.floor(west) + 1)
