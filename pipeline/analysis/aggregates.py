"""Sums up the scores of many tasks in one figure, in the ways that the papers do."""

import math
import statistics
from collections.abc import Collection, Mapping

from ..records import RunSpec

_BBEH_ADJUSTMENT = 0.01


def adjusted_harmonic_mean(accuracies: Collection[float]) -> float:
    """Returns BBEH's headline figure, the adjusted harmonic mean.

    It adds 0.01 to each accuracy to guard against a zero, and does not take that off again.
    """
    return len(accuracies) / sum(1 / (accuracy + _BBEH_ADJUSTMENT) for accuracy in accuracies)


def harmonic_mean(accuracies: Collection[float], *, with_bbeh: bool) -> float:
    """Returns the harmonic mean, which is 0 if any accuracy is; or `with_bbeh`, BBEH's adjusted one.

    The adjustment is for comparing with BBEH's published figures. Elsewhere it would only add to the scores.
    """
    if with_bbeh:
        return adjusted_harmonic_mean(accuracies)
    if min(accuracies, default=0) > 0:
        return statistics.harmonic_mean(list(accuracies))
    return 0.0


def is_bbeh(run: RunSpec) -> bool:
    """Tells whether the run is on BIG-Bench Extra Hard, or is graded by its rules."""
    return "bbeh" in (run.choices.get("dataset"), run.params.get("dataset.grader"))


def task_tag(run: RunSpec) -> str:
    """Returns the tag whose values count as tasks. The PIPS paper counts Omni-MATH as four, by difficulty."""
    return "level" if run.choices.get("dataset") == "omni_math" else "task"


def normalized_scores(scores: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """Returns each method's average normalized score: its mean share of each task's best score, in percent.

    `scores` is by method, and then by task. A task on which nothing scores above 0 is skipped. The figure shifts with
    the set of methods.
    """
    best: dict[str, float] = {}
    for by_task in scores.values():
        for task, score in by_task.items():
            best[task] = max(best.get(task, score), score)
    normalized = {}
    for method, by_task in scores.items():
        percentages = [100 * score / best[task] for task, score in by_task.items() if best[task] > 0]
        if percentages:
            normalized[method] = statistics.fmean(percentages)
    return normalized


def average_ranks(by_model: Collection[Mapping[str, float]], *, count_absence: bool) -> dict[str, float]:
    """Returns each method's mean rank over the models. Tied methods share the better rank (competition ranking).

    `by_model` has each model's score for each method. With `count_absence`, as in the paper, a method that a model
    did not run comes last there. Without it, that model is left out of the method's mean.
    """
    methods = dict.fromkeys(method for scores in by_model for method in scores)
    averages = {}
    for method in methods:
        ranks = [_rank(method, scores) for scores in by_model if count_absence or method in scores]
        averages[method] = statistics.fmean(ranks)
    return averages


def _rank(method: str, scores: Mapping[str, float]) -> int:
    method_score = scores.get(method, -math.inf)
    return 1 + sum(score > method_score for score in scores.values())
