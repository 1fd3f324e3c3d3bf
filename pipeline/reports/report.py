"""Putting a report together in its folder."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..storage import write_atomically
from ..store.layout import MANIFEST_FILE
from ..store.stored import StoredRun
from .comparisons import Comparison, compare_all, comparison_table
from .curves import curve_table, curves_of
from .formats import Table, as_csv, as_latex, as_latex_input, as_markdown
from .naming import Names, check_display, name_runs
from .overall import amortised_records, rank_records, record_table, task_records
from .page.render import render_page
from .panels import Narrowed, Panel, across_models, panels_of
from .paper import paper_table
from .plots import draw_plots, plots_of
from .pooling import best_unit
from .scores import ScoreCell, score_cells, score_tables
from .verdict import Verdict, verdicts_of

_INSTANCE_COLUMNS = "id group score answer gold failure unsure program_quality calls input_tokens output_tokens".split()
_TRACE_KEYS = {"id", "question", "gold", "tags", "answer", "score", "failure", "program", "steps"}
_OVER_TASKS = (
    "Only strategies that have every task, with no errors. "
    "The normalized score is the mean percentage of each task's best."
)
_OVER_MODELS = "By normalized score. In the average rank, a strategy that a model did not run comes last."
_OUTDATED = (
    "{} of these {} runs were scored by an earlier release, whose rules differ. "
    "The command that made a run brings it up to date, from the cached replies."
)
_NO_VERDICT = "There is no verdict on {}: its cells share no scored instance."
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
    names: dict[str, str]
    max_loss: float | None


@dataclass(frozen=True)
class Written:
    """`warnings` go with the tables, and `records` are the lines of each CSV file."""

    verdicts: dict[str, Verdict]
    paper: Table
    tables: list[Table]
    warnings: list[str]
    records: Records


def write_report(runs: Sequence[StoredRun], options: Options, folder: Path) -> Written:
    if options.names:
        check_display(runs, options.names)
    cells, panels = score_cells(runs, options.rows, options.columns, options.names), panels_of(runs, options.names)
    comparisons, warnings = compare_all(panels, options.baseline, options.names)
    if outdated := sum(run.is_outdated for run in runs):
        warnings.append(_OUTDATED.format(outdated, len(runs)))
    unit = options.cost or best_unit([series for panel in panels for series in panel.shared.values()])
    narrowed = across_models(panels)
    verdicts = verdicts_of(panels, narrowed, options.cost, options.max_loss)
    paper = _paper(panels, narrowed, comparisons, options, unit)
    warnings += [_NO_VERDICT.format(name) for name in dict.fromkeys(p.dataset for p in panels) if name not in verdicts]
    curves, names = [curve for panel in panels for curve in curves_of(panel)], name_runs(runs, (), options.names)
    by_task, amortised = task_records(panels), amortised_records(panels)
    ranks = rank_records(by_task)
    tables = [
        *score_tables(cells, options.rows, options.columns),
        *([comparison_table(comparisons)] if comparisons else []),
        *record_table("Over all tasks", by_task, _OVER_TASKS),
        *record_table("Over all models", ranks, _OVER_MODELS),
        *record_table("Amortised cost", amortised, _AMORTISED),
        *curve_table(curves),
    ]
    records = {
        "scores": [cell.record() for cell in cells],
        "comparisons": [comparison.record() for comparison in comparisons],
        "curves": [record for curve in curves for record in curve.records()],
        "aggregates": by_task,
        "ranks": ranks,
        "amortised": amortised,
        "instances": _instance_records(names),
    }
    shutil.rmtree(folder, ignore_errors=True)
    plots = draw_plots(plots_of(panels, narrowed, curves, unit), folder / "plots")
    files = {f"{name}.csv": as_csv(lines) for name, lines in records.items() if lines} | {
        "tables.md": as_markdown(tables, map(str, verdicts.values())),
        "tables.tex": as_latex(tables),
        "paper.md": as_markdown([paper]),
        "paper.tex": as_latex_input(paper, "tab:thinkrun"),
        "verdict.json": json.dumps([asdict(one) | {"text": str(one)} for one in verdicts.values()], indent=1) + "\n",
        MANIFEST_FILE: json.dumps(_manifest(runs, cells), indent=1) + "\n",
        "report.html": render_page(panels, verdicts, paper, tables, warnings, plots),
    }
    for name, text in files.items():
        write_atomically(folder / name, text)
    if options.traces:
        write_atomically(folder / "traces.jsonl", _traces(names))
    return Written(verdicts, paper, tables, warnings, records)


def _paper(
    panels: list[Panel], narrowed: Narrowed, comparisons: list[Comparison], options: Options, unit: str
) -> Table:
    """Its marks must be of the instances that it shows."""
    shown = [panel for own in narrowed.values() for panel in own]
    before, after = ([series for panel in own for series in panel.whole.values()] for own in (panels, shown))
    if sum(len(series.instances) for series in after) < sum(len(series.instances) for series in before):
        comparisons = []
        # The baseline may be among the cells that have none of these instances.
        with suppress(InputError):
            comparisons = compare_all(shown, options.baseline, options.names)[0]
    return paper_table(narrowed, comparisons, unit)


def _manifest(runs: Sequence[StoredRun], cells: Sequence[ScoreCell]) -> dict[str, Any]:
    return {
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


def _about(run: StoredRun, names: Names) -> dict[str, Any]:
    return {**names, "seed": int(run.params["seed"]), "data_seed": int(run.params["data_seed"]), "run": run.folder.name}


def _instance_records(runs: dict[StoredRun, Names]) -> list[dict[str, Any]]:
    return [
        {
            **_about(run, names),
            **{column: getattr(row, column) for column in _INSTANCE_COLUMNS},
            "cost": run.about.prices.cost(row.stages),
            "seconds": round(row.seconds, 3),
            **{f"tag.{tag}": value for tag, value in row.tags.items()},
        }
        for run, names in runs.items()
        for row in run.rows.values()
    ]


def _traces(runs: dict[StoredRun, Names]) -> Iterator[str]:
    for run, names in runs.items():
        for row in run.whole():
            if row.steps:
                yield json.dumps(_about(run, names) | row.model_dump(include=_TRACE_KEYS)) + "\n"
