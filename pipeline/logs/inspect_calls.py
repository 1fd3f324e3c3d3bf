"""The model calls of an Inspect sample: what they used, and what was said in them."""

import json
from collections.abc import Iterator
from typing import Any

from ..records import StoredCall
from ..records.usage import Charge, Usage, by_stage
from .inspect_format import Message, ModelUsage, Output, Sample
from .log import STAGE, UNKNOWN_USAGE, call_step


def calls_of(sample: Sample, model: str) -> tuple[dict[str, Usage], list[StoredCall]]:
    """Returns what the solver's calls used, by stage, and their steps. Each other model is a stage of its own."""
    calls = list(_calls_of_the_solver(sample))
    stages = by_stage((STAGE if name == model else name, usage) for name, usage in calls)
    steps = _steps(sample, [usage for _, usage in calls])
    if not stages and (steps or sample.model_usage):
        stages = {STAGE: _usage_without_events(sample, model, max(1, len(steps)))}
    return stages, steps


def _calls_of_the_solver(sample: Sample) -> Iterator[tuple[str, Usage]]:
    """Yields the model and the usage of each call that was answered.

    The sample's own total would include a grading model's calls, which are no part of what the answer cost.
    """
    for event in _events_outside_scorers(sample):
        if event.get("event") == "model" and not event.get("error"):
            output = Output.model_validate(event.get("output") or {})
            if output.choices:
                times = {"seconds": output.time or 0, "truncated": int(output.is_truncated)}
                yield str(event.get("model")), _usage(output.usage).model_copy(update=times)


def _events_outside_scorers(sample: Sample) -> Iterator[dict[str, Any]]:
    """Newer logs nest their events in spans. Older ones mark the beginning and the end of each step."""
    scoring_spans = []
    is_in_scoring_step = False
    for event in sample.events:
        kind = event.get("event")
        is_scorer = event.get("type") in ("scorers", "scorer")
        if kind == "span_begin" and (is_scorer or event.get("parent_id") in scoring_spans):
            scoring_spans.append(event.get("id", ""))
        elif kind == "step" and is_scorer:
            is_in_scoring_step = event.get("action") == "begin"
        elif not is_in_scoring_step and event.get("span_id") not in scoring_spans:
            yield event


def _usage_without_events(sample: Sample, model: str, calls: int) -> Usage:
    """The sample's `output` has the usage of the last call only."""
    is_only_call = calls == 1 and sample.output.usage is not None
    usage = sample.output.usage if is_only_call else sample.model_usage.get(model)
    return _usage(usage).model_copy(update={"calls": calls})


def _usage(usage: ModelUsage | None) -> Usage:
    """Converts the usage of one call. In thinkrun, the input includes cached tokens and the output reasoning."""
    if usage is None or not (usage.input_tokens or usage.output_tokens):
        return UNKNOWN_USAGE
    cached = usage.input_tokens_cache_read or 0
    written = usage.input_tokens_cache_write or 0
    input_tokens = usage.input_tokens + cached + written
    # Earlier releases of Inspect counted some providers' cached tokens in the input already, as the total shows.
    if usage.total_tokens == usage.input_tokens + usage.output_tokens:
        input_tokens = max(usage.input_tokens, cached + written)
    return Usage(
        calls=1,
        input_tokens=input_tokens,
        output_tokens=max(usage.output_tokens, usage.total_tokens - input_tokens),
        reasoning_tokens=usage.reasoning_tokens or 0,
        cached_tokens=cached,
        cache_write_tokens=written,
        charge=None if usage.total_cost is None else Charge(dollars=usage.total_cost),
    )


def _steps(sample: Sample, usages: list[Usage]) -> list[StoredCall]:
    """Returns a step for each reply in the conversation, with the messages that came since the reply before it."""
    turns: list[tuple[list[Message], Message]] = []
    unanswered: list[Message] = []
    for message in sample.messages:
        if message.role == "assistant" and message.source == "generate":
            turns.append((unanswered, message))
            unanswered = []
        else:
            unanswered.append(message)
    # A solver may make calls that leave no message, and then it is unknown which usage is whose.
    if len(usages) != len(turns):
        usages = [UNKNOWN_USAGE] * len(turns)
    steps = [_step(sample, prompt, reply, usage) for (prompt, reply), usage in zip(turns, usages, strict=True)]

    final = _final_reply(sample)
    if final and not (steps and steps[-1]["reply"] == final):
        steps.append(_step(sample, unanswered, Message(role="assistant", content=final), UNKNOWN_USAGE))
    if steps:
        steps[-1]["truncated"] = sample.output.is_truncated
    return steps


def _final_reply(sample: Sample) -> str:
    """Returns the text that Inspect's scorers read. Older logs have no `completion`."""
    output = sample.output
    text = output.completion or "".join(choice.message.text for choice in output.choices[:1])
    return resolved(text, sample)


def _step(sample: Sample, prompt: list[Message], reply: Message, usage: Usage) -> StoredCall:
    messages = [{"role": message.role, "content": _shown(message, sample)} for message in prompt]
    step = call_step(messages, _shown(reply, sample), usage, thinking=reply.thinking, truncated=bool(usage.truncated))
    if reply.tool_calls:
        step["tool_calls"] = [_in_chat_format(call.id, call.function, call.arguments) for call in reply.tool_calls]
    return step


def _in_chat_format(call_id: str, name: str, arguments: Any) -> dict[str, Any]:
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return {"id": call_id, "type": "function", "function": function}


def _shown(message: Message, sample: Sample) -> str:
    """Returns a message's text, with a word such as `[image]` in place of anything else."""
    texts = []
    for part in message.parts:
        if part.type == "text":
            texts.append(resolved(part.text, sample))
        elif part.type != "reasoning":
            texts.append(f"[{part.type}]")
    return "\n".join(texts)


def resolved(text: str, sample: Sample) -> str:
    """Returns the attachment that the text points to, or else the text itself."""
    if not text.startswith("attachment://"):
        return text
    return sample.attachments.get(text.removeprefix("attachment://"), text)
