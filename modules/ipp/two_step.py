"""Two-step chain of thought: plan a part, see where it leads, then plan the whole. Two calls."""

import json

import dspy

from ..problem import Problem, Solution, world_and_state
from ..stage import Stage
from ..strategy import WORLDS, Strategy


class PlanFirstPart(dspy.Signature):
    """Reason step by step, without writing code, but plan only the part that is named. End with its list of actions."""

    problem: str = dspy.InputField()
    part_to_plan: str = dspy.InputField()
    partial_plan: str = dspy.OutputField()


class PlanWhole(dspy.Signature):
    """You planned a first part, and it was simulated. Reason step by step, without writing code, and end with the
    entire plan from the original start. You may change the first part."""

    problem: str = dspy.InputField()
    first_part: str = dspy.InputField()
    state_after_it: str = dspy.InputField()
    plan: str = dspy.OutputField()


class TwoStepCoT(Strategy):
    """Plans a part in a world, sees it simulated, and then plans the whole. It makes two calls (arXiv 2505.10749)."""

    takes = (WORLDS,)

    def __init__(self) -> None:
        super().__init__()
        self.plan_first_part = Stage("first_part", PlanFirstPart)
        self.plan_whole = Stage("whole_plan", PlanWhole)

    def most_rounds(self) -> int:
        return 2

    def forward(self, problem: Problem) -> Solution:
        world, state = world_and_state(problem)
        first_answer = self.plan_first_part.ask(problem, part_to_plan=world.first_part).solution().answer
        first_part = world.find_plan(first_answer or "") or "[]"
        state_after = world.describe_after(state, json.loads(first_part))
        reply = self.plan_whole.ask_if_it_fits(problem, first_part=first_part, state_after_it=state_after)
        if reply.overflowed and first_answer:
            return Solution(first_part)
        return reply.solution()
