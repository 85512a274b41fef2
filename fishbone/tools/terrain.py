"""Surfaces: slope, contours and what can be seen."""
