"""Making a report of stored runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..reports.formats import Table
from ..reports.report import Options, write_report
from ..reports.results import Results
from ..storage import digest
from ..tracking.tracker import log_now
from ..tracking.views import Figures
from .load import Choice, load

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Report:
    """`scores` and `comparisons` hold the unrounded figures of the first tables."""

    folder: Path
    tables: list[Table]
    warnings: list[str]
    scores: "pandas.DataFrame"
    comparisons: "pandas.DataFrame"
    results: Results

    @property
    def page(self) -> Path:
        return self.folder / "report.html"


def report(
    *selection: Choice,
    rows: str = "strategy",
    columns: str = "dataset",
    baseline: str | None = None,
    cost: str | None = None,
    traces: bool = False,
    **filters: Any,
) -> Report:
    """Write tables, comparisons, plots and a web page for some `Results`, or for the runs that `load` would give."""
    import pandas

    results, options = load(*selection, **filters), Options(rows, columns, baseline, cost, traces)
    if cost not in (None, "dollars", "tokens", "calls"):
        raise InputError("cost takes dollars, tokens or calls.")
    if not any(run.rows for run in results.stored):
        raise InputError("None of these runs has a scored instance yet. Run their command first.")
    key = digest([sorted((run.folder.name, len(run.rows)) for run in results.stored), vars(options)])[:12]
    tables, warnings, records = write_report(results.stored, options, folder := results.output_dir / "reports" / key)
    shown = {
        f"table_{number}.json": [dict(zip(table.header, row, strict=True)) for row in table.rows]
        for number, table in enumerate(tables, start=1)
    }
    experiment, files = results.stored[0].about.experiment, sorted(folder.iterdir())
    figures = Figures(experiment=experiment, name="report", key=f"report-{key}", tables=shown, files=files)
    results = Results(results.stored, results.output_dir, untracked=log_now(results.output_dir, figures))
    scores, comparisons = (pandas.DataFrame(records[name]) for name in ("scores", "comparisons"))
    return Report(folder, tables, warnings, scores, comparisons, results)
