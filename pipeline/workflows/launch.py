"""Running a sweep to its end, with everything that watches it."""

from collections.abc import Callable
from dataclasses import replace

from ..engine.cluster import Clusters
from ..engine.events import watchers
from ..engine.open_files import within_open_files
from ..engine.race import racing
from ..engine.rounds import Rounds
from ..engine.run import Run
from ..engine.scheduler import Scheduler
from ..engine.sweep import Sweep
from ..models.client import Models
from ..reports.closing import closing_verdicts, problems, runs_table
from ..reports.results import Results
from ..storage import digest
from ..store.latest import remember_sweep
from ..tracking.environment import is_tracking
from ..tracking.sender import Sender
from ..tracking.tracker import Tracker
from ..tracking.views import NAME_SEPARATOR, AggregateView, Description, View
from .outcomes import outcome_of, results_of, views_of_repeats, with_repeats_pooled
from .policy_drawer import PolicyDrawer
from .readiness import check_ready

Runner = Callable[[Sweep, View | None], Results]  # hands the cells to a launcher's jobs


def launch(
    sweep: Sweep,
    runner: Runner | None = None,
    *,
    view: View | None = None,
    as_latest: bool = False,
    has_verdict: bool = True,
    on_results: Callable[[Results], None] | None = None,
) -> Results:
    """Checks the sweep, runs it, and sums it up.

    Args:
        runner: Runs the cells elsewhere than in this process.
        view: The parent run in MLflow, in place of the sweep's own.
        as_latest: Whether `report` is to read these runs by default.
        has_verdict: False if the runs are not rivals, so that the parent run gets no verdict on them.
        on_results: Is given the results as soon as they are known, while MLflow may still be taking them in.
    """
    if view is None and len(sweep.repeat_groups) > 1:
        view = sweep_view(sweep)
    check_ready(sweep)
    if as_latest:
        remember_sweep(sweep.output_dir, [cell.requested_run() for cell in sweep.cells])
    with Sender(sweep.output_dir) as sender:
        results = runner(sweep, view) if runner else run_here(sweep, Tracker(sender, view))
        if sweep.has_repeats:
            results = with_repeats_pooled(results, sweep)
        # If a launcher's jobs could not reach MLflow, this process need not try.
        if is_tracking() and not results.untracked:
            for summing_up in (*views_of_repeats(sweep), *_views_of_parent(sweep, view, results, has_verdict)):
                sender.log(summing_up)
        if on_results:
            on_results(results)
    results.untracked.extend(sender.problems)
    return results


def run_here(sweep: Sweep, tracker: Tracker | None, pilot: int | None = None) -> Results:
    """Runs the cells in this process. With `pilot`, it scores only so many instances of each, and all live."""
    cells = sweep.cells
    all_models = [cell.stage_models for cell in cells]
    workers, most_open = within_open_files(max(cell.settings.workers for cell in cells), all_models, len(cells))
    models = Models(sweep.output_dir, workers, sweep.cap, sweep.offline)
    runs = [Run(cell, models.client(cell.stage_models, cell.folder), pilot) for cell in cells]
    observers = [*watchers.get(), PolicyDrawer()]
    if tracker:
        observers.append(tracker)
    contestants = runs if sweep.race and pilot is None else []
    with racing(contestants, workers, most_open, sweep.output_dir) as races, Clusters(models) as clusters:
        rounds = Rounds.of(sweep, runs, observers, is_pilot=pilot is not None)
        interrupted = Scheduler(runs, workers, most_open, sweep.cap, observers, clusters.work_of, races, rounds).run()
    outcomes = [outcome_of(run.cell, [run.requested], run.figures, run.problem) for run in runs]
    return replace(results_of(outcomes, sweep.output_dir), interrupted=interrupted)


def sweep_view(sweep: Sweep, kind: str = "sweep") -> View:
    """Returns the sweep's parent run in MLflow, with a name such as "sweep strategy · gpt-6-luna · math500"."""
    first = sweep.all_cells[0]
    name_parts = [" ".join([kind, *first.swept])]
    for key in ("model", "dataset"):
        if all(cell.spec.labels[key] == first.spec.labels[key] for cell in sweep.cells):
            name_parts.append(first.spec.labels[key])
    return View(
        experiment=first.settings.tracking.experiment,
        name=NAME_SEPARATOR.join(name_parts),
        key=digest(sorted({cell.spec.fingerprint for cell in sweep.cells}))[:12],
        tags={name: str(value) for name, value in first.settings.tracking.tags.items()},
    )


def description_of(results: Results, verdict: str) -> Description:
    """Returns what the parent of these runs says: the verdict, what is missing, and the command of each."""
    commands = dict.fromkeys(run.state.command_text for run in results.stored)
    return Description("\n".join(commands), "\n".join(problems(results.outcomes)), verdict)


def _views_of_parent(sweep: Sweep, view: View | None, results: Results, has_verdict: bool) -> list[AggregateView]:
    """Returns the parent run with the sweep's verdict and table, for each experiment. A single run has no parent."""
    if view is None:
        return []
    verdicts = closing_verdicts(results) if has_verdict else []
    description = description_of(results, "\n\n".join(map(str, verdicts)))
    parent = AggregateView(
        **vars(view), description=description, tables={"comparison.json": runs_table(results.outcomes)}
    )
    experiments = dict.fromkeys(cell.settings.tracking.experiment for cell in sweep.all_cells)
    return [replace(parent, experiment=name) for name in experiments]
