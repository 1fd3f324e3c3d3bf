"""Building the strategy and the grader that a configuration names."""

from collections.abc import Sequence
from typing import Any

import dspy

from thinkrun.modules import Learner, Sandbox, SandboxError

from ..engine.metering import own_lm_refusal
from ..engine.parts import part_of
from ..errors import InputError
from ..grading import Grader
from ..grading.named import grader_named
from ..tasks.questions.reader import Question
from .compose import CellConfig
from .examples import give_to_stages
from .files import prepare_process
from .prompts import load_prompts
from .targets import instantiate


def build_strategy(config: CellConfig, examples: Sequence[Question] = ()) -> dspy.Module:
    """Returns the cell's strategy, with any prompts and examples of the user's."""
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
    give_to_stages(strategy, prompts.system, examples)
    return strategy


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


def containment(strategy: dspy.Module) -> str | None:
    """Returns the level at which this machine contains the strategy's programs, or None if it runs none."""
    sandbox = part_of(strategy, Sandbox)
    try:
        return sandbox.containment() if sandbox else None
    except SandboxError as error:
        raise InputError(str(error)) from error
