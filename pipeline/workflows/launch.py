"""Running the cells of a command: here, one after another, or as jobs of a Hydra launcher."""

import importlib.util
from collections.abc import Sequence

from thinkrun.modules import MACM, SelfConsistency
from thinkrun.modules.pips.fitted import FittedSwitch

from ..cli.closing import comparison, print_closing
from ..cli.console import complain, note, warn
from ..config.compose import CellConfig, Composer
from ..engine.cell import Cell, widest_by_run
from ..engine.parts import part_of, uses_model
from ..engine.run import Outcome
from ..engine.summary import describe_run
from ..engine.sweep import Sweep
from ..errors import INCOMPLETE, InputError
from ..models.settings import ModelSettings
from ..storage import presence
from ..store.stored import remember_sweep
from ..tracking import Tracker
from ..tracking.views import Figures
from .jobs import run_as_jobs

_WEAK_CONTAINMENT = {
    "seccomp": "This kernel has no Landlock, so programs can open no file and import only the common libraries.",
    "none": "Programs run unconfined: they can read your files and use the network.",
}


def check_ready(cells: Sequence[Cell]) -> None:
    """Refuse what could not run at all, and say what the user should know first."""
    if any(cell.settings.runner.backend == "dask" for cell in cells) and not importlib.util.find_spec("distributed"):
        raise InputError('runner=dask needs an extra. Run pip install ".[dask]" in the thinkrun folder.')
    try:
        presence(cells[0].settings.output_dir / "locks")
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}. Change output_dir.") from error
    models = [cell.called_model for cell in cells if uses_model(cell.strategy)]
    for model in {model.name + str(model.api_key_env): model for model in models}.values():
        check_model(model)
    for level in {cell.containment for cell in cells}:
        warn_of_containment(level)
    for doubt in dict.fromkeys(filter(None, map(_sampling_doubt, cells))):
        warn(doubt)
    for fitted_on, model_name in dict.fromkeys(
        (fitted.model, cell.settings.model.name) for cell in cells if (fitted := part_of(cell.strategy, FittedSwitch))
    ):
        if fitted_on != model_name:
            warn(f"The switch was fitted on {fitted_on}, not {model_name}, so it may route badly. Calibrate again.")


def _sampling_doubt(cell: Cell) -> str | None:
    strategy, model = cell.settings.strategy, cell.settings.model
    if not isinstance(cell.strategy, SelfConsistency | MACM):
        return None
    if (own := strategy.get("temperature")) is None:
        alike = model.temperature == 0 and strategy.get("samples", 1) > 1
        return "At model.temperature=0, the samples of a vote will hardly differ. Leave it out." if alike else None
    if "temperature" in model.unsupported:
        return f"{model.label} takes no temperature, so strategy.temperature={own} is not sent."
    overruled = model.temperature not in (0, own)
    return f"strategy.temperature={own} is sent in place of model.temperature." if overruled else None


def check_model(model: ModelSettings) -> None:
    model.check_ready()
    if model.notice:
        note(model.notice)


def warn_of_containment(level: str | None) -> None:
    if level and level in _WEAK_CONTAINMENT:
        warn(_WEAK_CONTAINMENT[level])


def launch(composer: Composer, configs: Sequence[CellConfig], cells: Sequence[Cell]) -> int:
    """Run every cell, print the table, and return the exit status."""
    sweep = Sweep.of(cells)
    check_ready(cells)
    remember(cells)
    tracker = Tracker(cells[0].settings.output_dir)
    return conclude(cells, run_all(composer, configs, cells, sweep, tracker), sweep, tracker)


def remember(cells: Sequence[Cell]) -> None:
    """As the latest sweep, which `report` reads."""
    widest = widest_by_run(cells)
    remember_sweep(cells[0].settings.output_dir, {cell.folder: describe_run(widest[cell.folder]) for cell in cells})


def conclude(cells: Sequence[Cell], outcomes: Sequence[Outcome], sweep: Sweep, tracker: Tracker) -> int:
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
    return run_as_jobs(composer, configs, cells, sweep)


def close(tracker: Tracker, status: int) -> int:
    if problem := tracker.close():
        complain(problem)
        return status or INCOMPLETE
    return status
