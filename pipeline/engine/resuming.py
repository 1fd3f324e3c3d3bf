"""What a run keeps from earlier commands. A lower `limit` takes no score, price or experiment away."""

from collections.abc import Iterable, Sequence

from ..records import Command, RunState
from ..records.usage import Price
from ..store.journal import Journal
from ..store.stored import StoredRun
from ..text import flatten
from .cell import Cell


def resumed_state(
    cell: Cell, asked: RunState, earlier: StoredRun | None, journal: Journal, *, is_pilot: bool
) -> RunState:
    """Returns the state that this command `asked` for, joined with that of the `earlier` run in the same folder."""
    before = earlier.state if earlier else asked
    # A pilot joins no experiment.
    joining = [] if is_pilot else [cell, *cell.duplicates]
    experiments = _union(before.experiments, [cell.settings.tracking.experiment for cell in joining])
    # Picked instances would bias the score of a run that also has the first so many, so then only those count.
    ids = _union(before.ids, asked.ids) if before.ids and asked.ids else None
    expected = len(ids) if ids else _size(asked, before, journal)
    kept = {
        "expected": expected,
        "ids": ids,
        "command": _command(asked, before, expected, ids),
        "price": _given_or(asked.price, before.price),
        "stage_prices": {name: _given_or(price, before.prices.of(name)) for name, price in asked.stage_prices.items()},
        "experiment": experiments[0] if experiments else asked.experiment,
        "experiments": experiments,
        "tracking_tags": _with_tags_of(joining, before.tracking_tags),
        "eliminated": before.eliminated,
        "thinkrun_version": before.thinkrun_version,
    }
    return asked.model_copy(update=kept)


def _command(asked: RunState, before: RunState, expected: int, ids: list[str] | None) -> Command | None:
    """Returns the latest command, widened to all the instances that the run has been asked for."""
    for state in (asked, before):
        if state.command and (state.expected, state.ids) == (expected, ids):
            return state.command
    command = asked.command or before.command
    return command.covering(expected, ids) if command else None


def _size(asked: RunState, before: RunState, journal: Journal) -> int:
    """Returns how many instances, from the first on, the run is to cover."""
    requested_size = before.expected if asked.ids else asked.expected
    sizes = [requested_size, journal.extent]
    # A run that a race dropped must not pass for a small, complete one.
    if before.eliminated:
        sizes.append(before.expected)
    return max(sizes)


def _with_tags_of(cells: Sequence[Cell], earlier_tags: dict[str, list[str]]) -> dict[str, list[str]]:
    tags = dict(earlier_tags)
    for cell in cells:
        given = flatten(cell.settings.tracking.tags, "tracking.tags.")
        given["experiment"] = cell.experiment_file or ""
        for key, value in given.items():
            if value:
                tags[key] = _union(tags.get(key, []), [value])
    return tags


def _given_or(price: Price, earlier_price: Price) -> Price:
    return earlier_price if price == Price() else price


def _union(first: Iterable[str], second: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))
