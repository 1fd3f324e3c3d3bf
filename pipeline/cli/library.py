"""Wraps a workflow for calls from Python, which get its command's progress and warnings, and errors as exceptions."""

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


def like_a_command(workflow: Callable[P, T]) -> Callable[P, T]:
    """Wraps a workflow. If it returns `Results`, or a record that has them as `results`, their problems are told."""

    @functools.wraps(workflow)
    def call(*arguments: P.args, **keys: P.kwargs) -> T:
        with showing_progress():
            value = workflow(*arguments, **keys)
        results: Any = getattr(value, "results", value)
        # If the caller passed these results in, the call that made them has told of their problems.
        if isinstance(results, Results) and results not in arguments:
            _raise_if_stopped(results)
            for line in _warnings(value, results):
                warn(line)
        return value

    return call


def _raise_if_stopped(results: Results) -> None:
    """Raises what stopped the runs, a setup error before any other. Merely unfinished runs raise nothing."""
    if results.interrupted:
        raise KeyboardInterrupt
    problems = [outcome.problem for outcome in results.outcomes if outcome.problem]
    stop_errors = [problem for problem in problems if not isinstance(problem, Unfinished)]
    if not stop_errors:
        return
    setup_errors = [error for error in stop_errors if isinstance(error, SetupError)]
    gravest = setup_errors[0] if setup_errors else stop_errors[0]
    error = type(gravest)(str(gravest))
    error.results = results
    raise error


def _warnings(value: object, results: Results) -> list[str]:
    """Returns the lines that the command would end with. A report has `warnings`, and a calibration a `problem`."""
    lines = [
        *closing.advice(results.outcomes),
        *closing.problems(results.outcomes),
        *results.untracked,
        *getattr(value, "warnings", ()),
        getattr(value, "problem", None),
    ]
    return [line for line in lines if line]
