"""Private. Algorithms on features in memory, filters and expressions. No files."""
