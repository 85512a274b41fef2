"""Checking and repairing shapes."""
