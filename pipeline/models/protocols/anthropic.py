"""The `ApiAdapter` for Anthropic's Messages."""

import itertools
from collections.abc import Iterable

from ..completion import WINDOW_FULL, Body
from ..settings import ModelSettings
from .forms import (
    Json,
    arguments_of,
    chat_completion,
    overlaid,
    parts_of,
    split_data_url,
    tool_call,
    with_cache_breakpoints,
)

VERSION = "2023-06-01"
_CHAT_ENDINGS = {"tool_use": "tool_calls", "model_context_window_exceeded": WINDOW_FULL}
_STREAMED_IN_PIECES = {"text", "thinking", "signature", "partial_json"}
_BILLED_WITH_NO_OUTPUT = ("bio", "frontier_llm", "reasoning_extraction")  # categories of refusal


def request(settings: ModelSettings, body: Body) -> Json:
    """Returns the JSON to send. Options that need no translation are passed on as they are."""
    options = dict(body)
    payload: Json = {"model": settings.name, "stream": settings.stream, "cache_control": {"type": "ephemeral"}}
    cache_control = overlaid(payload, body).get("cache_control")
    messages = with_cache_breakpoints(options.pop("messages"), cache_control)
    if system_blocks := _blocks_of_all(message for message in messages if message["role"] == "system"):
        payload["system"] = system_blocks
    payload["messages"] = _turns(messages)
    if effort := options.pop("reasoning_effort", None):
        payload |= _thinking_options(effort, settings.name)
    if tools := options.pop("tools", None):
        payload["tools"] = [_tool(**tool["function"]) if "function" in tool else tool for tool in tools]
    if isinstance(options.get("tool_choice"), str):
        payload["tool_choice"] = {"type": options.pop("tool_choice").replace("required", "any")}
    if stop := options.pop("stop", None):
        payload["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    return overlaid(payload, options)


def _turns(messages: list[Json]) -> list[Json]:
    """Returns the conversation, with neighbours of one role joined: the results of parallel calls must come as one."""
    conversation = [message for message in messages if message["role"] != "system"]
    turns = []
    for role, neighbours in itertools.groupby(conversation, lambda message: message["role"]):
        turns.append({"role": "assistant" if role == "assistant" else "user", "content": _blocks_of_all(neighbours)})
    return turns


def _thinking_options(effort: str, model_name: str) -> Json:
    if effort != "none":
        return {"thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": effort}}
    if "sonnet-5-5" in model_name:
        # Sonnet 5.5 rejects `disabled`. This is its way not to think before it answers.
        return {"thinking": {"type": "between_tools"}}
    return {"thinking": {"type": "disabled"}}


def _tool(parameters: Json, **other_fields: object) -> Json:
    return {"input_schema": parameters, **other_fields}


def _blocks_of_all(messages: Iterable[Json]) -> list[Json]:
    return [block for message in messages for block in _blocks(message)]


def _blocks(message: Json) -> list[Json]:
    """Returns a chat message as content blocks. The server refuses an empty text, even one of its own."""
    if "state" in message:
        return [block for block in message["state"] if "text" not in block or block["text"].strip()]
    if message["role"] == "tool":
        result = {
            "type": "tool_result",
            "tool_use_id": message["tool_call_id"],
            "content": message["content"],
            "is_error": message.get("is_error", False),
        }
        return [result]
    blocks = [part if "text" in part else _image_block(part["image_url"]["url"]) for part in parts_of(message)]
    for call in message.get("tool_calls", ()):
        name = call["function"]["name"]
        arguments = arguments_of(call["function"]["arguments"])
        blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    return [block for block in blocks if block.get("text") != ""]


def _image_block(url: str) -> Json:
    if not url.startswith("data:"):
        return {"type": "image", "source": {"type": "url", "url": url}}
    media_type, data = split_data_url(url)
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def assemble(events: Iterable[Json]) -> Json | None:
    """Returns a stream's reply or error in one piece, or None if it broke off."""
    reply: Json = {}
    usage: Json = {}
    blocks: dict[int, Json] = {}
    for event in events:
        match event:
            case {"error": error} if error:
                return {"error": error, "began": bool(usage or blocks)}
            case {"type": "message_start"}:
                # Its count of the output is only that of the first token.
                usage = dict(event["message"].get("usage") or {}, output_tokens=None)
            case {"type": "content_block_start"}:
                blocks[event["index"]] = event["content_block"]
            case {"type": "content_block_delta"}:
                block = blocks[event["index"]]
                for name in event["delta"].keys() & _STREAMED_IN_PIECES:
                    block[name] = (block.get(name) or "") + event["delta"][name]
            case {"type": "message_delta"}:
                reply |= event["delta"]
                counts = event.get("usage") or {}
                usage |= {name: count for name, count in counts.items() if count is not None}
            case {"type": "message_stop"}:
                break
    if not reply.get("stop_reason"):
        return None
    for block in blocks.values():
        if written_arguments := block.pop("partial_json", None):
            block["input"] = written_arguments
    return reply | {"content": list(blocks.values()), "usage": usage}


def as_chat(reply: Json, body: Body) -> Json:
    """Returns the reply as a chat completion, with its blocks as the state to send back."""
    blocks = [_with_readable_input(block) for block in reply["content"]]
    calls = [block for block in blocks if block["type"] == "tool_use"]
    usage = _chat_usage(reply.get("usage") or {})
    stop_reason = reply["stop_reason"]
    category = (reply.get("stop_details") or {}).get("category")
    has_output = any(block.get("text") != "" for block in blocks)
    if stop_reason == "refusal" and not has_output and category not in _BILLED_WITH_NO_OUTPUT:
        usage["cost"] = 0
    chat = chat_completion(
        _CHAT_ENDINGS.get(stop_reason, stop_reason),
        usage,
        content="".join(block["text"] for block in blocks if block["type"] == "text"),
        reasoning="".join(block["thinking"] for block in blocks if block["type"] == "thinking"),
        tool_calls=[tool_call(call["id"], call["name"], call["input"]) for call in calls],
        state=blocks,
    )
    chat["choices"][0]["refusal_category"] = str(category) if category else category
    return chat


def _with_readable_input(block: Json) -> Json:
    if block["type"] != "tool_use":
        return block
    return block | {"input": arguments_of(block.get("input"))}


def _chat_usage(counts: Json) -> Json:
    """Adds the counts of chat completions. Anthropic's `input_tokens` leaves out what its cache read and wrote."""
    uncached = counts.get("input_tokens") or 0
    cache_read = counts.get("cache_read_input_tokens") or 0
    cache_write = counts.get("cache_creation_input_tokens") or 0
    thinking = (counts.get("output_tokens_details") or {}).get("thinking_tokens")
    return counts | {
        "prompt_tokens": uncached + cache_read + cache_write,
        "completion_tokens": counts.get("output_tokens"),
        "prompt_tokens_details": {"cached_tokens": cache_read, "cache_write_tokens": cache_write},
        "completion_tokens_details": {"reasoning_tokens": thinking},
    }
