"""Pictures to hand in: maps and charts."""
