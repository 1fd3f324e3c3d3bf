"""Refusing a sweep that could not run at all, and saying what the user should know before it starts."""

import importlib.util
from collections.abc import Collection, Sequence

import dspy

from thinkrun.modules import MACM, SelfConsistency
from thinkrun.modules.baselines.voting import chance_to_lead
from thinkrun.modules.pips.fitted import FittedSwitch

from ..engine.cell import Cell
from ..engine.parts import part_of, stages_of, uses_model
from ..engine.settings import JUDGE
from ..engine.sweep import Sweep
from ..errors import InputError
from ..models.batches.packing import service_key
from ..models.batches.providers import check_takes_batches
from ..models.client import model_key
from ..models.settings import StageModels
from ..notices import warn
from ..records.usage import STEP_SEPARATOR
from ..storage import process_lock_file
from ..store.run_files import check_format
from .model_checks import check_models

_WEAK_CONTAINMENT = {
    "seccomp": "This kernel has no Landlock, so programs can open no file and import only the common libraries.",
    "none": "Programs run unconfined: they can read your files and use the network.",
}


def check_ready(sweep: Sweep) -> None:
    cells = sweep.all_cells
    if any(cell.settings.runner.backend == "dask" for cell in cells) and not importlib.util.find_spec("distributed"):
        raise InputError('runner=dask needs an extra. Run pip install "thinkrun[dask]".')
    try:
        process_lock_file(sweep.output_dir / "locks")
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}. Change output_dir.") from error
    _check_each_stage_is_used(sweep)
    for cell in cells:
        check_format(cell.folder)
        cell.stage_models.model.check_key_name()
    _check_batches(sweep)
    check_models(sweep.models_called, sweep.output_dir, offline=sweep.offline)
    with_a_model = [cell for cell in cells if uses_model(cell.strategy)]
    if sweep.has_repeats:
        _check_repeats_would_differ(with_a_model)
    if sweep.race:
        _check_models_can_race(with_a_model)
    _warn_of_settings(cells)


def no_such_stage(stage: str, known: Collection[str]) -> InputError:
    listed = f"The stages are: {', '.join(sorted(known))}." if known else "Nothing here calls a model."
    return InputError(f"There is no stage {stage} in this command. {listed}")


def warn_of_containment(level: str | None) -> None:
    if level and level in _WEAK_CONTAINMENT:
        warn(_WEAK_CONTAINMENT[level])


def switch_warning(strategy: dspy.Module, stage_models: StageModels) -> str | None:
    """Returns a warning if the strategy has a switch that was fitted on another model."""
    fitted = part_of(strategy, FittedSwitch)
    switches = [stage for stage in stages_of(strategy) if stage.rpartition(STEP_SEPARATOR)[2] == "switch"]
    names = sorted(stage_models.of(stage).name for stage in switches or ["switch"])
    if fitted and fitted.model not in names:
        return f"The switch was fitted on {fitted.model}, not {names[0]}, so it may route badly. Calibrate again."
    return None


def _check_each_stage_is_used(sweep: Sweep) -> None:
    """A model for a stage that no cell has is most likely a misspelling."""
    given = {stage for cell in sweep.all_cells for stage in cell.settings.stages}
    all_models = [*(cell.stage_models for cell in sweep.all_cells), *sweep.other_models]
    used = {stage for models in all_models for stage in models.stages}
    if unused := given - used:
        known = {stage for cell in sweep.all_cells for stage in stages_of(cell.strategy, cell.settings.dataset)}
        raise no_such_stage(min(unused), known)


def _check_batches(sweep: Sweep) -> None:
    if any(cell.uses_batches and cell.settings.runner.backend == "dask" for cell in sweep.cells):
        raise InputError("The workers of runner=dask cannot share batches. Leave out runner, or model.batch.")
    asked = set()
    for stage_models in sweep.models_called:
        for key, model in stage_models.by_key.items():
            if model.batch:
                service = service_key(model)
                as_typed = "judge" if key == f"stages.{JUDGE}" else key
                check_takes_batches(model, as_typed, may_ask=not sweep.offline and service not in asked)
                asked.add(service)


def _check_repeats_would_differ(cells: Sequence[Cell]) -> None:
    for cell in cells:
        if not _samples(cell):
            raise InputError(
                f"{cell.stage_models.model.label} is at temperature 0, so its repeats would be copies. "
                "Add model.temperature=0.7, or what its makers advise."
            )


def _samples(cell: Cell) -> bool:
    """Tells whether any call of the strategy is made at a temperature above 0, or at the server's own."""
    strategy = cell.strategy
    temperatures = [getattr(module, "temperature", None) for _, module in strategy.named_sub_modules()]
    temperatures += [stage.config.get("temperature") for stage in strategy.predictors()]
    if any(temperatures):
        return True
    models = [cell.stage_models.of(stage) for stage in stages_of(strategy)] or [cell.stage_models.model]
    return any(model.extra_body.get("temperature", model.temperature) != 0 for model in models)


def _check_models_can_race(cells: Sequence[Cell]) -> None:
    sets_with_a_local_model = set()
    for cell in cells:
        models = cell.stage_models.by_key.values()
        if any(model.engine == "local" for model in models):
            sets_with_a_local_model.add(frozenset(map(model_key, models)))
    if len(sets_with_a_local_model) > 1:
        raise InputError("Local models are loaded one at a time, so they cannot race. Serve them, or leave out race.")


def _warn_of_settings(cells: Sequence[Cell]) -> None:
    for level in {cell.containment for cell in cells}:
        warn_of_containment(level)
    warnings = [_sampling_warning(cell) for cell in cells]
    warnings += [switch_warning(cell.strategy, cell.stage_models) for cell in cells]
    for warning in dict.fromkeys(filter(None, warnings)):
        warn(warning)


def _sampling_warning(cell: Cell) -> str | None:
    """Returns a warning if a vote would not sample as the user is likely to expect."""
    if not isinstance(cell.strategy, SelfConsistency | MACM):
        return None
    keys = cell.settings.strategy
    model = cell.settings.model
    confidence = keys.get("confidence")
    if confidence and chance_to_lead(cell.strategy.samples - 1, 0) < confidence:
        return f"No vote can reach strategy.confidence={confidence} before its last sample. Raise budget.samples."
    temperature = keys.get("temperature")
    if temperature is None:
        if model.temperature == 0 and keys.get("samples", 1) > 1:
            return "At model.temperature=0, the samples of a vote will hardly differ. Leave it out."
    elif "temperature" in model.unsupported:
        return f"{model.label} takes no temperature, so strategy.temperature={temperature} is not sent."
    elif model.temperature not in (0, temperature):
        return f"strategy.temperature={temperature} is sent in place of model.temperature."
    return None
