"""How the sentences of a verdict or a gate write their numbers and lists."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..text import dollars
from .formats import DOLLARS_FOR

if TYPE_CHECKING:
    from .gate import Gate, Side
    from .verdict import Standing, Verdict

MAX_NAMED = 3  # cells in one sentence or line


def instances_text(count: int) -> str:
    return "1 instance" if count == 1 else f"{count:,} instances"


def score_text(verdict: "Verdict | Gate", score: float) -> str:
    """Returns a score as `84.0%`, or as `0.150` on a dataset whose scores are not shares."""
    return f"{score:.1%}" if verdict.is_share else f"{score:.3f}"


def standing_text(verdict: "Verdict | Gate", cell: "Standing | Side") -> str:
    """Returns a cell's score, or its range if it has errors, as in `60.0% to 100.0%`."""
    return " to ".join(score_text(verdict, score) for score in cell.range or [cell.score])


def difference_text(verdict: "Verdict | Gate", difference: float) -> str:
    """Returns a difference of scores as `12.0 points`, or as `0.713` on a dataset whose scores are not shares."""
    return f"{100 * difference:.1f} points" if verdict.is_share else f"{difference:.3f}"


def price_text(verdict: "Verdict | Gate", cell: "Standing | Side") -> str:
    """Returns a cell's cost as words that follow its score, such as ` at 110 tokens an instance`."""
    if cell.cost is None:
        return ", at an unknown cost"
    if verdict.unit == "dollars":
        return f" at {dollars(DOLLARS_FOR * cell.cost)} for {DOLLARS_FOR:,} instances"
    decimals = 0 if cell.cost >= 100 else 1
    return f" at {cell.cost:,.{decimals}f} {verdict.unit} an instance"


def listed(names: Sequence[str]) -> str:
    """Returns `a, b and c`, or `a, b and 4 more` for a longer list."""
    if len(names) > MAX_NAMED:
        shown = names[: MAX_NAMED - 1]
        names = [*shown, f"{len(names) - len(shown)} more"]
    *leading, last = names
    return f"{', '.join(leading)} and {last}" if leading else last
