"""The second engine: runs `arcpy_scripts` in ArcGIS Pro's own Python."""

from fishbone.arcgis.engine import choose, has_script, is_active, using
from fishbone.arcgis.install import find_python
from fishbone.arcgis.operations import buffer

__all__ = ["buffer", "choose", "find_python", "has_script", "is_active", "using"]
