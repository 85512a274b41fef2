"""Addresses and points of interest."""
