"""Putting a report together in its folder."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..storage import write_whole
from ..store.stored import StoredRun
from .comparisons import compare_all, comparison_table
from .formats import Table, as_csv, as_latex, as_markdown
from .naming import name_runs
from .overall import amortised_records, rank_records, record_table, task_records
from .page import render_page
from .plots import draw_plots
from .pooling import Panel, panels_of
from .scores import score_cells, score_tables

_INSTANCE_COLUMNS = "id group score answer gold failure unsure program_quality calls input_tokens output_tokens".split()
_TRACE_KEYS = {"id", "question", "gold", "tags", "answer", "score", "failure", "program", "steps"}
_OVER_TASKS = "Only strategies that have every task. The normalized score is the mean percentage of each task's best."
_OVER_MODELS = "By normalized score. In the average rank, a strategy that a model did not run comes last."
_OUTDATED = (
    "{} of these {} runs were scored by an earlier release, which misread some replies. "
    "The command that made a run scores it again, from the cached replies."
)
_AMORTISED = (
    "The cost of learning, spread over N instances, and the number of instances at which prompting costs as much."
)

Records = dict[str, list[dict[str, Any]]]


@dataclass(frozen=True)
class Options:
    rows: str
    columns: str
    baseline: str | None
    cost: str | None
    traces: bool


def write_report(runs: Sequence[StoredRun], options: Options, folder: Path) -> tuple[list[Table], list[str], Records]:
    """Returns the tables, the warnings that go with them, and the records of each CSV file."""
    cells, panels = score_cells(runs, options.rows, options.columns), panels_of(runs)
    comparisons, refusals = compare_all(panels, options.baseline)
    if outdated := sum(run.is_outdated for run in runs):
        refusals.append(_OUTDATED.format(outdated, len(runs)))
    by_task, amortised = task_records(panels), amortised_records(panels)
    ranks = rank_records(by_task)
    tables = [
        *score_tables(cells, options.rows, options.columns),
        *([comparison_table(comparisons)] if comparisons else []),
        *record_table("Over all tasks", by_task, _OVER_TASKS),
        *record_table("Over all models", ranks, _OVER_MODELS),
        *record_table("Amortised cost", amortised, _AMORTISED),
    ]
    records = {
        "scores": [cell.record() for cell in cells],
        "comparisons": [comparison.record() for comparison in comparisons],
        "aggregates": by_task,
        "ranks": ranks,
        "amortised": amortised,
        "instances": _instance_records(runs),
    }
    manifest = {
        "cells": [
            {"table": c.table, "row": c.row, "column": c.column, "runs": [run.folder.name for run in c.series.runs]}
            for c in cells
        ],
        "runs": {
            run.folder.name: {
                "scored": len(run.rows),
                "expected": run.expected,
                **run.about.model_dump(include={"params", "digests", "price", "stage_prices"}),
            }
            for run in runs
        },
    }
    shutil.rmtree(folder, ignore_errors=True)
    plots = draw_plots(panels, options.cost or _best_unit(panels), folder / "plots")
    files = {f"{name}.csv": as_csv(lines) for name, lines in records.items() if lines} | {
        "tables.md": as_markdown(tables),
        "tables.tex": as_latex(tables),
        "manifest.json": json.dumps(manifest, indent=1) + "\n",
        "report.html": render_page(tables, refusals, plots, comparisons),
    }
    for name, text in files.items():
        write_whole(folder / name, text)
    if options.traces:
        _write_traces(runs, folder / "traces.jsonl")
    return tables, refusals, records


def _best_unit(panels: Sequence[Panel]) -> str:
    for unit in ("dollars", "tokens"):
        amounts = [series.use(unit) for panel in panels for series in panel.shared.values()]
        if None not in amounts and any(amounts):
            return unit
    return "calls"


def _about(run: StoredRun, names: dict[str, str]) -> dict[str, Any]:
    return {**names, "seed": int(run.params["seed"]), "data_seed": int(run.params["data_seed"]), "run": run.folder.name}


def _instance_records(runs: Sequence[StoredRun]) -> list[dict[str, Any]]:
    return [
        {
            **_about(run, names),
            **{column: getattr(row, column) for column in _INSTANCE_COLUMNS},
            "cost": run.about.prices.cost(row.stages),
            "seconds": round(row.seconds, 3),
            **{f"tag.{tag}": value for tag, value in row.tags.items()},
        }
        for run, names in name_runs(runs).items()
        for row in run.rows.values()
    ]


def _write_traces(runs: Sequence[StoredRun], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for run, names in name_runs(runs).items():
            for row in run.whole():
                if row.steps:
                    print(json.dumps(_about(run, names) | row.model_dump(include=_TRACE_KEYS)), file=file)
