"""Zones and map sheets."""
