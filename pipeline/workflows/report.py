"""Making a report of stored runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..figures.series import UNITS
from ..reports.formats import Table
from ..reports.report import Options, write_report
from ..reports.results import Results
from ..reports.verdict import Verdict
from ..storage import digest
from ..tracking.tracker import log_now
from ..tracking.views import REPORT_KEY_PREFIX, AggregateView
from .load import Choice, load

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Report:
    """What `report` returns. Its frames hold the unrounded figures of the tables.

    Attributes:
        folder: Where its files are.
        verdicts: A `Verdict` for each dataset, by its name.
        scores: The frame of scores.csv.
        comparisons: The frame of comparisons.csv.
        curves: The frame of curves.csv.
    """

    folder: Path
    tables: list[Table]
    warnings: list[str]
    scores: "pandas.DataFrame"
    comparisons: "pandas.DataFrame"
    results: Results
    curves: "pandas.DataFrame"
    verdicts: dict[str, Verdict]
    paper: Table

    @property
    def page(self) -> Path:
        """The web page, which is one file."""
        return self.folder / "report.html"


def report(
    *selection: Choice,
    rows: str = "strategy",
    columns: str = "dataset",
    baseline: str | None = None,
    cost: str | None = None,
    max_loss: float | None = None,
    traces: bool = False,
    names: Mapping[str, str] | None = None,
    **filters: Any,
) -> Report:
    """Writes a verdict, tables, plots and a web page for the runs that `load` would give. No model is called.

    Args:
        rows: The config key or the tag that the tables have as rows.
        columns: The same, for their columns.
        baseline: What the other cells are compared with: a strategy, a model, or one run.
        cost: `dollars`, `tokens` or `calls`. By default it is the first of these that is known for any cell.
        max_loss: How much score you would give up for a lower cost. By default it is 0.02, on scores from 0 to 1.
        traces: Also write every step of every instance, as JSON Lines.
        names: What to call models, datasets and strategies, as in `{"cot": "Chain of thought"}`.
    """
    import pandas

    results = load(*selection, **filters)
    options = Options(rows, columns, baseline, cost, traces, dict(names or {}), max_loss)
    if cost not in (None, *UNITS):
        raise InputError("cost takes dollars, tokens or calls.")
    if not any(run.rows for run in results.stored):
        raise InputError("None of these runs has a scored instance yet. Run their command first.")
    key = digest([sorted((run.folder.name, len(run.rows)) for run in results.stored), vars(options)])[:12]
    made = write_report(results.stored, options, folder := results.output_dir / "reports" / key)
    shown = {
        f"table_{number}.json": [dict(zip(table.header, row, strict=True)) for row in table.rows]
        for number, table in enumerate(made.tables, start=1)
    }
    experiment, files = results.stored[0].state.experiment, sorted(folder.iterdir())
    figures = AggregateView(
        experiment=experiment, name="report", key=REPORT_KEY_PREFIX + key, tables=shown, files=files
    )
    results = Results(results.stored, results.output_dir, untracked=log_now(results.output_dir, figures))
    scores, comparisons, curves = (pandas.DataFrame(made.records[name]) for name in ("scores", "comparisons", "curves"))
    return Report(folder, made.tables, made.warnings, scores, comparisons, results, curves, made.verdicts, made.paper)
