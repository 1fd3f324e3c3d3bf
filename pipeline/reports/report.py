"""Puts a report together: works out its verdicts, tables and plots, and writes them to its folder."""

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..figures.series import best_unit
from ..storage import write_atomically
from ..store.layout import MANIFEST_FILE
from ..store.stored import StoredRun
from .comparisons import Comparison, compare_all, comparison_table
from .curves import Curve, curve_table, curves_of
from .formats import Table, as_csv, as_markdown
from .latex import as_latex, as_latex_input
from .naming import Names, check_display, name_runs
from .overall import amortised_records, rank_records, record_table, task_records
from .page.render import render_page
from .panels import Narrowed, Panel, across_models, panels_of
from .paper import paper_table
from .plots import draw_plots, plots_of
from .scores import ScoreCell, score_cells, score_tables
from .verdict import Verdict, verdicts_of

_INSTANCE_COLUMNS = "id group score answer gold failure unsure program_quality calls input_tokens output_tokens".split()
_TRACE_KEYS = {"id", "question", "gold", "tags", "answer", "score", "failure", "program", "steps"}
_OVER_TASKS_NOTE = (
    "Only strategies that have every task, with no errors. "
    "The normalized score is the mean percentage of each task's best."
)
_OVER_MODELS_NOTE = "By normalized score. In the average rank, a strategy that a model did not run comes last."
_AMORTISED_NOTE = (
    "The cost of learning, spread over N instances, and the number of instances at which prompting costs as much."
)
_OUTDATED = (
    "{} of these {} runs were scored by an earlier release, whose rules differ. "
    "The command that made a run brings it up to date, from the cached replies."
)
_NO_VERDICT = "There is no verdict on {}: its cells share no scored instance."

Records = dict[str, list[dict[str, Any]]]  # the lines of each CSV file, by its name


@dataclass(frozen=True)
class Options:
    """What the user asked of a report. `thinkrun.pipeline.report` describes each option."""

    rows: str
    columns: str
    baseline: str | None
    cost: str | None
    traces: bool
    names: dict[str, str]
    max_loss: float | None


@dataclass(frozen=True)
class Written:
    """The content of a report, as it is written to its files.

    Attributes:
        paper: The one table that is laid out for a paper.
        warnings: Lines to show with the tables.
        records: The lines of each CSV file.
    """

    verdicts: dict[str, Verdict]
    paper: Table
    tables: list[Table]
    warnings: list[str]
    records: Records


def write_report(runs: Sequence[StoredRun], options: Options, folder: Path) -> Written:
    """Writes the report on these runs to a folder, in place of whatever that held."""
    if options.names:
        check_display(runs, options.names)
    cells = score_cells(runs, options.rows, options.columns, options.names)
    panels = panels_of(runs, options.names)
    comparisons, refusals = compare_all(panels, options.baseline, options.names)
    unit = options.cost or best_unit([series for panel in panels for series in panel.shared.values()])
    narrowed = across_models(panels)
    verdicts = verdicts_of(panels, narrowed, options.cost, options.max_loss)
    paper = _paper(panels, narrowed, comparisons, options, unit)
    warnings = refusals + _warnings(runs, panels, verdicts)
    curves = [curve for panel in panels for curve in curves_of(panel)]
    names = name_runs(runs, (), options.names)
    records = _records(cells, comparisons, curves, panels, names)
    tables = _tables(cells, comparisons, curves, records, options)
    written = Written(verdicts, paper, tables, warnings, records)

    shutil.rmtree(folder, ignore_errors=True)
    plots = draw_plots(plots_of(panels, narrowed, curves, unit), folder / "plots")
    for name, text in _text_files(written).items():
        write_atomically(folder / name, text)
    write_atomically(folder / MANIFEST_FILE, json.dumps(_manifest(runs, cells), indent=1) + "\n")
    write_atomically(folder / "report.html", render_page(panels, verdicts, paper, tables, warnings, plots))
    if options.traces:
        write_atomically(folder / "traces.jsonl", _traces(names))
    return written


def _warnings(runs: Sequence[StoredRun], panels: Sequence[Panel], verdicts: dict[str, Verdict]) -> list[str]:
    warnings = []
    if outdated := sum(run.spec.is_outdated for run in runs):
        warnings.append(_OUTDATED.format(outdated, len(runs)))
    for dataset in dict.fromkeys(panel.dataset for panel in panels):
        if dataset not in verdicts:
            warnings.append(_NO_VERDICT.format(dataset))
    return warnings


