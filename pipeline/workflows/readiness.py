"""Refusing what could not run at all, and saying what the user should know first."""

import datetime
import importlib.util
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import dspy

from thinkrun.modules import MACM, SelfConsistency
from thinkrun.modules.baselines.voting import chance_to_lead
from thinkrun.modules.pips.fitted import FittedSwitch

from ..engine.cell import Cell
from ..engine.parts import part_of, stages_of, uses_model
from ..engine.run_id import as_file_name
from ..engine.settings import Settings
from ..errors import InputError
from ..models.client import model_key
from ..models.settings import ModelSettings, StageModels
from ..notices import note, warn
from ..storage import process_lock_file
from ..store.stored import StoredRun, check_format

_NEAR, _STALE = datetime.timedelta(days=45), datetime.timedelta(days=180)
_WEAK_CONTAINMENT = {
    "seccomp": "This kernel has no Landlock, so programs can open no file and import only the common libraries.",
    "none": "Programs run unconfined: they can read your files and use the network.",
}


def check_ready(cells: Sequence[Cell], more: Collection[StageModels] = ()) -> None:
    """`more` are the models of any other work that the command does."""
    first = cells[0].settings
    check_for_the_whole_command([cell.settings for cell in cells])
    if any(cell.settings.runner.backend == "dask" for cell in cells) and not importlib.util.find_spec("distributed"):
        raise InputError('runner=dask needs an extra. Run pip install "thinkrun[dask]".')
    try:
        process_lock_file(first.output_dir / "locks")
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}. Change output_dir.") from error
    models_by_folder = [*(cell.stage_models for cell in cells), *more]
    if unused := {stage for cell in cells for stage in cell.settings.stages} - {
        s for r in models_by_folder for s in r.stages
    }:
        raise no_such_stage(min(unused), {s for cell in cells for s in stages_of(cell.strategy, cell.settings.dataset)})
    for cell in cells:
        check_format(cell.folder)
        cell.stage_models.model.check_key_name()
    check_models([*filter(None, (cell.models_called for cell in cells)), *more], first)
    _check_repeats_and_race([cell for cell in cells if uses_model(cell.strategy)])
    _warn_of_another_protocol(cells)
    for level in {cell.containment for cell in cells}:
        warn_of_containment(level)
    for doubt in dict.fromkeys(
        [*map(_sampling_doubt, cells), *(switch_doubt(cell.strategy, cell.stage_models) for cell in cells)]
    ):
        if doubt:
            warn(doubt)


def check_for_the_whole_command(cells: Sequence[Settings]) -> None:
    for key in ("max_cost", "output_dir", "offline", "repeats", "race"):
        if any(getattr(settings, key) != getattr(cells[0], key) for settings in cells):
            raise InputError(f"{key} holds for the whole command and cannot be swept. Give it one value.")


def _check_repeats_and_race(cells: Sequence[Cell]) -> None:
    if greedy := next((cell for cell in cells if cell.settings.repeats > 1 and not _samples(cell)), None):
        raise InputError(
            f"{greedy.stage_models.model.label} is at temperature 0, so its repeats would be copies. "
            "Add model.temperature=0.7, or what its makers advise."
        )
    racing = [cell.stage_models.by_key.values() for cell in cells if cell.settings.race]
    if len({frozenset(map(model_key, own)) for own in racing if any(one.engine == "local" for one in own)}) > 1:
        raise InputError("Local models are loaded one at a time, so they cannot race. Serve them, or leave out race.")


def _warn_of_another_protocol(cells: Sequence[Cell]) -> None:
    if not (fresh := [cell for cell in cells if cell.settings.protocol and not cell.folder.exists()]):
        return
    runs = filter(None, map(StoredRun.if_any, fresh[0].settings.output_dir.glob("runs/*")))
    earlier = {run.folder.name.rpartition("-")[0] for run in runs if run.about.edition == 1}
    if any(cell.id.name.rpartition("-")[0] in earlier for cell in fresh):
        warn(
            "An earlier release ran such cells, but not by the paper's protocol. What that asks differently is paid "
            "for anew. To go on from the stored replies, add protocol=ours."
        )


