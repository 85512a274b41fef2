"""Changing datum."""
