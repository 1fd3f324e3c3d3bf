"""A policy: one program that turns any state of a world into a whole plan."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..problem import Problem, Solution, world_and_state
from ..programs.syntax import names_bound, parse
from ..sandbox import Execution, Sandbox
from ..sandbox.stream import Stream
from ..steps import ProgramRun
from ..user_files import read_text
from ..world import World, visible
from .planners import Planner

FUNCTION = "policy"
_MAX_FILE_MB = 1


class PolicyRunner(Planner):
    """Runs `code` in the sandbox. A crash, a hang or a malformed plan costs that problem only.

    Args:
        timeout: Seconds for one problem, within the sandbox's own limit.
        total_timeout: Seconds of running for all the problems of one pass.
    """

    def __init__(self, sandbox: Sandbox | None = None, timeout: float = 2, total_timeout: float = 1200) -> None:
        super().__init__()
        if not all(isinstance(limit, int | float) and limit > 0 for limit in (timeout, total_timeout)):
            raise ValueError("timeout and total_timeout take a number of seconds above 0")
        sandbox = sandbox or Sandbox()
        self.sandbox, self.total_timeout = replace(sandbox, timeout=min(timeout, sandbox.timeout)), total_timeout
        self.code = ""

    def solve_all(self, problems: Sequence[Problem]) -> Iterator[Solution]:
        return self.run_policy(self.code, problems)

    def run_policy(self, code: str, problems: Sequence[Problem]) -> Iterator[Solution]:
        cases = [world_and_state(problem) for problem in problems]
        outcomes = iter([Execution(failure="no_code", error="The reply held no complete program.")] * len(cases))
        if code:
            calls = [list(visible(state).values()) for _, state in cases]
            outcomes = Stream(self.sandbox, code, FUNCTION, self.total_timeout).map(calls)
        return (_solution(world, outcome) for (world, _), outcome in zip(cases, outcomes, strict=True))


def _solution(world: World, outcome: Execution) -> Solution:
    if not outcome.failure:
        if isinstance(outcome.data, list) and all(isinstance(action, str) for action in outcome.data):
            return Solution(world.write_plan(outcome.data))
        returned = str(outcome.value)[:200] if outcome.value_type else None
        error = f"`{FUNCTION}` must be defined and return a list of action names. It gave: {returned}"
        outcome = Execution(failure="bad_plan", error=error)
    return Solution(None, outcome.failure, steps=[ProgramRun.of("", replace(outcome, output=""), time.time())])


class Policy(PolicyRunner):
    """A saved policy: a Python file that defines `policy`."""

    def __init__(
        self, path: str, sandbox: Sandbox | None = None, timeout: float = 2, total_timeout: float = 1200
    ) -> None:
        super().__init__(sandbox, timeout, total_timeout)
        try:
            self.code = read_text(path, _MAX_FILE_MB)
        except ValueError as error:
            raise ValueError(f"{error}; strategy.path takes a Python file, such as a run's policy.py") from error
        if (tree := parse(self.code)) is None:
            raise ValueError(f"{path} is not valid Python; `python -m py_compile {path}` shows where")
        if FUNCTION not in names_bound(tree):
            raise ValueError(f"{path} must define a function named {FUNCTION}")
