"""How often `compare` passes a candidate that is worse by exactly `max_loss`, and one that is as good.

python -m benchmarks.gates [TRIALS]

Questions differ in how easy they are, and the baseline scores 0.75. There are four kinds of candidate:

- `copy` has the baseline's answers, and only loses some. Its differences are the most skewed.
- `resampled` draws its answers anew, so it also wins some.
- `repeats` is the same with three samples on both sides.
- `errors` is resampled, and has an error in place of a wrong answer one time in twenty.
"""

import itertools
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass

import joblib
import numpy as np

from thinkrun.pipeline.reports.gate import gate_of
from thinkrun.pipeline.store.stored import StoredRun

from .verdicts import MEAN_CHANCE, simulated_run

KINDS = ("copy", "resampled", "repeats", "errors")


@dataclass(frozen=True)
class Design:
    kind: str
    questions: int
    max_loss: float
    true_loss: float


def _scores(design: Design, draw: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Returns the scores of the baseline and the candidate, by repeat and question, with NaN for an error."""
    shape = (3 if design.kind == "repeats" else 1, design.questions)
    ease = draw.beta(0.6, 0.2, design.questions)
    base = draw.random(shape) < ease
    before_loss = base if design.kind == "copy" else draw.random(shape) < ease
    new = (before_loss & (draw.random(shape) >= design.true_loss / MEAN_CHANCE)).astype(float)
    if design.kind == "errors":
        new[(new == 0) & (draw.random(shape) < 0.05)] = np.nan
    return base.astype(float), new


def _runs(cell: int, scores: np.ndarray) -> list[StoredRun]:
    runs = [simulated_run(cell, seed, row) for seed, row in enumerate(scores)]
    for run in runs:
        vars(run)["questions"] = defaultdict(str)
    return runs


def simulate(design: Design, trials: int) -> dict[str, float]:
    """Returns the share of the trials that has each outcome."""
    draw = np.random.default_rng([KINDS.index(design.kind), design.questions, round(1000 * design.true_loss)])
    outcomes: Counter[str] = Counter()
    for _ in range(trials):
        base, new = _scores(design, draw)
        outcomes[gate_of(_runs(0, base), _runs(1, new), design.max_loss).outcome] += 1
    return {outcome: outcomes[outcome] / trials for outcome in ("pass", "worse", "open")}


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    points = itertools.product(KINDS, (50, 300, 1000), (0.02, 0.1))
    designs = [Design(kind, size, margin, loss) for kind, size, margin in points for loss in (margin, 0)]
    jobs = (joblib.delayed(simulate)(design, count) for design in designs)
    for design, rates in zip(designs, joblib.Parallel(-1, return_as="generator")(jobs), strict=True):
        print(design, rates, flush=True)
