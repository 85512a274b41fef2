"""A layer's rows on the map's plane. Only their boxes are held; the shapes of a large layer are read as needed."""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
import shapely

from fishbone.data import glimpse, locks
from fishbone.data.items import Item, signature
from fishbone.data.layer import open_layer
from fishbone.geo.crs import check_crs, moved
from fishbone.geo.measure import areas, lengths
from fishbone.geo.shapes import make_usable
from fishbone.geo.where import parse_where
from fishbone.maps.document import Extent
from fishbone.maps.mercator import Placement
from fishbone.maps.store import version_of

MEASURES = {"@area": areas, "@length": lengths}
_LIGHT_BYTES = 20 * 2**20
_KEPT_LAYERS = 40
_kept: dict[Item, "Located"] = {}


def locate(item: Item) -> "Located":
    """Kept in this process until the data changes."""
    version, known = version_of(item), _kept.pop(item, None)
    if known is None or known.version != version:
        locks.check(item, "read")
        known = Located(item, version)
    _kept[item] = known
    if len(_kept) > _KEPT_LAYERS:
        del _kept[next(iter(_kept))]
    return known


class Located:
    """Rows are addressed by position, in ascending order of id."""

    def __init__(self, item: Item, version: str) -> None:
        self.version, self.layer = version, open_layer(item)
        self._row_bytes = sum(size for _, size, *_ in signature(item)) / max(self.layer.count, 1)
        self.column = lru_cache(maxsize=3)(self._column)
        self.matching = lru_cache(maxsize=2)(self._matching)

    def is_light(self, rows: int) -> bool:
        """Whether the shapes of so many rows are quickly read and easily held."""
        return rows <= glimpse.FEW_ROWS and rows * self._row_bytes <= _LIGHT_BYTES

    @property
    def ids(self) -> np.ndarray:
        return self._stored[0]

    @property
    def own_boxes(self) -> np.ndarray:
        """In the layer's own coordinates."""
        return self._stored[1]

    @cached_property
    def placement(self) -> Placement:
        return Placement.of(self.layer.crs, self.own_boxes)

    @cached_property
    def boxes(self) -> np.ndarray:
        """NaN for a row that cannot be drawn. In a large layer, those of small shapes are a few percent off."""
        if self._held is not None:
            return shapely.bounds(self._held)
        # Only the centres are projected. The sizes are scaled as they are at a sample of rows as far north.
        own, to_plane = np.ascontiguousarray(self.own_boxes.T), self.placement.to_plane
        centres, halves = (own[:2] + own[2:]) / 2, (own[2:] - own[:2]) / 2
        middles, step = np.array(to_plane(*centres)), 1e-5 if self.layer.crs and self.layer.crs.is_geographic else 1
        sample = np.flatnonzero(np.isfinite(middles[1]))
        sample = sample[:: len(sample) // 200 + 1]
        sample = sample[np.argsort(middles[1, sample])]
        for axis, offset in enumerate(np.eye(2) * step) if len(sample) else ():
            scales = np.hypot(*(to_plane(*(centres[:, sample] + offset[:, None])) - middles[:, sample])) / step
            halves[axis] *= (
                np.interp(middles[1], middles[1, sample], scales) if np.ptp(scales) > 0.02 * scales[0] else scales[0]
            )
        boxes = np.concatenate([middles - halves, middles + halves]).T
        for row in np.flatnonzero(np.maximum(*halves) > 25_000)[:2000]:
            boxes[row] = self.placement.bounds(own[:, row].tolist()) or np.nan
        return boxes

    @cached_property
    def strays(self) -> int:
        """How many shapes have coordinates that are not on the earth."""
        return int((np.isnan(self.boxes[:, 0]) & ~np.isnan(self.own_boxes[:, 0])).sum())

    def near(self, bounds: Extent) -> np.ndarray:
        """A mask of the rows that may lie within these bounds."""
        west, south, east, north = self._reach
        return (west <= bounds[2]) & (east >= bounds[0]) & (south <= bounds[3]) & (north >= bounds[1])

    def shapes(self, rows: np.ndarray) -> np.ndarray:
        return self._read(rows) if self._held is None else self._held[rows]

    def _column(self, name: str) -> pd.Series:
        """A field, @area or @length for every row, by id."""
        if name not in MEASURES:
            return glimpse.column(self.layer, name).sort_index()
        features = self.layer.read([])
        check_crs(features)
        return pd.Series(MEASURES[name](make_usable(features)).values, index=features.table.index).sort_index()

    def _matching(self, where: str) -> np.ndarray:
        """A mask of the rows that meet the condition."""
        found = self.layer.read([], shapes=False, where=parse_where(where, self.layer.fields, self.layer.name))
        return np.isin(self.ids, found.table.index)

    @cached_property
    def _stored(self) -> tuple[np.ndarray, np.ndarray]:
        return glimpse.boxes(self.layer)

    @cached_property
    def _held(self) -> np.ndarray | None:
        return self._read(np.arange(len(self.ids))) if self.is_light(len(self.ids)) else None

    @cached_property
    def _reach(self) -> np.ndarray:
        """A projection's grid is turned against the map's, so a box made from its centre needs room."""
        west, south, east, north = self.boxes.T
        room = 0.2 * np.maximum(east - west, north - south)
        return np.array([west - room, south - room, east + room, north + room])

    def _read(self, rows: np.ndarray) -> np.ndarray:
        own = glimpse.shapes(self.layer, self.ids[rows])
        points, owners = shapely.get_coordinates(own, return_index=True)
        if not len(points):
            return np.full(len(rows), None)
        x, y = self.placement.to_plane(points[:, 0], points[:, 1])
        is_lost = np.isnan(x) | np.isnan(y)
        shapes = moved(own, lambda *_: (np.where(is_lost, 0, x), np.where(is_lost, 0, y)))
        shapes[owners[is_lost]] = None
        return shapes
