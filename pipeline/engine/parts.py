"""What the runner needs to know about a strategy, which may be wrapped in others."""

from typing import Any, TypeVar

import dspy

from thinkrun.modules import Sandbox, SandboxError
from thinkrun.modules.steps import stage_name
from thinkrun.modules.strategy import QUESTIONS, WORLDS

from ..errors import InputError
from ..records.cascade import step_name
from ..records.usage import STEP_SEPARATOR
from .cascade import FittedCascade

T = TypeVar("T")


def part_of(strategy: dspy.Module, kind: type[T]) -> T | None:
    """Returns the strategy's first module, or attribute of a module, of this kind, or None if it has none."""
    for _, module in strategy.named_sub_modules():
        for part in (module, *vars(module).values()):
            if isinstance(part, kind):
                return part
    return None


def containment(strategy: dspy.Module, *, with_files: bool = False) -> str | None:
    """Returns the level at which this machine contains the strategy's programs, or None if it runs none."""
    sandbox = part_of(strategy, Sandbox)
    try:
        return sandbox.containment(with_files=with_files) if sandbox else None
    except SandboxError as error:
        raise InputError(str(error)) from error


def stages_of(strategy: dspy.Module, dataset: dict[str, Any] | None = None) -> set[str]:
    """Returns the names of the stages that can be given a model. The dataset's settings may add one that tags."""
    if isinstance(strategy, FittedCascade):
        names = set()
        for number, step in enumerate(strategy.strategies, start=1):
            names.add(step_name(number))
            names.update(f"{step_name(number)}{STEP_SEPARATOR}{stage}" for stage in stages_of(step))
    else:
        names = {stage_name(stage) for stage in strategy.predictors()}
    if dataset and dataset.get("tag_algorithmic"):
        names.add("tag")
    return names


def learned_keys(strategy: dspy.Module) -> frozenset[str]:
    """Returns the keys of the problems that a loaded switch, cascade or set of prompts was fitted on."""
    keys: set[str] = set()
    for _, module in strategy.named_sub_modules():
        keys.update(getattr(module, "learned_from", ()))
    return frozenset(keys)


def uses_model(strategy: dspy.Module) -> bool:
    """Returns whether the strategy calls a model, as any does unless it says otherwise."""
    return bool(getattr(strategy, "uses_model", True))


def asks_for_code(strategy: dspy.Module) -> bool:
    """Returns whether the strategy tells the model to write code, yet takes an answer in words too."""
    return any(getattr(module, "asks_for_code", False) for _, module in strategy.named_sub_modules())


def takes(strategy: dspy.Module) -> tuple[str, ...]:
    """Returns the kinds of problem that the strategy works on: questions, worlds or both.

    A plain DSPy module does not say, and is trusted with either kind.
    """
    if isinstance(strategy, FittedCascade):
        return tuple(kind for kind in (QUESTIONS, WORLDS) if all(kind in takes(step) for step in strategy.strategies))
    return getattr(strategy, "takes", (QUESTIONS, WORLDS))
