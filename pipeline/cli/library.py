"""A workflow as Python calls it: with the progress and the warnings of its command, and errors for its exit status."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from ..errors import SetupError, Unfinished
from ..reports import closing
from ..reports.results import Results
from .console import warn
from .progress import showing_progress

P = ParamSpec("P")
T = TypeVar("T")


def shown(workflow: Callable[P, T]) -> Callable[P, T]:
    @functools.wraps(workflow)
    def call(*arguments: P.args, **keys: P.kwargs) -> T:
        with showing_progress():
            value: Any = workflow(*arguments, **keys)
        results: Results = getattr(value, "results", value)
        if results in arguments:
            return value  # type: ignore[no-any-return]
        if results.interrupted:
            raise KeyboardInterrupt
        halts = [one.problem for one in results.outcomes if one.problem and not isinstance(one.problem, Unfinished)]
        if halt := next((halt for halt in halts if isinstance(halt, SetupError)), next(iter(halts), None)):
            error = type(halt)(str(halt))
            error.results = results
            raise error
        lines = [*closing.advice(results.outcomes), *closing.problems(results.outcomes), *results.untracked]
        for line in filter(None, [*lines, *getattr(value, "warnings", ()), getattr(value, "problem", None)]):
            warn(line)
        return value  # type: ignore[no-any-return]

    return call
