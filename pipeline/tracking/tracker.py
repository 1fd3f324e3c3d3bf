"""Watches a sweep, and describes each of its runs to MLflow as it advances."""

from collections.abc import Iterator

from ..engine.cell import Cell
from ..engine.events import Observer
from ..engine.run import Run
from ..engine.settings import Settings
from ..records import Figures, Result, RunState
from ..records.run import SEEDS
from ..store.stored import StoredRun
from ..text import flatten
from .sender import Sender
from .views import NAME_SEPARATOR, Repeats, RunView, View, setting_in_name


class Tracker(Observer):
    """Gives the sender a view of each run that changes. `sweep` is the MLflow run under which they are listed."""

    def __init__(self, sender: Sender, sweep: View | None) -> None:
        self._sender = sender
        self._sweep = sweep

    def started(self, run: Run) -> None:
        if run.pending():
            self._log(run, has_ended=False)
            self._sender.hurry()

    def result(self, run: Run, result: Result) -> None:
        if not self._sender.is_waiting(run.cell.settings.tracking.experiment, run.cell.folder):
            self._log(run, has_ended=False)

    def finished(self, run: Run) -> None:
        self._log(run, has_ended=True)
        self._sender.hurry()

    def _log(self, run: Run, *, has_ended: bool) -> None:
        if run.stored:
            for view in views_of(run.cell, run.stored, run.stored_figures, self._sweep, has_ended=has_ended):
                self._sender.log(view)


def views_of(
    cell: Cell, run: StoredRun, figures: Figures, sweep: View | None, *, has_ended: bool, repeats: Repeats | None = None
) -> Iterator[RunView]:
    """Yields a view of the run for each experiment that it is in. Duplicate cells may name different ones."""
    instances_per_run = run.state.expected
    if repeats:
        instances_per_run //= len(repeats.folders)
    params = _params(cell)
    name = _run_name(cell, params)
    for duplicate in (*cell.duplicates, cell):
        settings = duplicate.settings
        limit = settings.limit if instances_per_run == len(cell.by_position) else instances_per_run
        yield RunView(
            experiment=settings.tracking.experiment,
            name=name,
            key=cell.repeat_group,
            tags=_tags(settings, run.state, limit),
            params=params,
            run=run,
            figures=figures,
            sweep=sweep,
            has_ended=has_ended,
            is_sample=cell.settings.repeats > 1 and not repeats,
            repeats=repeats,
        )


def _params(cell: Cell) -> dict[str, str]:
    """Returns the run's params. Repeats share one MLflow run, so they all give the first seed and their number."""
    if cell.settings.repeats == 1:
        return cell.spec.params
    seeds = {key: str(cell.first_seed) for key in SEEDS if key in cell.spec.params}
    return cell.spec.params | seeds | {"repeats": str(cell.settings.repeats)}


def _run_name(cell: Cell, params: dict[str, str]) -> str:
    """Returns a name such as "cot seed=1 · gpt-6-luna · math500", with the swept settings that it would not show."""
    already_shown = (*cell.spec.labels.values(), cell.settings.model.name)
    strategy_words = [params["strategy"]]
    # A run of `calibrate` is named for the route that it measures, which is no setting.
    if "route" in cell.swept:
        strategy_words.append(setting_in_name("route", cell.swept["route"]))
    for key in [*cell.swept, "repeats"]:
        if key in params and params[key] not in already_shown:
            strategy_words.append(setting_in_name(key, params[key]))
    return NAME_SEPARATOR.join([" ".join(strategy_words), params["model"], params["dataset"]])


def _tags(settings: Settings, state: RunState, limit: int | None) -> dict[str, str]:
    """Returns the user's tracking tags, and the settings that a later command may change, which params cannot hold."""
    changeable = {
        "limit": limit,
        "workers": settings.workers,
        "max_cost": settings.max_cost,
        "model.price": state.price.model_dump(),
        "stages": {stage: {"price": price.model_dump()} for stage, price in state.stage_prices.items()},
        "dataset.path": settings.dataset.get("path"),
        "containment": state.containment,
        "thinkrun.version": state.thinkrun_version,
    }
    tracking_tags = {name: str(value) for name, value in settings.tracking.tags.items()}
    return flatten(changeable) | tracking_tags
