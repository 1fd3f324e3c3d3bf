"""Ollama's own chat, the only one at which it can be told not to cut a prompt that passes its context."""

from collections.abc import Iterable

from ..completion import Body, Completion
from ..settings import ModelSettings
from .forms import Json, arguments_of, completion, new_call_id, parts_of, split_data_url, tool_call

_SHORTEST_CUT_PROMPT, _MOST_BYTES_A_TOKEN = 4_096, 6


def request(settings: ModelSettings, body: Body) -> Json:
    rest = {name: value for name, value in body.items() if name != "tool_choice"}
    ours: Json = {"model": settings.name, "stream": settings.stream, "truncate": False, "shift": False}
    ours["messages"] = list(map(_message, rest.pop("messages")))
    ours |= {name: rest.pop(name) for name in ("tools", "keep_alive") if name in rest}
    if effort := rest.pop("reasoning_effort", None):
        ours["think"] = effort != "none" and effort
    if form := rest.pop("response_format", None):
        ours["format"] = form.get("json_schema", {}).get("schema", "json") if form["type"] != "text" else None
    if isinstance(rest.get("stop"), str):
        rest["stop"] = [rest["stop"]]
    # These are its defaults on chat completions, with which the replies share their cache keys.
    options = {"temperature": 1.0, "top_p": 1.0, "num_predict": rest.pop("max_tokens"), **rest}
    return ours | {"options": options | ({"num_ctx": settings.context} if settings.context else {})}


def _message(message: Json) -> Json:
    parts, state = parts_of(message), message.get("state", {})
    sent = {
        "images": [split_data_url(part["image_url"]["url"])[1] for part in parts if "text" not in part],
        "thinking": state.get("reasoning"),
        "tool_call_id": message.get("tool_call_id"),
        "tool_calls": [
            {
                "id": call["id"],
                "function": call["function"] | {"arguments": arguments_of(call["function"]["arguments"])},
            }
            for call in message.get("tool_calls", ())
        ],
    }
    text = "".join(part.get("text", "") for part in parts)
    return {"role": message["role"], "content": text} | {name: value for name, value in sent.items() if value}


def assemble(events: Iterable[Json]) -> Json | None:
    message: Json = {"content": "", "thinking": "", "tool_calls": []}
    for event in events:
        if event.get("error"):
            return event
        for name in message.keys() & event["message"].keys():
            message[name] += event["message"][name]
        if event.get("done"):
            return event | {"message": message}
    return None


def as_chat(reply: Json, body: Body) -> Json:
    message = reply["message"]
    calls = [
        tool_call(call.get("id") or new_call_id(body, number), call["function"]["name"], call["function"]["arguments"])
        for number, call in enumerate(message.get("tool_calls") or ())
    ]
    said = {"content": message["content"], "reasoning": message.get("thinking"), "tool_calls": calls}
    usage = {"prompt_tokens": reply.get("prompt_eval_count"), "completion_tokens": reply.get("eval_count")}
    state = {"role": "assistant"} | {name: value for name, value in said.items() if value or name == "content"}
    return completion(reply.get("done_reason"), usage, **said, state=state)


def was_cut(body: Body, reply: Completion) -> bool:
    """Whether far fewer tokens were read than the prompt must have."""
    texts = (part.get("text", "") for message in body["messages"] for part in parts_of(message))
    size = sum(len(" ".join(text.split())) for text in texts)
    return size > _SHORTEST_CUT_PROMPT and 0 < (reply.input_tokens or 0) < size / _MOST_BYTES_A_TOKEN
