"""GCJ-02 and BD-09, the shifted coordinates of web maps. The community's formulas are good to metres only.

Each function takes longitudes and latitudes as numbers or as arrays.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Shift = Callable[[Any, Any], tuple[Any, Any]]
_AXIS, _ECCENTRICITY_SQUARED = 6378245, 0.00669342162296594  # Krassovsky


def is_shifted(lon: Any, lat: Any) -> Any:
    """Whether GCJ-02 applies here."""
    return (lon >= 72.004) & (lon <= 137.8347) & (lat >= 0.8293) & (lat <= 55.8271)


def to_gcj02(lon: Any, lat: Any) -> tuple[Any, Any]:
    x, y = lon - 105, lat - 35
    ripple = _waves(x, {6: 20, 2: 20})
    north = -100 + 2 * x + 3 * y + 0.2 * y**2 + 0.1 * x * y + 0.2 * np.sqrt(abs(x))
    north += ripple + _waves(y, {1: 20, 1 / 3: 40, 1 / 12: 160, 1 / 30: 320})
    east = 300 + x + 2 * y + 0.1 * x**2 + 0.1 * x * y + 0.1 * np.sqrt(abs(x))
    east += ripple + _waves(x, {1: 20, 1 / 3: 40, 1 / 12: 150, 1 / 30: 300})
    w = 1 - _ECCENTRICITY_SQUARED * np.sin(np.radians(lat)) ** 2
    parallel_radius = _AXIS * np.cos(np.radians(lat)) / np.sqrt(w)
    meridian_radius = _AXIS * (1 - _ECCENTRICITY_SQUARED) / w**1.5
    inside = is_shifted(lon, lat)
    return lon + inside * np.degrees(east / parallel_radius), lat + inside * np.degrees(north / meridian_radius)


def to_bd09(lon: Any, lat: Any) -> tuple[Any, Any]:
    """From true coordinates, by way of GCJ-02."""
    (u, v), k = to_gcj02(lon, lat), 3000 * np.pi / 180
    radius, angle = np.hypot(u, v) + 0.00002 * np.sin(k * v), np.arctan2(v, u) + 0.000003 * np.cos(k * u)
    return radius * np.cos(angle) + 0.0065, radius * np.sin(angle) + 0.006


SHIFTS: dict[str, Shift] = {"GCJ-02": to_gcj02, "BD-09": to_bd09}


def unshifted(shift: Shift, lon: Any, lat: Any) -> tuple[Any, Any]:
    """The true coordinates that `shift` takes to these. Each round divides the error by 40 or more."""
    x, y = lon, lat
    for _ in range(5):
        u, v = shift(x, y)
        x, y = x - (u - lon), y - (v - lat)
    return x, y


def _waves(offset: Any, amplitudes: dict[float, float]) -> Any:
    return 2 / 3 * sum(metres * np.sin(np.pi * frequency * offset) for frequency, metres in amplitudes.items())
