"""Iterative Programmatic Planning, and the baselines for worlds."""
