"""What a grader is, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from ..records import Instance

WRONG_FORM = "wrong_form"


@dataclass(frozen=True)
class Grade:
    """A score, which for accuracy is 0 or 1. `failure` says why an answer could not even be compared."""

    score: float
    failure: str | None = None
    metrics: Mapping[str, float] = field(default_factory=dict)


class Grader:
    """Subclasses write `grade`. One object serves many threads."""

    version: ClassVar[int] = 1
    """Raise this when any verdict changes, so that runs are scored afresh."""

    def grade(self, answer: str, instance: Instance) -> Grade:
        raise NotImplementedError

    def unanswered(self, instance: Instance) -> Grade:
        """The grade when the method gave no answer."""
        return Grade(0.0)

    def score_range(self, instance: Instance) -> tuple[float, float]:
        """The lowest and highest score that it can give. A race needs to know them beforehand."""
        return 0.0, 1.0

    def objection(self, instance: Instance) -> str | None:
        """Why no answer to this instance could be graded, if so. Asked before any call."""
        return None


def graded(grader: Grader, answer: str | None, instance: Instance) -> Grade:
    """Of an answer, or of its absence."""
    return grader.grade(answer, instance) if answer else grader.unanswered(instance)
