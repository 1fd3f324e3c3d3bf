"""Pieces of chat-completions form that every protocol needs."""

import json
from contextlib import suppress
from typing import Any

Json = dict[str, Any]


def arguments_of(given: Any) -> Json:
    """Always an object, since servers refuse a history that holds anything else. What is unreadable stands in it."""
    if not isinstance(given, str):
        given = json.dumps(given)
    with suppress(ValueError, RecursionError):
        # Models often leave a program's line ends unescaped.
        if isinstance(read := json.loads(given, strict=False), dict):
            return dict(json.loads(valid_text(json.dumps(read, ensure_ascii=False, allow_nan=False))))
    return {"unreadable": valid_text(given)}


def arguments_text(given: Any) -> str:
    """As the model wrote them, if they are sound."""
    arguments = arguments_of(given)
    with suppress(ValueError, TypeError, RecursionError):
        if json.loads(given) == arguments:
            return str(given)
    return json.dumps(arguments)


def tool_call(call_id: Any, name: Any, arguments: Any) -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments_text(arguments)}}


def new_call_id(body: Json, number: int) -> str:
    """For a server that gives none. It is unique within the conversation."""
    return f"call_{len(body['messages'])}_{number}"


def completion(ending: Any, usage: Any, **message: Any) -> Json:
    return {"choices": [{"finish_reason": ending, "message": message}], "usage": usage}


def parts_of(message: Json) -> list[Json]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def with_cache_breakpoints(messages: list[Json], control: Json | None) -> list[Json]:
    """Ask Claude to cache what instances share: the instructions, and the worked examples before the question.

    A request's own `cache_control` marks only its end, which no other instance has.
    """
    if not control:
        return messages
    shared = [0] if messages[0]["role"] == "system" else []
    is_tool_loop = any(message["role"] == "tool" or "state" in message for message in messages)
    if len(messages) > 2 and not is_tool_loop:
        shared.append(len(messages) - 2)
    marked = list(messages)
    for place in shared:
        *parts, last = parts_of(messages[place])
        if last.get("text"):
            marked[place] = messages[place] | {"content": [*parts, last | {"cache_control": control}]}
    return marked


def split_data_url(url: str) -> tuple[str, str]:
    """Its media type, and its bytes in base 64."""
    head, _, data = url.partition(",")
    return head.removeprefix("data:").removesuffix(";base64"), data


def overlaid(ours: Json, extra: Json) -> Json:
    """The user's options go over ours at any depth, and a null takes one of ours away."""
    merged = dict(ours)
    for name, value in extra.items():
        if isinstance(value, dict) and isinstance(ours.get(name), dict):
            merged[name] = overlaid(ours[name], value)
        elif value is None and name in ours:
            del merged[name]
        else:
            merged[name] = value
    return merged


def valid_text(text: str) -> str:
    """A reply cut between tokens can end in half a character, which no database accepts."""
    return text.encode(errors="replace").decode()
