"""Private. The map document, its tiles and Tianditu."""
