"""What the runner needs to know about a strategy, which may be wrapped in others."""

from typing import Any, TypeVar

import dspy

from thinkrun.modules.steps import stage_name
from thinkrun.modules.strategy import QUESTIONS, WORLDS

T = TypeVar("T")


def part_of(strategy: dspy.Module, kind: type[T]) -> T | None:
    """The first module, or attribute of a module, of this kind."""
    held = (value for _, module in strategy.named_sub_modules() for value in (module, *vars(module).values()))
    return next((value for value in held if isinstance(value, kind)), None)


def stages_of(strategy: dspy.Module, dataset: dict[str, Any] | None = None) -> set[str]:
    """Those that can be given a model."""
    return {*map(stage_name, strategy.predictors()), *["tag"] * bool((dataset or {}).get("tag_algorithmic"))}


def learned_keys(strategy: dspy.Module) -> frozenset[str]:
    """The keys of the problems that a loaded switch or loaded prompts were fitted on."""
    held: list[Any] = [getattr(module, "learned_from", ()) for _, module in strategy.named_sub_modules()]
    return frozenset().union(*held)


def uses_model(strategy: dspy.Module) -> bool:
    return bool(getattr(strategy, "uses_model", True))


def asks_for_code(strategy: dspy.Module) -> bool:
    """Whether it tells the model to write code, yet takes an answer in words too."""
    return any(getattr(module, "asks_for_code", False) for _, module in strategy.named_sub_modules())


def takes(strategy: dspy.Module) -> tuple[str, ...]:
    """A plain DSPy module does not say, and is trusted with either kind."""
    return getattr(strategy, "takes", (QUESTIONS, WORLDS))
