"""Where a raster's cells lie."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import shapely
from pyproj import CRS

from fishbone.geo.features import Features

WINDOW_ROWS, WINDOW_COLUMNS = 512, 2048


class Window(NamedTuple):
    """A block of cells. It may reach past the raster."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        return max(self.bottom - self.top, 0), max(self.right - self.left, 0)

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, cells: int) -> "Window":
        return Window(self.top - cells, self.left - cells, self.bottom + cells, self.right + cells)

    def shifted(self, rows: int, columns: int) -> "Window":
        return Window(self.top + rows, self.left + columns, self.bottom + rows, self.right + columns)

    def within(self, other: "Window") -> "Window":
        return Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def centres(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions of its rows and of its columns."""
        return np.arange(self.top, self.bottom) + 0.5, np.arange(self.left, self.right) + 0.5


@dataclass(frozen=True)
class Grid:
    """Rows run south and columns east. A position counts cells from the corner, so the first centre is (0.5, 0.5)."""

    west: float
    north: float
    dx: float
    dy: float
    width: int
    height: int
    crs: CRS | None

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.height, self.width)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        return self.west, self.north - self.height * self.dy, self.west + self.width * self.dx, self.north

    def windows(self) -> list[Window]:
        return [
            Window(top, left, top + WINDOW_ROWS, left + WINDOW_COLUMNS).within(self.whole)
            for top in range(0, self.height, WINDOW_ROWS)
            for left in range(0, self.width, WINDOW_COLUMNS)
        ]

    def xy(self, row: Any, column: Any) -> tuple[Any, Any]:
        return self.west + column * self.dx, self.north - row * self.dy

    def position(self, x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Row and column, rounded so that a point on a cell's edge is not moved off it by arithmetic."""
        return np.round((self.north - y) / self.dy, 6), np.round((x - self.west) / self.dx, 6)

    def window_over(self, bounds: Any) -> Window:
        """The least block of cells that holds these bounds."""
        west, south, east, north = bounds
        return Window(*map(int, (*np.floor(self.position(west, north)), *np.ceil(self.position(east, south)))))

    def part(self, window: Window) -> Self:
        west, north = self.xy(window.top, window.left)
        return replace(self, west=west, north=north, height=window.shape[0], width=window.shape[1])

    def footprint(self, name: str) -> Features:
        """The outline as a layer, so that the checks of coordinate systems hold for rasters too."""
        outline = shapely.box(*self.bounds)
        return Features.build(name, {}, [outline.segmentize(outline.length / 200)], "polygon", self.crs)

    def profile(self) -> dict[str, Any]:
        """The grid in rasterio's words."""
        from rasterio import Affine

        transform = Affine(self.dx, 0, self.west, 0, -self.dy, self.north)
        return {"transform": transform, "width": self.width, "height": self.height}
