"""Shapefiles: their set of files, their encoding, and writing and editing them without loss."""

from fishbone.data.shapefile.dbf import short_names
from fishbone.data.shapefile.edit import ShapefileEditor, fit_field
from fishbone.data.shapefile.files import check_whole, is_sidecar, parts, sidecar
from fishbone.data.shapefile.schema import decimals, encoding, table_fields
from fishbone.data.shapefile.write import set_crs, write_shapefile

__all__ = [
    "ShapefileEditor",
    "check_whole",
    "decimals",
    "encoding",
    "fit_field",
    "is_sidecar",
    "parts",
    "set_crs",
    "short_names",
    "sidecar",
    "table_fields",
    "write_shapefile",
]
