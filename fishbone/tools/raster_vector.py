"""Between rasters and features."""
