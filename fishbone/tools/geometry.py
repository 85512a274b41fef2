"""New shapes from old."""
