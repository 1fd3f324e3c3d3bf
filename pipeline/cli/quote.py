"""Pilot a few instances of each cell, and estimate the rest. Takes the keys of `run -m`; the pilot is kept for it."""

import argparse
import datetime
from typing import TYPE_CHECKING

from ..text import dollars
from .console import out, print_table
from .options import add_overrides, keys_from

if TYPE_CHECKING:
    from ..analysis.forecast import Forecast
    from ..workflows.quote import Quote


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument("--pilot", type=int, default=5, metavar="N", help="instances to run in each cell (default 5)")


def execute(arguments: argparse.Namespace) -> int:
    from ..workflows.quote import quote
    from .ending import conclude
    from .progress import showing_progress

    with showing_progress():
        estimate = quote(keys_from(arguments, multirun=True), pilot=arguments.pilot)
    rows = []
    for outcome, forecast in zip(estimate.results.outcomes, estimate.forecasts, strict=True):
        rows.append(outcome.labels | _forecast_columns(forecast, estimate.in_batches))
    print_table(rows)
    if all(estimate.forecasts):
        out.print(
            f"\nStill to pay: {_cost_range(estimate.dollars)}{_terms(estimate)}. "
            f"Paid so far: {dollars(estimate.paid)}.\n"
            "Replies that cells share are paid once, and a race stops early, so the bill can be lower. `detects` is "
            "the smallest score difference that this many instances show 80% of the time, between strategies that err "
            "independently."
        )
    if estimate.in_batches:
        out.print(
            "Each round can take a day. Requests that fail, or that max_cost has no room for at their worst case, take "
            "further rounds."
        )
    if estimate.dollars and estimate.max_cost is not None:
        _, _, high = estimate.dollars
        if (estimate.paid or 0) + high > estimate.max_cost:
            out.print(f"max_cost={estimate.max_cost:g} may stop this sweep early, with all cells at about one point.")
    return conclude(estimate.results, with_place=False)


def _terms(estimate: "Quote") -> str:
    """Returns the words that follow the total: at what price it is, or how long it takes."""
    if estimate.in_batches:
        return ", at the batch price"
    return "" if estimate.seconds is None else f", in about {_duration(estimate.seconds)}"


def _forecast_columns(forecast: "Forecast | None", in_batches: bool) -> dict[str, str]:
    if forecast is None:
        return {"done": "0"}
    if forecast.seconds is not None:
        length = {"time": _duration(forecast.seconds)}
    elif in_batches:
        length = {"most rounds": "unknown" if forecast.rounds is None else str(forecast.rounds)}
    else:
        length = {"time": "unknown"}
    return {
        "done": f"{forecast.piloted:,}",
        "to run": f"{forecast.remaining:,}",
        "cost": _cost_range(forecast.dollars),
        **length,
        "detects": "unknown" if forecast.detectable is None else f"{forecast.detectable:.3f}",
    }


def _cost_range(amounts: tuple[float, ...] | None) -> str:
    if not amounts:
        return "unknown (set model.price)"
    low, expected, high = amounts
    return f"{dollars(expected)} ({dollars(low)} to {dollars(high)})"


def _duration(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))
