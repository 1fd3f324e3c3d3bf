"""Making a report of stored runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..reports.formats import Table, check_unit
from ..reports.report import Content, Options, Records, content_of
from ..reports.results import Results
from ..reports.verdict import Verdict
from ..storage import digest
from ..tracking.sender import log_now
from ..tracking.views import REPORT_KEY_PREFIX, AggregateView, Description
from .load import Choice, load

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Report:
    """What `report` returns. Its frames hold the unrounded figures of the tables.

    Attributes:
        folder: Where its files are.
        verdicts: A `Verdict` for each dataset, by its name.
    """

    folder: Path
    tables: list[Table]
    warnings: list[str]
    results: Results
    verdicts: dict[str, Verdict]
    paper: Table
    records: Records = field(repr=False)

    @cached_property
    def scores(self) -> "pandas.DataFrame":
        """The frame of scores.csv."""
        return self._frame("scores")

    @cached_property
    def comparisons(self) -> "pandas.DataFrame":
        """The frame of comparisons.csv."""
        return self._frame("comparisons")

    @cached_property
    def curves(self) -> "pandas.DataFrame":
        """The frame of curves.csv."""
        return self._frame("curves")

    @cached_property
    def agreement(self) -> "pandas.DataFrame":
        """The frame of agreement.csv, for runs that have no gold answers."""
        return self._frame("agreement")

    @property
    def page(self) -> Path:
        """The web page, which is one file."""
        return self.folder / "report.html"

    def _frame(self, name: str) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.records[name])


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
    options = Options(rows, columns, baseline, cost, traces, dict(names or {}), max_loss)
    return make_report(load(*selection, **filters), options)


def make_report(results: Results, options: Options, on_content: Callable[[Content], None] | None = None) -> Report:
    """Makes the report. `on_content` is given its verdicts and tables before the plots are drawn and MLflow is told."""
    runs = results.stored
    check_unit(options.cost)
    if not any(run.rows for run in runs):
        raise InputError("None of these runs has a scored instance yet. Run their command first.")
    content = content_of(runs, options)
    if on_content:
        on_content(content)
    # Only now, since matplotlib takes a while to load.
    from ..reports.files import write_report

    key = digest([sorted((run.folder.name, len(run.rows)) for run in runs), vars(options)])[:12]
    folder = results.output_dir / "reports" / key
    write_report(content, folder, with_traces=options.traces)
    untracked = log_now(results.output_dir, _view(content, folder, runs[0].state.experiment))
    return Report(
        folder=folder,
        tables=content.all_tables,
        warnings=content.warnings,
        results=Results(runs, results.output_dir, untracked=untracked),
        verdicts=content.verdicts,
        paper=content.paper,
        records=content.records,
    )


def _view(content: Content, folder: Path, experiment: str) -> AggregateView:
    """Returns the report as a run in MLflow, with its tables and its files."""
    tables = {
        f"table_{number}.json": [dict(zip(table.header, row, strict=True)) for row in table.rows]
        for number, table in enumerate(content.all_tables, start=1)
    }
    return AggregateView(
        experiment=experiment,
        name="report",
        key=REPORT_KEY_PREFIX + folder.name,
        description=Description(verdict="\n\n".join(map(str, content.verdicts.values()))),
        tables=tables,
        files=sorted(folder.iterdir()),
    )
