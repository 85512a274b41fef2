"""CASS point files."""
