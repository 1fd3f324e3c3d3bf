"""Piloting a sweep, to estimate the rest."""

import itertools
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..analysis.forecast import Forecast, forecast
from ..config.build import Builder
from ..config.compose import Composer
from ..config.keys import Config, Keys
from ..engine.cell import Cell, merged
from ..errors import InputError
from ..grouping import grouped
from ..records.usage import known_sum
from ..reports.results import Results
from ..store.stored import StoredRun
from .launch import cap_over, run_here
from .readiness import check_ready

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Quote:
    """What `quote` returns. A run with no scored instance has no forecast, and leaves the totals None.

    Attributes:
        results: Those of the pilot.
        paid: The dollars that these runs have cost so far, or None if a price is unknown.
    """

    results: Results
    forecasts: list[Forecast | None]
    max_cost: float | None
    paid: float | None

    @property
    def runs(self) -> "pandas.DataFrame":
        """A row for each run, with the forecast for what it has still to do."""
        import pandas

        rows = [
            outcome.labels | (asdict(one) | dict(zip(_RANGE, one.dollars or (), strict=False)) if one else {})
            for outcome, one in zip(self.results.outcomes, self.forecasts, strict=True)
        ]
        return pandas.DataFrame(rows).drop(columns="dollars", errors="ignore")

    @property
    def dollars(self) -> tuple[float, ...] | None:
        """What is still to pay: the low, the expected and the high figure."""
        known = [one.dollars for one in self.forecasts if one and one.dollars]
        return tuple(map(sum, zip(*known, strict=True))) if len(known) == len(self.forecasts) else None

    @property
    def seconds(self) -> float | None:
        """How long the rest of the sweep should take."""
        return sum(one.seconds for one in self.forecasts if one) if all(self.forecasts) else None


_RANGE = ("cost_low", "cost", "cost_high")


def quote(config: Config = (), /, *, pilot: int = 5, config_dir: str | Path | None = None, **keys: Any) -> Quote:
    """Forecast the cost and the time of a `sweep` with the same keys.

    It runs and pays for the first `pilot` instances of each cell, which the sweep then keeps.
    """
    if pilot < 2:
        raise InputError("--pilot takes 2 or more instances, since one gives no range.")
    cells = merged(built := Builder().cells(Composer(Keys.of(config, keys, config_dir)).repeated_cells()))
    cap, lines = cap_over(cells), grouped(cells, lambda cell: cell.line).values()
    check_ready(built)
    results = run_here([_piloted(repeats[0], pilot) for repeats in lines], cap, None, pilot)
    others = (StoredRun.if_any(cell.folder) for cell in cells if cell.sample)
    paid = known_sum(run.about.paid for run in (*results.stored, *others) if run)
    return Quote(results, list(map(_forecast, lines)), cells[0].settings.max_cost, paid)


def _piloted(cell: Cell, pilot: int) -> Cell:
    """A pilot must not turn a finished run into the beginning of a larger one."""
    if (stored := StoredRun.if_any(cell.folder)) and stored.about.complete:
        return replace(cell, by_position=dict(itertools.islice(cell.by_position.items(), pilot)))
    return cell


def _forecast(repeats: Sequence[Cell]) -> Forecast | None:
    """Only the first of the repeats is piloted, and stands for them all."""
    done = [row for one in repeats for row in StoredRun(one.folder, one.about(), as_asked=True).rows.values()]
    cell, instances = repeats[0], repeats[0].instances * len(repeats)
    return forecast(instances, done, cell.prices, cell.settings.workers, cell.settings.model.rpm) if done else None
