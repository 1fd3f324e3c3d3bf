"""How often the verdict makes a false claim, in simulated sweeps whose errors fall on hard questions.

python -m benchmarks.verdicts [TRIALS]

It takes 7 minutes on two cores. Among equal cells, the first counts as the best.
"""

import itertools
import sys
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np

from thinkrun.pipeline.analysis.betting import Bets
from thinkrun.pipeline.records import Digests, Elimination, Result, RunSpec, RunState
from thinkrun.pipeline.records.usage import Price, Usage
from thinkrun.pipeline.reports.panels import across_models, panels_of
from thinkrun.pipeline.reports.verdict import Verdict, verdicts_of
from thinkrun.pipeline.store.stored import StoredRun

QUESTIONS = 100
MAX_LOSS = 0.1  # wide, so that 100 questions can show a cell to be within it
MEAN_CHANCE = 0.75
_SHARE_WITH_ERRORS = 0.3  # of the cells
_STAGES = {"reason": Usage(calls=1, input_tokens=100, output_tokens=10)}
_RESULTS: dict[tuple[int, str], Result] = {}  # joblib could not send a function with functools' cache to its workers


@dataclass(frozen=True)
class Design:
    """`truth` is `equal`, `beyond` (all but the dearest cell are just over MAX_LOSS worse) or `spread`."""

    cells: int
    repeats: int
    race: bool
    truth: str

    def true_scores(self) -> np.ndarray:
        """The dearest cell comes first."""
        others = self.cells - 1
        losses = {
            "equal": np.zeros(others),
            "beyond": np.full(others, MAX_LOSS + 0.001),
            "spread": np.linspace(0.3, 0, others, endpoint=False)[::-1],
        }
        return MEAN_CHANCE - np.array([0, *losses[self.truth]])


@dataclass(frozen=True)
class Rates:
    """Shares of the trials in which the verdict makes some claim of each kind, and some that is false."""

    false_better: float
    false_shown: float
    any_false: float
    some_better: float
    some_shown: float
    best_dropped: float
    some_dropped: float


def _scores(design: Design, draw: np.random.Generator) -> np.ndarray:
    """By cell, repeat and question, with NaN for an error. A cell with errors has them on up to 40% of questions."""
    ease = draw.beta(0.6, 0.2, QUESTIONS)
    chances = ease * design.true_scores()[:, None, None] / MEAN_CHANCE
    scores = (draw.random((design.cells, design.repeats, QUESTIONS)) < chances).astype(float)
    for cell in np.flatnonzero(draw.random(design.cells) < _SHARE_WITH_ERRORS):
        is_hard = ease <= np.quantile(ease, draw.uniform(0, 0.4))
        scores[cell][is_hard & (draw.random(scores[cell].shape) < 0.9)] = np.nan
    return scores


def _race(scores: np.ndarray) -> dict[int, Elimination]:
    least = np.nan_to_num(scores, nan=0).mean(axis=1)
    most = np.nan_to_num(scores, nan=1).mean(axis=1)
    bets = Bets(len(scores))
    beaten = {}
    for question in range(QUESTIONS):
        if len(bets.living) > 1:
            for loser, victor in bets.settle(least[bets.living, question], most[bets.living, question]).items():
                beaten[loser] = Elimination(by=f"m{victor}", after=question + 1)
    return beaten


def _result(position: int, score: str) -> Result:
    if (position, score) not in _RESULTS:
        _RESULTS[position, score] = _new_result(position, score)
    return _RESULTS[position, score]


def _new_result(position: int, score: str) -> Result:
    outcome = {"status": "error"} if score == "nan" else {"score": float(score), "answer": score}
    place = {"id": str(position), "position": position, "question_key": str(position)}
    return Result(**place, **outcome, gold="1.0", started=0, seconds=0, calls=1, stages=_STAGES)


def simulated_run(cell: int, seed: int, scores: np.ndarray, beaten: Elimination | None = None) -> StoredRun:
    """Returns a run with these scores, in which NaN is an error, as if it had been read from a folder."""
    labels = {"model": f"m{cell}", "dataset": "d", "strategy": "cot"}
    spec = RunSpec(
        fingerprint=f"{cell}-{seed}",
        labels=labels,
        params=labels | {"split": "all", "data_seed": "0", "seed": str(seed)},
        digests=Digests(data="d", grader="g", prompts="p"),
    )
    price = Price(input=100 - cell, output=100 - cell)
    state = RunState(expected=len(scores), price=price, experiment="simulation", eliminated=beaten, thinkrun_version="")
    run = StoredRun(Path(spec.fingerprint), spec, state)
    reached = scores[: beaten.after if beaten else None].tolist()
    vars(run)["all_results"] = [_result(place, str(score)) for place, score in enumerate(reached)]
    return run


def _verdict(design: Design, draw: np.random.Generator) -> Verdict:
    scores = _scores(design, draw)
    beaten = _race(scores) if design.race else {}
    places = itertools.product(range(design.cells), range(design.repeats))
    panels = panels_of([simulated_run(cell, seed, scores[cell, seed], beaten.get(cell)) for cell, seed in places])
    return verdicts_of(panels, across_models(panels), max_loss=MAX_LOSS)["d"]


def _claims(verdict: Verdict, truth: dict[str, float]) -> tuple[bool, ...]:
    """The fields of Rates, for one trial. A claim to be within MAX_LOSS is held against the truly best cell."""
    worse = [cell for cell in verdict.ranking[1:] if not cell.is_tied]
    false_better = any(truth[cell.name] >= truth[verdict.best.name] for cell in worse)
    loss = verdict.cheapest.loss
    is_shown = bool(loss and loss.outcome == "shown")
    rivals = truth.keys() - {cell.name for cell in verdict.ranking if cell.could_be_best}
    false_shown = is_shown and max(truth[name] for name in rivals) - truth[verdict.cheapest.name] > MAX_LOSS
    best_dropped = "m0 cot" in verdict.dropped
    any_false = false_better or false_shown or best_dropped
    return false_better, false_shown, any_false, bool(worse), is_shown, best_dropped, bool(verdict.dropped)


def simulate(design: Design, trials: int) -> Rates:
    draw = np.random.default_rng([design.cells, design.repeats, design.race, len(design.truth)])
    truth = {f"m{cell} cot": score for cell, score in enumerate(design.true_scores())}
    claims = [_claims(_verdict(design, draw), truth) for _ in range(trials)]
    return Rates(*np.mean(claims, axis=0).round(4).tolist())


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 400
    axes = ((2, 3, 8, 26), (1, 3), (False, True), ("equal", "beyond", "spread"))
    designs = [Design(*point) for point in itertools.product(*axes)]
    jobs = (joblib.delayed(simulate)(design, count) for design in designs)
    for design, rates in zip(designs, joblib.Parallel(-1, return_as="generator")(jobs), strict=True):
        print(design, rates, flush=True)
