"""The length or area of what is clicked on the map, on the CGCS2000 ellipsoid."""

from collections.abc import Sequence

import shapely
from pyproj import Geod

from fishbone.geo.units import find_unit


def describe(points: Sequence[tuple[float, float]], closed: bool) -> str:
    """Empty until there are enough points."""
    if len(points) < (3 if closed else 2):
        return ""
    geod, (lons, lats) = Geod(ellps="GRS80"), zip(*points, strict=True)
    if not closed:
        return f"椭球面距离 {geod.line_length(lons, lats):,.1f} 米"
    if not shapely.Polygon(points).is_valid:
        return "边线交叉了，量不出面积"
    area, perimeter = geod.polygon_area_perimeter(lons, lats)
    mu = abs(area) / find_unit("亩", "area").size
    return f"椭球面积 {abs(area):,.0f} 平方米（{mu:,.2f} 亩），周长 {perimeter:,.1f} 米"
