"""Running a sweep to its end, with everything that watches it."""

from collections.abc import Callable
from dataclasses import replace

from ..engine.cluster import Clusters
from ..engine.events import watchers
from ..engine.open_files import within_open_files
from ..engine.race import racing
from ..engine.run import Run
from ..engine.scheduler import Scheduler
from ..engine.sweep import Sweep
from ..models.client import Models, model_key
from ..reports.closing import runs_table
from ..reports.results import Results
from ..storage import digest
from ..store.latest import remember_sweep
from ..tracking.tracker import Tracker, log_now
from ..tracking.views import NAME_SEPARATOR, AggregateView, View
from .outcomes import outcome_of, results_of, with_repeats_pooled
from .policy_drawer import PolicyDrawer
from .readiness import check_ready

Runner = Callable[[Sweep, View | None], Results]  # `run_here`, or one that hands the cells to a launcher's jobs


def launch(sweep: Sweep, runner: Runner | None = None, *, view: View | None = None, as_latest: bool = False) -> Results:
    """Checks the sweep, runs it, and sums it up.

    Args:
        view: The parent run in MLflow, in place of the sweep's own.
        as_latest: Whether `report` is to read these runs by default.
    """
    if view is None and len(sweep.repeat_groups) > 1:
        view = sweep_view(sweep)
    check_ready(sweep)
    if as_latest:
        remember_sweep(sweep.output_dir, [cell.as_asked() for cell in sweep.cells])
    results = (runner or run_here)(sweep, view)
    if sweep.repeats > 1:
        results = with_repeats_pooled(results, sweep)
    if view and not results.untracked:
        results.untracked.extend(_log_parent(sweep, view, results))
    return results


def run_here(sweep: Sweep, view: View | None, pilot: int | None = None) -> Results:
    """Runs the cells in this process. With `pilot`, it scores only so many of each, and MLflow is not told."""
    cells = sweep.cells
    model_count = len({model_key(model) for cell in cells for model in cell.stage_models.by_key.values()})
    workers, most_open = within_open_files(max(cell.settings.workers for cell in cells), model_count, len(cells))
    models = Models(sweep.output_dir, workers, sweep.cap, sweep.offline)
    runs = [Run(cell, models.client(cell.stage_models, cell.folder), pilot) for cell in cells]
    tracker = Tracker(sweep.output_dir, view)
    observers = [*watchers.get(), PolicyDrawer()]
    if pilot is None:
        observers.append(tracker)
    contestants = runs if sweep.race and pilot is None else []
    try:
        with racing(contestants, workers, most_open, sweep.output_dir) as races, Clusters(models) as clusters:
            interrupted = Scheduler(runs, workers, most_open, sweep.cap, observers, clusters.work_of, races).run()
    finally:
        untracked = tracker.close()
    outcomes = [outcome_of(run.cell, [run.asked], run.figures, run.problem) for run in runs]
    return replace(results_of(outcomes, sweep.output_dir), interrupted=interrupted, untracked=untracked)


def sweep_view(sweep: Sweep) -> View:
    """Returns the sweep's parent run in MLflow, with a name such as "sweep strategy · gpt-6-luna · math500"."""
    first = sweep.asked[0]
    name_parts = [" ".join(["sweep", *first.swept])]
    for key in ("model", "dataset"):
        if all(cell.spec.labels[key] == first.spec.labels[key] for cell in sweep.cells):
            name_parts.append(first.spec.labels[key])
    return View(
        experiment=first.settings.tracking.experiment,
        name=NAME_SEPARATOR.join(name_parts),
        key=digest(sorted({cell.spec.fingerprint for cell in sweep.cells}))[:12],
        tags={name: str(value) for name, value in first.settings.tracking.tags.items()},
    )


def _log_parent(sweep: Sweep, view: View, results: Results) -> list[str]:
    """Gives the parent run the sweep's table, in each experiment. Returns what to tell the user if that failed."""
    complete = not any(outcome.problem for outcome in results.outcomes)
    parent = AggregateView(**vars(view), complete=complete, tables={"comparison.json": runs_table(results.outcomes)})
    experiments = dict.fromkeys(cell.settings.tracking.experiment for cell in sweep.asked)
    return log_now(sweep.output_dir, *(replace(parent, experiment=name) for name in experiments))
