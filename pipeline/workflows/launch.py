"""Running the cells of a command under one cap, with its observers."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..engine.advice import advice
from ..engine.cell import Cell, merged
from ..engine.cluster import Clusters
from ..engine.events import Observer, watchers
from ..engine.race import racing
from ..engine.run import Run
from ..engine.scheduler import Scheduler, within_open_files
from ..engine.settings import JUDGE
from ..engine.worker import describe
from ..errors import Halt, SetupError, Unfinished
from ..grouping import grouped
from ..models.cap import Cap
from ..models.client import Models, model_key
from ..models.settings import StageModels
from ..notices import warn
from ..records import Summary
from ..reports.closing import comparison
from ..reports.curves import Curve
from ..reports.pooling import Series
from ..reports.results import Outcome, Results, pooled_summary
from ..storage import digest
from ..store.layout import VERSION_SCORES_FILE
from ..store.selection import outdated_runs, remember_sweep
from ..store.stored import StoredRun, lineage
from ..tracking.tracker import Tracker, log_now, views_of
from ..tracking.views import AggregateView, Repeats, RunView, View
from .readiness import check_ready

Runner = Callable[[Sequence[Cell], Cap | None, View | None], Results]


def launch(
    cells: Sequence[Cell],
    runner: Runner | None = None,
    *,
    view: View | None = None,
    as_latest: bool = False,
    also_paying: Mapping[Path, StageModels] | None = None,
) -> Results:
    """`view` is the parent run in MLflow, in place of a sweep's own."""
    runs, output_dir = merged(cells), cells[0].settings.output_dir
    cap, view = (
        cap_over(runs, also_paying),
        view or (sweep_view(cells) if len({cell.line for cell in runs}) > 1 else None),
    )
    check_ready(cells, (also_paying or {}).values())
    if as_latest:
        remember_sweep(output_dir, [StoredRun(cell.folder, cell.about(), swept=cell.swept) for cell in runs])
    results = (runner or run_here)(runs, cap, view)
    if cells[0].settings.repeats > 1:
        results = _with_repeats_pooled(results, runs)
    if view and not results.untracked:
        complete = not any(outcome.problem for outcome in results.outcomes)
        figures = AggregateView(
            **vars(view), complete=complete, tables={"comparison.json": comparison(results.outcomes)}
        )
        experiments = dict.fromkeys(cell.settings.tracking.experiment for cell in cells)
        results.untracked.extend(log_now(output_dir, *(replace(figures, experiment=name) for name in experiments)))
    return results


def _with_repeats_pooled(results: Results, cells: Sequence[Cell]) -> Results:
    outcomes, views = [], []
    for line in grouped(zip(cells, results.outcomes, strict=True), lambda pair: pair[0].line).values():
        cell, runs = line[0][0], [outcome.run for _, outcome in line]
        problems = sorted(filter(None, (outcome.problem for _, outcome in line)), key=_gravity)
        outcomes.append(outcome_of(cell, pooled_summary(runs), next(iter(problems), None), runs))
        views += _repeats_in_mlflow(cell, runs)
    untracked = results.untracked or log_now(results.output_dir, *views)
    return replace(results, outcomes=outcomes, untracked=untracked)


def _gravity(problem: Halt) -> tuple[bool, bool]:
    return not isinstance(problem, SetupError), isinstance(problem, Unfinished)


def _repeats_in_mlflow(cell: Cell, asked: Sequence[StoredRun]) -> list[RunView]:
    """Like any run there, with all that is stored, which may be more than this command asked for."""
    if not (runs := [run for one in asked if (run := StoredRun.if_any(one.folder))]):
        return []
    series, summary = Series.of(runs), pooled_summary(runs)
    curve = Curve(cell.id.labels["model"], cell.id.labels["dataset"], cell.id.labels["strategy"], [series])
    repeats = Repeats([run.folder for run in runs], len(series.by_instance), curve.records() if series.results else [])
    summary = summary.model_copy(update={"complete": summary.complete and len(runs) == len(asked)})
    return list(views_of(cell, summary, None, has_ended=True, repeats=repeats))


