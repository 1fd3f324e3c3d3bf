"""A policy: one program that turns any state of a world into a whole plan."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from ..problem import Problem, Solution, world_and_state
from ..programs.syntax import names_bound, parse
from ..sandbox import Execution, Sandbox, SandboxError
from ..sandbox.stream import OUT_OF_TIME, Stream
from ..steps import ProgramRun
from ..user_files import read_text
from ..world import World, visible
from .planners import Planner

FUNCTION = "policy"  # the function that the program must define
UNTRIED = "The policy used up strategy.total_timeout before every instance was tried. Raise it, or set it to null."
_MAX_FILE_MB = 1
_MAX_QUOTED_CHARACTERS = 200


class PolicyRunner(Planner):
    """A planner that runs its `code` in the sandbox. A crash, a hang or a malformed plan costs that problem only.

    Args:
        timeout: Seconds for one problem, within the sandbox's own limit.
        total_timeout: Seconds of running, after which a pass leaves the other problems untried. None is no limit.
    """

    version: ClassVar[int] = 2
    main_settings: ClassVar[tuple[str, ...]] = ("timeout",)
    not_in_fingerprint = ("total_timeout",)

    def __init__(self, sandbox: Sandbox | None = None, timeout: float = 2, total_timeout: float | None = None) -> None:
        super().__init__()
        limits = [timeout] if total_timeout is None else [timeout, total_timeout]
        if not all(isinstance(limit, int | float) and limit > 0 for limit in limits):
            raise ValueError("timeout and total_timeout take a number of seconds above 0")
        sandbox = sandbox or Sandbox()
        self.sandbox = replace(sandbox, timeout=min(timeout, sandbox.timeout))
        self.total_timeout = total_timeout
        self.code = ""

    def solve_all(self, problems: Sequence[Problem]) -> Iterator[Solution]:
        return self.run_policy(self.code, problems)

    def run_policy(self, code: str, problems: Sequence[Problem]) -> Iterator[Solution]:
        """Returns a policy's solution to each problem, in order, as they come."""
        cases = [world_and_state(problem) for problem in problems]
        if code:
            calls = [list(visible(state).values()) for _, state in cases]
            executions = Stream(self.sandbox, code, FUNCTION, self.total_timeout).map(calls)
        else:
            no_code = Execution(failure="no_code", error="The reply held no complete program.")
            executions = iter([no_code] * len(cases))
        return (_solution(world, execution) for (world, _), execution in zip(cases, executions, strict=True))

    def run_on_all(self, code: str, problems: Sequence[Problem]) -> list[Solution]:
        """Works as `run_policy`, but raises SandboxError if a problem is left untried, which would falsify a mean."""
        solutions = list(self.run_policy(code, problems))
        if any(solution.failure == OUT_OF_TIME for solution in solutions):
            raise SandboxError(UNTRIED)
        return solutions

    def wording(self) -> tuple[object, ...]:
        """Returns the functions whose texts can reach a prompt, for the fingerprint."""
        return PolicyRunner.run_policy, _solution


def _solution(world: World, execution: Execution) -> Solution:
    """Returns the plan that one call of a policy gave, or its failure with the error as a step."""
    if not execution.failure:
        if isinstance(execution.data, list) and all(isinstance(action, str) for action in execution.data):
            return Solution(world.write_plan(execution.data))
        returned = str(execution.value)[:_MAX_QUOTED_CHARACTERS] if execution.value_type else None
        error = f"`{FUNCTION}` must be defined and return a list of action names. It gave: {returned}"
        execution = Execution(failure="bad_plan", error=error)
    failed_run = ProgramRun.of("", replace(execution, output=""), time.time())
    return Solution(None, execution.failure, steps=[failed_run])


class Policy(PolicyRunner):
    """Runs a saved policy in a world, with no model call.

    `path` is a Python file that defines `policy`; any other raises ValueError. The timeouts are those of `IPP`.
    """

    def __init__(
        self, path: str, sandbox: Sandbox | None = None, timeout: float = 2, total_timeout: float | None = None
    ) -> None:
        super().__init__(sandbox, timeout, total_timeout)
        try:
            self.code = read_text(path, _MAX_FILE_MB)
        except ValueError as error:
            raise ValueError(f"{error}; strategy.path takes a Python file, such as a run's policy.py") from error
        tree = parse(self.code)
        if tree is None:
            raise ValueError(f"{path} is not valid Python; `python -m py_compile {path}` shows where")
        if FUNCTION not in names_bound(tree):
            raise ValueError(f"{path} must define a function named {FUNCTION}")
