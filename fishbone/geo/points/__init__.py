"""Turning a table with coordinates into a layer, and back."""

from fishbone.geo.points.as_columns import with_coordinates, with_wkt
from fishbone.geo.points.shapes import as_shapes, table_to_points

__all__ = ["as_shapes", "table_to_points", "with_coordinates", "with_wkt"]
