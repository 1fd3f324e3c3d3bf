"""The `ApiAdapter` for Ollama's own chat.

Only there can Ollama be told not to cut a prompt that passes its context.
"""

from collections.abc import Iterable

from ..completion import Body, Completion
from ..settings import ModelSettings
from .forms import Json, arguments_of, chat_completion, new_call_id, parts_of, split_data_url, tool_call

# These are its defaults on chat completions, with which the replies share their cache keys.
_DEFAULT_SAMPLING = {"temperature": 1.0, "top_p": 1.0}
_SHORTEST_CUT_PROMPT = 4_096  # characters
_MOST_CHARACTERS_A_TOKEN = 6


def request(settings: ModelSettings, body: Body) -> Json:
    """Returns the JSON to send. Options that have no field of their own go under `options`."""
    options = {name: value for name, value in body.items() if name != "tool_choice"}
    payload: Json = {"model": settings.name, "stream": settings.stream, "truncate": False, "shift": False}
    payload["messages"] = [_message_to_send(message) for message in options.pop("messages")]
    for name in ("tools", "keep_alive"):
        if name in options:
            payload[name] = options.pop(name)
    if effort := options.pop("reasoning_effort", None):
        payload["think"] = False if effort == "none" else effort
    if response_format := options.pop("response_format", None):
        payload["format"] = _output_format(response_format)
    if isinstance(options.get("stop"), str):
        options["stop"] = [options["stop"]]
    max_tokens = options.pop("max_tokens")
    payload["options"] = {**_DEFAULT_SAMPLING, "num_predict": max_tokens, **options}
    if settings.context:
        payload["options"]["num_ctx"] = settings.context
    return payload


def _output_format(response_format: Json) -> object:
    """Returns the schema that the reply must follow, "json" for any JSON, or None for plain text."""
    if response_format["type"] == "text":
        return None
    return response_format.get("json_schema", {}).get("schema", "json")


def _message_to_send(message: Json) -> Json:
    parts = parts_of(message)
    optional_fields = {
        "images": [split_data_url(part["image_url"]["url"])[1] for part in parts if "text" not in part],
        "thinking": message.get("state", {}).get("reasoning"),
        "tool_call_id": message.get("tool_call_id"),
        "tool_calls": [_call_to_send(call) for call in message.get("tool_calls", ())],
    }
    text = "".join(part.get("text", "") for part in parts)
    fields = {"role": message["role"], "content": text}
    return fields | {name: value for name, value in optional_fields.items() if value}


def _call_to_send(call: Json) -> Json:
    function = call["function"] | {"arguments": arguments_of(call["function"]["arguments"])}
    return {"id": call["id"], "function": function}


def assemble(events: Iterable[Json]) -> Json | None:
    """Returns a stream's reply or error in one piece, or None if it broke off."""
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
    """Returns the reply as a chat completion."""
    message = reply["message"]
    calls = []
    for number, call in enumerate(message.get("tool_calls") or ()):
        call_id = call.get("id") or new_call_id(body, number)
        calls.append(tool_call(call_id, call["function"]["name"], call["function"]["arguments"]))
    content = message["content"]
    thinking = message.get("thinking")
    state = {"role": "assistant", "content": content}
    if thinking:
        state["reasoning"] = thinking
    if calls:
        state["tool_calls"] = calls
    usage = {"prompt_tokens": reply.get("prompt_eval_count"), "completion_tokens": reply.get("eval_count")}
    ending = reply.get("done_reason")
    return chat_completion(ending, usage, content=content, reasoning=thinking, tool_calls=calls, state=state)


def was_cut(body: Body, reply: Completion) -> bool:
    """Returns whether far fewer tokens were read than the prompt must have."""
    length = 0
    for message in body["messages"]:
        for part in parts_of(message):
            # A run of spaces may be one token, however long it is.
            length += len(" ".join(part.get("text", "").split()))
    fewest_tokens = length / _MOST_CHARACTERS_A_TOKEN
    return length > _SHORTEST_CUT_PROMPT and 0 < (reply.input_tokens or 0) < fewest_tokens
