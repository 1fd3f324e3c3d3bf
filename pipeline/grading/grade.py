"""What a grader is, and what it returns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from ..records import Instance

# The failure of an answer that is not even of the right kind, such as words where a number is needed.
WRONG_FORM = "wrong_form"


@dataclass(frozen=True)
class Grade:
    """What a `Grader` gives one answer.

    Attributes:
        score: Higher is better. For accuracy it is 0 or 1.
        failure: Why the answer could not even be compared.
        metrics: Further figures. A run reports the mean of each.
    """

    score: float
    failure: str | None = None
    metrics: Mapping[str, float] = field(default_factory=dict)


class Grader:
    """Scores an answer against its instance. Subclasses write `grade`. One object serves many threads.

    Attributes:
        version: Raise this when any grade changes, so that runs are scored afresh.
    """

    version: ClassVar[int] = 1

    def grade(self, answer: str, instance: Instance) -> Grade:
        """Scores an answer, which is never empty."""
        raise NotImplementedError

    def unanswered(self, instance: Instance) -> Grade:
        """Returns the grade for a strategy that gave no answer. By default it is 0."""
        return Grade(0.0)

    def score_range(self, instance: Instance) -> tuple[float, float]:
        """Returns the lowest and highest score that it can give. A race needs to know them beforehand."""
        return 0.0, 1.0

    def objection(self, instance: Instance) -> str | None:
        """Returns why no answer to this instance could be graded, if so. It is asked before any call."""
        return None


class NoGrader(Grader):
    """Stands for the grader of questions that have no gold answers. Nothing is graded."""


def grade_answer(grader: Grader, answer: str | None, instance: Instance) -> Grade:
    """Returns the grade of an answer, or of its absence. Raises ValueError if the score is not finite."""
    grade = grader.grade(answer, instance) if answer else grader.unanswered(instance)
    if not math.isfinite(grade.score):
        raise ValueError(f"The grader gave the score {grade.score}.")
    return grade
