"""How layers look."""
