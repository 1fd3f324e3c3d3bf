"""Pieces of chat-completions form that every API adapter needs."""

import json
from contextlib import suppress
from typing import Any

Json = dict[str, Any]


def arguments_of(written: Any) -> Json:
    """Returns a tool call's arguments as an object, since servers refuse a history that holds anything else.

    What cannot be read as one stands in it under the key `unreadable`.
    """
    if not isinstance(written, str):
        written = json.dumps(written)
    with suppress(ValueError, RecursionError):
        # Models often leave a program's line ends unescaped.
        arguments = json.loads(written, strict=False)
        if isinstance(arguments, dict):
            # Writing it out again refuses NaN, and lets half characters be replaced.
            strict_json = json.dumps(arguments, ensure_ascii=False, allow_nan=False)
            return dict(json.loads(valid_text(strict_json)))
    return {"unreadable": valid_text(written)}


def arguments_text(written: Any) -> str:
    """Returns a tool call's arguments as valid JSON text. They stay as the model wrote them, if they are sound."""
    arguments = arguments_of(written)
    with suppress(ValueError, TypeError, RecursionError):
        if json.loads(written) == arguments:
            return str(written)
    return json.dumps(arguments)


def tool_call(call_id: Any, name: Any, arguments: Any) -> Json:
    """Returns a tool call in chat-completions form."""
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments_text(arguments)}}


def new_call_id(body: Json, number: int) -> str:
    """Returns an id for a call that its server gave none. It is unique within the conversation."""
    return f"call_{len(body['messages'])}_{number}"


def chat_completion(ending: Any, usage: Any, **message: Any) -> Json:
    """Returns a chat completion with one choice, whose message has the given fields."""
    return {"choices": [{"finish_reason": ending, "message": message}], "usage": usage}


def parts_of(message: Json) -> list[Json]:
    """Returns a message's content as a list of parts, even if it is a plain text."""
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def with_cache_breakpoints(messages: list[Json], cache_control: Json | None) -> list[Json]:
    """Returns the messages with marks that ask Claude to cache what instances share.

    That is the instructions, and the worked examples before the question. A request's own `cache_control` marks only
    its end, which no other instance has. Claude caches only when it is asked to. Writing costs a quarter more than
    plain input, and reading a tenth or less, so caching pays in a loop.
    """
    if not cache_control:
        return messages
    shared_ends = []
    if messages[0]["role"] == "system":
        shared_ends.append(0)
    is_tool_loop = any(message["role"] == "tool" or "state" in message for message in messages)
    if len(messages) > 2 and not is_tool_loop:
        shared_ends.append(len(messages) - 2)
    marked = list(messages)
    for index in shared_ends:
        *parts, last_part = parts_of(messages[index])
        if last_part.get("text"):
            marked[index] = messages[index] | {"content": [*parts, last_part | {"cache_control": cache_control}]}
    return marked


def split_data_url(url: str) -> tuple[str, str]:
    """Returns the media type of a data URL, and its bytes in base 64."""
    head, _, data = url.partition(",")
    return head.removeprefix("data:").removesuffix(";base64"), data


def overlaid(defaults: Json, options: Json) -> Json:
    """Returns our defaults with the user's options over them, at any depth. A null takes a default away."""
    merged = dict(defaults)
    for name, value in options.items():
        if isinstance(value, dict) and isinstance(defaults.get(name), dict):
            merged[name] = overlaid(defaults[name], value)
        elif value is None and name in defaults:
            del merged[name]
        else:
            merged[name] = value
    return merged


def valid_text(text: str) -> str:
    """Replaces half characters, which no database accepts. A reply that is cut between tokens can end in one."""
    return text.encode(errors="replace").decode()
