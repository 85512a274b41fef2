"""Where the map looks, and the saved maps."""
