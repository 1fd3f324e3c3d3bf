"""Answering a problem that belongs to no run, and putting what went wrong into words."""

import traceback
from dataclasses import dataclass, replace

import dspy
from dspy.utils.exceptions import ContextWindowExceededError

from thinkrun.modules import Problem, SandboxError, Solution
from thinkrun.modules.answers.symbolic_pool import ComparisonError
from thinkrun.modules.steps import Step, recording

from ..errors import InputError, ProviderError
from ..models.cache import Expiry
from ..models.client import ModelClient
from ..records.usage import PricedUsage
from .calling import run_strategy
from .parts import containment
from .usage import stage_usage


def describe(error: BaseException) -> str:
    """Returns an outage in its own words, and a fault in someone's code with its place."""
    if isinstance(error, ProviderError | SandboxError | ComparisonError | ContextWindowExceededError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})"


@dataclass(frozen=True)
class Solved:
    """A solution, with the steps that led to it and what they used."""

    solution: Solution
    steps: list[Step]
    used: PricedUsage


@dataclass(frozen=True)
class Solver:
    """Answers questions that have no gold answer and belong to no run, for `solve` and `serve`."""

    strategy: dspy.Module
    client: ModelClient
    seed: int

    def for_one_request(self, seed: int | None, expiry: Expiry) -> "Solver":
        """Returns a copy that can be stopped by itself, with any seed that the request gives."""
        return replace(self, client=self.client.fork(expiry), seed=self.seed if seed is None else seed)

    def solve(self, problem: Problem) -> Solved:
        """Answers the problem. The method's own failures are in the solution. An outage is raised."""
        stage_models = self.client.stage_models
        if problem.images and any(model.engine == "local" for model in stage_models.by_key.values()):
            raise InputError(
                "A local model reads only text. Choose a hosted model, or serve it and use model=endpoint."
            )
        if problem.files:
            containment(self.strategy, with_files=True)  # raises if its programs could not open them
        steps: list[Step] = []
        with recording(steps.append):
            solution, _ = run_strategy(self.strategy, problem, self.client, self.seed)
        return Solved(solution, steps, stage_models.prices.total(stage_usage(steps)))
