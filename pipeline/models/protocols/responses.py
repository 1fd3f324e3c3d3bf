"""OpenAI's Responses. Nothing is stored with the provider, so each request holds the whole conversation."""

from collections.abc import Iterable, Iterator

from ..completion import Body
from ..settings import ModelSettings
from .forms import Json, arguments_text, completion, overlaid, parts_of, tool_call

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_USAGE_NAMES = {"input": "prompt", "output": "completion"}


def request(settings: ModelSettings, body: Body) -> Json:
    rest = dict(body)
    ours: Json = {
        "model": settings.name,
        "input": [item for message in rest.pop("messages") for item in _items(message)],
        "max_output_tokens": rest.pop("max_tokens"),
        "store": False,
        "stream": settings.stream,
    }
    if effort := rest.pop("reasoning_effort", None):
        ours["reasoning"] = {"effort": effort} | ({} if effort == "none" else {"summary": "auto"})
    if tools := rest.pop("tools", None):
        ours["tools"] = [{"type": "function", "strict": True, **tool.get("function", tool)} for tool in tools]
        ours["include"] = ["reasoning.encrypted_content"]
    return overlaid(ours, rest)


def _items(message: Json) -> Iterator[Json]:
    if "state" in message:
        yield from message["state"]
    elif message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
    else:
        content = message["content"] if isinstance(message["content"], str) else list(map(_part, parts_of(message)))
        yield {"type": "message", "role": message["role"], "content": content}
        for call in message.get("tool_calls", ()):
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _part(part: Json) -> Json:
    if "text" in part:
        return {"type": "input_text", "text": part["text"]}
    return {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}


def assemble(events: Iterable[Json]) -> Json | None:
    items, began = list[Json](), False
    for event in events:
        kind = event.get("type")
        if kind in _LAST_EVENTS:
            return {**event["response"], "output": items or event["response"].get("output"), "began": began}
        if kind == "error" or event.get("error"):
            return {"error": event.get("error") or event, "began": began}
        began |= kind == "response.output_item.added"
        if kind == "response.output_item.done":
            items.append(event["item"])
    return None


def as_chat(reply: Json, body: Body) -> Json:
    counts = reply.get("usage") or {}
    usage = counts | {
        f"{theirs}_tokens{part}": counts.get(f"{ours}_tokens{part}")
        for ours, theirs in _USAGE_NAMES.items()
        for part in ("", "_details")
    }
    if reply.get("error"):
        return reply | {"usage": usage}
    items = [
        item | {"arguments": arguments_text(item.get("arguments"))} if item["type"] == "function_call" else item
        for item in reply["output"]
    ]
    said = [part for item in items if item["type"] == "message" for part in item["content"]]
    thoughts = [item.get("content") or item.get("summary") or () for item in items if item["type"] == "reasoning"]
    calls = [item for item in items if item["type"] == "function_call"]
    return reply | completion(
        _ending(reply, counts, body),
        usage,
        content="\n\n".join(part["text"] for part in said if part["type"] == "output_text"),
        reasoning="\n\n".join(part["text"] for parts in thoughts for part in parts),
        refusal=any(part["type"] == "refusal" for part in said),
        tool_calls=[tool_call(call["call_id"], call["name"], call["arguments"]) for call in calls],
        state=items,
    )


def _ending(reply: Json, counts: Json, body: Body) -> object:
    if reply.get("status") == "completed":
        # llama.cpp says `completed` of a reply that it cut, too.
        return "length" if counts.get("output_tokens") == body["max_tokens"] else "stop"
    reason = (reply.get("incomplete_details") or {}).get("reason") or reply.get("status")
    return "length" if reason == "max_output_tokens" else reason
