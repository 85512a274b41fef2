"""Private. Chinese surveying rules. No files."""
