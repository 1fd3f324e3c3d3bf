"""Puts the stored results of some cells into the arrays on which cascades are tried."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..analysis.cascade_rules import Answers
from ..analysis.clusters import numbered
from ..analysis.intervals import limits_of
from ..records import Result
from ..records.usage import Usage
from ..store.stored import StoredRun
from .agreement import Sample, agreement_among
from .instance_keys import Key, clusters_of

Measure = Callable[[StoredRun, Result], float | None]

_COST_IN: dict[str, Measure] = {
    "dollars": lambda run, row: run.state.prices.cost(row.stages),
    "tokens": lambda run, row: Usage.total(row.stages.values()).tokens,
    "calls": lambda run, row: row.calls,
}


def answers_of(
    cells: Sequence[Sequence[Sample]], questions: Sample, unit: str, allowances: Mapping[str, float]
) -> Answers:
    """Returns what the cells gave on the questions. Their samples are the sources, which are numbered in this order.

    Args:
        cells: The samples of each cell, the cheapest cell first.
        questions: Any one attempt at each question.
        unit: The unit of the costs, in which all must be known.
        allowances: The `margin` and the `tolerance` within which numbers agree.
    """
    samples = [sample for cell in cells for sample in cell]
    source_numbers = iter(range(len(samples)))
    keys = list(questions)
    agreement = agreement_among(samples, keys, allowances)
    scores = _measured(samples, keys, lambda run, row: row.score)
    return Answers(
        sources=[[next(source_numbers) for _ in cell] for cell in cells],
        clusters=numbered(clusters_of(questions.values())),
        limits=limits_of(np.unique(scores[~np.isnan(scores)]).tolist()),
        scores=scores,
        costs=_with_means_for_gaps(_measured(samples, keys, _COST_IN[unit])),
        seconds=_seconds(samples, keys),
        has_answer=_measured(samples, keys, lambda run, row: bool(row.answer)) != 0,
        identical=agreement.identical,
        equivalent=agreement.equivalent,
    )


def scored_by_agreement(answers: Answers, reference: int) -> Answers:
    """Returns the answers with 1 for a score where they agree with those of the source `reference`, and else 0."""
    # An error is the one thing that counts as an answer, and yet is not identical to itself.
    is_error = answers.has_answer & ~answers.identical.diagonal().T
    scores = np.where(is_error | is_error[reference], np.nan, answers.equivalent[reference])
    return replace(answers, scores=scores, limits=(0.0, 1.0))


def _seconds(samples: Sequence[Sample], keys: Sequence[Key]) -> np.ndarray:
    """Returns the time of each answer. If some came from batches, no times can be compared, and all are 0."""
    if not all(row.is_timed for sample in samples for _, row in sample.values()):
        return np.zeros((len(samples), len(keys)))
    return _with_means_for_gaps(_measured(samples, keys, lambda run, row: row.uncached_seconds))


def _measured(samples: Sequence[Sample], keys: Sequence[Key], measure: Measure) -> np.ndarray:
    """Returns a figure for each sample and question, with NaN for a gap."""
    rows = [[measure(*sample[key]) if key in sample else None for key in keys] for sample in samples]
    return np.array(rows, dtype=float)


def _with_means_for_gaps(amounts: np.ndarray) -> np.ndarray:
    """What an attempt with an error used says nothing of what an answer would have."""
    for row in amounts:
        is_gap = np.isnan(row)
        row[is_gap] = statistics.fmean(row[~is_gap].tolist() or [0.0])
    return amounts
