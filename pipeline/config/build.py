"""From configurations to cells. Everything that can be refused is refused here, before any call."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, get_args

import dspy

from thinkrun.modules import Learner

from ..engine.cell import Cell
from ..engine.parts import containment, learned_keys, part_of, stages_of, uses_model
from ..engine.scorer import Scorer
from ..engine.settings import JUDGE, Settings, Split
from ..engine.sources import StrategyAnswers
from ..errors import InputError
from ..grading import Grader
from ..grading.answers import GoldGrader, with_date_order
from ..grading.grade import NoGrader
from ..grading.judge import Judge
from ..grading.plans import PlanGrader
from ..models.settings import StageModels
from ..records import NO_MODEL, Instance
from ..records.run import folder_name
from ..storage import digest
from ..tasks.questions.reader import Question
from ..text import flatten
from .checks import check_gradable, check_needs_no_scores, check_strategy_suits_dataset
from .components import build_grader, build_strategy, step_configs
from .compose import CellConfig
from .datasets import Datasets, dataset_named_after
from .examples import chosen_examples
from .held_out import learns_from_the_calibration_split, not_learned_from
from .identity import define, fingerprint_of, spec_of

_FAULTS_SHOWN = 10

T = TypeVar("T")


class Builder:
    """Builds the cells of a command, loading and checking once what they share.

    Args:
        will_call: If false, it does not ask whether this machine and this model could do the work.
    """

    def __init__(self, *, will_call: bool = True) -> None:
        self._will_call = will_call
        self._datasets = Datasets()
        self._checked_as_gradable: set[str] = set()
        self._examples: dict[str, tuple[list[Question], bool]] = {}

    def cells(self, configs: Sequence[CellConfig]) -> list[Cell]:
        """Returns a cell for each configuration. If any cell learns, all default to the test split, to stay paired."""
        strategies = _all_or_every_fault(self._strategy, configs)
        any_learns = any(map(learns_from_the_calibration_split, strategies))
        any_has_examples_of_the_dataset = any(of_the_dataset for _, of_the_dataset in self._examples.values())
        configs = [_with_split(config, any_learns or any_has_examples_of_the_dataset) for config in configs]
        return _all_or_every_fault(self._cell, configs, strategies)

    def to_learn_from(self, config: CellConfig, limit: int | None) -> list[Instance]:
        """Returns the first instances of the calibration split."""
        instances = self._datasets.ordered(config, "calibration")[:limit]
        if not instances:
            raise InputError(
                "The calibration split is empty, so there is nothing to learn from. Add data, or raise fit.share."
            )
        return instances

    def _strategy(self, config: CellConfig) -> dspy.Module:
        return build_strategy(config, lambda part: self._examples_of(part)[0])

    def _examples_of(self, config: CellConfig) -> tuple[list[Question], bool]:
        """Returns the few-shot examples, and whether any is a question of the dataset."""
        settings = config.settings
        if not (settings.prompts.examples or settings.prompts.shots):
            return [], False
        instances, data_digest = self._datasets.all_instances(config)
        key = digest([dict(settings.prompts), settings.dataset, data_digest, settings.data_seed, settings.fit.share])
        if key not in self._examples:
            self._examples[key] = chosen_examples(settings, instances)
        return self._examples[key]

    def _cell(self, config: CellConfig, strategy: dspy.Module) -> Cell:
        learner = part_of(strategy, Learner)
        self._check_split(config, learns=learner is not None)
        if learner:
            config = with_settings(config, split="test")
        settings = config.settings
        labels = _labels(config, strategy)
        by_position = self._instances(config, strategy, labels["dataset"])
        instances = list(by_position.values())

        fit_limit = (settings.fit.limit or learner.fit_limit) if learner else None
        fit_instances = self.to_learn_from(config, fit_limit) if learner else []

        check_strategy_suits_dataset(strategy, labels, instances[0].problem.world)
        stage_models = settings.stage_models(stages_of(strategy, settings.dataset))
        scorer = self._scorer(config, labels, is_world=bool(instances[0].problem.world), learns=learner is not None)
        self._check_gradable(config, [*instances, *fit_instances], scorer.grader, stage_models)

        all_instances, data_digest = self._datasets.all_instances(config)
        has_files = any(instance.problem.files for instance in all_instances)
        definition = define(settings, strategy, scorer.grader, data_digest, fit_limit, has_files=has_files)
        tags_algorithmic = bool(settings.dataset.get("tag_algorithmic"))
        return Cell(
            spec=spec_of(labels, definition, config.choices, is_scored=not isinstance(scorer.grader, NoGrader)),
            settings=settings,
            source=StrategyAnswers(strategy, settings.seed, stage_models.prices, tags_algorithmic),
            scorer=scorer,
            by_position=by_position,
            stage_models=stage_models,
            prices=stage_models.prices,
            containment=containment(strategy, with_files=has_files) if self._will_call else None,
            command=config.command,
            swept=config.swept,
            fit_instances=fit_instances,
            # What learns is scored on one split only.
            other_splits=[] if learner else _folders_of_other_splits(settings, labels, definition),
            config_dir=config.config_dir,
            experiment_file=config.choices.get("experiment"),
            sample=config.sample,
        )

    def _check_split(self, config: CellConfig, *, learns: bool) -> None:
        """Refuses to score what is learned from."""
        split = config.settings.split
        if learns and split == "calibration":
            raise InputError(f"{config.choices['strategy']} learns from the calibration split. Use split=test.")
        has_examples_of_the_dataset = any(self._examples_of(part)[1] for part in (config, *step_configs(config)))
        if has_examples_of_the_dataset and split != "test":
            raise InputError(
                "prompts.examples has questions of the calibration split, which must not be scored as well. "
                "Use split=test, or examples that are not in the dataset."
            )

    def _instances(self, config: CellConfig, strategy: dspy.Module, dataset: str) -> dict[int, Instance]:
        """Returns the instances to score, each under its position in the split's order."""
        settings = config.settings
        ordered = self._datasets.ordered(config, settings.split or "all")
        where = f"split={settings.split}"
        remedy = "Change split, or add data."
        if learned_keys(strategy):
            ordered = not_learned_from(ordered, strategy)
            where += " that was not learned from"
            remedy = "Give it new questions."
        if not ordered:
            raise InputError(f"{dataset} has no instance in {where}. {remedy}")
        if not settings.ids:
            return dict(enumerate(ordered[: settings.limit]))
        positions = {instance.id: position for position, instance in enumerate(ordered)}
        for name in settings.ids:
            if name not in positions:
                raise InputError(f'{dataset} has no instance "{name}" in {where}. Its ids are like "{ordered[0].id}".')
        return {position: ordered[position] for position in sorted(positions[name] for name in settings.ids)}

    def _scorer(self, config: CellConfig, labels: dict[str, str], *, is_world: bool, learns: bool) -> Scorer:
        settings = config.settings
        grader = config.objects.get("dataset.grader")
        if grader is None:
            scores_plans = is_world and settings.dataset["grader"] == "auto"
            grader = PlanGrader() if scores_plans else build_grader(settings.dataset)
        all_instances, _ = self._datasets.all_instances(config)
        grader = with_date_order(grader, all_instances)
        # A user's own grader may need no gold.
        if not settings.has_gold and isinstance(grader, GoldGrader):
            check_needs_no_scores(settings, labels["strategy"], learns=learns)
            return Scorer(NoGrader())
        if JUDGE not in settings.stages:
            return Scorer(grader)
        if not isinstance(grader, GoldGrader):
            raise InputError(f"{labels['dataset']} has a grader of its own, which is never unsure. Leave out judge.")
        return Scorer(grader, Judge.for_unsure_grades(JUDGE))

    def _check_gradable(
        self, config: CellConfig, instances: list[Instance], grader: Grader, stage_models: StageModels
    ) -> None:
        """Check the instances against the grader and the models, once for all the cells that share them."""
        answering = [model for key, model in stage_models.by_key.items() if key != f"stages.{JUDGE}"]
        reads_images = not self._will_call or all(model.engine != "local" for model in answering)
        _, data_digest = self._datasets.all_instances(config)
        key = digest([data_digest, config.settings.dataset, reads_images, [instance.id for instance in instances]])
        if key not in self._checked_as_gradable:
            check_gradable(_dataset_label(config), instances, grader, reads_images)
            self._checked_as_gradable.add(key)


