"""GCJ-02, the shifted coordinates of Amap. The community's formula is good to metres, so it is for display only."""

from math import cos, degrees, pi, radians, sin, sqrt

_AXIS, _ECCENTRICITY_SQUARED = 6378245, 0.00669342162296594  # Krassovsky


def to_gcj02(lon: float, lat: float) -> tuple[float, float]:
    if not (72.004 <= lon <= 137.8347 and 0.8293 <= lat <= 55.8271):
        return lon, lat
    x, y = lon - 105, lat - 35
    ripple = _waves(x, {6: 20, 2: 20})
    north = -100 + 2 * x + 3 * y + 0.2 * y**2 + 0.1 * x * y + 0.2 * sqrt(abs(x))
    north += ripple + _waves(y, {1: 20, 1 / 3: 40, 1 / 12: 160, 1 / 30: 320})
    east = 300 + x + 2 * y + 0.1 * x**2 + 0.1 * x * y + 0.1 * sqrt(abs(x))
    east += ripple + _waves(x, {1: 20, 1 / 3: 40, 1 / 12: 150, 1 / 30: 300})
    w = 1 - _ECCENTRICITY_SQUARED * sin(radians(lat)) ** 2
    parallel_radius = _AXIS * cos(radians(lat)) / sqrt(w)
    meridian_radius = _AXIS * (1 - _ECCENTRICITY_SQUARED) / w**1.5
    return lon + degrees(east / parallel_radius), lat + degrees(north / meridian_radius)


def _waves(offset: float, amplitudes: dict[float, float]) -> float:
    return 2 / 3 * sum(metres * sin(pi * frequency * offset) for frequency, metres in amplitudes.items())
