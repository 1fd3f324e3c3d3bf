"""Worlds in which the answer is a plan."""