def _records(
    cells: Sequence[ScoreCell],
    comparisons: Sequence[Comparison],
    curves: Sequence[Curve],
    panels: Sequence[Panel],
    names: dict[StoredRun, Names],
) -> Records:
    by_task = task_records(panels)
    return {
        "scores": [cell.record() for cell in cells],
        "comparisons": [comparison.record() for comparison in comparisons],
        "curves": [record for curve in curves for record in curve.records()],
        "aggregates": by_task,
        "ranks": rank_records(by_task),
        "amortised": amortised_records(panels),
        "instances": _instance_records(names),
    }


def _tables(
    cells: Sequence[ScoreCell],
    comparisons: Sequence[Comparison],
    curves: Sequence[Curve],
    records: Records,
    options: Options,
) -> list[Table]:
    tables = score_tables(cells, options.rows, options.columns)
    if comparisons:
        tables.append(comparison_table(comparisons))
    tables += record_table("Over all tasks", records["aggregates"], _OVER_TASKS_NOTE)
    tables += record_table("Over all models", records["ranks"], _OVER_MODELS_NOTE)
    tables += record_table("Amortised cost", records["amortised"], _AMORTISED_NOTE)
    tables += curve_table(curves)
    return tables


def _text_files(content: Written) -> dict[str, str]:
    """Returns the CSV, Markdown, LaTeX and JSON forms of the content, by file name."""
    csv_files = {f"{name}.csv": as_csv(lines) for name, lines in content.records.items() if lines}
    verdict_records = [asdict(verdict) | {"text": str(verdict)} for verdict in content.verdicts.values()]
    return csv_files | {
        "tables.md": as_markdown(content.tables, map(str, content.verdicts.values())),
        "tables.tex": as_latex(content.tables),
        "paper.md": as_markdown([content.paper]),
        "paper.tex": as_latex_input(content.paper, "tab:thinkrun"),
        "verdict.json": json.dumps(verdict_records, indent=1) + "\n",
    }


def _paper(
    panels: list[Panel], narrowed: Narrowed, comparisons: list[Comparison], options: Options, unit: str
) -> Table:
    """Returns the table for a paper. If it shows fewer instances, its marks come from comparisons on just those."""
    shown = [panel for dataset_panels in narrowed.values() for panel in dataset_panels]
    if _instance_count(shown) < _instance_count(panels):
        try:
            comparisons, _ = compare_all(shown, options.baseline, options.names)
        except InputError:
            # The baseline may be among the cells that have none of these instances.
            comparisons = []
    return paper_table(narrowed, comparisons, unit)


def _instance_count(panels: Sequence[Panel]) -> int:
    return sum(len(series.instances) for panel in panels for series in panel.unfiltered.values())


def _manifest(runs: Sequence[StoredRun], cells: Sequence[ScoreCell]) -> dict[str, Any]:
    """Records which runs are behind each cell of the score tables, and what each run was."""
    cell_records = []
    for cell in cells:
        folders = [run.folder.name for run in cell.series.runs]
        cell_records.append({"table": cell.table, "row": cell.row, "column": cell.column, "runs": folders})
    return {
        "cells": cell_records,
        "runs": {
            run.folder.name: {
                "scored": len(run.rows),
                "expected": run.expected,
                "params": run.params,
                "digests": run.spec.digests.as_dict(),
                **run.state.model_dump(include={"price", "stage_prices"}),
            }
            for run in runs
        },
    }


def _run_columns(run: StoredRun, names: Names) -> dict[str, Any]:
    return {**names, "seed": int(run.params["seed"]), "data_seed": int(run.params["data_seed"]), "run": run.folder.name}


def _instance_records(runs: dict[StoredRun, Names]) -> list[dict[str, Any]]:
    """Returns the lines of instances.csv: one for each scored instance of each run."""
    return [
        {
            **_run_columns(run, names),
            **{column: getattr(row, column) for column in _INSTANCE_COLUMNS},
            "cost": run.state.prices.cost(row.stages),
            "seconds": round(row.seconds, 3),
            **{f"tag.{tag}": value for tag, value in row.tags.items()},
        }
        for run, names in runs.items()
        for row in run.rows.values()
    ]


def _traces(runs: dict[StoredRun, Names]) -> Iterator[str]:
    """Yields the lines of traces.jsonl one at a time, since the texts may not fit in memory."""
    for run, names in runs.items():
        for row in run.with_texts():
            if row.steps:
                yield json.dumps(_run_columns(run, names) | row.model_dump(include=_TRACE_KEYS)) + "\n"
