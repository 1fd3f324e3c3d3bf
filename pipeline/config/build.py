"""From configurations to cells. Everything that can be refused is refused here, before any call."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import dspy
import pydantic

from thinkrun.modules import Learner, Sandbox, SandboxError

from ..engine.cell import Cell
from ..engine.metering import own_lm_refusal
from ..engine.parts import learned_keys, part_of, stages_of, uses_model
from ..engine.run_id import RunId
from ..engine.settings import Settings
from ..errors import InputError
from ..grading import Grader
from ..grading.named import grader_named
from ..grading.plans import PlanGrader
from ..records import NO_MODEL, Instance
from ..storage import digest
from ..tasks.selection import select
from .checks import check_gradable, check_suits, checked_instances, warn_of_two_golds
from .compose import CellConfig, explain_invalid
from .files import prepare_process
from .identity import define, instances_digest
from .prompts import load_prompts

NOT_FOR_LOADERS = ("name", "grader", "tolerance", "tag_algorithmic")
_FAULTS_SHOWN = 10

T = TypeVar("T")


def instantiate(config: Any, key: str) -> Any:
    """Call each `_target_`. Hydra's own function would interpolate the resolved values a second time."""
    if isinstance(config, list):
        return [instantiate(item, key) for item in config]
    if not isinstance(config, dict):
        return config
    arguments = {name: instantiate(value, f"{key}.{name}") for name, value in config.items() if name != "_target_"}
    if "_target_" not in config:
        return arguments
    try:
        target = pkgutil.resolve_name(str(config["_target_"]))
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise InputError(
            f"Cannot import {config['_target_']} ({error}). Keep its file in the --config-dir folder."
        ) from error
    try:
        return target(**arguments)
    except pydantic.ValidationError as error:
        raise InputError(explain_invalid(error, "sandbox" if target is Sandbox else key)) from error
    except (TypeError, ValueError, OSError) as error:
        raise InputError(f"{key.rpartition('.')[2]}: {error}") from error


class Builder:
    """Cells that share a dataset share one copy of it."""

    def __init__(self) -> None:
        self._datasets: dict[object, tuple[list[Instance], str] | InputError] = {}
        self._orders: dict[tuple[object, str, int], list[Instance]] = {}
        self._gradable: set[str] = set()

    def cells(self, configs: Sequence[CellConfig]) -> list[Cell]:
        """When any cell learns, all default to the test split, so that they stay paired."""
        strategies = _all_or_every_fault(build_strategy, configs)
        split = "test" if any(part_of(one, Learner) or learned_keys(one) for one in strategies) else "all"
        settled = [with_settings(config, split=config.settings.split or split) for config in configs]
        return _all_or_every_fault(self._cell, settled, strategies)

    def _cell(self, config: CellConfig, strategy: dspy.Module) -> Cell:
        settings, learner = config.settings, part_of(strategy, Learner)
        if learner and settings.split == "calibration":
            raise InputError(f"{config.choices['strategy']} learns from the calibration split. Use split=test.")
        settings = settings.model_copy(update={"split": "test"}) if learner else settings
        labels = {
            "model": settings.model.label if uses_model(strategy) else NO_MODEL,
            "dataset": _dataset_label(config),
            "strategy": f"{config.choices['strategy']}"
            + f"({config.choices['voter']})" * ("voter" in settings.strategy),
        }
        ordered = self._ordered(config, settings.split or "all")
        if learned := learned_keys(strategy):
            ordered = [instance for instance in ordered if instance.problem.key not in learned]
        where = f"split={settings.split}" + " that was not learned from" * bool(learned)
        instances = _asked_for(ordered, settings, labels["dataset"], where)
        fit_limit = settings.fit.limit or learner.fit_limit if learner else None
        fit_instances = self.to_learn_from(config, fit_limit) if learner else []
        world = ordered[0].problem.world
        check_suits(strategy, labels, world)
        grader = config.live.get("dataset.grader") or (
            PlanGrader() if world and settings.dataset["grader"] == "auto" else build_grader(settings.dataset)
        )
        data_digest = self.dataset(config)[1]
        roster = settings.roster(stages_of(strategy, settings.dataset))
        reads_images = all(model.engine != "local" for model in roster.by_key.values())
        asked = [
            data_digest,
            settings.dataset,
            reads_images,
            [one.id for one in instances.values()],
            fit_limit,
        ]
        if (checked := digest([*asked, len(fit_instances)])) not in self._gradable:
            check_gradable(labels["dataset"], [*instances.values(), *fit_instances], grader, reads_images)
            self._gradable.add(checked)
        return Cell(
            RunId(labels, define(settings, strategy, grader, data_digest, fit_limit)),
            settings,
            strategy,
            grader,
            instances,
            config.swept,
            containment(strategy),
            fit_instances,
            config.config_dir,
            config.choices,
        )

    def to_learn_from(self, config: CellConfig, limit: int | None) -> list[Instance]:
        if not (instances := self._ordered(config, "calibration")[:limit]):
            raise InputError("The calibration split is empty, so there is nothing to learn from. Add data.")
        return instances

    def dataset(self, config: CellConfig) -> tuple[list[Instance], str]:
        """All its instances, and their digest."""
        loader = {name: value for name, value in config.settings.dataset.items() if name not in NOT_FOR_LOADERS}
        given = config.live.get("dataset")
        if (key := id(given) if given else digest(loader)) not in self._datasets:
            try:
                instances = checked_instances(given or instantiate(loader, "dataset"))
                warn_of_two_golds(instances)
                self._datasets[key] = instances, instances_digest(instances)
            except InputError as error:
                self._datasets[key] = error
        if isinstance(loaded := self._datasets[key], InputError):
            raise loaded
        return loaded

    def _ordered(self, config: CellConfig, split: str) -> list[Instance]:
        instances, seed = self.dataset(config)[0], config.settings.data_seed
        if (order := (id(instances), split, seed)) not in self._orders:
            self._orders[order] = select(instances, split, seed)
        return self._orders[order]


