"""From the steps of an attempt to what is stored of them."""

from collections.abc import Iterable
from typing import cast

from thinkrun.modules.steps import Call, Step

from ..records import StoredStep
from ..records.usage import Usage, by_stage


def stage_usage(steps: Iterable[Step]) -> dict[str, Usage]:
    """Returns what the model calls among these steps used, by stage."""
    return by_stage((step.stage, _call_usage(step)) for step in steps if isinstance(step, Call))


def stored_steps(steps: Iterable[Step]) -> list[StoredStep]:
    """Returns the steps as a journal keeps them, in the order in which they started."""
    return [as_stored(step) for step in sorted(steps, key=lambda step: step.started)]


def as_stored(step: Step) -> StoredStep:
    return cast(StoredStep, vars(step))


def _call_usage(call: Call) -> Usage:
    return Usage.model_validate(vars(call) | {"calls": 1, "reasoning_tokens": _reasoning_tokens(call)})


def _reasoning_tokens(call: Call) -> int:
    """Returns the provider's count, or else the output tokens in proportion to the length of the thinking."""
    if call.reasoning_tokens:
        return call.reasoning_tokens
    if not call.thinking:
        return 0
    output_tokens = call.output_tokens or 0
    output_length = len(call.thinking) + len(call.reply)
    return round(output_tokens * len(call.thinking) / output_length)
