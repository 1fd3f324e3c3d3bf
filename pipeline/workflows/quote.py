"""Piloting a sweep, to estimate the rest."""

import itertools
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..analysis.forecast import Forecast, forecast
from ..config.build import Builder
from ..config.compose import Composer
from ..config.keys import Config, Keys
from ..engine.cell import Cell, merged
from ..errors import InputError
from ..reports.results import Results
from ..store.stored import StoredRun
from .launch import cap_over, run_here
from .readiness import check_ready

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Quote:
    """`results` are the pilot's. A run with no scored instance has no forecast, and leaves the totals unknown."""

    results: Results
    forecasts: list[Forecast | None]
    max_cost: float | None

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
        """Still to pay: the low, the expected and the high figure."""
        known = [one.dollars for one in self.forecasts if one and one.dollars]
        return tuple(map(sum, zip(*known, strict=True))) if len(known) == len(self.forecasts) else None

    @property
    def seconds(self) -> float | None:
        return sum(one.seconds for one in self.forecasts if one) if all(self.forecasts) else None

    @property
    def paid(self) -> float | None:
        paid = [run.about.paid for run in self.results.stored]
        return None if None in paid else sum(filter(None, paid))


_RANGE = ("cost_low", "cost", "cost_high")


def quote(config: Config = (), /, *, pilot: int = 5, config_dir: str | Path | None = None, **keys: Any) -> Quote:
    """Run the first `pilot` instances of each cell, which the sweep then keeps. It takes the keys of `sweep`."""
    if pilot < 2:
        raise InputError("--pilot takes 2 or more instances, since one gives no range.")
    cells = merged(built := Builder().cells(Composer(Keys.of(config, keys, config_dir)).cells()))
    cap = cap_over(cells)
    check_ready(built)
    results = run_here([_piloted(cell, pilot) for cell in cells], cap, None, pilot)
    return Quote(results, list(map(_forecast, cells)), cells[0].settings.max_cost)


def _piloted(cell: Cell, pilot: int) -> Cell:
    """A pilot must not turn a finished run into the beginning of a larger one."""
    if (stored := StoredRun.if_any(cell.folder)) and stored.about.complete:
        return replace(cell, by_position=dict(itertools.islice(cell.by_position.items(), pilot)))
    return cell


def _forecast(cell: Cell) -> Forecast | None:
    done = list(StoredRun(cell.folder, cell.about(), as_asked=True).rows.values())
    return forecast(cell.instances, done, cell.prices, cell.settings.workers, cell.settings.model.rpm) if done else None
