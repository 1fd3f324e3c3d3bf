"""Finding the final answer in a reply, and deciding whether two answers are the same."""

from .extraction import find_answer
from .golds import equivalent

__all__ = ["equivalent", "find_answer"]
