"""Building the strategy and the grader that a configuration names."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import dspy

from thinkrun.modules import Learner

from ..engine.cascade import FittedCascade
from ..engine.metering import own_lm_refusal
from ..engine.parts import part_of
from ..engine.settings import PromptSettings
from ..errors import InputError
from ..grading import Grader
from ..grading.named import grader_named
from ..notices import warn
from ..tasks.questions.reader import Question
from .cascade_steps import read_cascade
from .compose import CellConfig
from .examples import give_to_stages
from .files import prepare_process
from .prompts import load_prompts
from .targets import instantiate
from .wording import prompts_digest

ExamplesOf = Callable[[CellConfig], Sequence[Question]]  # chooses the few-shot examples of a cell, or of a step


def build_strategy(config: CellConfig, examples_of: ExamplesOf = lambda config: ()) -> dspy.Module:
    """Returns the cell's strategy, with any prompts and examples of the user's."""
    if config.settings.steps:
        return _build_cascade(config, examples_of)
    prepare_process(config.config_dir)
    prompts = config.settings.prompts
    strategy = config.objects.get("strategy")
    if strategy is None:
        strategy = instantiate(config.settings.strategy, "strategy")
    elif isinstance(strategy, dspy.Module) and (any(dict(prompts).values()) or part_of(strategy, Learner)):
        # The caller's object serves other cells too, and must stay as it was.
        strategy = strategy.deepcopy()
    if not isinstance(strategy, dspy.Module):
        raise InputError(
            "A strategy's _target_ must be a dspy.Module, such as a subclass of thinkrun.modules.Strategy."
        )
    if lm := part_of(strategy, dspy.BaseLM):
        raise InputError(own_lm_refusal(lm))
    if prompts.path:
        load_prompts(strategy, str(config.choices["strategy"]), prompts.path)
    give_to_stages(strategy, prompts.system, examples_of(config))
    return strategy


def step_configs(config: CellConfig) -> list[CellConfig]:
    """Returns, for each step of a cascade from a file, the configuration with that step's strategy and prompts."""
    configs = []
    for step in config.settings.steps.values():
        changes = {"strategy": step["strategy"], "prompts": PromptSettings(**step["prompts"]), "seed": step["seed"]}
        settings = config.settings.model_copy(update=changes)
        configs.append(replace(config, settings=settings, choices=config.choices | {"strategy": step["name"]}))
    return configs


def _build_cascade(config: CellConfig, examples_of: ExamplesOf) -> FittedCascade:
    path = config.settings.strategy["path"]
    steps = step_configs(config)
    strategies = []
    for number, step in enumerate(steps, start=1):
        try:
            strategies.append(build_strategy(step, examples_of))
            if part_of(strategies[-1], Learner):
                raise InputError(f"{step.choices['strategy']} learns from a dataset first. Choose another strategy.")
        except InputError as error:
            raise InputError(f"In step {number} of {path}: {error}") from error
    file = read_cascade(path)
    for number, (keys, strategy) in enumerate(zip(file.steps, strategies, strict=True), start=1):
        if keys.get("wording") not in (None, prompts_digest(strategy, [], is_object=False)):
            warn(
                f"Step {number} of {path} has other prompts or examples than it was fitted with, after an edit or an "
                "upgrade, so its figures may not hold. Undo the edit, or run the sweep and fit it again."
            )
    return FittedCascade(strategies, [step.settings.seed for step in steps], file)


def build_grader(dataset: dict[str, Any]) -> Grader:
    """Returns the grader that the dataset's keys name: one of ours by its name, or a class by its `_target_`."""
    named = dataset["grader"]
    if isinstance(named, dict):
        grader = instantiate(named, "dataset.grader")
    else:
        grader = grader_named(str(named), dataset["tolerance"], dataset.get("margin"))
    if not isinstance(grader, Grader):
        raise InputError("A grader's _target_ must be a subclass of thinkrun.pipeline.grading.Grader.")
    return grader
