"""The town's DEM: a valley along the river, and hills beyond the ring road."""

from functools import reduce
from pathlib import Path

import numpy as np

from fishbone.demo.land import RIVER_BENDS, rounded
from fishbone.demo.town import EPSG, ORIGIN

_CELL, _CELLS = 30, 200
# East, north, height and breadth, in metres.
_HILLS = ((1900, 2000, 150, 520), (2500, 1000, 70, 380), (-2100, -1900, 95, 560), (-300, 2500, 45, 420))


def heights() -> np.ndarray:
    centres = (np.arange(_CELLS) + 0.5 - _CELLS / 2) * _CELL
    x, y = centres[None], -centres[:, None]
    course = rounded(RIVER_BENDS)[::3]
    # The river is as far as its nearest vertex, near enough for a valley this broad.
    squares = reduce(np.minimum, ((x - east) ** 2 + (y - north) ** 2 for east, north in course))
    plain = 43 - x / 1500 + 9 * np.tanh(squares / 650**2)
    ridges = 1 + 0.16 * np.sin(x / 130 + 2 * np.sin(y / 310)) + 0.12 * np.sin(y / 105 + 2 * np.cos(x / 270))
    hills = sum(top * np.exp(-((x - east) ** 2 + (y - north) ** 2) / wide**2 / 2) for east, north, top, wide in _HILLS)
    return (plain + hills * ridges).round(2).astype("float32")


def write_dem(path: Path) -> None:
    """With Pillow, which the page has loaded anyway: rasterio would slow the first start."""
    from PIL import Image, TiffImagePlugin  # or Pillow loads every format in search of it

    half = _CELL * _CELLS / 2
    geotiff = {
        33550: (float(_CELL), float(_CELL), 0.0),  # the size of a cell
        33922: (0.0, 0.0, 0.0, ORIGIN[0] - half, ORIGIN[1] + half, 0.0),  # where the first corner lies
        34735: (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, EPSG),  # projected, cells are areas, the system
    }
    Image.fromarray(heights()).save(path, TiffImagePlugin.TiffImageFile.format, tiffinfo=geotiff)
