"""Scoring a plan by playing it in its world."""

import json

from thinkrun.modules.problem import world_and_state

from ..records import Instance
from .grade import WRONG_FORM, Grade, Grader


class PlanGrader(Grader):
    """A grader that plays the answer's actions in the instance's world, which gives the score and further metrics."""

    def grade(self, answer: str, instance: Instance) -> Grade:
        world, state = world_and_state(instance.problem)
        plan = _read_stored_plan(answer)
        if plan is None:
            plan = _read_stored_plan(world.find_plan(answer) or "")
        if plan is None:
            return Grade(0.0, WRONG_FORM, self.unanswered(instance).metrics)
        metrics = world.outcome(state, plan)
        score = metrics.pop("score")
        return Grade(score, metrics=metrics)

    def unanswered(self, instance: Instance) -> Grade:
        """Returns the score 0 with the metrics of doing nothing, so that their means cover every instance."""
        world, state = world_and_state(instance.problem)
        outcome = world.outcome(state, [])
        return Grade(0.0, metrics={name: value for name, value in outcome.items() if name != "score"})

    def score_range(self, instance: Instance) -> tuple[float, float]:
        world, _ = world_and_state(instance.problem)
        return world.score_range


def _read_stored_plan(answer: str) -> list[str] | None:
    """Reads a plan in the form in which it is stored, such as `["UP", "LEFT"]`. Returns None for any other text."""
    try:
        plan = json.loads(answer)
    except (ValueError, RecursionError):
        return None
    is_plan = isinstance(plan, list) and all(isinstance(action, str) and action == action.upper() for action in plan)
    return plan if is_plan else None
