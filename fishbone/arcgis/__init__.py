"""Private. Finding ArcGIS's Python and running arcpy_scripts in it."""
