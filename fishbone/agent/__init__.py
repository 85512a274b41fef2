"""Private. The loop that lets a model choose tools."""
