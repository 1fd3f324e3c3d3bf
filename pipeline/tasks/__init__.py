"""Datasets. Each is a function that returns instances, named by `_target_` in conf/dataset."""

from .instance import Instance

__all__ = ["Instance"]
