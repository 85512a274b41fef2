"""GeoPackages, changed through SQLite so that stored rows are never decoded."""

from fishbone.data.geopackage.copying import copy_layer
from fishbone.data.geopackage.database import check_idle
from fishbone.data.geopackage.edit import GeoPackageEditor
from fishbone.data.geopackage.layers import delete_layer, has_no_layers, rename_layer
from fishbone.data.geopackage.reference import set_crs
from fishbone.data.geopackage.schema import shape_field, table_fields

__all__ = [
    "GeoPackageEditor",
    "check_idle",
    "copy_layer",
    "delete_layer",
    "has_no_layers",
    "rename_layer",
    "set_crs",
    "shape_field",
    "table_fields",
]
