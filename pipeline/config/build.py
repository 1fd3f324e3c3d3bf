"""From configurations to cells. Everything that can be refused is refused here, before any call."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import dspy

from thinkrun.modules import Learner, Sandbox, SandboxError

from ..engine.cell import Cell
from ..engine.metering import own_lm_refusal
from ..engine.parts import learned_keys, part_of, stages_of, uses_model
from ..engine.run_id import RunId
from ..engine.settings import JUDGE, Settings
from ..errors import InputError
from ..grading import Grader
from ..grading.answers import GoldGrader, for_dataset
from ..grading.named import grader_named
from ..grading.plans import PlanGrader
from ..records import NO_MODEL, Instance
from ..storage import digest
from ..tasks.questions.reader import Question
from .checks import check_gradable, check_suits
from .compose import CellConfig
from .datasets import Datasets
from .examples import chosen_examples, give_to_stages
from .files import prepare_process
from .identity import define
from .prompts import load_prompts
from .targets import instantiate

_FAULTS_SHOWN = 10

T = TypeVar("T")


class Builder:
    """Unless it `will_call`, it does not ask whether this machine and model could do the work."""

    def __init__(self, *, will_call: bool = True) -> None:
        self._datasets, self._will_call = Datasets(), will_call
        self._gradable: set[str] = set()
        self._examples: dict[str, tuple[list[Question], bool]] = {}

    def cells(self, configs: Sequence[CellConfig]) -> list[Cell]:
        """When any cell learns, all default to the test split, so that they stay paired."""
        strategies = _all_or_every_fault(self._strategy, configs)
        learns = any(part_of(one, Learner) or learned_keys(one) for one in strategies)
        learns |= any(are_of_the_dataset for _, are_of_the_dataset in self._examples.values())
        # A second file is there to be learned from, not to be scored.
        usual = ["test" if learns or config.settings.calibration_data else "all" for config in configs]
        settled = [
            with_settings(config, split=config.settings.split or split)
            for config, split in zip(configs, usual, strict=True)
        ]
        return _all_or_every_fault(self._cell, settled, strategies)

    def _strategy(self, config: CellConfig) -> dspy.Module:
        return build_strategy(config, self._examples_of(config)[0])

    def _examples_of(self, config: CellConfig) -> tuple[list[Question], bool]:
        settings = config.settings
        if not (settings.prompts.examples or settings.prompts.shots):
            return [], False
        instances, data_digest = self._datasets.all_instances(config)
        key = digest([dict(settings.prompts), settings.dataset, data_digest, settings.data_seed, settings.fit.share])
        if key not in self._examples:
            self._examples[key] = chosen_examples(settings, instances)
        return self._examples[key]

    def _cell(self, config: CellConfig, strategy: dspy.Module) -> Cell:
        settings, learner = config.settings, part_of(strategy, Learner)
        if learner and settings.split == "calibration":
            raise InputError(f"{config.choices['strategy']} learns from the calibration split. Use split=test.")
        if self._examples_of(config)[1] and settings.split != "test":
            raise InputError(
                "prompts.examples has questions of the calibration split, which must not be scored as well. "
                "Use split=test, or examples that are not in the dataset."
            )
        settings = settings.model_copy(update={"split": "test"}) if learner else settings
        labels = {
            "model": settings.model.label if uses_model(strategy) else NO_MODEL,
            "dataset": _dataset_label(config),
            "strategy": f"{config.choices['strategy']}"
            + f"({config.choices['voter']})" * ("voter" in settings.strategy),
        }
        ordered = self._datasets.ordered(config, settings.split or "all")
        if learned := learned_keys(strategy):
            ordered = [instance for instance in ordered if instance.problem.key not in learned]
        where = f"split={settings.split}" + " that was not learned from" * bool(learned)
        instances = _asked_for(ordered, settings, labels["dataset"], where)
        fit_limit = settings.fit.limit or learner.fit_limit if learner else None
        fit_instances = self.to_learn_from(config, fit_limit) if learner else []
        world = ordered[0].problem.world
        check_suits(strategy, labels, world)
        grader = config.objects.get("dataset.grader") or (
            PlanGrader() if world and settings.dataset["grader"] == "auto" else build_grader(settings.dataset)
        )
        whole, data_digest = self._datasets.all_instances(config)
        grader = for_dataset(grader, whole)
        stage_models = settings.stage_models(stages_of(strategy, settings.dataset))
        solvers = (model for key, model in stage_models.by_key.items() if key != f"stages.{JUDGE}")
        reads_images = not self._will_call or all(model.engine != "local" for model in solvers)
        asked = [
            data_digest,
            settings.dataset,
            reads_images,
            [one.id for one in instances.values()],
            fit_limit,
        ]
        if JUDGE in settings.stages and not isinstance(grader, GoldGrader):
            raise InputError(f"{labels['dataset']} has a grader of its own, which is never unsure. Leave out judge.")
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
            containment(strategy) if self._will_call else None,
            fit_instances,
            config.config_dir,
            config.choices,
            sample=config.sample,
        )

    def to_learn_from(self, config: CellConfig, limit: int | None) -> list[Instance]:
        if not (instances := self._datasets.ordered(config, "calibration")[:limit]):
            raise InputError(
                "The calibration split is empty, so there is nothing to learn from. Add data, or raise fit.share."
            )
        return instances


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


def build_strategy(config: CellConfig, examples: Sequence[Question] = ()) -> dspy.Module:
    prepare_process(config.config_dir)
    if (strategy := config.objects.get("strategy")) is None:
        strategy = instantiate(config.settings.strategy, "strategy")
    elif isinstance(strategy, dspy.Module) and (
        any(dict(config.settings.prompts).values()) or part_of(strategy, Learner)
    ):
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
    give_to_stages(strategy, config.settings.prompts.system, examples)
    return strategy


def build_grader(dataset: dict[str, Any]) -> Grader:
    config, margins = dataset["grader"], (dataset["tolerance"], dataset.get("margin"))
    grader = instantiate(config, "dataset.grader") if isinstance(config, dict) else grader_named(str(config), *margins)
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
    if choice == "hub" and "repo" in dataset:
        choice = "-".join(filter(None, [str(dataset["repo"]).rpartition("/")[2], dataset.get("subset")]))
    elif choice == "file" and "path" in dataset:
        choice = Path(str(dataset["path"]).removesuffix(".gz")).absolute().stem
    return str(dataset["name"] or choice)
