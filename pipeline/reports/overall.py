"""The papers' aggregates over tasks and models, and the cost of what was learned once."""

import statistics
from collections.abc import Sequence
from typing import Any

from ..analysis.aggregates import average_ranks, harmonic_mean, is_bbeh, normalized_scores, task_tag
from ..figures.series import Series
from ..grouping import grouped
from .formats import Table
from .panels import Panel

Record = dict[str, Any]  # a line of a CSV file


def task_records(panels: Sequence[Panel]) -> list[Record]:
    """Returns the aggregates over tasks, for each model with several tasks and each strategy that has them all."""
    records = []
    for model, model_panels in grouped(panels, lambda panel: panel.model).items():
        records += _task_records_of_model(model, model_panels)
    return records


def _task_records_of_model(model: str, panels: Sequence[Panel]) -> list[Record]:
    series_by_strategy = _split_into_tasks(panels)
    tasks = {task for by_task in series_by_strategy.values() for task in by_task}
    scores = {}
    for strategy, by_task in series_by_strategy.items():
        if len(tasks) > 1 and by_task.keys() == tasks:
            scores[strategy] = {task: series.score for task, series in by_task.items()}
    normalized = normalized_scores(scores)
    runs = [run for panel in panels for series in panel.shared.values() for run in series.runs]
    with_bbeh = any(is_bbeh(run.spec) for run in runs)
    records = []
    for strategy, task_scores in scores.items():
        task_series = series_by_strategy[strategy].values()
        are_accuracies = all(series.is_share for series in task_series)
        records.append(
            {
                "model": model,
                "strategy": strategy,
                "tasks": len(tasks),
                "harmonic_mean": harmonic_mean(task_scores.values(), with_bbeh=with_bbeh) if are_accuracies else None,
                "normalized_score": normalized.get(strategy),
                "failed_share": statistics.fmean(series.failed for series in task_series),
            }
        )
    return records


def _split_into_tasks(panels: Sequence[Panel]) -> dict[str, dict[str, Series]]:
    """Returns each strategy's series by task. A dataset is one task, unless its instances are tagged with tasks."""
    by_strategy: dict[str, dict[str, Series]] = {}
    for panel in panels:
        for strategy, series in panel.comparable.items():
            by_task = series.tagged(task_tag(series.runs[0].spec)) or {"": series}
            for task, part in by_task.items():
                by_strategy.setdefault(strategy, {})[f"{panel.dataset}/{task}"] = part
    return by_strategy


def rank_records(by_task: Sequence[Record]) -> list[Record]:
    """Returns each strategy's average score and rank over the models, from the records of `task_records`."""
    scored = [record for record in by_task if record["normalized_score"] is not None]
    scores_by_model = []
    for records in grouped(scored, lambda record: record["model"]).values():
        scores_by_model.append({record["strategy"]: record["normalized_score"] for record in records})
    ranks = average_ranks(scores_by_model, count_absence=True)
    ranks_where_run = average_ranks(scores_by_model, count_absence=False)
    return [
        {
            "strategy": strategy,
            "models": len(records),
            "average_score": statistics.fmean(record["normalized_score"] for record in records),
            "average_rank": ranks[strategy],
            "rank_where_run": ranks_where_run[strategy],
            "failed_share": statistics.fmean(record["failed_share"] for record in records),
        }
        for strategy, records in grouped(scored, lambda record: record["strategy"]).items()
    ]


def amortised_records(panels: Sequence[Panel]) -> list[Record]:
    """Returns a record for each cell that learned something at a known cost."""
    records = []
    for panel in panels:
        for strategy, series in panel.shared.items():
            costs = [run.learning.cost for run in series.runs if run.learning]
            if not costs or None in costs:
                continue
            cost_to_learn = statistics.fmean(cost or 0 for cost in costs)
            n = round(statistics.fmean(run.expected for run in series.runs))
            record = {
                "model": panel.model,
                "dataset": panel.dataset,
                "strategy": strategy,
                "dollars_to_learn": cost_to_learn,
                "N": n,
                "amortised_dollars": cost_to_learn / n,
            }
            # Only a policy costs nothing more for each instance.
            if not any(row.calls for row in series.rows):
                record |= _break_even_points(panel, cost_to_learn)
            records.append(record)
    return records


def _break_even_points(panel: Panel, cost_to_learn: float) -> dict[str, float]:
    """Returns, for each strategy that learns nothing, the number of instances at which it has cost as much."""
    points = {}
    for strategy, series in panel.shared.items():
        cost_of_one = series.use("dollars")
        if cost_of_one and not series.runs[0].learning:
            points[f"break-even against {strategy}"] = cost_to_learn / cost_of_one
    return points


def record_table(title: str, records: Sequence[Record], note: str) -> list[Table]:
    """Returns a list with the table of these records, or an empty one if there are none."""
    if not records:
        return []
    columns = list(dict.fromkeys(column for record in records for column in record))
    header = [column.replace("_", " ") for column in columns]
    rows = [[_shown(record.get(column)) for column in columns] for record in records]
    return [Table(title, header, rows, [note])]


def _shown(value: Any) -> str:
    if value is None:
        return ""
    return f"{value:.4g}" if isinstance(value, float) else str(value)
