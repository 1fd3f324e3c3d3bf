"""Scoring an answer against its instance."""

from .grade import Grade, Grader

__all__ = ["Grade", "Grader"]
