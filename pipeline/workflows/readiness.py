"""Refusing what could not run at all, and saying what the user should know first."""

import importlib.util
from collections.abc import Sequence

from thinkrun.modules import MACM, SelfConsistency
from thinkrun.modules.pips.fitted import FittedSwitch

from ..engine.cell import Cell
from ..engine.parts import part_of, uses_model
from ..engine.run_id import as_file_name
from ..engine.settings import Settings
from ..errors import InputError
from ..models.settings import ModelSettings
from ..notices import note, warn
from ..storage import presence

_WEAK_CONTAINMENT = {
    "seccomp": "This kernel has no Landlock, so programs can open no file and import only the common libraries.",
    "none": "Programs run unconfined: they can read your files and use the network.",
}


def check_ready(cells: Sequence[Cell]) -> None:
    first = cells[0].settings
    for key in ("max_cost", "output_dir", "offline"):
        if any(getattr(cell.settings, key) != getattr(first, key) for cell in cells):
            raise InputError(f"{key} holds for the whole command and cannot be swept. Give it one value.")
    if any(cell.settings.runner.backend == "dask" for cell in cells) and not importlib.util.find_spec("distributed"):
        raise InputError('runner=dask needs an extra. Run pip install ".[dask]" in the thinkrun folder.')
    try:
        presence(first.output_dir / "locks")
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}. Change output_dir.") from error
    for cell in cells:
        cell.called_model.check_key_name()
    models = [cell.called_model for cell in cells if uses_model(cell.strategy)]
    for model in {model.name + str(model.api_key_env): model for model in models}.values():
        check_model(model, first)
    for level in {cell.containment for cell in cells}:
        warn_of_containment(level)
    for doubt in dict.fromkeys(doubt(cell) for doubt in (_sampling_doubt, _switch_doubt) for cell in cells):
        if doubt:
            warn(doubt)


def check_model(model: ModelSettings, settings: Settings) -> None:
    """A model that has been run here before may need no key, so it is refused only when the cache lacks a reply."""
    model.check_key_name()
    if not settings.offline and not any(settings.output_dir.glob(f"runs/{as_file_name(model.label)}-*")):
        model.check_ready()
    if model.notice:
        note(model.notice)


def warn_of_containment(level: str | None) -> None:
    if level and level in _WEAK_CONTAINMENT:
        warn(_WEAK_CONTAINMENT[level])


def _switch_doubt(cell: Cell) -> str | None:
    fitted, name = part_of(cell.strategy, FittedSwitch), cell.settings.model.name
    if fitted and fitted.model != name:
        return f"The switch was fitted on {fitted.model}, not {name}, so it may route badly. Calibrate again."
    return None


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
