"""Works out what a report says: its verdicts, its tables and the lines of its CSV files. `files.py` writes them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..errors import InputError
from ..figures.same_data import on_common_data
from ..figures.series import best_unit
from ..records import Result, RunBrief
from ..store.stored import StoredRun
from ..text import one_line
from .agreement import Agreements, agreements_of
from .cascade import Study
from .cascade_offers import studies_of, with_offers
from .comparisons import Comparison, compare_all, comparison_table
from .curves import Curve, curve_table, curves_of
from .formats import Table
from .naming import Names, check_display, former_dataset, name_runs
from .overall import amortised_records, rank_records, record_table, task_records
from .panels import Narrowed, Panel, across_models, panels_of, split_by_gold
from .paper import paper_table
from .scores import ScoreCell, score_cells, score_tables
from .verdict import Verdict, verdicts_of

_INSTANCE_COLUMNS = "id group score answer gold failure unsure program_quality calls input_tokens output_tokens".split()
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
class Content:
    """Everything that a report says, before any of it is drawn or written.

    Attributes:
        names: What each run is called.
        without_gold: The panels of runs that have no gold answers. The other panels and figures leave those out.
        narrowed: The panels of each dataset, narrowed to the instances that all its models share.
        cascades: The cascade of each dataset that allows one.
        unit: The unit of the costs: dollars, tokens or calls.
        paper: The one table that is laid out for a paper.
        warnings: Lines to show with the tables.
        records: The lines of each CSV file.
    """

    names: dict[StoredRun, Names]
    cells: list[ScoreCell]
    panels: list[Panel]
    without_gold: list[Panel]
    narrowed: Narrowed
    curves: list[Curve]
    cascades: dict[str, Study]
    unit: str
    verdicts: dict[str, Verdict]
    paper: Table
    agreements: list[Agreements]
    tables: list[Table]
    warnings: list[str]
    records: Records

    @cached_property
    def agreement_tables(self) -> list[Table]:
        return [agreement.table() for agreement in self.agreements]

    @property
    def all_tables(self) -> list[Table]:
        return [*self.agreement_tables, *self.tables]


def content_of(all_runs: Sequence[StoredRun], options: Options) -> Content:
    all_runs = on_common_data(all_runs)
    if options.names:
        check_display(all_runs, options.names)
    runs = [run for run in all_runs if run.spec.is_scored]
    cells = score_cells(runs, options.rows, options.columns, options.names) if runs else []
    panels, without_gold = split_by_gold(panels_of(all_runs, options.names))
    comparisons, refusals = compare_all(panels, options.baseline, options.names) if runs else ([], [])
    unit = options.cost or best_unit([series for panel in panels for series in panel.shared.values()])
    narrowed = across_models(panels)
    verdicts = verdicts_of(panels, narrowed, options.cost, options.max_loss)
    cascades = studies_of(narrowed, verdicts)
    agreements = agreements_of(without_gold)
    curves = [curve for panel in panels for curve in curves_of(panel)]
    names = name_runs(all_runs, (), options.names)
    records = _records(cells, comparisons, curves, panels, names)
    records["agreement"] = [record for agreement in agreements for record in agreement.records()]
    return Content(
        names=names,
        cells=cells,
        panels=panels,
        without_gold=without_gold,
        narrowed=narrowed,
        curves=curves,
        cascades=cascades,
        unit=unit,
        verdicts=with_offers(verdicts, cascades),
        paper=_paper(panels, narrowed, comparisons, options, unit),
        agreements=agreements,
        tables=_tables(cells, comparisons, curves, records, options),
        warnings=[*refusals, *caveats_of_runs(all_runs), *_without_a_verdict(panels, verdicts)],
        records=records,
    )


def _without_a_verdict(panels: Sequence[Panel], verdicts: dict[str, Verdict]) -> list[str]:
    datasets = dict.fromkeys(panel.dataset for panel in panels)
    return [_NO_VERDICT.format(dataset) for dataset in datasets if dataset not in verdicts]


def caveats_of_runs(runs: Sequence[StoredRun]) -> list[str]:
    """Returns what a reader of any figure from these runs must know."""
    caveats = []
    if outdated := sum(run.spec.is_outdated for run in runs):
        caveats.append(_OUTDATED.format(outdated, len(runs)))
    caveats += dict.fromkeys(caveat for run in runs for caveat in caveats_of_import(run))
    return caveats


def caveats_of_import(run: StoredRun) -> Iterator[str]:
    """Yields what a reader of an imported run's score must know."""
    origin = run.spec.origin
    if own_name := former_dataset(run):
        yield f"{own_name} has the same questions as {run.params['dataset']}, and is shown under that name."
    if origin and origin.scorer:
        yield f"Imported scores on {run.params['dataset']} are {origin.scorer}, and were not graded again."
    if origin and origin.missing:
        yield f"{origin.file} is cut short: it has {origin.count:,} of its {origin.stated_count:,} answers."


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


def run_columns(run: StoredRun, names: Names) -> dict[str, Any]:
    """Returns the columns that say which run a line is of."""
    return {**names, "seed": int(run.params["seed"]), "data_seed": int(run.params["data_seed"]), "run": run.folder.name}


def _instance_records(runs: dict[StoredRun, Names]) -> list[dict[str, Any]]:
    """Returns the lines of instances.csv, from which `thinkrun import` can make the runs again.

    There is one for each instance of each run, even if it had an error. The first of a run also has its settings.
    """
    records = []
    for run, names in runs.items():
        of_the_run = [run_columns(run, names) | _instance_columns(run, row) for row in run.all_results]
        if of_the_run:
            of_the_run[0]["settings"] = _brief(run).model_dump_json()
        records += of_the_run
    return records


def _brief(run: StoredRun) -> RunBrief:
    missing = run.expected - len(run.all_results)
    origin = run.spec.origin
    # A log's count is over all its repeats, so the first of them stands for all.
    if origin and run.params["seed"] == "0":
        missing += origin.missing
    digests = run.spec.digests
    return RunBrief(params=run.params, grader=digests.grader, prompts=digests.prompts, missing=missing)


def _instance_columns(run: StoredRun, row: Result) -> dict[str, Any]:
    columns = {column: getattr(row, column) for column in _INSTANCE_COLUMNS}
    if run.spec.origin and not run.spec.origin.counts_calls:
        columns["calls"] = None
    return columns | {
        "cost": run.state.prices.cost(row.stages),
        "seconds": round(row.seconds, 3),
        "error": one_line(row.error) if row.error else None,
        "overruled": row.overruled,
        "alternatives": json.dumps(row.alternatives, ensure_ascii=False) if row.alternatives else None,
        "question_key": row.question_key,
        **{f"tag.{tag}": value for tag, value in row.tags.items()},
    }
