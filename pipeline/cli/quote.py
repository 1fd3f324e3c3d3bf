"""Pilot a few instances of each cell, and estimate the rest. Takes the keys of `run -m`; the pilot is kept for it."""

import argparse
import datetime
from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import InputError
from .console import complain, dollars, out, print_table
from .options import add_overrides

if TYPE_CHECKING:
    from ..analysis.forecast import Forecast


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument("--pilot", type=int, default=5, metavar="N", help="instances to run in each cell (default 5)")


def execute(arguments: argparse.Namespace) -> int:
    from ..analysis.forecast import forecast
    from ..config.build import Builder, settle_split
    from ..config.compose import Composer
    from ..engine.cell import widest_by_run
    from ..engine.sweep import Sweep
    from ..store.journal import Journal
    from ..store.stored import summary_in
    from ..tracking import Tracker
    from ..workflows.launch import check_ready
    from .closing import print_advice

    if arguments.pilot < 2:
        raise InputError("--pilot takes 2 or more instances, since one gives no range.")
    built = Builder().cells(settle_split(Composer(arguments.overrides, True, arguments.config_dir).cells()))
    cells = list(widest_by_run(built).values())
    sweep, settings = Sweep.of(cells), cells[0].settings
    check_ready(cells)
    # A pilot must not turn a finished run into the beginning of a larger one.
    piloted = [
        replace(cell, instances=cell.instances[: arguments.pilot]) if summary_in(cell.folder).get("complete") else cell
        for cell in cells
    ]
    outcomes = sweep.run_here(piloted, Tracker(settings.output_dir), arguments.pilot)
    lines, forecasts = [], []
    for cell, outcome in zip(cells, outcomes, strict=True):
        journal = Journal(cell.folder)
        if pilot := [journal.rows[instance.id] for instance in cell.instances if journal.is_scored(instance.id)]:
            forecasts.append(forecast(cell, pilot))
        lines.append({**(cell.swept or cell.labels), **(_figures(forecasts[-1]) if pilot else {"done": "0"})})
        if outcome.problem:
            complain(f"Incomplete pilot ({cell.title}): {outcome.problem}")
    print_table(lines)
    print_advice(cells, outcomes)
    paid = [outcome.summary["paid"] for outcome in outcomes if outcome.summary]
    if len(forecasts) == len(cells):
        _print_total(forecasts, None if None in paid else sum(paid), settings.max_cost)
    return max(outcome.exit_status for outcome in outcomes)


def _figures(forecast: "Forecast") -> dict[str, str]:
    return {
        "done": f"{forecast.piloted:,}",
        "to run": f"{forecast.remaining:,}",
        "cost": _range(forecast.dollars),
        "time": _duration(forecast.seconds),
        "detects": "unknown" if forecast.detectable is None else f"{forecast.detectable:.3f}",
    }


def _print_total(forecasts: "list[Forecast]", paid: float | None, max_cost: float | None) -> None:
    known = [forecast.dollars for forecast in forecasts if forecast.dollars]
    total = tuple(map(sum, zip(*known, strict=True))) if len(known) == len(forecasts) else None
    seconds = sum(forecast.seconds for forecast in forecasts)
    out.print(f"\nStill to pay: {_range(total)}, in about {_duration(seconds)}. Paid so far: {dollars(paid)}.")
    out.print(
        "Replies that cells share are paid once, so the bill can be lower. `detects` is the smallest score difference "
        "that this many instances show 80% of the time, between strategies that err independently."
    )
    if total and paid is not None and max_cost is not None and paid + total[2] > max_cost:
        out.print(f"max_cost={max_cost:g} may stop this sweep early. With round_size=N, all cells stop at one point.")


def _range(amounts: tuple[float, ...] | None) -> str:
    return "{1} ({0} to {2})".format(*map(dollars, amounts)) if amounts else "unknown (set model.price)"


def _duration(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))
