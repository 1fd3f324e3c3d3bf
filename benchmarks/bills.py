"""What batches and a race take off the bill, on FinanceReasoning's 26 recorded cells, all at one price."""

import os
import statistics
import tempfile
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np

from tests.support.batch_endpoint import BatchEndpoint
from tests.support.finance_cells import FinanceCells
from tests.support.project import DATA
from thinkrun.pipeline import sweep
from thinkrun.pipeline.analysis.betting import Bets
from thinkrun.pipeline.engine.race import wave_ends
from thinkrun.pipeline.models.bills import BATCH_FACTOR

_INPUT_PRICE = 1
_OUTPUT_PRICE = 5
_ORDERS = 100
_WAYS: dict[str, dict[str, bool]] = {
    "plain": {},
    "batch": {"model.batch": True},
    "race": {"race": True},
    "both": {"model.batch": True, "race": True},
}


def bills() -> Iterator[str]:
    """Yields the bill of each way to run the sweep, each with an empty cache. It takes three minutes on two cores."""
    if not DATA.is_dir():
        yield f"Skipped the bills: there is no {DATA}"
        return
    cells = FinanceCells()
    paid = {}
    for way, keys in _WAYS.items():
        paid[way], summary = _swept(cells, keys)
        yield f"{way}: ${paid[way]:.2f}, {paid[way] / paid['plain']:.1%} of plain. {summary}"
    yield _in_other_orders(cells)


def _swept(cells: FinanceCells, keys: dict[str, Any]) -> tuple[float, str]:
    """Runs the sweep against a loopback server, and returns what it paid, and a sentence on its calls and verdict."""
    price = {"model.price.input": _INPUT_PRICE, "model.price.output": _OUTPUT_PRICE, "max_cost": None}
    with (
        BatchEndpoint(cells.reply) as endpoint,
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, THINKRUN_TRACKING="off"),
    ):
        served = {"model": "endpoint", "model.base_url": endpoint.url, "model.max_tokens": 65536, "output_dir": folder}
        results = sweep(served | price | cells.keys | keys)
        [verdict] = results.verdicts.values()
        calls = f"{len(endpoint.requests):,} live calls, and {len(endpoint.batched):,} in {len(endpoint.sizes)} batches"
        return results.runs.paid.sum(), f"{calls}. The best is {verdict.best.name}."


def _in_other_orders(cells: FinanceCells) -> str:
    """Works out the bill for both from the race's rule and its waves alone, with the problems shuffled."""
    costs = _INPUT_PRICE * cells.input_tokens + _OUTPUT_PRICE * cells.output_tokens
    best = cells.scores.mean(axis=1).argmax()
    shares = []
    times_kept = 0
    for seed in range(_ORDERS):
        order = np.random.default_rng(seed).permutation(cells.scores.shape[1])
        bets = Bets(len(costs))
        paid = 0.0
        for wave in np.split(order, wave_ends(len(order))[:-1]):
            paid += BATCH_FACTOR * costs[np.ix_(bets.living, wave)].sum()
            for problem in wave:
                if len(bets.living) > 1:
                    bets.settle(cells.scores[bets.living, problem])
        shares.append(paid / costs.sum())
        times_kept += best in bets.living
    return (
        f"both, by the rule alone over {_ORDERS} other orders: {statistics.fmean(shares):.1%} of plain "
        f"({min(shares):.1%} to {max(shares):.1%}), and the best is kept in {times_kept}"
    )
