"""Writes a report to its folder: its tables, its plots and its web page."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..storage import write_atomically
from ..store.layout import MANIFEST_FILE
from ..store.stored import StoredRun
from .formats import as_csv, as_markdown
from .latex import as_latex, as_latex_input
from .naming import Names
from .page.render import render_page
from .plots import draw_plots, plots_of
from .report import Content, run_columns
from .scores import ScoreCell

_TRACE_KEYS = {"id", "question", "gold", "tags", "answer", "score", "failure", "program", "steps"}


def write_report(content: Content, folder: Path, *, with_traces: bool) -> None:
    """Writes the report, in place of whatever the folder held."""
    shutil.rmtree(folder, ignore_errors=True)
    plots = draw_plots(plots_of(content), folder / "plots")
    for name, text in _text_files(content).items():
        write_atomically(folder / name, text)
    write_atomically(folder / MANIFEST_FILE, json.dumps(_manifest(content.names, content.cells), indent=1) + "\n")
    write_atomically(folder / "report.html", render_page(content, plots, sorted(folder.glob("*.*"))))
    if with_traces:
        write_atomically(folder / "traces.jsonl", _traces(content.names))


def _text_files(content: Content) -> dict[str, str]:
    """Returns the CSV, Markdown, LaTeX and JSON forms of the content, by file name."""
    csv_files = {f"{name}.csv": as_csv(lines) for name, lines in content.records.items() if lines}
    verdict_records = [asdict(verdict) | {"text": str(verdict)} for verdict in content.verdicts.values()]
    return csv_files | {
        "tables.md": as_markdown(content.all_tables, map(str, content.verdicts.values())),
        "tables.tex": as_latex(content.all_tables),
        "paper.md": as_markdown([content.paper]),
        "paper.tex": as_latex_input(content.paper, "tab:thinkrun"),
        "verdict.json": json.dumps(verdict_records, indent=1) + "\n",
    }


def _manifest(runs: Iterable[StoredRun], cells: Sequence[ScoreCell]) -> dict[str, Any]:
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


def _traces(runs: dict[StoredRun, Names]) -> Iterator[str]:
    """Yields the lines of traces.jsonl one at a time, since the texts may not fit in memory."""
    for run, names in runs.items():
        for row in run.with_texts():
            if row.steps:
                yield json.dumps(run_columns(run, names) | row.model_dump(include=_TRACE_KEYS)) + "\n"
