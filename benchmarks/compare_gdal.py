"""Compare slope, aspect, hillshade and contours with GDAL's own programs.

    python benchmarks/compare_gdal.py [--gdal FOLDER] [DEM.tif ...]

A generated DEM with gaps, which spans several windows, is always compared. Any other must be on a plane in metres,
since gdaldem takes coordinates for ground distances. Exit status is 1 if a result differs by more than its limit.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyogrio
import rasterio
import rasterio.features
import shapely
from scipy import ndimage

from fishbone import Session

Finding = tuple[str, bool]
LIMITS = {"slope": 0.01, "aspect": 0.1, "hillshade": 1}  # degrees, degrees and grey levels
NEARLY_FLAT = 0.5  # degrees; gdaldem sums in single precision, which turns the aspect of gentler slopes at random
INTERVAL = 10


def generate(path: Path) -> Path:
    random = np.random.default_rng(1)
    layers = (ndimage.zoom(random.normal(0, step, (1200 // step, 2400 // step)), step) for step in (6, 30, 120))
    heights = (800 + sum(layers) / 2).astype("float32")
    heights[500:530, 2030:2070] = heights[100, 100] = -9999
    place = rasterio.Affine(10, 0, 490_000, 0, -10, 3_400_000)
    with rasterio.open(path, "w", "GTiff", 2400, 1200, 1, "EPSG:4547", place, "float32", -9999) as file:
        file.write(heights, 1)
    return path


def cells(path: Path) -> np.ndarray:
    with rasterio.open(path) as file:
        return file.read(1, masked=True).astype(float).filled(np.nan)


def ours(dem: Path, tool: str, output: str, **args: object) -> Path:
    result = Session(dem.parent, approve=True).run(tool, raster=dem.name, output=output, **args)
    if not result.ok:
        sys.exit(result.message)
    return dem.parent / output


def compare_cells(dem: Path, gdaldem: str) -> Iterator[Finding]:
    for tool, limit in LIMITS.items():
        reference = dem.with_name(f"gdal_{tool}.tif")
        subprocess.run([gdaldem, tool, "-q", dem, reference], check=True)
        mine, theirs = cells(ours(dem, tool, f"{tool}.tif")), cells(reference)
        gaps = np.abs(mine - theirs)
        if tool == "aspect":
            slope = cells(dem.with_name("gdal_slope.tif"))
            theirs[slope == 0] = -1  # GDAL makes a flat cell NoData
            gaps = np.where(slope > NEARLY_FLAT, np.minimum(gaps, 360 - gaps), np.nan)
        odd = np.count_nonzero(np.isnan(mine) != np.isnan(theirs))
        worst, compared = np.nanmax(gaps), np.count_nonzero(~np.isnan(gaps))
        yield (
            f"{tool}: {compared} cells differ by {worst:.2g} at most; NoData differs in {odd}",
            worst <= limit and not odd,
        )


def compare_contours(dem: Path, gdal_contour: str) -> Iterator[Finding]:
    reference = dem.with_name("gdal_contour.gpkg")
    subprocess.run(
        [gdal_contour, "-q", "-a", "Contour", "-i", str(INTERVAL), dem, reference], check=True, capture_output=True
    )
    with rasterio.open(dem) as file:
        # GDAL carries lines half a cell further, to the edge and into gaps, so only the interior is compared.
        interior = ndimage.binary_erosion(file.read_masks(1) > 0, np.ones((3, 3)))
        patches = rasterio.features.shapes(interior.astype("uint8"), interior, transform=file.transform)
        inside, cell = shapely.union_all([shapely.geometry.shape(shape) for shape, _ in patches]), file.res[0]
    mine, theirs = (
        lines_by_level(path) for path in (ours(dem, "contour", "contour.gpkg", interval=INTERVAL), reference)
    )
    lengths = [sum(lines.intersection(inside).length for lines in found.values()) for found in (mine, theirs)]
    worst, count = 0.0, 0
    for level in mine.keys() & theirs.keys():
        for one, other in ((mine[level], theirs[level]), (theirs[level], mine[level])):
            vertices = shapely.get_coordinates(one)
            vertices = shapely.points(vertices[shapely.contains_xy(inside, *vertices.T)])
            tree = shapely.STRtree(shapely.points(shapely.get_coordinates(other)))
            worst = tree.query_nearest(vertices, return_distance=True)[1].max(initial=worst)
            count += len(vertices)
    excess = lengths[0] / lengths[1] - 1
    yield (
        f"contour: {len(mine)} levels against {len(theirs)}; {count} vertices lie within {worst:.2g} m of the other's; "
        f"length differs by {excess:+.3%}",
        mine.keys() == theirs.keys() and worst < cell / 100 and abs(excess) < 0.005,
    )


def lines_by_level(path: Path) -> dict[float, shapely.Geometry]:
    _, _, shapes, (levels,) = pyogrio.raw.read(path, columns=["Contour"])
    lines = shapely.from_wkb(shapes)
    return {level: shapely.multilinestrings(shapely.get_parts(lines[levels == level])) for level in np.unique(levels)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dems", nargs="*", type=Path)
    parser.add_argument("--gdal", help="the folder of gdaldem and gdal_contour, if they are not on PATH")
    args = parser.parse_args()
    gdaldem, gdal_contour = (shutil.which(name, path=args.gdal) for name in ("gdaldem", "gdal_contour"))
    if not gdaldem or not gdal_contour:
        parser.error("gdaldem and gdal_contour were not found")
    print(subprocess.run([gdaldem, "--version"], capture_output=True, text=True).stdout.strip())
    agrees = True
    for source in [*args.dems, None]:
        with tempfile.TemporaryDirectory() as folder:
            dem = shutil.copyfile(source, Path(folder, "dem.tif")) if source else generate(Path(folder, "dem.tif"))
            print(source.name if source else "generated")
            for text, is_close in (*compare_cells(dem, gdaldem), *compare_contours(dem, gdal_contour)):
                print(f"  {'ok  ' if is_close else 'FAIL'} {text}")
                agrees &= bool(is_close)
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
