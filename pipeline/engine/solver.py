"""Answering a question that has no gold answer and belongs to no run."""

from dataclasses import dataclass, replace

import dspy

from thinkrun.modules import Problem, Solution
from thinkrun.modules.steps import Step, recording

from ..errors import InputError
from ..models.cache import Expiry
from ..models.client import ModelClient
from ..records.usage import PricedUsage
from .usage import stage_usage
from .worker import attempt


@dataclass(frozen=True)
class Solved:
    solution: Solution
    steps: list[Step]
    used: PricedUsage


@dataclass(frozen=True)
class Solver:
    strategy: dspy.Module
    client: ModelClient
    seed: int

    def for_one_request(self, seed: int | None, expiry: Expiry) -> "Solver":
        return replace(self, client=self.client.fork(expiry), seed=self.seed if seed is None else seed)

    def solve(self, problem: Problem) -> Solved:
        """The method's own failures are in the solution. An outage is raised."""
        if problem.images and any(model.engine == "local" for model in self.client.stage_models.by_key.values()):
            raise InputError(
                "A local model reads only text. Choose a hosted model, or serve it and use model=endpoint."
            )
        steps: list[Step] = []
        with recording(steps.append):
            solution, _ = attempt(self.strategy, problem, self.client, self.seed)
        return Solved(solution, steps, self.client.stage_models.prices.total(stage_usage(steps)))