def with_settings(config: CellConfig, **changes: Any) -> CellConfig:
    """Returns a copy of the configuration with some settings changed."""
    return replace(config, settings=config.settings.model_copy(update=changes))


def with_keys(config: CellConfig, **changes: str | int | None) -> CellConfig:
    """Returns a copy of the configuration with some settings changed, and with those in its command too."""
    command = config.command
    for key, value in flatten(changes).items():
        command = command.with_key(key, value) if command else None
    return replace(with_settings(config, **changes), command=command)


def _with_split(config: CellConfig, sweep_learns: bool) -> CellConfig:
    """Gives the configuration its default split, unless it names one."""
    if config.settings.split:
        return config
    if sweep_learns:
        # The cell's command lacks the other cells, so it must name the split.
        return with_keys(config, split="test")
    # A second file is there to be learned from, not to be scored.
    return with_settings(config, split="test" if config.settings.calibration_data else "all")


def _all_or_every_fault(build: Callable[..., T], *arguments: Sequence[Any]) -> list[T]:
    """Returns `map(build, *arguments)`, or raise one error with the faults of them all."""
    built = []
    faults: dict[str, InputError] = {}
    for given in zip(*arguments, strict=True):
        try:
            built.append(build(*given))
        except InputError as error:
            faults[str(error)] = error
    if not faults:
        return built
    messages = list(faults)[:_FAULTS_SHOWN]
    if len(faults) > _FAULTS_SHOWN:
        messages.append(f"And {len(faults) - _FAULTS_SHOWN} more.")
    raise InputError("\n".join(messages)) from faults[messages[0]]


def _labels(config: CellConfig, strategy: dspy.Module) -> dict[str, str]:
    strategy_label = str(config.choices["strategy"])
    if "voter" in config.settings.strategy:
        strategy_label += f"({config.choices['voter']})"
    return {
        "model": config.settings.model_label if uses_model(strategy) else NO_MODEL,
        "dataset": _dataset_label(config),
        "strategy": strategy_label,
    }


def _dataset_label(config: CellConfig) -> str:
    dataset = config.settings.dataset
    choice = config.choices["dataset"]
    if dataset["name"]:
        return str(dataset["name"])
    if choice == "hub" and "repo" in dataset:
        repo_name = str(dataset["repo"]).rpartition("/")[2]
        return "-".join(filter(None, [repo_name, dataset.get("subset")]))
    if choice == "file" and "path" in dataset:
        return dataset_named_after(dataset["path"])
    return str(choice)


def _folders_of_other_splits(settings: Settings, labels: dict[str, str], definition: dict[str, Any]) -> list[Path]:
    others = [split for split in get_args(Split) if split != settings.split]
    fingerprints = [fingerprint_of(labels, definition | {"split": split}) for split in others]
    return [settings.output_dir / "runs" / folder_name(labels, fingerprint) for fingerprint in fingerprints]
