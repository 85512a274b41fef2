"""The plane that maps are drawn on, Web Mercator in metres, and how a layer's own coordinates get there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely
from pyproj import CRS

from fishbone.errors import FishBoneError, collect_warnings
from fishbone.geo.crs import check_crs, is_local, lonlat_transformer
from fishbone.geo.features import Features
from fishbone.maps.document import Extent

RADIUS = 6378137.0
_ECCENTRICITY_SQUARED = 0.00669438002290  # of CGCS2000
_HIGHEST_LATITUDE = 85.06
_SKETCH_METRES = 5000


def from_lonlat(lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lat = np.clip(lat, -_HIGHEST_LATITUDE, _HIGHEST_LATITUDE)
    return RADIUS * np.radians(lon), RADIUS * np.arcsinh(np.tan(np.radians(lat)))


def to_lonlat(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.degrees(x / RADIUS), np.degrees(np.arctan(np.sinh(y / RADIUS)))


def in_metres(extent: Sequence[float]) -> Extent:
    (west, east), (south, north) = np.array(from_lonlat(np.array(extent[::2]), np.array(extent[1::2]))).tolist()
    return west, south, east, north


def in_degrees(bounds: Sequence[float]) -> Extent:
    (west, east), (south, north) = np.array(to_lonlat(np.array(bounds[::2]), np.array(bounds[1::2]))).tolist()
    return west, south, east, north


def latitude_at(y: float) -> float:
    """In radians."""
    return math.atan(math.sinh(y / RADIUS))


def ground_per_metre(y: float) -> tuple[float, float]:
    """Metres on the ellipsoid in one of the plane's, eastward and northward. Web Mercator's differ by up to 0.7%."""
    latitude = latitude_at(y)
    flattened = 1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    eastward = math.cos(latitude) / math.sqrt(flattened)
    return eastward, eastward * (1 - _ECCENTRICITY_SQUARED) / flattened


def enclosing(boxes: np.ndarray) -> Extent | None:
    """The box around these, of which some may be NaN."""
    west, south = (float(np.fmin.reduce(boxes[:, side], initial=np.inf)) for side in (0, 1))
    east, north = (float(np.fmax.reduce(boxes[:, side], initial=-np.inf)) for side in (2, 3))
    return (west, south, east, north) if west <= east else None


@dataclass(frozen=True)
class Placement:
    """Data with no known place on the earth is laid near 0°, 0°, to be seen alone; `unplaced` then says why."""

    crs: CRS | None
    unplaced: str
    origin: tuple[float, float]
    scale: float

    @classmethod
    def of(cls, crs: CRS | None, boxes: np.ndarray) -> Self:
        """For data in this system with these boxes."""
        west, south, east, north = enclosing(boxes) or (0, 0, 0, 0)
        scale = _SKETCH_METRES / (max(east - west, north - south) or 1)
        return cls(crs, _why_unplaced(crs, boxes[:: len(boxes) // 1000 + 1]), (west, south), scale)

    def to_plane(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """NaN for a point that is not on the earth."""
        if self.unplaced or self.crs is None:
            return (x - self.origin[0]) * self.scale, (y - self.origin[1]) * self.scale
        lon, lat = lonlat_transformer(self.crs).transform(x, y)
        is_real = (np.abs(lon) <= 360) & (np.abs(lat) <= 90.001)
        return from_lonlat(np.where(is_real, lon, np.nan), np.where(is_real, lat, np.nan))

    def from_plane(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.unplaced or self.crs is None:
            return x / self.scale + self.origin[0], y / self.scale + self.origin[1]
        return lonlat_transformer(self.crs).transform(*to_lonlat(x, y), direction="INVERSE")

    def bounds(self, own: Sequence[float]) -> Extent | None:
        """The box on the plane around a box in the data's own coordinates."""
        x, y = np.meshgrid(np.linspace(own[0], own[2], 9), np.linspace(own[1], own[3], 9))
        return enclosing(np.column_stack(self.to_plane(x.ravel(), y.ravel()) * 2))


def _why_unplaced(crs: CRS | None, boxes: np.ndarray) -> str:
    if crs is None or is_local(crs):
        return "没有坐标系" if crs is None else "独立坐标系"
    try:
        with collect_warnings():
            check_crs(Features.build("", {}, shapely.box(*boxes.T), "polygon", crs))
        lonlat_transformer(crs)
    except FishBoneError:
        return "坐标与标注的坐标系不符"
    return ""
