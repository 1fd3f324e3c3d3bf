"""A server's side of each API: a chat completion in that API's form, in one piece and as the events of a stream.

tests/pipeline/models/test_sdk_types.py holds these against the providers' own SDKs.
"""

import json
import textwrap
import zlib
from contextlib import suppress
from typing import NamedTuple


def signature(thinking):
    """Returns what stands for a provider's signature on a piece of reasoning."""
    return f"signed-{zlib.crc32(thinking.encode())}"


def framed(api, event):
    """Returns an event as the text that goes over the connection."""
    data = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
    if api == "ollama":
        return f"{data}\n"
    if isinstance(event, dict) and "type" in event:
        return f"event: {event['type']}\ndata: {data}\n\n"
    return f"data: {data}\n\n"


def _pieces(text):
    """Splits a text into a few pieces, as a stream would."""
    size = max(7, len(text) // 3)
    return textwrap.wrap(text, size, expand_tabs=False, replace_whitespace=False, drop_whitespace=False)


def _read_choice(body):
    """Returns the text, thinking, tool calls and ending of a chat completion."""
    [choice] = body["choices"]
    message = choice["message"]
    return message["content"], message.get("reasoning_content"), message.get("tool_calls", []), choice["finish_reason"]


class _Counts(NamedTuple):
    """The tokens of a chat completion."""

    input: int
    output: int
    cached: int
    cache_write: int
    reasoning: int


def _read_counts(usage):
    details = usage.get("prompt_tokens_details", {})
    return _Counts(
        input=usage["prompt_tokens"],
        output=usage["completion_tokens"],
        cached=details.get("cached_tokens", 0),
        cache_write=details.get("cache_write_tokens", 0),
        reasoning=usage.get("completion_tokens_details", {}).get("reasoning_tokens", 0),
    )


def _parsed_arguments(call):
    """Returns a tool call's arguments as an object, or as the text that they are if that is no JSON."""
    arguments = call["function"]["arguments"]
    with suppress(ValueError):
        return json.loads(arguments)
    return arguments


# Chat completions


def _chat_events(body):
    text, thinking, calls, ending = _read_choice(body)
    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_content": piece} for piece in _pieces(thinking or "")]
    deltas += [{"content": piece} for piece in _pieces(text or "")]
    for index, call in enumerate(calls):
        deltas.append({"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]})
        pieces = _pieces(call["function"]["arguments"])
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": piece}}]} for piece in pieces]
    chunk = {name: body[name] for name in body.keys() - {"choices", "usage"}} | {"object": "chat.completion.chunk"}
    for delta in deltas:
        yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": ending}]}
    yield chunk | {"choices": [], "usage": body.get("usage")}
    yield "[DONE]"


# OpenAI's Responses


def _responses_reply(body):
    text, thinking, calls, ending = _read_choice(body)
    reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(ending)
    if reason:
        status = "incomplete"
    elif ending in ("stop", "tool_calls"):
        status = "completed"
    else:
        status = "cancelled"
    reply = {
        "id": "resp_1",
        "object": "response",
        "created_at": 0,
        "model": "mock",
        "output": _responses_output(text, thinking, calls),
        "status": status,
        "incomplete_details": {"reason": reason} if reason else None,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "service_tier": body.get("service_tier"),
    }
    if "usage" in body:
        counts = _read_counts(body["usage"])
        reply["usage"] = {
            "input_tokens": counts.input,
            "output_tokens": counts.output,
            "total_tokens": counts.input + counts.output,
            "input_tokens_details": {"cached_tokens": counts.cached, "cache_write_tokens": counts.cache_write},
            "output_tokens_details": {"reasoning_tokens": counts.reasoning},
        }
    return reply


def _responses_output(text, thinking, calls):
    output = []
    if thinking:
        summary = [{"type": "summary_text", "text": thinking}]
        output.append({"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": signature(thinking)})
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        output.append({"type": "message", "id": "m_1", "role": "assistant", "status": "completed", "content": content})
    for call in calls:
        output.append({"type": "function_call", "id": f"fc_{call['id']}", "call_id": call["id"], **call["function"]})
    return output


def response_events(reply):
    """Returns the events that stream a reply of the Responses API."""
    events = [{"type": "response.created", "response": reply | {"output": [], "status": "in_progress", "usage": None}}]
    for index, item in enumerate(reply["output"]):
        events.extend(_responses_item_events(index, item))
    outcome = reply["status"] if reply["status"] in ("completed", "incomplete") else "failed"
    events.append({"type": f"response.{outcome}", "response": reply})
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def _responses_item_events(index, item):
    empty_fields = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
    yield {"type": "response.output_item.added", "output_index": index, "item": item | empty_fields}
    in_item = {"output_index": index, "item_id": item.get("id")}
    if item["type"] == "message":
        for number, part in enumerate(item["content"]):
            in_part = in_item | {"content_index": number}
            yield {"type": "response.content_part.added", **in_part, "part": part | {"text": ""}}
            for piece in _pieces(part["text"]):
                yield {"type": "response.output_text.delta", **in_part, "delta": piece, "logprobs": []}
    for piece in _pieces(item.get("arguments", "")):
        yield {"type": "response.function_call_arguments.delta", **in_item, "delta": piece}
    yield {"type": "response.output_item.done", "output_index": index, "item": item}


# Anthropic's Messages


def _anthropic_reply(body):
    text, thinking, calls, ending = _read_choice(body)
    content = []
    if thinking:
        content.append({"type": "thinking", "thinking": thinking, "signature": signature(thinking)})
    if text:
        content.append({"type": "text", "text": text})
    for call in calls:
        name = call["function"]["name"]
        content.append({"type": "tool_use", "id": call["id"], "name": name, "input": _parsed_arguments(call)})
    endings = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use", "content_filter": "refusal"}
    reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": "mock", "content": content}
    reply |= {"stop_reason": endings.get(ending, ending), "stop_sequence": None}
    if "usage" in body:
        counts = _read_counts(body["usage"])
        reply["usage"] = {
            "input_tokens": counts.input - counts.cached - counts.cache_write,
            "output_tokens": counts.output,
            "cache_read_input_tokens": counts.cached,
            "cache_creation_input_tokens": counts.cache_write,
            "output_tokens_details": {"thinking_tokens": counts.reasoning},
        }
    return reply


def _anthropic_events(reply):
    usage = reply.get("usage", {})
    first_usage = usage | {"output_tokens": 1} if usage else {}
    yield {"type": "message_start", "message": reply | {"content": [], "stop_reason": None, "usage": first_usage}}
    yield {"type": "ping"}
    for index, block in enumerate(reply["content"]):
        yield from _anthropic_block_events(index, block)
    last_usage = {name: usage[name] for name in usage.keys() & {"output_tokens", "output_tokens_details"}}
    yield {"type": "message_delta", "delta": {"stop_reason": reply["stop_reason"]}, "usage": last_usage}
    yield {"type": "message_stop"}


def _anthropic_block_events(index, block):
    kind = block["type"]
    if kind == "tool_use":
        arguments = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
        empty_fields = {"input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(arguments)]
    else:
        empty_fields = {kind: ""}
        deltas = [{"type": f"{kind}_delta", kind: piece} for piece in _pieces(block[kind])]
    if "signature" in block:
        empty_fields["signature"] = ""
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
    yield {"type": "content_block_start", "index": index, "content_block": block | empty_fields}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


# Ollama's own chat


def _ollama_reply(body):
    text, thinking, calls, ending = _read_choice(body)
    calls = [call | {"function": call["function"] | {"arguments": _parsed_arguments(call)}} for call in calls]
    counts = _read_counts(body["usage"])
    return {
        "message": {"role": "assistant", "content": text or "", "thinking": thinking or "", "tool_calls": calls},
        "done": True,
        "done_reason": "stop" if calls else ending,
        "prompt_eval_count": counts.input,
        "eval_count": counts.output,
    }


def _ollama_events(reply):
    message = reply["message"]
    for name in ("thinking", "content"):
        for piece in _pieces(message[name]):
            yield {"message": {"content": "", name: piece}, "done": False}
    for call in message["tool_calls"]:
        yield {"message": {"content": "", "tool_calls": [call]}, "done": False}
    yield reply | {"message": {"content": ""}}


# By API, the function from a chat completion to that API's reply, and the one from that reply to its events.
REPLY_IN = {"chat": dict, "responses": _responses_reply, "anthropic": _anthropic_reply, "ollama": _ollama_reply}
EVENTS = {"chat": _chat_events, "responses": response_events, "anthropic": _anthropic_events, "ollama": _ollama_events}
