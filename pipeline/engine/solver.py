"""Calling a strategy on one problem, whether or not that problem belongs to a run."""

import traceback
from dataclasses import dataclass, replace

import dspy
from dspy.utils.exceptions import AdapterParseError, ContextWindowExceededError

from thinkrun.modules import Problem, SandboxError, Solution
from thinkrun.modules.answers.symbolic_pool import ComparisonError
from thinkrun.modules.problem import as_solution
from thinkrun.modules.stage import TOO_LONG
from thinkrun.modules.steps import Step, recording

from ..errors import InputError, ProviderError
from ..models.cache import Expiry
from ..models.client import ModelClient
from ..records.usage import PricedUsage
from .metering import metered
from .usage import stage_usage


def run_strategy(strategy: dspy.Module, problem: Problem, client: ModelClient, seed: int) -> tuple[Solution, bool]:
    """Returns the strategy's solution, and whether it is provisional.

    It is provisional if the model's context cut it short, which a server's settings may yet put right. The method's
    own failures are in the solution. An outage is raised.
    """
    with metered(client, seed, problem.key) as lm:
        try:
            solution = as_solution(strategy(problem=problem))
        except ContextWindowExceededError:
            solution = Solution(None, TOO_LONG)
        except AdapterParseError:
            solution = Solution(None, "no_answer")
    return solution, lm.window_was_full.is_set()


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
        steps: list[Step] = []
        with recording(steps.append):
            solution, _ = run_strategy(self.strategy, problem, self.client, self.seed)
        return Solved(solution, steps, stage_models.prices.total(stage_usage(steps)))
