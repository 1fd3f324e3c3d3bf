"""Anthropic's Messages."""

import itertools
from collections.abc import Iterable

from ..completion import WINDOW_FULL, Body
from ..settings import ModelSettings
from .forms import Json, arguments_of, completion, overlaid, parts_of, split_data_url, tool_call, with_cache_breakpoints

VERSION = "2023-06-01"
_ENDINGS = {"tool_use": "tool_calls", "model_context_window_exceeded": WINDOW_FULL}
_INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_BILLED_WITH_NO_OUTPUT = ("bio", "frontier_llm", "reasoning_extraction")  # categories of refusal


def request(settings: ModelSettings, body: Body) -> Json:
    rest = dict(body)
    ours: Json = {"model": settings.name, "stream": settings.stream, "cache_control": {"type": "ephemeral"}}
    messages = with_cache_breakpoints(rest.pop("messages"), overlaid(ours, body).get("cache_control"))
    if system := [block for message in messages if message["role"] == "system" for block in _blocks(message)]:
        ours["system"] = system
    # The results of parallel calls must come in one message.
    turns = itertools.groupby((one for one in messages if one["role"] != "system"), lambda one: one["role"])
    ours["messages"] = [
        {"role": "assistant" if role == "assistant" else "user", "content": [b for one in own for b in _blocks(one)]}
        for role, own in turns
    ]
    if (effort := rest.pop("reasoning_effort", None)) == "none":
        # Sonnet 5.5 rejects `disabled`. This is its way not to think before it answers.
        ours["thinking"] = {"type": "between_tools" if "sonnet-5-5" in settings.name else "disabled"}
    elif effort:
        ours |= {"thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": effort}}
    if tools := rest.pop("tools", None):
        ours["tools"] = [_tool(**tool["function"]) if "function" in tool else tool for tool in tools]
    if isinstance(rest.get("tool_choice"), str):
        ours["tool_choice"] = {"type": rest.pop("tool_choice").replace("required", "any")}
    if stop := rest.pop("stop", None):
        ours["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    return overlaid(ours, rest)


def _tool(parameters: Json, **more: object) -> Json:
    return {"input_schema": parameters, **more}


def _blocks(message: Json) -> list[Json]:
    if "state" in message:
        # It refuses an empty text, even one of its own.
        return [block for block in message["state"] if block.get("text", ".").strip()]
    if message["role"] == "tool":
        result = {"tool_use_id": message["tool_call_id"], "content": message["content"]}
        return [{"type": "tool_result", **result, "is_error": message.get("is_error", False)}]
    blocks = [part if "text" in part else _image(part["image_url"]["url"]) for part in parts_of(message)]
    for call in message.get("tool_calls", ()):
        name, arguments = call["function"]["name"], arguments_of(call["function"]["arguments"])
        blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    return [block for block in blocks if block.get("text") != ""]


def _image(url: str) -> Json:
    media_type, data = split_data_url(url)
    inline = {"type": "base64", "media_type": media_type, "data": data}
    return {"type": "image", "source": inline if url.startswith("data:") else {"type": "url", "url": url}}


def assemble(events: Iterable[Json]) -> Json | None:
    reply: Json = {}
    usage: Json = {}
    blocks: dict[int, Json] = {}
    for event in events:
        match event:
            case {"error": error} if error:
                return {"error": error, "began": bool(usage or blocks)}
            case {"type": "message_start"}:
                usage = dict(event["message"].get("usage") or {}, output_tokens=None)
            case {"type": "content_block_start"}:
                blocks[event["index"]] = event["content_block"]
            case {"type": "content_block_delta"}:
                block = blocks[event["index"]]
                for name in event["delta"].keys() & {"text", "thinking", "signature", "partial_json"}:
                    block[name] = (block.get(name) or "") + event["delta"][name]
            case {"type": "message_delta"}:
                reply |= event["delta"]
                usage |= {name: count for name, count in (event.get("usage") or {}).items() if count is not None}
            case {"type": "message_stop"}:
                break
    for block in blocks.values():
        if written := block.pop("partial_json", None):
            block["input"] = written
    return reply | {"content": list(blocks.values()), "usage": usage} if reply.get("stop_reason") else None


def as_chat(reply: Json, body: Body) -> Json:
    blocks = [
        block | {"input": arguments_of(block.get("input"))} if block["type"] == "tool_use" else block
        for block in reply["content"]
    ]
    calls = [block for block in blocks if block["type"] == "tool_use"]
    usage = _usage(reply.get("usage") or {})
    category = (reply.get("stop_details") or {}).get("category")
    has_output = any(block.get("text") != "" for block in blocks)
    if reply["stop_reason"] == "refusal" and not has_output and category not in _BILLED_WITH_NO_OUTPUT:
        usage["cost"] = 0
    chat = completion(
        _ENDINGS.get(reply["stop_reason"], reply["stop_reason"]),
        usage,
        content="".join(block["text"] for block in blocks if block["type"] == "text"),
        reasoning="".join(block["thinking"] for block in blocks if block["type"] == "thinking"),
        tool_calls=[tool_call(call["id"], call["name"], call["input"]) for call in calls],
        state=blocks,
    )
    chat["choices"][0]["refusal_category"] = category and str(category)
    return chat


def _usage(counts: Json) -> Json:
    """Its count of the input leaves out what its cache read and wrote."""
    fresh, cached, written = (counts.get(name) or 0 for name in _INPUT_COUNTS)
    thinking = (counts.get("output_tokens_details") or {}).get("thinking_tokens")
    return counts | {
        "prompt_tokens": fresh + cached + written,
        "completion_tokens": counts.get("output_tokens"),
        "prompt_tokens_details": {"cached_tokens": cached, "cache_write_tokens": written},
        "completion_tokens_details": {"reasoning_tokens": thinking},
    }
