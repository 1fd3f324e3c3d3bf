"""Gathering how each cell of a sweep ended, with the repeats of a cell as one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..engine.advice import advice
from ..engine.cell import Cell
from ..engine.settings import JUDGE
from ..engine.sweep import Sweep
from ..errors import Halt, SetupError, Unfinished
from ..figures.compute import figures_of
from ..figures.series import Series
from ..records import Figures
from ..records.usage import nearest_stage
from ..reports.curves import Curve
from ..reports.results import Outcome, Results
from ..store.stored import StoredRun
from ..tracking.tracker import views_of
from ..tracking.views import Repeats, RunView


def outcome_of(cell: Cell, repeats: Sequence[StoredRun], figures: Figures, problem: Halt | None) -> Outcome:
    labels = dict(cell.swept or cell.spec.labels)
    for stage, model in cell.stage_models.stages.items():
        if nearest_stage(stage, cell.settings.steps):
            continue
        key = "judge" if stage == JUDGE else f"stages.{stage}"
        labels.setdefault(key, model.label)
    return Outcome(cell.title, labels, repeats, figures, problem, advice(cell, figures))


def results_of(outcomes: Sequence[Outcome], output_dir: Path) -> Results:
    return Results([outcome.run for outcome in outcomes], output_dir, outcomes)


def with_repeats_pooled(results: Results, sweep: Sweep) -> Results:
    """Returns the results with one outcome for the repeats of each cell."""
    outcome_by_folder = {outcome.run.folder: outcome for outcome in results.outcomes}
    pooled = []
    for cells in sweep.repeat_groups:
        outcomes = [outcome_by_folder[cell.folder] for cell in cells]
        repeats = [outcome.run for outcome in outcomes]
        problems = [outcome.problem for outcome in outcomes if outcome.problem]
        gravest = max(problems, key=_gravity, default=None)
        pooled.append(outcome_of(cells[0], repeats, figures_of(repeats), gravest))
    return replace(results, outcomes=pooled)


def views_of_repeats(sweep: Sweep) -> list[RunView]:
    """Returns what gives MLflow the pooled figures of each cell's repeats."""
    repeated = [cells for cells in sweep.repeat_groups if len(cells) > 1]
    return [view for cells in repeated for view in _pooled_views(cells)]


def _gravity(problem: Halt) -> int:
    if isinstance(problem, SetupError):
        return 2
    return 0 if isinstance(problem, Unfinished) else 1


def _pooled_views(cells: Sequence[Cell]) -> list[RunView]:
    """Like any run in MLflow, repeats are shown with all that is stored, which may be more than was asked for now."""
    runs = list(filter(None, (StoredRun.if_any(cell.folder) for cell in cells)))
    if not runs:
        return []
    series = Series.of(runs)
    figures = figures_of(runs)
    if len(runs) < len(cells):
        figures = figures.model_copy(update={"complete": False})
    labels = cells[0].spec.labels
    curve = Curve(labels["model"], labels["dataset"], labels["strategy"], [series])
    points = curve.records() if series.results and series.is_scored else []
    repeats = Repeats([run.folder for run in runs], len(series.by_instance), points)
    totals = {"expected": sum(run.expected for run in runs), "eliminated": series.eliminated}
    together = StoredRun(cells[0].folder, runs[0].spec, runs[0].state.model_copy(update=totals))
    return list(views_of(cells[0], together, figures, None, has_ended=True, repeats=repeats))
