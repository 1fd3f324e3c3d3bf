"""From configurations to cells. Everything that can be refused is refused here, before any call."""

import pkgutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import dspy
import pydantic

from thinkrun.modules import Learner, Sandbox, SandboxError

from ..engine.cell import NO_MODEL, Cell
from ..engine.metering import own_lm_refusal
from ..engine.parts import learned_keys, part_of, uses_model
from ..engine.settings import Settings
from ..errors import InputError
from ..grading import Grader
from ..grading.named import grader_named
from ..grading.plans import PlanGrader
from ..storage import digest
from ..tasks import Instance
from ..tasks.selection import select
from .checks import check_gradable, check_suits, checked_instances, warn_of_two_golds
from .compose import CellConfig, explain_invalid, prepare_process
from .identity import define, instances_digest
from .prompts import load_prompts

_NOT_FOR_LOADERS = ("name", "grader", "tolerance", "tag_algorithmic")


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
        self._datasets: dict[str, tuple[list[Instance], str]] = {}
        self._orders: dict[tuple[str, str, int], list[Instance]] = {}

    def cells(self, configs: Sequence[CellConfig]) -> list[Cell]:
        return [self.cell(config) for config in configs]

    def cell(self, config: CellConfig) -> Cell:
        strategy = build_strategy(config)
        learner = part_of(strategy, Learner)
        if learner and config.settings.split == "calibration":
            raise InputError(f"{config.choices['strategy']} learns from the calibration split. Use split=test.")
        settings = with_settings(config, split="test").settings if learner else config.settings
        labels = {
            "model": settings.model.label if uses_model(strategy) else NO_MODEL,
            "dataset": _dataset_label(config),
            "strategy": config.choices["strategy"],
        }
        if "voter" in settings.strategy:
            labels["strategy"] += f"({config.choices['voter']})"
        ordered, data_digest = self.ordered(settings, settings.split or "all")
        if learned := learned_keys(strategy):
            ordered = [instance for instance in ordered if instance.problem.key not in learned]
        instances = ordered[: settings.limit]
        if not instances:
            unseen = " that was not learned from" if learned else ""
            raise InputError(
                f"{labels['dataset']} has no instance in split={settings.split}{unseen}. Change split, or add data."
            )
        fit_limit = settings.fit.limit or learner.fit_limit if learner else None
        fit_instances = self.to_learn_from(settings, fit_limit) if learner else []
        world = instances[0].problem.world
        check_suits(strategy, labels, world)
        in_a_world = world and settings.dataset["grader"] == "auto"
        grader = PlanGrader() if in_a_world else build_grader(settings.dataset["grader"], settings.dataset["tolerance"])
        check_gradable(settings, labels["dataset"], [*instances, *fit_instances], grader)
        definition = define(settings, strategy, grader, data_digest, fit_limit)
        return Cell(
            settings,
            strategy,
            grader,
            instances,
            labels,
            config.swept,
            definition,
            containment(strategy),
            fit_instances,
            config.config_dir,
            config.choices,
        )

    def to_learn_from(self, settings: Settings, limit: int | None) -> list[Instance]:
        instances = self.ordered(settings, "calibration")[0][:limit]
        if not instances:
            raise InputError("The calibration split is empty, so there is nothing to learn from. Add data.")
        return instances

    def ordered(self, settings: Settings, split: str) -> tuple[list[Instance], str]:
        """A split of the dataset in its seeded order, and the digest of the whole dataset."""
        loader = {name: value for name, value in settings.dataset.items() if name not in _NOT_FOR_LOADERS}
        if (key := digest(loader)) not in self._datasets:
            instances = checked_instances(instantiate(loader, "dataset"))
            warn_of_two_golds(instances)
            self._datasets[key] = instances, instances_digest(instances)
        instances, data_digest = self._datasets[key]
        if (order := (key, split, settings.data_seed)) not in self._orders:
            self._orders[order] = select(instances, split, settings.data_seed)
        return self._orders[order], data_digest


def settle_split(configs: Sequence[CellConfig]) -> list[CellConfig]:
    """When any cell learns, all default to the test split, so that they stay paired."""
    learns = any(part_of(strategy, Learner) or learned_keys(strategy) for strategy in map(build_strategy, configs))
    return [with_settings(config, split=config.settings.split or ("test" if learns else "all")) for config in configs]


def with_settings(config: CellConfig, **changes: Any) -> CellConfig:
    return replace(config, settings=config.settings.model_copy(update=changes))


def build_strategy(config: CellConfig) -> dspy.Module:
    prepare_process(config.config_dir)
    strategy = instantiate(config.settings.strategy, "strategy")
    if not isinstance(strategy, dspy.Module):
        raise InputError(
            "A strategy's _target_ must be a dspy.Module, such as a subclass of thinkrun.modules.Strategy."
        )
    if lm := part_of(strategy, dspy.BaseLM):
        raise InputError(own_lm_refusal(lm))
    if path := config.settings.prompts.path:
        load_prompts(strategy, config.choices["strategy"], path)
    return strategy


def build_grader(config: Any, tolerance: float | None) -> Grader:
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
    return str(dataset["name"] or (Path(str(dataset["path"])).stem if choice == "file" else choice))
