"""The `ApiAdapter` for OpenAI's Responses.

Nothing is stored with the provider, so each request holds the whole conversation.
"""

from collections.abc import Iterable, Iterator

from ..completion import Body
from ..settings import ModelSettings
from .forms import Json, arguments_text, chat_completion, overlaid, parts_of, tool_call

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def request(settings: ModelSettings, body: Body) -> Json:
    """Returns the JSON to send. Options that need no translation are passed on as they are."""
    options = dict(body)
    payload: Json = {
        "model": settings.name,
        "input": [item for message in options.pop("messages") for item in _input_items(message)],
        "max_output_tokens": options.pop("max_tokens"),
        "store": False,
        "stream": settings.stream,
    }
    if effort := options.pop("reasoning_effort", None):
        payload["reasoning"] = {"effort": effort}
        if effort != "none":
            payload["reasoning"]["summary"] = "auto"
    if tools := options.pop("tools", None):
        payload["tools"] = [{"type": "function", "strict": True, **tool.get("function", tool)} for tool in tools]
        payload["include"] = ["reasoning.encrypted_content"]
    return overlaid(payload, options)


def _input_items(message: Json) -> Iterator[Json]:
    """Yields a chat message as items. An earlier reply with a state goes back as the server wrote it."""
    if "state" in message:
        yield from message["state"]
    elif message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
    else:
        content = message["content"]
        if not isinstance(content, str):
            content = [_input_part(part) for part in parts_of(message)]
        yield {"type": "message", "role": message["role"], "content": content}
        for call in message.get("tool_calls", ()):
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _input_part(part: Json) -> Json:
    if "text" in part:
        return {"type": "input_text", "text": part["text"]}
    return {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}


def assemble(events: Iterable[Json]) -> Json | None:
    """Returns a stream's reply or error in one piece, or None if it broke off."""
    items: list[Json] = []
    began = False
    for event in events:
        kind = event.get("type")
        if kind in _LAST_EVENTS:
            return {**event["response"], "output": items or event["response"].get("output"), "began": began}
        if kind == "error" or event.get("error"):
            return {"error": event.get("error") or event, "began": began}
        if kind == "response.output_item.added":
            began = True
        elif kind == "response.output_item.done":
            items.append(event["item"])
    return None


def as_chat(reply: Json, body: Body) -> Json:
    """Returns the reply as a chat completion, with its items as the state to send back."""
    usage = _chat_usage(reply.get("usage") or {})
    if reply.get("error"):
        return reply | {"usage": usage}
    items = [_with_valid_arguments(item) for item in reply["output"]]
    message_parts: list[Json] = []
    reasoning_parts: list[Json] = []
    calls = []
    for item in items:
        if item["type"] == "message":
            message_parts.extend(item["content"])
        elif item["type"] == "reasoning":
            reasoning_parts.extend(item.get("content") or item.get("summary") or ())
        elif item["type"] == "function_call":
            calls.append(tool_call(item["call_id"], item["name"], item["arguments"]))
    return reply | chat_completion(
        _chat_ending(reply, usage, body),
        usage,
        content="\n\n".join(part["text"] for part in message_parts if part["type"] == "output_text"),
        reasoning="\n\n".join(part["text"] for part in reasoning_parts),
        refusal=any(part["type"] == "refusal" for part in message_parts),
        tool_calls=calls,
        state=items,
    )


def _with_valid_arguments(item: Json) -> Json:
    if item["type"] != "function_call":
        return item
    return item | {"arguments": arguments_text(item.get("arguments"))}


def _chat_usage(counts: Json) -> Json:
    """Adds the same counts under the names of chat completions."""
    return counts | {
        "prompt_tokens": counts.get("input_tokens"),
        "prompt_tokens_details": counts.get("input_tokens_details"),
        "completion_tokens": counts.get("output_tokens"),
        "completion_tokens_details": counts.get("output_tokens_details"),
    }


def _chat_ending(reply: Json, usage: Json, body: Body) -> object:
    if reply.get("status") == "completed":
        # llama.cpp says `completed` of a reply that it cut, too.
        return "length" if usage.get("output_tokens") == body["max_tokens"] else "stop"
    reason = (reply.get("incomplete_details") or {}).get("reason") or reply.get("status")
    return "length" if reason == "max_output_tokens" else reason
