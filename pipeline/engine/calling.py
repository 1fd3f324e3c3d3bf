"""Calling a strategy on one problem, whether or not that problem belongs to a run."""

import dspy
from dspy.utils.exceptions import AdapterParseError, ContextWindowExceededError

from thinkrun.modules import Problem, Solution
from thinkrun.modules.problem import as_solution
from thinkrun.modules.sandbox.given_files import giving
from thinkrun.modules.stage import TOO_LONG

from ..models.client import ModelClient
from .metering import metered


def run_strategy(strategy: dspy.Module, problem: Problem, client: ModelClient, seed: int) -> tuple[Solution, bool]:
    """Returns the strategy's solution, and whether it is provisional.

    It is provisional if the model's context cut it short, which a server's settings may yet put right. The method's
    own failures are in the solution. An outage is raised.
    """
    with metered(client, seed, problem.key) as lm, giving(problem.files):
        try:
            solution = as_solution(strategy(problem=problem))
        except ContextWindowExceededError:
            solution = Solution(None, TOO_LONG)
        except AdapterParseError:
            solution = Solution(None, "no_answer")
    return solution, lm.window_was_full.is_set()
