"""The figures with which the papers sum up many tasks."""

import math
import statistics
from collections.abc import Collection, Mapping

from ..records import Summary


def adjusted_harmonic_mean(accuracies: Collection[float]) -> float:
    """BBEH's headline figure. The 0.01 that guards against a zero is not taken off again."""
    return len(accuracies) / sum(1 / (accuracy + 0.01) for accuracy in accuracies)


def harmonic_mean(accuracies: Collection[float], *, with_bbeh: bool) -> float:
    """BBEH's adjustment is for comparing with its published figures. Elsewhere it would only add to the scores."""
    if with_bbeh:
        return adjusted_harmonic_mean(accuracies)
    return statistics.harmonic_mean(list(accuracies)) if min(accuracies, default=0) > 0 else 0.0


def is_bbeh(run: Summary) -> bool:
    return "bbeh" in (run.choices.get("dataset"), run.params.get("dataset.grader"))


def task_tag(run: Summary) -> str:
    """The tag whose values count as tasks. The PIPS paper counts Omni-MATH as four, by difficulty."""
    return "level" if run.choices.get("dataset") == "omni_math" else "task"


def normalized_scores(scores: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """From each method's score on each task: its mean share of the task's best score, in percent.

    A task on which nothing scores above 0 is skipped. The figure shifts with the set of methods.
    """
    tasks = {task for by_task in scores.values() for task in by_task}
    best = {task: max(by_task[task] for by_task in scores.values() if task in by_task) for task in tasks}
    shares = {
        method: [100 * score / best[task] for task, score in by_task.items() if best[task] > 0]
        for method, by_task in scores.items()
    }
    return {method: statistics.fmean(values) for method, values in shares.items() if values}


def average_ranks(by_model: Collection[Mapping[str, float]], *, count_absence: bool) -> dict[str, float]:
    """From each model's score for each method. With `count_absence`, as in the paper, a method not run comes last."""
    methods = dict.fromkeys(method for scores in by_model for method in scores)
    return {
        method: statistics.fmean(
            1 + sum(score > scores.get(method, -math.inf) for score in scores.values())
            for scores in by_model
            if count_absence or method in scores
        )
        for method in methods
    }