def cap_over(cells: Sequence[Cell], more: Mapping[Path, StageModels] | None = None) -> Cap | None:
    """An upgrade gives a command new folders, and must not renew its cap, so the earlier ones count too."""
    settings = cells[0].settings
    earlier = outdated_runs(settings.output_dir)
    paying = dict(more or {})
    called = [*paying.values(), *filter(None, (cell.models_called for cell in cells))]
    for cell in cells:
        outdated = earlier.get(lineage(cell.about()), []) if earlier else []
        paying |= dict.fromkeys([cell.folder, *outdated], cell.stage_models)
    return settings.cap_over(paying, called)


def sweep_view(cells: Sequence[Cell]) -> View:
    tracking, labels = cells[0].settings.tracking, cells[0].id.labels
    shared = [labels[key] for key in ("model", "dataset") if all(cell.id.labels[key] == labels[key] for cell in cells)]
    return View(
        experiment=tracking.experiment,
        name=" · ".join([" ".join(["sweep", *cells[0].swept]), *shared]),
        key=digest(sorted({cell.id.fingerprint for cell in cells}))[:12],
        tags={name: str(value) for name, value in tracking.tags.items()},
    )


def run_here(cells: Sequence[Cell], cap: Cap | None, view: View | None, pilot: int | None = None) -> Results:
    """MLflow is not told of a pilot."""
    settings = cells[0].settings
    different = {model_key(model) for cell in cells for model in cell.stage_models.by_key.values()}
    workers, most_open = within_open_files(max(cell.settings.workers for cell in cells), len(different), len(cells))
    models, tracker = Models(settings.output_dir, workers, cap, settings.offline), Tracker(settings.output_dir, view)
    runs = [Run(cell, models.client(cell.stage_models, cell.folder), pilot) for cell in cells]
    observers = [*watchers.get(), _PolicyPictures(), *[tracker] * (pilot is None)]
    try:
        with racing([] if pilot else runs, workers, most_open) as races, Clusters(models) as clusters:
            interrupted = Scheduler(runs, workers, most_open, cap, observers, clusters.work_of, races).run()
    finally:
        untracked = tracker.close()
    outcomes = [outcome_of(run.cell, run.summary, run.problem) for run in runs]
    return replace(results_of(outcomes, settings.output_dir), interrupted=interrupted, untracked=untracked)


def outcome_of(cell: Cell, summary: Summary, problem: Halt | None, repeats: Sequence[StoredRun] = ()) -> Outcome:
    runs = repeats or [StoredRun(cell.folder, summary, True, cell.swept)]
    stages = {
        "judge" if stage == JUDGE else f"stages.{stage}": own.label for stage, own in cell.stage_models.stages.items()
    }
    labels = (cell.swept or cell.id.labels) | (stages | cell.swept)
    return Outcome(cell.title, labels, runs, summary, problem, list(advice(cell, summary)))


def results_of(outcomes: Sequence[Outcome], output_dir: Path) -> Results:
    return Results([outcome.run for outcome in outcomes], output_dir, outcomes)


class _PolicyPictures(Observer):
    _drawing = threading.Lock()

    def finished(self, run: Run) -> None:
        scores = run.cell.folder / VERSION_SCORES_FILE
        curve = scores.with_name("learning_curve.png")
        if run.stored and scores.exists() and not (curve.exists() and curve.stat().st_mtime >= scores.stat().st_mtime):
            from ..reports.policy_pictures import draw_versions

            try:
                with self._drawing:
                    draw_versions(run.cell)
            except Exception as error:
                # The run's scores are safe, so a fault in a world's drawing must not end the sweep.
                warn(f"The policy's plans were not drawn, and the same command tries again: {describe(error)}")
