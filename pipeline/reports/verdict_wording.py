"""How the sentences of a verdict, a gate or a cascade write their numbers and lists."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from ..text import dollars
from .formats import DOLLARS_FOR

if TYPE_CHECKING:
    from .gate import Side
    from .verdict import Standing

MAX_NAMED = 3  # cells in one sentence or line


class Scale(Protocol):
    """Says whether scores can be given as percentages, and in which unit the costs are."""

    @property
    def is_share(self) -> bool: ...

    @property
    def unit(self) -> str: ...


class Priced(Protocol):
    """Has the cost of one instance, which is None if it is unknown."""

    @property
    def cost(self) -> float | None: ...


def instances_text(count: int) -> str:
    return "1 instance" if count == 1 else f"{count:,} instances"


def score_text(scale: Scale, score: float) -> str:
    """Returns a score as `84.0%`, or as `0.150` on a dataset whose scores are not shares."""
    return f"{score:.1%}" if scale.is_share else f"{score:.3f}"


def standing_text(scale: Scale, cell: "Standing | Side") -> str:
    """Returns a cell's score, or its range if it has errors, as in `60.0% to 100.0%`."""
    return " to ".join(score_text(scale, score) for score in cell.range or [cell.score])


def difference_text(scale: Scale, difference: float) -> str:
    """Returns a difference of scores as `12.0 points`, or as `0.713` on a dataset whose scores are not shares."""
    return f"{100 * difference:.1f} points" if scale.is_share else f"{difference:.3f}"


def price_text(scale: Scale, cell: Priced) -> str:
    """Returns a cell's cost as words that follow its score, such as ` at 110 tokens an instance`."""
    if cell.cost is None:
        return ", at an unknown cost"
    if scale.unit == "dollars":
        return f" at {dollars(DOLLARS_FOR * cell.cost)} for {DOLLARS_FOR:,} instances"
    decimals = 0 if cell.cost >= 100 else 1
    return f" at {cell.cost:,.{decimals}f} {scale.unit} an instance"


def share_text(scale: Scale, share: float) -> str:
    """Returns one cost as a share of another, such as `15% of the price` or `0.4% of the tokens`."""
    percent = f"{share:.1%}" if 0 < share < 0.01 else f"{share:.0%}"
    return f"{percent} of the {'price' if scale.unit == 'dollars' else scale.unit}"


def rule_text(steps: Sequence[str]) -> str:
    """Says what a cascade does, given the names of its steps."""
    if len(steps) == 1:
        return f"ask {steps[0]} alone"
    first, second, last = steps
    opening = f"{first} twice" if first == second else f"{first} and {second}"
    return f"ask {opening}, and if the answers disagree, {last}"


def listed(names: Sequence[str]) -> str:
    """Returns `a, b and c`, or `a, b and 4 more` for a longer list."""
    if len(names) > MAX_NAMED:
        shown = names[: MAX_NAMED - 1]
        names = [*shown, f"{len(names) - len(shown)} more"]
    *leading, last = names
    return f"{', '.join(leading)} and {last}" if leading else last
