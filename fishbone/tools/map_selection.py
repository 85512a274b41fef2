"""Selections and definition queries."""
