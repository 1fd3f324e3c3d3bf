"""Iteratively Improved Program Construction."""
