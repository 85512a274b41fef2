"""Raster algorithms. A raster is computed a window at a time, so memory does not follow its size."""
