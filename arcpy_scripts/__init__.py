"""Scripts for ArcGIS Pro's own Python (3.9 to 3.13). They import only arcpy and the standard library.

Each tool that can run on ArcGIS has a module of its name here, holding a function of that name.
"""
