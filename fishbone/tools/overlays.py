"""Overlays and nearness."""
