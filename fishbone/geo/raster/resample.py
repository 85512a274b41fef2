"""Putting a band on another grid, and cutting it to a shape."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from pyproj import CRS

from fishbone.errors import FishBoneError, warn
from fishbone.geo.crs import align, check_crs, crs_label, project, same_crs, transformer
from fishbone.geo.features import Features
from fishbone.geo.raster.band import AZIMUTH, Band, Read, computed
from fishbone.geo.raster.cover import Cover
from fishbone.geo.raster.grid import Grid, Window
from fishbone.geo.raster.ground import Ground, checked, grid_over
from fishbone.geo.raster.summary import has_classes
from fishbone.geo.shapes import is_blank

METHODS = {"nearest": "最邻近", "bilinear": "双线性", "cubic": "三次卷积", "average": "平均", "mode": "众数"}
_MAX_SHRINK = 500
_MAX_READ = 2**22


def choose_resampling(band: Band, asked: str | None = None) -> str:
    """The method to use. Codes and directions are never blended, and integers only when that is asked for."""
    if asked in ("nearest", "mode") or (asked is None and band.is_integer):
        return asked or "nearest"
    if band.unit != AZIMUTH and (band.color or not has_classes(band)):
        return asked or "bilinear"
    if asked is None:
        return "nearest"
    safe = "mode" if asked == "average" and band.unit != AZIMUTH else "nearest"
    warn(
        "classes_not_blended",
        f"「{band.name}」的像元值是类别或方位，{METHODS[asked]}会算出不存在的值，已改用{METHODS[safe]}法。",
    )
    return safe


def labelled(band: Band, crs: CRS) -> Band:
    """The same cells at the same coordinates, in a system that the file does not name."""
    if band.grid.crs is not None and not same_crs(band.grid.crs, crs):
        cause = f"「{band.name}」已经标有坐标系 {crs_label(band.grid.crs)}。"
        raise FishBoneError("bad_argument", cause + "要换算，请只填「目标坐标系」。")
    band = replace(band, grid=replace(band.grid, crs=crs))
    check_crs(band.footprint)
    return band


def target_grid(band: Band, crs: CRS | None, metres: float | None) -> Grid:
    """A grid over the band in this system. By default its cells are as large on the ground as the band's."""
    grid = band.grid
    dx, dy = Ground(grid, band.name).middle
    if crs is not None and not same_crs(crs, grid.crs):
        size = metres or float(f"{np.sqrt(dx * dy):.{9 if dx == dy else 3}g}")
        return grid_over(project(band.footprint, crs), size)
    if metres is None:
        return grid
    resized = replace(grid, dx=grid.dx * metres / dx, dy=grid.dy * metres / dy)
    return checked(resized.part(resized.window_over(grid.bounds)))


def aligned(band: Band, to: Band) -> Band:
    """The band on the grid of `to`, so that their cells can be compared one for one."""
    ours, theirs = band.grid, to.grid
    outline, wanted = align(band.footprint, to.footprint).shapes[0], shapely.box(*theirs.bounds)
    if not (shared := outline.intersection(wanted).area):
        raise FishBoneError("bad_argument", f"「{band.name}」和「{to.name}」没有重叠。请核对它们的范围和坐标系。")
    if shared < 0.999 * max(wanted.area, outline.area):
        warn("extents_differ", f"「{band.name}」和「{to.name}」的范围不同，只计算了重叠的部分。")
    west, south, east, north = theirs.bounds
    corners = np.array([*ours.position(west, north), *ours.position(east, south)])
    window = Window(*corners.round().astype(int).tolist())
    if same_crs(ours.crs, theirs.crs) and window.shape == theirs.whole.shape and np.abs(corners - window).max() < 1e-3:
        return replace(band.part(window), grid=theirs)
    method = choose_resampling(band)
    warn("grids_differ", f"「{band.name}」的像元与「{to.name}」没有对齐，已用{METHODS[method]}法重采样到后者的像元上。")
    return resampled(band, theirs, method)


