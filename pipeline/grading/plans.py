"""Scoring a plan by playing it in its world."""

import json

from thinkrun.modules.problem import world_and_state

from ..records import Instance
from .grade import WRONG_FORM, Grade, Grader


class PlanGrader(Grader):
    def grade(self, answer: str, instance: Instance) -> Grade:
        world, state = world_and_state(instance.problem)
        if (plan := _stored_plan(answer)) is None and (plan := _stored_plan(world.find_plan(answer) or "")) is None:
            return Grade(0.0, WRONG_FORM, self.unanswered(instance).metrics)
        figures = world.outcome(state, plan)
        return Grade(figures.pop("score"), metrics=figures)

    def unanswered(self, instance: Instance) -> Grade:
        """The other figures are those of doing nothing, so that their means cover every instance."""
        world, state = world_and_state(instance.problem)
        return Grade(0.0, metrics={name: value for name, value in world.outcome(state, []).items() if name != "score"})

    def score_range(self, instance: Instance) -> tuple[float, float]:
        return world_and_state(instance.problem)[0].score_range


def _stored_plan(answer: str) -> list[str] | None:
    try:
        plan = json.loads(answer)
    except (ValueError, RecursionError):
        return None
    is_plan = isinstance(plan, list) and all(isinstance(action, str) and action == action.upper() for action in plan)
    return plan if is_plan else None
