"""Shapefiles: their set of files, their encoding, and writing them without loss."""

from fishbone.data.shapefile.dbf import short_names
from fishbone.data.shapefile.files import check_whole, parts
from fishbone.data.shapefile.schema import encoding, table_fields
from fishbone.data.shapefile.write import write_shapefile

__all__ = ["check_whole", "encoding", "parts", "short_names", "table_fields", "write_shapefile"]
