"""The base of the puzzles' graders."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...grading.grade import WRONG_FORM, Grade, Grader
from ...records import Instance


class Checker(Grader):
    """A grader that accepts any valid solution, so it consults the problem's state and never the gold answer."""

    def read(self, text: str) -> Any:
        """Returns the plan in a text, as data; None or empty if there is none."""
        raise NotImplementedError

    def write(self, plan: Any) -> str:
        """Returns the plan in the form that the question asks for."""
        raise NotImplementedError

    def check(self, plan: Any, state: Mapping[str, Any]) -> Grade:
        """Grades a plan that `read` returned, against the puzzle's state."""
        raise NotImplementedError

    def find_plan(self, text: str) -> str | None:
        """Returns the plan in a text as `write` writes it, or None if there is none."""
        plan = self.read(text)
        return self.write(plan) if plan else None

    def grade(self, answer: str, instance: Instance) -> Grade:
        assert instance.problem.state is not None
        plan = self.read(answer)
        if not plan:
            return replace(self.unanswered(instance), failure=WRONG_FORM)
        return self.check(plan, instance.problem.state)

    def objection(self, instance: Instance) -> str | None:
        return None if instance.problem.state else "this checker grades only its own puzzles"


class PartialCreditChecker(Checker):
    """A checker whose score is the share of boxes done. The metric `solved` is whether all were."""

    def unanswered(self, instance: Instance) -> Grade:
        return Grade(0.0, metrics={"solved": 0})
