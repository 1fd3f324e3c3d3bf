"""The base of the puzzles' graders."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...grading.grade import WRONG_FORM, Grade, Grader
from ...records import Instance


class Checker(Grader):
    """Accepts any valid solution, so it consults the problem's state and never the gold answer."""

    def read(self, text: str) -> Any:
        """The plan in a text, as data; None or empty if there is none."""
        raise NotImplementedError

    def write(self, plan: Any) -> str:
        """The plan in the form that the question asks for."""
        raise NotImplementedError

    def check(self, plan: Any, state: Mapping[str, Any]) -> Grade:
        raise NotImplementedError

    def find_plan(self, text: str) -> str | None:
        return self.write(plan) if (plan := self.read(text)) else None

    def grade(self, answer: str, instance: Instance) -> Grade:
        assert instance.problem.state is not None
        plan = self.read(answer)
        return (
            self.check(plan, instance.problem.state) if plan else replace(self.unanswered(instance), failure=WRONG_FORM)
        )

    def objection(self, instance: Instance) -> str | None:
        return None if instance.problem.state else "this checker grades only its own puzzles"


class PartialCreditChecker(Checker):
    """The score is the share of boxes done. The metric `solved` is whether all were."""

    def unanswered(self, instance: Instance) -> Grade:
        return Grade(0.0, metrics={"solved": 0})
