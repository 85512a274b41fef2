"""A raster, ready to be drawn. It answers the same questions as a `Drawing` of features."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from fishbone.data.bands import classes_of, crs_of
from fishbone.data.items import Item
from fishbone.data.raster import open_raster
from fishbone.geo.fields import Domain, Field
from fishbone.maps import symbols
from fishbone.maps.colors import NONE, RAMPS, blend, rgb
from fishbone.maps.document import Extent, MapLayer, Theme
from fishbone.maps.mercator import Placement
from fishbone.maps.painting import Sheet
from fishbone.maps.store import version_of
from fishbone.maps.symbols import Ramp, Symbol

_THUMBNAIL = 512
_MESH = 16  # the picture is warped in so many pieces each way


@dataclass(frozen=True, eq=False)
class Glance:
    """What a thumbnail tells of a raster."""

    placement: Placement
    own_bounds: Extent
    grid: np.ndarray  # from column, row and 1 to x, y and 1
    shape: tuple[int, int]
    bands: tuple[int, ...]  # red, green and blue, or the one to colour
    sample: np.ndarray  # valid values from all over it
    table: dict[int, str]  # its own colours, by value
    field: Field  # its cells as a field, whose domain names the classes


def glance(item: Item) -> Glance:
    return _glance(item, version_of(item))


@lru_cache(maxsize=32)
def _glance(item: Item, _version: str) -> Glance:
    with open_raster(item) as raster:
        bands = (1, 2, 3) if raster.count >= 3 else (1,)
        size = (len(bands), min(raster.height, _THUMBNAIL), min(raster.width, _THUMBNAIL))
        sample = np.ma.masked_invalid(_read(raster, bands, out_shape=size)).compressed()
        known = classes_of(raster)
        # FishBone's own classes are named, and all count; of another program's 256 colours, only those in use.
        codes = [code for code, one in known.items() if one.name] or np.intersect1d(list(known), sample).astype(
            int
        ).tolist()
        table = {code: "#{:02x}{:02x}{:02x}".format(*known[code].color) for code in codes}
        names = tuple((code, known[code].name) for code in codes if known[code].name)
        grid = np.reshape(raster.transform, (3, 3))
        x, y, _ = grid @ np.array([[0, raster.width] * 2, [0, 0, raster.height, raster.height], [1] * 4])
        bounds = (x.min(), y.min(), x.max(), y.max())
        return Glance(
            Placement.of(crs_of(raster), np.array([bounds])),
            bounds,
            grid,
            raster.shape,
            bands,
            sample,
            table,
            Field("", "DOUBLE", domain=Domain("", names)),
        )


class RasterDrawing:
    is_picture, notice, count = True, "", 1

    def __init__(self, item: Item, layer: MapLayer) -> None:
        self._item, self._seen = item, glance(item)
        seen, theme = self._seen, layer.theme
        if theme is None and 0 < len(seen.table) <= symbols.MAX_CLASSES:
            theme = Theme("unique", "", list(seen.table.values()), list(map(str, seen.table)))
        self.layer = replace(layer, theme=theme)
        self.unplaced, self.opacity = seen.placement.unplaced, symbols.opacity_of(layer)
        self.extent = seen.placement.bounds(seen.own_bounds)
        self.symbols = (
            [replace(one, outline="") for one in symbols.symbols_of(self.layer, 0, seen.field)] if theme else []
        )
        is_bytes = seen.sample.dtype == "uint8"
        self._range = np.percentile(seen.sample, (1, 99)) if len(seen.sample) else np.array([0, 1])
        self.ramp = None
        if len(seen.bands) == 3 and is_bytes:
            self._range = np.array([0, 255])
        elif len(seen.bands) == 1 and not theme and not seen.table:
            low, high = (symbols.plain_number(float(f"{value:.4g}")) for value in self._range)
            self.ramp = Ramp(RAMPS["黑白" if is_bytes else "地形"], f"≤{low}", f"≥{high}")

    def legend(self) -> list[Symbol]:
        return self.symbols[:-2]

    def labels(self, *_: object) -> list[Any]:
        return []

    def values_at(self, x: float, y: float) -> list[float | None]:
        """Each band's value at a place on the plane; none outside the raster."""
        column, row = (float(np.floor(at[0])) for at in self._cells(np.array([x]), np.array([y])))
        if not (0 <= row < self._seen.shape[0] and 0 <= column < self._seen.shape[1]):
            return []
        with open_raster(self._item) as raster:
            return _read(raster, raster.indexes, window=((row, row + 1), (column, column + 1)))[:, 0, 0].tolist()

    def picture(self, bounds: Extent, width: int, height: int, ratio: float = 1) -> Image.Image:
        """Only the cells in view are read, and no more of them than there are pixels."""
        west, south, east, north = bounds
        around = self.extent or bounds
        # The mesh covers only the raster: far outside its zone a projection has no answer.
        xs, ys = map(
            _cuts, Sheet(bounds, width, height).pixels(np.array(around[::2]), np.array(around[1::2])), (width, height)
        )
        columns, rows = self._cells(
            *np.meshgrid(west + xs * (east - west) / width, north - ys * (north - south) / height)
        )
        spans = [
            np.clip((np.floor(at.min()), np.ceil(at.max())), 0, size)
            for at, size in zip((rows, columns), self._seen.shape, strict=True)
        ]
        (top, bottom), (left, right) = spans
        if not (top < bottom and left < right and len(xs) > 1 and len(ys) > 1):
            return Image.new("RGBA", (width, height))
        size = int(min(bottom - top, np.ptp(ys))), int(min(right - left, np.ptp(xs)))
        with open_raster(self._item) as raster:
            bands = self._seen.bands[: 1 if self.layer.theme else 3]
            cells = _read(raster, bands, window=((top, bottom), (left, right)), out_shape=(len(bands), *size))
        at = np.dstack([(columns - left) * size[1] / (right - left), (rows - top) * size[0] / (bottom - top)])
        mesh = [
            ((x0, y0, x1, y1), np.concatenate([at[j, i], at[j + 1, i], at[j + 1, i + 1], at[j, i + 1]]).tolist())
            for (i, (x0, x1)), (j, (y0, y1)) in product(
                enumerate(pairwise(xs.tolist())), enumerate(pairwise(ys.tolist()))
            )
        ]
        return Image.fromarray(self._colored(np.ma.masked_invalid(cells))).transform(
            (width, height), Image.Transform.MESH, mesh
        )

    def _cells(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own = np.array([*self._seen.placement.from_plane(x, y), np.ones_like(x)])
        columns, rows, _ = np.tensordot(np.linalg.inv(self._seen.grid), own, 1)
        return columns, rows

    def _colored(self, cells: np.ma.MaskedArray) -> np.ndarray:
        is_clear, values = np.ma.getmaskarray(cells).all(axis=0), cells.filled(0)
        theme, table = self.layer.theme, self._seen.table
        if theme or table:
            theme = theme or Theme("unique", "", list(table.values()), list(map(str, table)))
            classes = symbols.classify(theme, pd.Series(values[0].ravel())).reshape(is_clear.shape)
            colors = [*theme.colors, "#b9bdc4", NONE]
            is_clear |= np.array([color == NONE for color in colors])[classes]
            parts = np.array([(0, 0, 0) if color == NONE else rgb(color) for color in colors], "uint8")[classes]
        else:
            low, high = self._range
            levels = ((values.astype("float32") - low) * (255 / (high - low or 1))).clip(0, 255).astype("uint8")
            ramp = np.array([rgb(color) for color in blend(self.ramp.colors, 256)], "uint8") if self.ramp else None
            parts = np.moveaxis(levels, 0, 2) if ramp is None else ramp[levels[0]]
        return np.dstack([parts, np.where(is_clear, 0, 255).astype("uint8")])


def _cuts(ends: np.ndarray, size: int) -> np.ndarray:
    """Whole pixels, evenly from one end to the other, as far as they are in the picture."""
    return np.unique(
        np.linspace(np.clip(ends.min() - 1, 0, size), np.clip(ends.max() + 2, 0, size), _MESH + 1).astype(int)
    )


def _read(raster: Any, bands: tuple[int, ...], **part: Any) -> np.ma.MaskedArray:
    """In physical units."""
    cells = raster.read(bands, masked=True, **part)
    scale, offset = raster.scales[0], raster.offsets[0]
    return cells if (scale, offset) == (1, 0) else cells * scale + offset
