"""Calls, tokens and seconds, added up."""

from collections.abc import Iterable, Mapping
from typing import Any

from thinkrun.modules.steps import Call, Step

Usage = dict[str, Any]

_COUNTS = ("calls", "input_tokens", "output_tokens", "reasoning_tokens", "truncated", "seconds")


def total(parts: Iterable[Mapping[str, Any]]) -> Usage:
    """A sum with an unknown term is unknown."""
    sums: Usage = dict.fromkeys(_COUNTS, 0)
    for part in parts:
        for name in _COUNTS:
            sums[name] = None if sums[name] is None or part[name] is None else sums[name] + part[name]
    return sums


def by_stage(parts: Iterable[tuple[str, Mapping[str, Any]]]) -> dict[str, Usage]:
    stages: dict[str, Usage] = {}
    for stage, part in parts:
        stages[stage] = total([stages[stage], part] if stage in stages else [part])
    return stages


def stage_usage(steps: Iterable[Step]) -> dict[str, Usage]:
    return by_stage(
        (step.stage, {**vars(step), "calls": 1, "reasoning_tokens": _reasoning_tokens(step)})
        for step in steps
        if isinstance(step, Call)
    )


def _reasoning_tokens(call: Call) -> int:
    """As the provider counts them; else the output tokens in proportion to the length of the thinking."""
    if call.reasoning_tokens or not call.thinking:
        return call.reasoning_tokens or 0
    return round((call.output_tokens or 0) * len(call.thinking) / (len(call.thinking) + len(call.reply)))