def _samples(cell: Cell) -> bool:
    """Whether any call of the strategy is made at a temperature above 0, or at the server's own."""
    models = [cell.stage_models.of(stage) for stage in stages_of(cell.strategy)] or [cell.stage_models.model]
    chosen = [getattr(module, "temperature", None) for _, module in cell.strategy.named_sub_modules()]
    chosen += [stage.config.get("temperature") for stage in cell.strategy.predictors()]
    return any(chosen) or any(model.extra_body.get("temperature", model.temperature) != 0 for model in models)


def no_such_stage(stage: str, known: Collection[str]) -> InputError:
    listed = f"The stages are: {', '.join(sorted(known))}." if known else "Nothing here calls a model."
    return InputError(f"There is no stage {stage} in this command. {listed}")


def check_models(models_by_folder: Iterable[StageModels], settings: Settings, *, may_be_cached: bool = True) -> None:
    """A model that has been run here before may need no key, so it is refused only when the cache lacks a reply."""
    models = {
        (model.name, *model.variables()): model
        for stage_models in models_by_folder
        for model in stage_models.by_key.values()
    }
    for model in models.values():
        model.check_key_name()
        for warning in _of_its_dates(model):
            warn(warning)
        if model.extra_body.get("service_tier") == "ultrafast":
            warn(f"This service_tier costs more than usual. Make sure that the price of {model.label} is that tier's.")
        try:
            model.check_ready()
        except InputError:
            if not (settings.offline or (may_be_cached and _has_been_run(model, settings.output_dir))):
                raise
        if model.notice:
            note(model.notice)


def _has_been_run(model: ModelSettings, output_dir: Path) -> bool:
    runs = filter(None, map(StoredRun.if_any, output_dir.glob("runs/*")))
    params = (param for run in runs for param in run.params.items())
    in_stages = (value for key, value in params if key.startswith(("stages.", "dataset.judge")))
    return any(output_dir.glob(f"runs/{as_file_name(model.label)}-*")) or model.label in in_stages


def _of_its_dates(model: ModelSettings) -> Iterator[str]:
    today, dates = datetime.date.today(), model.dates
    successor = f" Its successor is model={model.successor}." * bool(model.successor)
    if dates.retires and dates.retires <= today:
        yield f"{model.label} was shut down on {dates.retires}, so only cached replies are left.{successor}"
        return
    if dates.retires and dates.retires <= today + _NEAR:
        yield f"{model.label} will be shut down on {dates.retires}.{successor}"
    if dates.price_changes and abs(dates.price_changes - today) <= _NEAR:
        tense = "changes" if today < dates.price_changes else "changed"
        yield f"The price of {model.label} {tense} on {dates.price_changes}. A run's cost is at the price of the day."
    if dates.priced and dates.priced < today - _STALE:
        yield f"The price of {model.label} is that of {dates.priced}. Check it, and correct it with model.price."


def warn_of_containment(level: str | None) -> None:
    if level and level in _WEAK_CONTAINMENT:
        warn(_WEAK_CONTAINMENT[level])


def switch_doubt(strategy: dspy.Module, stage_models: StageModels) -> str | None:
    fitted, name = part_of(strategy, FittedSwitch), stage_models.of("switch").name
    if fitted and fitted.model != name:
        return f"The switch was fitted on {fitted.model}, not {name}, so it may route badly. Calibrate again."
    return None


def _sampling_doubt(cell: Cell) -> str | None:
    strategy, model = cell.settings.strategy, cell.settings.model
    if not isinstance(cell.strategy, SelfConsistency | MACM):
        return None
    if (confidence := strategy.get("confidence")) and chance_to_lead(cell.strategy.samples - 1, 0) < confidence:
        return f"No vote can reach strategy.confidence={confidence} before its last sample. Raise budget.samples."
    if (own := strategy.get("temperature")) is None:
        alike = model.temperature == 0 and strategy.get("samples", 1) > 1
        return "At model.temperature=0, the samples of a vote will hardly differ. Leave it out." if alike else None
    if "temperature" in model.unsupported:
        return f"{model.label} takes no temperature, so strategy.temperature={own} is not sent."
    overruled = model.temperature not in (0, own)
    return f"strategy.temperature={own} is sent in place of model.temperature." if overruled else None