def resampled(band: Band, grid: Grid, method: str) -> Band:
    """`method` comes from `choose_resampling`."""
    shrink = _shrink(band.grid, grid)
    if shrink.max() > _MAX_SHRINK:
        raise FishBoneError("too_large", f"像元一次最多放大 {_MAX_SHRINK} 倍。请减小像元大小，或分两次重采样。")
    margin = 2 * int(shrink.max()) + 2

    def compute(window: Window, read: Read) -> np.ndarray:
        source = _under(band.grid, grid, window).grown(margin).within(band.grid.whole)
        if not source.size:
            return np.full(window.shape, np.nan)
        if source.size > _MAX_READ and window.size > 1:
            axis = int(np.argmax(window.shape))
            middle = window[axis] + window.shape[axis] // 2
            cuts = ({"bottom": middle}, {"top": middle}) if axis == 0 else ({"right": middle}, {"left": middle})
            return np.concatenate([compute(window._replace(**cut), read) for cut in cuts], axis)
        values = _warp(read(source), band.grid.part(source), grid.part(window), method, shrink)
        if band.color:  # an image stays in its own range of whole numbers
            return np.clip(np.rint(values), 0, np.iinfo(band.dtype).max) if band.is_integer else values
        return values

    keeps_values = method in ("nearest", "mode") or band.color or not band.is_integer
    return replace(band, grid=grid, open=computed(compute, [band]), dtype=band.dtype if keeps_values else "float32")


def _shrink(source: Grid, grid: Grid) -> np.ndarray:
    """How many cells of `source` the middle cell of `grid` spans, down and across."""
    x, y = grid.xy(grid.height / 2 + np.array([0, 1, 0]), grid.width / 2 + np.array([0, 0, 1]))
    if not same_crs(source.crs, grid.crs):
        x, y = transformer(grid.crs, source.crs).transform(x, y)
    spans = np.hypot((x[1:] - x[0]) / source.dx, (y[1:] - y[0]) / source.dy)
    return np.where(np.isfinite(spans) & (spans > 1.05), spans, 1)


def _under(source: Grid, grid: Grid, window: Window) -> Window:
    """The block of `source` that lies under a window of `grid`."""
    bounds = grid.part(window).bounds
    if not same_crs(source.crs, grid.crs):
        bounds = transformer(grid.crs, source.crs).transform_bounds(*bounds, densify_pts=50)
    return source.window_over(bounds) if np.isfinite(bounds).all() and bounds[0] < bounds[2] else source.whole


def _warp(cells: np.ndarray, source: Grid, grid: Grid, method: str, shrink: np.ndarray) -> np.ndarray:
    from rasterio.enums import Resampling
    from rasterio.io import MemoryFile
    from rasterio.vrt import WarpedVRT

    # Within one system, known or not, any plane will do.
    ours, theirs = ("EPSG:3857",) * 2 if same_crs(source.crs, grid.crs) else (source.crs, grid.crs)
    # Left to itself, GDAL would work out its scale and its shortcuts for each window, and seams would show.
    options = {"tolerance": 1e-6, "YSCALE": 1 / shrink[0], "XSCALE": 1 / shrink[1], "resampling": Resampling[method]}
    with MemoryFile() as memory:
        with memory.open(driver="GTiff", count=1, dtype="float64", nodata=np.nan, crs=ours, **source.profile()) as file:
            file.write(cells, 1)
        with memory.open() as file, WarpedVRT(file, crs=theirs, **grid.profile(), **options) as warped:
            return warped.read(1)


def clipped(bands: Sequence[Band], overlay: Features) -> list[Band]:
    """The cells whose centres lie in the overlay's polygons, on the bands' own grid."""
    first = bands[0]
    overlay = align(overlay, first.footprint)
    outline = shapely.box(*first.grid.bounds)
    shapes = overlay.shapes[~is_blank(overlay.shapes)]
    meeting = shapes[shapely.intersects(shapes, outline)]
    area = first.grid.window_over(shapely.total_bounds(meeting)).within(first.grid.whole) if len(meeting) else None
    if area is None or not area.size:
        raise FishBoneError("bad_argument", f"「{overlay.name}」和「{first.name}」没有重叠。请核对它们的范围和坐标系。")
    if not shapely.covers(shapely.box(*first.grid.part(first.grid.whole.grown(1)).bounds), shapes).all():
        warn("outside_raster", f"「{overlay.name}」有一部分在「{first.name}」之外，结果只有重叠的部分。")
    cover = Cover(overlay, first.grid.part(area))
    return [masked(band.part(area), cover) for band in bands]


def masked(band: Band, cover: Cover) -> Band:
    def compute(window: Window, read: Read) -> np.ndarray:
        inside = np.zeros(window.size, bool)
        for _, cells in cover.cells(window):
            inside[cells] = True
        return np.where(inside.reshape(window.shape), read(window) if inside.any() else np.nan, np.nan)

    return replace(band, open=computed(compute, [band]))
