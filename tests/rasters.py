"""Small GeoTIFFs, written and read by rasterio alone."""

import numpy as np
import rasterio
from rasterio import Affine

from tests.support import CRS, X, Y


def write_raster(folder, name, cells, *, size=10, corner=None, crs=CRS, dtype="float32", nodata=None, **properties):
    """Its south-west corner is the origin of `tests.support.box`, unless the north-west `corner` is given."""
    cells = np.array(cells, dtype, ndmin=3)
    count, height, width = cells.shape
    dx, dy = np.broadcast_to(size, 2)
    west, north = corner or (X, Y + height * dy)
    transform = properties.pop("transform", Affine(dx, 0, west, 0, -dy, north))
    with rasterio.open(folder / name, "w", "GTiff", width, height, count, crs, transform, dtype, nodata) as file:
        if colors := properties.pop("colors", None):
            file.write_colormap(1, colors)
        for key, value in properties.items():
            setattr(file, key, value)
        file.write(cells)
    return name


def cells_of(folder, result, band=1):
    """The first output's cells, with NaN for NoData."""
    with rasterio.open(folder / result.outputs[0]["path"]) as file:
        return file.read(band, masked=True).astype(float).filled(np.nan)


def plane(east, north=0, shape=(5, 5), base=100):
    """Heights that rise this much with each cell."""
    rows, columns = np.indices(shape)
    return base + east * columns + north * (shape[0] - 1 - rows)
