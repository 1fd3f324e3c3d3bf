"""Piloting a sweep, to estimate the rest."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..analysis.forecast import Forecast, forecast
from ..config.build import Builder
from ..config.compose import Composer
from ..config.keys import Config, Keys
from ..engine.cell import Cell
from ..engine.fitting import has_yet_to_learn_in_batches
from ..engine.race import wave_ends
from ..engine.sweep import Sweep
from ..errors import InputError
from ..models.bills import BATCH_FACTOR
from ..models.settings import ModelSettings
from ..records import Figures
from ..records.usage import Price, Prices, known_sum
from ..reports.results import Results
from ..store.run_files import read_figures
from .launch import run_here
from .readiness import check_ready

if TYPE_CHECKING:
    import pandas

_COST_COLUMNS = ("cost_low", "cost", "cost_high")


@dataclass(frozen=True)
class Quote:
    """What `quote` returns. A run with no scored instance has no forecast, and leaves the totals None.

    Attributes:
        results: The results of the pilot.
        paid: The dollars that these runs have cost so far, or None if a price is unknown.
        in_batches: Whether some calls are to go in batches. They are forecast at the batch price, and with no time.
    """

    results: Results
    forecasts: list[Forecast | None]
    max_cost: float | None
    paid: float | None
    in_batches: bool = False

    @property
    def runs(self) -> "pandas.DataFrame":
        """A row for each run, with the forecast for what it has still to do."""
        import pandas

        rows = []
        for outcome, run_forecast in zip(self.results.outcomes, self.forecasts, strict=True):
            row: dict[str, Any] = dict(outcome.labels)
            if run_forecast:
                row |= asdict(run_forecast)
                row |= zip(_COST_COLUMNS, row.pop("dollars") or (), strict=False)
            rows.append(row)
        return pandas.DataFrame(rows)

    @property
    def dollars(self) -> tuple[float, ...] | None:
        """What is still to pay: the low, the expected and the high figure."""
        ranges = [run.dollars for run in self.forecasts if run and run.dollars]
        if len(ranges) < len(self.forecasts):
            return None
        return tuple(sum(column) for column in zip(*ranges, strict=True))

    @property
    def seconds(self) -> float | None:
        """How long the rest of the sweep should take, if that is known."""
        return known_sum(run.seconds if run else None for run in self.forecasts)


def quote(config: Config = (), /, *, pilot: int = 5, config_dir: str | Path | None = None, **keys: Any) -> Quote:
    """Forecasts the cost and the time of a `sweep` with the same keys.

    It runs and pays for the first `pilot` instances of each cell, which the sweep then keeps. Those are always live.
    """
    if pilot < 2:
        raise InputError("--pilot takes 2 or more instances, since one gives no range.")
    configs = Composer(Keys.of(config, keys, config_dir)).repeated_cells()
    sweep = Sweep.of(Builder().cells(configs))
    check_ready(sweep)
    # Only the first of a cell's repeats is piloted, and stands for them all.
    piloted = [_piloted(repeats[0], pilot) for repeats in sweep.repeat_groups]
    results = run_here(replace(sweep, cells=piloted), None, pilot)
    paid = [outcome.figures.paid for outcome in results.outcomes]
    paid += [_saved_figures(cell).paid for cell in sweep.cells if cell.sample > 0]
    forecasts = [_forecast(repeats, sweep.race) for repeats in sweep.repeat_groups]
    in_batches = any(cell.uses_batches for cell in sweep.cells)
    return Quote(results, forecasts, sweep.cap.limit if sweep.cap else None, known_sum(paid), in_batches)


def _piloted(cell: Cell, pilot: int) -> Cell:
    """A pilot must not turn a finished run into the beginning of a larger one."""
    if _saved_figures(cell).complete:
        return replace(cell, by_position=dict(itertools.islice(cell.by_position.items(), pilot)))
    return cell


def _saved_figures(cell: Cell) -> Figures:
    """Returns the figures that an earlier command left, or empty figures if there was none."""
    with suppress(InputError):
        return read_figures(cell.folder)
    return Figures()


def _forecast(repeats: Sequence[Cell], is_racing: bool) -> Forecast | None:
    done = [row for cell in repeats for row in cell.requested_run().rows.values()]
    if not done:
        return None
    first = repeats[0]
    instances = first.instances * len(repeats)
    expected = forecast(instances, done, _prices_to_pay(first), first.settings.workers, first.settings.model.rpm)
    if not first.uses_batches:
        return expected
    rounds = None if any(map(has_yet_to_learn_in_batches, repeats)) else first.most_rounds
    if rounds and is_racing:
        rounds *= len(wave_ends(len(first.instances)))
    return replace(expected, seconds=None, rounds=rounds)


def _prices_to_pay(cell: Cell) -> Prices:
    """Returns the cell's prices, with the discount for each model that takes batches."""

    def to_pay(model: ModelSettings) -> Price:
        return model.price.times(BATCH_FACTOR) if model.batch else model.price

    models = cell.stage_models
    return Prices(to_pay(models.model), {stage: to_pay(model) for stage, model in models.stages.items()})
