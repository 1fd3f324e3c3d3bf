"""Finding the final answer in a reply, and deciding whether two answers are the same."""

from .equivalence import equivalent
from .extraction import find_answer

__all__ = ["equivalent", "find_answer"]
