"""Tuning a strategy's prompts on the calibration split, and comparing before and after on the test split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..config.build import Builder, with_keys, with_settings
from ..config.compose import CellConfig, Composer
from ..config.identity import model_definition
from ..config.keys import Keys, spell_value
from ..config.prompts import Prompts, stage_prompts
from ..engine import optimizing
from ..engine.cell import Cell
from ..engine.sweep import Sweep
from ..errors import InputError
from ..models.client import ModelClient, Models
from ..models.settings import StageModels
from ..notices import note
from ..records import Instance
from ..reports.comparisons import Comparison, compare_all
from ..reports.panels import panels_of
from ..reports.results import Results
from ..storage import digest, locked, write_atomically
from .launch import launch
from .readiness import check_ready

_FIT_LIMIT = 100


@dataclass(frozen=True)
class Optimization:
    """What `optimize` returns.

    Attributes:
        path: The tuned prompts, for `prompts.path`.
        learned_from: How many calibration instances they were tuned on.
        paid: The dollars that the tuning took.
        gain: How the tuned prompts compare with the original ones, if both runs are complete.
    """

    path: Path
    learned_from: int
    paid: float | None
    gain: Comparison | None
    results: Results


def optimize(keys: Keys, optimizer: str, effort: int) -> Optimization:
    config = _only_config(keys, effort)
    settings = config.settings
    builder = Builder()
    [before] = builder.cells([config])
    _check_can_be_tuned(before)
    instances = builder.to_learn_from(config, settings.fit.limit or _FIT_LIMIT)
    stages = list(before.stage_models.stages)
    if optimizer == "gepa":
        stages.append(optimizing.REFLECTION)
    stage_models = settings.stage_models(stages)
    path = _path_of_prompts(before, stage_models, [optimizer, effort, len(instances)])
    tuning = {path.parent: stage_models}

    sweep = Sweep.of([before], tuning)
    client = Models(sweep.output_dir, settings.workers, sweep.cap, sweep.offline).client(stage_models, path.parent)
    check_ready(sweep)
    with locked(path.with_name(".lock")):
        if not path.exists():
            _tune(before, instances, client, optimizer, effort, path)

    tuned = with_settings(config, prompts=settings.prompts.model_copy(update={"path": str(path)}))
    command = config.command.with_key("prompts.path", spell_value("prompts.path", path)) if config.command else None
    [after] = builder.cells([replace(tuned, command=command, swept={"prompts": "after"})])
    if stage_prompts(after.strategy) == stage_prompts(before.strategy):
        note("The optimizer found nothing better, so the saved prompts are those that it started from.")
    results = launch(Sweep.of([before, after], tuning), as_latest=True)
    return Optimization(path, len(instances), client.account().paid, _gain(results), results)


def _only_config(keys: Keys, effort: int) -> CellConfig:
    [config, *others] = Composer(keys).cells()
    if others or config.settings.split not in (None, "test") or effort < 1:
        raise InputError(
            "optimize takes one cell and an --effort of 1 or more, and uses both splits. Leave out -m and split."
        )
    config.settings.refuse_repeats_and_race("optimize")
    return replace(with_keys(config, split="test"), swept={"prompts": "before"})


def _check_can_be_tuned(cell: Cell) -> None:
    prompts = cell.settings.prompts
    if cell.settings.steps or not cell.spec.is_scored:
        raise InputError("optimize needs gold answers, and takes no cascade.path. Tune the cells of a cascade instead.")
    if cell.fit_instances or cell.instances[0].problem.world or prompts.path or prompts.examples:
        raise InputError(
            "optimize takes a strategy that answers questions and learns nothing else, with no prompts.path "
            "or prompts.examples."
        )


def _path_of_prompts(cell: Cell, stage_models: StageModels, options: list[object]) -> Path:
    """Returns a path that the same command always gives, so that it tunes only once."""
    deciding = [cell.spec.fingerprint, *options]
    if reflection := stage_models.stages.get(optimizing.REFLECTION):
        deciding.append(model_definition(reflection))
    name = f"{cell.spec.choices['strategy']}-{digest(deciding)[:12]}"
    return cell.settings.output_dir / "prompts" / name / "prompts.json"


def _tune(
    cell: Cell, instances: Sequence[Instance], client: ModelClient, optimizer: str, effort: int, path: Path
) -> None:
    tuned = optimizing.optimize(cell, instances, client, optimizer, effort)
    prompts = Prompts(
        strategy=str(cell.spec.choices["strategy"]),
        model=cell.settings.model.name,
        optimizer=optimizer,
        stages=stage_prompts(tuned),
        learned_from={instance.id: instance.problem.key for instance in instances},
    )
    write_atomically(path, prompts.model_dump_json(indent=2, exclude_none=True) + "\n")


def _gain(results: Results) -> Comparison | None:
    if any(outcome.problem for outcome in results.outcomes):
        return None
    comparisons, _ = compare_all(panels_of(results.stored), None)
    return comparisons[0] if comparisons else None
