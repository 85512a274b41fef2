"""三调: areas, numbering and land classes."""
