"""Along the roads."""
