"""What the calls of each stage used."""

from collections.abc import Iterable

from thinkrun.modules.steps import Call, Step

from ..grouping import grouped
from ..records.usage import Usage


def by_stage(parts: Iterable[tuple[str, Usage]]) -> dict[str, Usage]:
    return {stage: Usage.total(used for _, used in own) for stage, own in grouped(parts, lambda part: part[0]).items()}


def stage_usage(steps: Iterable[Step]) -> dict[str, Usage]:
    return by_stage((step.stage, _usage(step)) for step in steps if isinstance(step, Call))


def _usage(call: Call) -> Usage:
    """Reasoning is as the provider counts it; else the output tokens in proportion to the length of the thinking."""
    reasoning = call.reasoning_tokens or 0
    if call.thinking and not reasoning:
        reasoning = round((call.output_tokens or 0) * len(call.thinking) / (len(call.thinking) + len(call.reply)))
    return Usage.model_validate(vars(call) | {"calls": 1, "reasoning_tokens": reasoning})
