"""Turning a table with coordinates into a layer."""

from fishbone.geo.points.shapes import table_to_points

__all__ = ["table_to_points"]
