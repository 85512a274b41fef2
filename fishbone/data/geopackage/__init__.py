"""GeoPackages, changed through SQLite so that stored rows are never decoded."""

from fishbone.data.geopackage.schema import table_fields

__all__ = ["table_fields"]
