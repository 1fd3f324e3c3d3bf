"""Decides whether a new cell may take the place of a baseline: that is, whether it is shown to lose little enough."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..analysis.loss import Loss, checked_max_loss
from ..analysis.paired import LEVEL
from ..errors import InputError
from ..figures.instance_keys import Key
from ..figures.same_data import on_common_data, why_different
from ..figures.series import Series, best_unit
from ..records import Interval
from ..store.stored import StoredRun
from .gate_text import findings
from .naming import differing_settings, name_runs
from .pairing import DECIMALS, Pair

Outcome = Literal["pass", "worse", "open"]

# These say where a run came from, and are no setting.
_NOT_SETTINGS = {"imported", "regraded", "log", "dataset"}


@dataclass(frozen=True)
class Side:
    """The baseline or the new cell in a `Gate`, on the instances that are compared.

    Attributes:
        name: Its model and strategy.
        runs: The names of its runs, one for each seed.
        score: Its mean score, with any errors counted as wrong.
        range: If it has errors, its score if they were all wrong, and if they were all right.
        errors: How many instances lack a score, with those that it should have and has not.
        cost: The cost of one instance, in the gate's `unit`; or None if it is unknown.
    """

    name: str
    runs: list[str]
    score: float
    range: Interval | None
    errors: int
    cost: float | None


@dataclass(frozen=True)
class Flip:
    """A question on which the two score differently. With repeats, a score is their mean, and an answer the first."""

    id: str
    question: str
    gold: str
    base_answer: str | None
    new_answer: str | None
    base_score: float
    new_score: float


@dataclass(frozen=True)
class Gate:
    """What `compare` returns. `str` gives its findings in sentences.

    Attributes:
        outcome: `pass` if the loss is shown to be within `max_loss`; else `worse` if some loss is shown; else `open`.
        difference: The new score less the baseline's. Errors are taken to make it as low as can be.
        interval: Its 95% interval, which holds whatever the errors would have scored.
        more_questions: If it is open whether the loss is within `max_loss`, about how many more would settle that.
        left_out: How many instances only one side was asked. None of the baseline's is, unless by a lower `limit`.
        unit: The unit of the costs: `dollars`, `tokens` or `calls`.
        cost_change: The new cost less the baseline's, as a share of the baseline's. None if that is unknown.
        settings: The baseline's value and the new one, for each key that differs. None stands for unset.
        won: The questions on which the new cell scores higher. `lost` has those on which it scores lower.
    """

    outcome: Outcome
    dataset: str
    n: int
    difference: float
    interval: Interval
    max_loss: float
    more_questions: int | None
    left_out: int
    is_share: bool  # whether the scores can be given as percentages
    base: Side
    new: Side
    unit: str
    cost_change: float | None
    settings: dict[str, tuple[str | None, str | None]]
    won: list[Flip]
    lost: list[Flip]

    def __str__(self) -> str:
        return "\n".join(findings(self))


def gate_of(base_runs: Sequence[StoredRun], new_runs: Sequence[StoredRun], max_loss: float | None) -> Gate:
    """Compares two cells, each given as its runs. Raises InputError unless they have one dataset and one grader."""
    runs = on_common_data([*base_runs, *new_runs], is_asked_for=True)
    base = Series.of(runs[: len(base_runs)])
    new = Series.of(runs[len(base_runs) :])
    _check_comparable(base.runs, new.runs)
    pair = _paired(base, new)
    if not pair.first.results:
        raise InputError("BASE has no score on any instance that NEW has. Run both on the same split.")
    _check_same_scale(base, new)
    # The candidate must have no say in what is accepted of it.
    lowest, highest = base.limits
    max_loss = checked_max_loss(max_loss, highest - lowest)
    loss = pair.loss(max_loss, LEVEL)
    unit = best_unit([pair.first, pair.second])
    names = name_runs(runs)
    sides = [_side(series, names[series.runs[0]], unit) for series in (pair.first, pair.second)]
    flips = _flips(pair)
    return Gate(
        outcome=_outcome(loss),
        dataset=base.runs[0].params["dataset"],
        n=len(pair.keys),
        difference=0 - loss.measured,
        interval=(0 - loss.interval[1], 0 - loss.interval[0]),
        max_loss=max_loss,
        more_questions=loss.more_questions,
        left_out=len(base.instances.keys() | new.instances.keys()) - len(pair.keys),
        is_share=pair.first.is_share and pair.second.is_share,
        base=sides[0],
        new=sides[1],
        unit=unit,
        cost_change=_relative_change(sides[0].cost, sides[1].cost),
        settings=_changed_settings(base.runs[0], new.runs[0]),
        won=[flip for flip in flips if flip.new_score > flip.base_score],
        lost=[flip for flip in flips if flip.new_score < flip.base_score],
    )


def _check_comparable(base: Sequence[StoredRun], new: Sequence[StoredRun]) -> None:
    if {run.spec.digests.data for run in base} != {run.spec.digests.data for run in new}:
        raise InputError(
            f"BASE and NEW are on different data: {why_different(base, new)}. Run both on the same questions. After "
            "correcting gold answers, regrade both."
        )
    base_spec = base[0].spec
    new_spec = new[0].spec
    if (base_spec.digests.grader, base_spec.grading_params) != (new_spec.digests.grader, new_spec.grading_params):
        base_keys, new_keys = (
            " ".join(f"{key}={value}" for key, value in spec.grading_params.items()) for spec in (base_spec, new_spec)
        )
        graders = f"{base_keys} against {new_keys}" if base_keys != new_keys else f"two versions of {base_keys}"
        raise InputError(
            f"BASE and NEW have different graders: {graders}. Give them one with `thinkrun regrade RUN "
            "dataset.grader=NAME`, and compare the runs that it makes."
        )


def _paired(base: Series, new: Series) -> Pair:
    """Pairs the two on the instances that both were to answer, with a gap for each that one of them lacks.

    The slow and the failed ones go missing first, so leaving those out would flatter the side that lacks them.
    """
    # Only between runs of our own is a smaller NEW known to be a fair sample: by `limit`, from the same dataset.
    has_imports = any(run.spec.origin for run in (*base.runs, *new.runs))
    if has_imports or not new.is_finished or any(run.state.ids for run in new.runs):
        new = new.with_gaps_for(base.instances)
    if not base.is_finished or any(run.spec.origin and run.spec.origin.missing for run in base.runs):
        base = base.with_gaps_for(new.instances)
    pair = Pair(base.within(new.instances), new.within(base.instances))
    return Pair(replace(pair.first, compared_limits=pair.limits), replace(pair.second, compared_limits=pair.limits))


def _check_same_scale(base: Series, new: Series) -> None:
    """All tables count as having one grader, though one may score in percent, or mark an error with -1."""
    has_kept_scores = any(run.spec.origin and run.spec.origin.scorer for run in new.runs)
    if has_kept_scores and base.is_share and not new.is_share:
        row = next(row for row in new.rows if not 0 <= row.points <= 1)
        raise InputError(
            f"BASE has scores from 0 to 1, but NEW gives instance {row.id} the score {row.points:g}. Put both on one "
            "scale, and leave the score of an error empty."
        )


def _outcome(loss: Loss) -> Outcome:
    if loss.outcome == "shown":
        return "pass"
    least_loss, _ = loss.interval
    return "worse" if least_loss > 0 else "open"


def _side(series: Series, names: dict[str, str], unit: str) -> Side:
    return Side(
        name=f"{names['model']} {names['strategy']}",
        runs=[run.folder.name for run in series.runs],
        score=series.least,
        range=series.range,
        errors=len(series.gaps),
        cost=series.use(unit),
    )


def _relative_change(before: float | None, after: float | None) -> float | None:
    if before is None or after is None:
        return None
    if before == 0:
        return None if after else 0.0
    return round(after / before, DECIMALS) - 1


def _changed_settings(base: StoredRun, new: StoredRun) -> dict[str, tuple[str | None, str | None]]:
    """Returns the params that differ, and the digests that do, such as that of the prompts."""
    keys = sorted(differing_settings([base, new]) - _NOT_SETTINGS)
    changed = {key: (base.params.get(key), new.params.get(key)) for key in keys}
    base_digests = base.spec.digests
    new_digests = new.spec.digests
    if base_digests.prompts != new_digests.prompts:
        changed["prompts"] = (base_digests.prompts, new_digests.prompts)
    if base_digests.weights and new_digests.weights and base_digests.weights != new_digests.weights:
        changed["weights"] = (base_digests.weights, new_digests.weights)
    return changed


def _flips(pair: Pair) -> list[Flip]:
    """Returns the questions that both have scored, but not alike."""
    scored_by_both = [key for key in pair.first.by_instance if key in pair.second.by_instance]
    return [_flip(pair, key) for key in scored_by_both if _mean(pair.first, key) != _mean(pair.second, key)]


def _flip(pair: Pair, key: Key) -> Flip:
    base_run, base_row = pair.first.instances[key]
    new_run, new_row = pair.second.instances[key]
    return Flip(
        id=new_row.id,
        question=new_run.questions[new_row.id] or base_run.questions[base_row.id],
        gold=new_row.gold or base_row.gold,
        base_answer=base_row.answer,
        new_answer=new_row.answer,
        base_score=_mean(pair.first, key),
        new_score=_mean(pair.second, key),
    )


def _mean(series: Series, key: Key) -> float:
    return round(statistics.fmean(row.points for _, row in series.by_instance[key]), DECIMALS)
