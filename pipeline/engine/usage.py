"""What the calls of each stage used."""

from collections.abc import Iterable

from thinkrun.modules.steps import Call, Step

from ..grouping import grouped
from ..records.usage import Usage


def by_stage(parts: Iterable[tuple[str, Usage]]) -> dict[str, Usage]:
    """Sums pairs of a stage's name and a usage, giving one total for each stage."""
    totals = {}
    for stage, pairs in grouped(parts, lambda pair: pair[0]).items():
        totals[stage] = Usage.total(usage for _, usage in pairs)
    return totals


def stage_usage(steps: Iterable[Step]) -> dict[str, Usage]:
    """Returns what the model calls among these steps used, by stage."""
    return by_stage((step.stage, _call_usage(step)) for step in steps if isinstance(step, Call))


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
