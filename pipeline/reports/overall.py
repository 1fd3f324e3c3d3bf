"""The papers' aggregates over tasks and models, and the cost of what was learned once."""

import statistics
from collections.abc import Sequence
from typing import Any

from ..analysis.aggregates import average_ranks, harmonic_mean, is_bbeh, normalized_scores, task_tag
from ..grouping import grouped
from .formats import Table
from .panels import Panel
from .pooling import Series

Record = dict[str, Any]


def task_records(panels: Sequence[Panel]) -> list[Record]:
    """For each model with several tasks, and each strategy that has them all. A task within a dataset counts alone."""
    records = []
    for model, own in grouped(panels, lambda panel: panel.model).items():
        parts: dict[str, dict[str, Series]] = {}
        for panel in own:
            for name, series in panel.comparable.items():
                for task, part in (series.tagged(task_tag(series.runs[0].about)) or {"": series}).items():
                    parts.setdefault(name, {})[f"{panel.dataset}/{task}"] = part
        scores = {name: {task: part.score for task, part in by_task.items()} for name, by_task in parts.items()}
        runs = [run for panel in own for series in panel.shared.values() for run in series.runs]
        with_bbeh = any(is_bbeh(run.about) for run in runs)
        tasks = {task for by_task in scores.values() for task in by_task}
        whole = {name: by_task for name, by_task in scores.items() if by_task.keys() == tasks and len(tasks) > 1}
        normalized = normalized_scores(whole)
        for name, by_task in whole.items():
            accuracies = all(part.is_share for part in parts[name].values())
            harmonic = harmonic_mean(by_task.values(), with_bbeh=with_bbeh) if accuracies else None
            records.append(
                {
                    "model": model,
                    "strategy": name,
                    "tasks": len(tasks),
                    "harmonic_mean": harmonic,
                    "normalized_score": normalized.get(name),
                    "failed_share": statistics.fmean(part.failed for part in parts[name].values()),
                }
            )
    return records


def rank_records(by_task: Sequence[Record]) -> list[Record]:
    known = [record for record in by_task if record["normalized_score"] is not None]
    by_model = [
        {r["strategy"]: r["normalized_score"] for r in own} for own in grouped(known, lambda r: r["model"]).values()
    ]
    ranks, where_run = (average_ranks(by_model, count_absence=counted) for counted in (True, False))
    return [
        {
            "strategy": name,
            "models": len(own),
            "average_score": statistics.fmean(record["normalized_score"] for record in own),
            "average_rank": ranks[name],
            "rank_where_run": where_run[name],
            "failed_share": statistics.fmean(record["failed_share"] for record in own),
        }
        for name, own in grouped(known, lambda record: record["strategy"]).items()
    ]


def amortised_records(panels: Sequence[Panel]) -> list[Record]:
    records = []
    for panel in panels:
        each = {name: series.use("dollars") for name, series in panel.shared.items() if not series.runs[0].about.fit}
        for name, series in panel.shared.items():
            costs = [run.about.fit.cost for run in series.runs if run.about.fit]
            if not costs or None in costs:
                continue
            cost = statistics.fmean(cost or 0 for cost in costs)
            n = round(statistics.fmean(run.expected for run in series.runs))
            record = {
                "model": panel.model,
                "dataset": panel.dataset,
                "strategy": name,
                "dollars_to_learn": cost,
                "N": n,
            }
            # Only a policy costs nothing more for each instance.
            rivals = {} if any(row.calls for row in series.rows) else each
            even = {f"break-even against {rival}": cost / dollars for rival, dollars in rivals.items() if dollars}
            records.append(record | {"amortised_dollars": cost / n} | even)
    return records


def record_table(title: str, records: Sequence[Record], note: str) -> list[Table]:
    """No table if there are no records."""

    def shown(value: Any) -> str:
        return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)

    columns = list(dict.fromkeys(column for record in records for column in record))
    rows = [[shown(record.get(column)) for column in columns] for record in records]
    return [Table(title, [column.replace("_", " ") for column in columns], rows, [note])] if records else []
