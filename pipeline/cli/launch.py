"""Running the cells of a command: here, one after another, or as jobs of a Hydra launcher."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from thinkrun.modules.pips.fitted import FittedSwitch

from ..console import complain, note, warn
from ..errors import INCOMPLETE, InputError
from ..runs.cell import Cell
from ..runs.parts import part_of, uses_model
from ..runs.run import Outcome, run_cell
from ..runs.sweep import Sweep, comparison, print_closing
from ..tracking import Tracker
from ..tracking.views import Figures
from .build import Builder
from .compose import CellConfig, Composer

_WEAK_CONTAINMENT = {
    "seccomp": "This kernel has no Landlock, so programs can open no file and import only the common libraries.",
    "none": "Programs run unconfined: they can read your files and use the network.",
}


def check_ready(cells: Sequence[Cell]) -> None:
    """Refuse what could not run at all, and say what the user should know first."""
    models = [cell.called_model for cell in cells if uses_model(cell.strategy)]
    for model in models:
        model.check_ready()
    try:
        cells[0].settings.output_dir.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {error.filename}: {error.strerror}. Change output_dir.") from error
    for notice in dict.fromkeys(model.notice for model in models if model.notice):
        note(notice)
    for level in _WEAK_CONTAINMENT.keys() & {str(cell.containment) for cell in cells}:
        warn(_WEAK_CONTAINMENT[level])
    for fitted_on, model_name in dict.fromkeys(
        (fitted.model, cell.settings.model.name) for cell in cells if (fitted := part_of(cell.strategy, FittedSwitch))
    ):
        if fitted_on != model_name:
            warn(f"The switch was fitted on {fitted_on}, not {model_name}, so it may route badly. Calibrate again.")


def launch(composer: Composer, configs: Sequence[CellConfig], cells: Sequence[Cell]) -> int:
    """Run every cell, print the table, and return the exit status."""
    sweep = Sweep.of(cells)
    check_ready(cells)
    tracker = Tracker(cells[0].settings.output_dir)
    outcomes = run_all(composer, configs, cells, sweep, tracker)
    print_closing(cells, outcomes)
    status = max(outcome.exit_status for outcome in outcomes)
    if sweep.view:
        tracker.log(sweep.view, Figures(complete=not status, tables={"comparison.json": comparison(cells, outcomes)}))
    return close(tracker, status)


def run_all(
    composer: Composer, configs: Sequence[CellConfig], cells: Sequence[Cell], sweep: Sweep, tracker: Tracker
) -> list[Outcome]:
    if composer.master.hydra.launcher._target_.endswith(".BasicLauncher"):
        return sweep.run_here(cells, tracker)
    return _run_as_jobs(composer, configs, sweep)


def close(tracker: Tracker, status: int) -> int:
    if problem := tracker.close():
        complain(problem)
        return status or INCOMPLETE
    return status


def _run_as_jobs(composer: Composer, configs: Sequence[CellConfig], sweep: Sweep) -> list[Outcome]:
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=HydraContext(composer.loader, Callbacks(composer.master)),
        task_function=partial(_job, configs, sweep),
        config=composer.master,
    )
    return [job.return_value for job in launcher.launch([config.overrides for config in configs], initial_job_idx=0)]


def _job(configs: Sequence[CellConfig], sweep: Sweep, _: DictConfig) -> Outcome:
    cell = Builder().cell(configs[HydraConfig.get().job.num])
    tracker = Tracker(cell.settings.output_dir)
    outcome = run_cell(cell, sweep.cap, tracker, sweep.view)
    if (problem := tracker.close()) and not outcome.problem:
        return replace(outcome, problem=problem, exit_status=INCOMPLETE)
    return outcome
