"""Tells from a cell's results whether it answers in text or by code."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from ..records import Result

Route = Literal["text", "code"]

_SHARE_FOR_A_ROUTE = 0.9  # of the attempts, which must take one route for all to count as that route


def route_of(rows: Sequence[Result]) -> Route | None:
    """Returns the way in which nearly all these attempts came to their answer, if there is one."""
    route, count = Counter(map(_route_of_attempt, rows)).most_common(1)[0]
    return route if count >= _SHARE_FOR_A_ROUTE * len(rows) else None


def _route_of_attempt(row: Result) -> Route | None:
    """Returns how an attempt came to its answer, or None if it used both ways or no model.

    An attempt is by code if each of its calls wrote a program, so that no model had the last word.
    """
    if not row.calls or "switch" in row.stages:
        return None
    programs_asked_for = row.programs_run + row.without_code
    if not programs_asked_for:
        return "text"
    return "code" if row.calls <= programs_asked_for else None