def _all_or_every_fault(build: Callable[..., T], *arguments: Sequence[Any]) -> list[T]:
    built, faults = [], dict[str, InputError]()
    for given in zip(*arguments, strict=True):
        try:
            built.append(build(*given))
        except InputError as error:
            faults[str(error)] = error
    if faults:
        more = [f"And {len(faults) - _FAULTS_SHOWN} more."] * (len(faults) > _FAULTS_SHOWN)
        raise InputError("\n".join([*list(faults)[:_FAULTS_SHOWN], *more])) from next(iter(faults.values()))
    return built


def _asked_for(ordered: list[Instance], settings: Settings, dataset: str, where: str) -> dict[int, Instance]:
    if not ordered:
        raise InputError(f"{dataset} has no instance in {where}. Change split, or add data.")
    if not settings.ids:
        return dict(enumerate(ordered[: settings.limit]))
    positions = {instance.id: position for position, instance in enumerate(ordered)}
    if missing := [name for name in settings.ids if name not in positions]:
        raise InputError(f'{dataset} has no instance "{missing[0]}" in {where}. Its ids are like "{ordered[0].id}".')
    return {position: ordered[position] for position in sorted(positions[name] for name in settings.ids)}


def with_settings(config: CellConfig, **changes: Any) -> CellConfig:
    return replace(config, settings=config.settings.model_copy(update=changes))


def build_strategy(config: CellConfig) -> dspy.Module:
    prepare_process(config.config_dir)
    if (strategy := config.live.get("strategy")) is None:
        strategy = instantiate(config.settings.strategy, "strategy")
    elif isinstance(strategy, dspy.Module) and (config.settings.prompts.path or part_of(strategy, Learner)):
        # The caller's object serves other cells too, and must stay as it was.
        strategy = strategy.deepcopy()
    if not isinstance(strategy, dspy.Module):
        raise InputError(
            "A strategy's _target_ must be a dspy.Module, such as a subclass of thinkrun.modules.Strategy."
        )
    if lm := part_of(strategy, dspy.BaseLM):
        raise InputError(own_lm_refusal(lm))
    if path := config.settings.prompts.path:
        load_prompts(strategy, str(config.choices["strategy"]), path)
    return strategy


def build_grader(dataset: dict[str, Any]) -> Grader:
    config, tolerance = dataset["grader"], dataset["tolerance"]
    grader = instantiate(config, "dataset.grader") if isinstance(config, dict) else grader_named(str(config), tolerance)
    if not isinstance(grader, Grader):
        raise InputError("A grader's _target_ must be a subclass of thinkrun.pipeline.grading.Grader.")
    return grader


def containment(strategy: dspy.Module) -> str | None:
    try:
        return sandbox.containment() if (sandbox := part_of(strategy, Sandbox)) else None
    except SandboxError as error:
        raise InputError(str(error)) from error


def _dataset_label(config: CellConfig) -> str:
    dataset, choice = config.settings.dataset, config.choices["dataset"]
    return str(
        dataset["name"] or (Path(str(dataset["path"])).stem if choice == "file" and "path" in dataset else choice)
    )
