"""A server's side of each protocol: a chat completion in that protocol's form, whole and as the events of a stream.

tests/pipeline/models/test_sdk_types.py holds these against the providers' own SDKs.
"""

import json
import textwrap
import zlib
from contextlib import suppress


def signature(thinking):
    return f"signed-{zlib.crc32(thinking.encode())}"


def _pieces(text):
    size = max(7, len(text) // 3)
    return textwrap.wrap(text, size, expand_tabs=False, replace_whitespace=False, drop_whitespace=False)


def _read(body):
    [choice] = body["choices"]
    message = choice["message"]
    return message["content"], message.get("reasoning_content"), message.get("tool_calls", []), choice["finish_reason"]


def _counts(usage):
    details = usage.get("prompt_tokens_details", {})
    thinking = usage.get("completion_tokens_details", {}).get("reasoning_tokens", 0)
    cached, written = details.get("cached_tokens", 0), details.get("cache_write_tokens", 0)
    return usage["prompt_tokens"], usage["completion_tokens"], cached, written, thinking


def _as_object(arguments):
    with suppress(ValueError):
        return json.loads(arguments)
    return arguments


def _chat_events(body):
    text, thinking, calls, ending = _read(body)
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


def _response(body):
    text, thinking, calls, ending = _read(body)
    output = []
    if thinking:
        summary = [{"type": "summary_text", "text": thinking}]
        output.append({"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": signature(thinking)})
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        output.append({"type": "message", "id": "m_1", "role": "assistant", "status": "completed", "content": content})
    output += [{"type": "function_call", "id": f"fc_{c['id']}", "call_id": c["id"], **c["function"]} for c in calls]
    reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(ending)
    status = "incomplete" if reason else "completed" if ending in ("stop", "tool_calls") else "cancelled"
    reply = {"id": "resp_1", "object": "response", "created_at": 0, "model": "mock", "output": output}
    reply |= {"status": status, "incomplete_details": reason and {"reason": reason}}
    reply |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "service_tier": body.get("service_tier")}
    if "usage" in body:
        read, written, cached, cache_write, reasoning = _counts(body["usage"])
        reply["usage"] = {
            "input_tokens": read,
            "output_tokens": written,
            "total_tokens": read + written,
            "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": cache_write},
            "output_tokens_details": {"reasoning_tokens": reasoning},
        }
    return reply


def response_events(reply):
    events = [{"type": "response.created", "response": reply | {"output": [], "status": "in_progress", "usage": None}}]
    for index, item in enumerate(reply["output"]):
        place = {"output_index": index}
        opened = item | {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
        events.append({"type": "response.output_item.added", **place, "item": opened})
        within = place | {"item_id": item.get("id")}
        for number, part in enumerate(item["content"] if item["type"] == "message" else ()):
            of_part = within | {"content_index": number}
            events.append({"type": "response.content_part.added", **of_part, "part": part | {"text": ""}})
            for piece in _pieces(part["text"]):
                events.append({"type": "response.output_text.delta", **of_part, "delta": piece, "logprobs": []})
        for piece in _pieces(item.get("arguments", "")):
            events.append({"type": "response.function_call_arguments.delta", **within, "delta": piece})
        events.append({"type": "response.output_item.done", **place, "item": item})
    kind = reply["status"] if reply["status"] in ("completed", "incomplete") else "failed"
    events.append({"type": f"response.{kind}", "response": reply})
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def _message(body):
    text, thinking, calls, ending = _read(body)
    content = [{"type": "thinking", "thinking": thinking, "signature": signature(thinking)}] if thinking else []
    content += [{"type": "text", "text": text}] if text else []
    for call in calls:
        name, arguments = call["function"]["name"], _as_object(call["function"]["arguments"])
        content.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    endings = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use", "content_filter": "refusal"}
    reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": "mock", "content": content}
    reply |= {"stop_reason": endings.get(ending, ending), "stop_sequence": None}
    if "usage" in body:
        read, written, cached, cache_write, reasoning = _counts(body["usage"])
        reply["usage"] = {
            "input_tokens": read - cached - cache_write,
            "output_tokens": written,
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": cache_write,
            "output_tokens_details": {"thinking_tokens": reasoning},
        }
    return reply


def _message_events(reply):
    usage = reply.get("usage", {})
    opened = reply | {"content": [], "stop_reason": None, "usage": usage and usage | {"output_tokens": 1}}
    yield from ({"type": "message_start", "message": opened}, {"type": "ping"})
    for index, block in enumerate(reply["content"]):
        if block["type"] == "tool_use":
            written = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
            empty, deltas = {"input": {}}, [("input_json_delta", "partial_json", piece) for piece in _pieces(written)]
        else:
            kind = block["type"]
            empty, deltas = {kind: ""}, [(f"{kind}_delta", kind, piece) for piece in _pieces(block[kind])]
        if "signature" in block:
            empty["signature"] = ""
            deltas.append(("signature_delta", "signature", block["signature"]))
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for kind, name, piece in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, name: piece}}
        yield {"type": "content_block_stop", "index": index}
    counts = {name: usage[name] for name in usage.keys() & {"output_tokens", "output_tokens_details"}}
    yield {"type": "message_delta", "delta": {"stop_reason": reply["stop_reason"]}, "usage": counts}
    yield {"type": "message_stop"}


def _ollama(body):
    text, thinking, calls, ending = _read(body)
    calls = [
        call | {"function": call["function"] | {"arguments": _as_object(call["function"]["arguments"])}}
        for call in calls
    ]
    message = {"role": "assistant", "content": text or "", "thinking": thinking or "", "tool_calls": calls}
    read, written, *_ = _counts(body["usage"])
    done = {"done": True, "done_reason": "stop" if calls else ending, "prompt_eval_count": read, "eval_count": written}
    return {"message": message, **done}


def _ollama_events(reply):
    message = reply["message"]
    for name in ("thinking", "content"):
        yield from ({"message": {"content": "", name: piece}, "done": False} for piece in _pieces(message[name]))
    yield from ({"message": {"content": "", "tool_calls": [call]}, "done": False} for call in message["tool_calls"])
    yield reply | {"message": {"content": ""}}


WHOLE = {"chat": dict, "responses": _response, "anthropic": _message, "ollama": _ollama}
EVENTS = {"chat": _chat_events, "responses": response_events, "anthropic": _message_events, "ollama": _ollama_events}


def framed(api, event):
    data = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
    if api == "ollama":
        return f"{data}\n"
    return (f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else "") + f"data: {data}\n\n"
