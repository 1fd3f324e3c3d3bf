"""How often a fitted cascade is said to help, among simulated cells.

python -m benchmarks.cascade_claims [TRIALS]

In every design but `gain`, no rule is both cheaper than the best cell and within 2 points of it.
"""

import itertools
import sys
from dataclasses import dataclass

import joblib
import numpy as np

from thinkrun.pipeline.analysis.cascade_rules import Answers
from thinkrun.pipeline.analysis.cascade_search import Goal
from thinkrun.pipeline.analysis.cross_fit import cross_fit

MAX_LOSS = 0.02
_SHARE_THAT_NO_CELL_SOLVES = 0.1
_DEAR = 30  # times as much as a cheap cell
# For each design, how often a cheap cell and a dear one err on the other questions. All errors give one wrong answer.
# Two cheap cells before a dear one lose 0.9 * (cheap ** 2 * (1 - dear) - (1 - cheap) ** 2 * dear).
ERROR_RATES = {
    "far_ahead": (0.35, 0.0),  # 11 points
    "just_beyond": (0.153, 0.0),  # 2.1 points
    "just_beyond_and_noisy": (0.236, 0.05),  # 2.1 points, and the cheap cells are often right where the dear one errs
    "two_best": (0.236, 0.05),  # the same, with two dear cells that are equally good
    "equal": (0.1, 0.1),  # and all cost the same
    "gain": (0.05, 0.0),  # 0.2 points
}


@dataclass(frozen=True)
class Design:
    truth: str
    cells: int
    questions: int


def simulated_answers(design: Design, draw: np.random.Generator) -> Answers:
    """Returns one sample of each cell. The dear ones come last, and all costs vary from question to question."""
    dear_cells = 2 if design.truth == "two_best" else 1
    is_dear = np.arange(design.cells) >= design.cells - dear_cells
    cheap_rate, dear_rate = ERROR_RATES[design.truth]
    shape = (design.cells, design.questions)
    is_solvable = draw.random(design.questions) >= _SHARE_THAT_NO_CELL_SOLVES
    is_right = is_solvable & (draw.random(shape) >= np.where(is_dear, dear_rate, cheap_rate)[:, None])
    prices = np.where(is_dear & (design.truth != "equal"), _DEAR, 1)
    are_equal = is_right[:, None] == is_right[None, :]
    return Answers(
        sources=[[cell] for cell in range(design.cells)],
        clusters=range(design.questions),
        limits=(0, 1),
        scores=is_right.astype(float),
        costs=prices[:, None] * draw.lognormal(0, 0.5, shape),
        seconds=np.zeros(shape),
        has_answer=np.ones(shape, dtype=bool),
        identical=are_equal,
        equivalent=are_equal,
    )


def share_that_helps(design: Design, trials: int) -> float:
    draw = np.random.default_rng([list(ERROR_RATES).index(design.truth), design.cells, design.questions])
    return sum(cross_fit(simulated_answers(design, draw), Goal(MAX_LOSS)).helps for _ in range(trials)) / trials


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 400
    designs = [Design(*point) for point in itertools.product(ERROR_RATES, (4, 10), (100, 400, 2000))]
    jobs = (joblib.delayed(share_that_helps)(design, count) for design in designs)
    for design, share in zip(designs, joblib.Parallel(-1, return_as="generator")(jobs), strict=True):
        print(design, f"helps in {share:.1%}", flush=True)
