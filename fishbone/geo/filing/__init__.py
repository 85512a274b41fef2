"""What survey offices exchange and file: CASS points, boundary text and boundary points."""
