"""The datasets. Each is a function that returns instances, or a World, named by `_target_` in conf/dataset."""

from ..records import Instance
from .worlds.world import Case, World

__all__ = ["Case", "Instance", "World"]
