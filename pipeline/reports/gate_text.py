"""Puts the comparison of a new cell with its baseline into sentences and tables."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..text import one_line
from .formats import Table
from .verdict_wording import difference_text, instances_text, price_text, standing_text

if TYPE_CHECKING:
    from .gate import Flip, Gate

_MOST_QUESTIONS_SHOWN = 10
_LONGEST_QUESTION = 70  # characters
_LONGEST_VALUE = 30


def findings(gate: "Gate") -> Iterator[str]:
    """Yields a line for each finding. The first can stand alone."""
    yield _outcome(gate)
    sides = {"BASE": gate.base, "NEW": gate.new}
    for role, side in sides.items():
        yield f"{role} is {side.name}: {standing_text(gate, side)}{price_text(gate, side)}."
    yield f"{_difference(gate)} {_cost(gate)}"
    for role, side in sides.items():
        if side.errors:
            yield f"{role} has no score on {instances_text(side.errors)}. The interval allows for any score there."
    if gate.left_out:
        yield f"Left out, since only one side was to answer them: {instances_text(gate.left_out)}."


def _outcome(gate: "Gate") -> str:
    low, high = gate.interval
    accepted = f"You accept a loss of {difference_text(gate, gate.max_loss)}."
    if gate.outcome == "pass":
        finding = f"at most {difference_text(gate, -low)} worse" if low < 0 else "no worse"
        return f"Pass: NEW is {finding}. {accepted}"
    if gate.outcome == "worse":
        return f"Worse: NEW loses from {difference_text(gate, -high)} to {difference_text(gate, -low)}. {accepted}"
    return f"Open: NEW could be up to {difference_text(gate, -low)} worse. {accepted} {_remedy(gate)}"


def _remedy(gate: "Gate") -> str:
    if gate.base.errors or gate.new.errors:
        return "Get the missing scores first."
    if gate.more_questions:
        return f"About {gate.more_questions:,} more questions would settle it."
    return "Its measured loss is just at that limit, so more questions are unlikely to show that it is within it."


def _difference(gate: "Gate") -> str:
    def signed(difference: float) -> str:
        return f"{100 * difference:+.1f}" if gate.is_share else f"{difference:+.3f}"

    low, high = gate.interval
    difference = signed(gate.difference)
    if gate.is_share:
        difference += " points"
    if gate.base.errors or gate.new.errors:
        difference = f"at least {difference}"
    return (
        f"On {gate.dataset} ({instances_text(gate.n)}), the difference is {difference}, with a 95% interval of "
        f"{signed(low)} to {signed(high)}. NEW won {len(gate.won):,} and lost {len(gate.lost):,}."
    )


def _cost(gate: "Gate") -> str:
    if gate.cost_change is None:
        return "BASE cost nothing." if gate.base.cost == 0 else "The change in cost is unknown."
    return f"Its cost in {gate.unit} changes by {gate.cost_change:+.1%}."


def gate_tables(gate: "Gate") -> list[Table]:
    """Returns the settings that differ, and the first few questions that were lost and won. None is empty."""
    settings = [[key, *(_shown(value, "unset") for value in values)] for key, values in gate.settings.items()]
    tables = [
        Table("Settings that differ", ["key", "BASE", "NEW"], settings),
        _table_of_flips("Lost", gate.lost),
        _table_of_flips("Won", gate.won),
    ]
    return [table for table in tables if table.rows]


def _table_of_flips(title: str, flips: Sequence["Flip"]) -> Table:
    rows = []
    for flip in flips[:_MOST_QUESTIONS_SHOWN]:
        base = f"{_shown(flip.base_answer, 'no answer', _LONGEST_VALUE)} ({flip.base_score:.3g})"
        new = f"{_shown(flip.new_answer, 'no answer', _LONGEST_VALUE)} ({flip.new_score:.3g})"
        rows.append([flip.id, _shown(flip.question, ""), _shown(flip.gold, "", _LONGEST_VALUE), base, new])
    notes = [f"And {len(flips) - len(rows):,} more. --json has them all."] if len(flips) > len(rows) else []
    return Table(title, ["id", "question", "gold", "BASE (score)", "NEW (score)"], rows, notes)


def _shown(text: str | None, if_none: str, most: int = _LONGEST_QUESTION) -> str:
    """Returns the text on one line, with dots at its end if it is cut."""
    if text is None:
        return if_none
    line = one_line(text, most + 1)
    return f"{line[:most]}..." if len(line) > most else line
