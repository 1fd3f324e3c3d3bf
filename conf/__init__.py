"""Hydra config groups: what to run."""
