"""Slope, aspect and shading, from Horn's weighted differences over each cell's eight neighbours."""

from collections.abc import Callable

import numpy as np

from fishbone.geo.raster.band import AZIMUTH, Band, Opener, Read, computed
from fishbone.geo.raster.grid import Window
from fishbone.geo.raster.ground import Ground

FLAT = -1


def slope(heights: Band, ground: Ground, percent: bool = False) -> Band:
    def steepness(east: np.ndarray, north: np.ndarray) -> np.ndarray:
        rise = np.sqrt(east**2 + north**2)
        return 100 * rise if percent else np.degrees(np.arctan(rise))

    return Band(heights.name, heights.grid, _from_gradient(heights, ground, steepness), unit="%" if percent else "度")


def aspect(heights: Band, ground: Ground) -> Band:
    """The direction downhill, clockwise from the grid's north."""

    def direction(east: np.ndarray, north: np.ndarray) -> np.ndarray:
        degrees = (np.degrees(np.arctan2(-east, -north)) % 360).astype("float32") % 360  # rounding may give 360
        return np.where((east == 0) & (north == 0), FLAT, degrees.astype(float))

    return Band(heights.name, heights.grid, _from_gradient(heights, ground, direction), unit=AZIMUTH)


def hillshade(heights: Band, ground: Ground, azimuth: float, altitude: float) -> Band:
    """1 in shadow to 255 facing the sun, which leaves 0 for NoData."""
    turn, up = np.radians([azimuth, altitude])

    def light(east: np.ndarray, north: np.ndarray) -> np.ndarray:
        facing = np.sin(up) - np.cos(up) * (east * np.sin(turn) + north * np.cos(turn))
        return np.rint(1 + 254 * np.maximum(facing, 0) / np.sqrt(1 + east**2 + north**2))

    return Band(heights.name, heights.grid, _from_gradient(heights, ground, light), "uint8", nodata=0)


def _from_gradient(heights: Band, ground: Ground, formula: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Opener:
    """A cell that lacks a neighbour, at the edge or beside NoData, is NoData: nothing is made up for it."""

    def compute(window: Window, read: Read) -> np.ndarray:
        z = read(window.grown(1))
        dx, dy = ground.sides(window)
        across, along = z[:, 2:] - z[:, :-2], z[:-2] - z[2:]
        east = (across[:-2] + 2 * across[1:-1] + across[2:]) / dx / 8
        north = (along[:, :-2] + 2 * along[:, 1:-1] + along[:, 2:]) / dy / 8
        east[np.isnan(z[1:-1, 1:-1])] = np.nan
        return formula(east, north)

    return computed(compute, [heights])
