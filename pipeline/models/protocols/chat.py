"""The `ApiAdapter` for OpenAI's chat completions, which most servers speak."""

from collections.abc import Iterable

from ..completion import Body
from ..settings import ModelSettings
from .forms import Json, arguments_text, new_call_id, overlaid, with_cache_breakpoints

# Fields of a message, or of the objects inside it.
_TEXTS_STREAMED_IN_PIECES = {"content", "reasoning", "reasoning_content", "refusal", "arguments", "text", "summary"}
_LISTS_STREAMED_IN_PIECES = ("tool_calls", "reasoning_details")
_OUTPUT_FIELDS = ("content", "reasoning", "reasoning_content", "tool_calls")
_NOT_IN_STATE = {"refusal", "annotations", "audio", "function_call", "tool_calls"}
# `is_error` is our own, and only Groq may say `channel`. They go only when sending: cache keys were made with them.
_NOT_SENT = ("is_error", "channel")

# Fields of a streamed event that are about the whole reply.
_REPLY_FIELDS = ("usage", "service_tier", "system_fingerprint")


def request(settings: ModelSettings, body: Body) -> Json:
    """Returns the JSON to send."""
    defaults: Json = {"model": settings.name}
    if settings.stream:
        defaults |= {"stream": True, "stream_options": {"include_usage": True}}
    messages = body["messages"]
    if settings.name.startswith("anthropic/") and settings.is_openrouter:
        defaults["cache_control"] = {"type": "ephemeral"}
        messages = with_cache_breakpoints(messages, overlaid(defaults, body).get("cache_control"))
    payload = overlaid(defaults, body)
    payload["messages"] = [_message_to_send(message) for message in messages]
    payload[settings.max_tokens_field] = payload.pop("max_tokens")
    return payload


def _message_to_send(message: Json) -> Json:
    """Returns the message as it is sent. An earlier reply with a state goes back as its server wrote it."""
    fields = message.get("state") or message
    return {name: value for name, value in fields.items() if name not in _NOT_SENT}


def assemble(events: Iterable[Json]) -> Json | None:
    """Returns a stream's reply or error in one piece, or None if it broke off."""
    reply: Json = {}
    message: Json = {}
    choice: Json = {"index": 0, "message": message}
    for event in events:
        if event.get("done") is True:
            return reply | {"choices": [choice]}
        streamed_choice = (event.get("choices") or [{}])[0]
        if error := event.get("error") or streamed_choice.get("error"):
            began = any(message.get(name) for name in _OUTPUT_FIELDS)
            return {"error": error, "usage": event.get("usage"), "began": began}
        reply |= {name: event[name] for name in _REPLY_FIELDS if event.get(name)}
        if delta := streamed_choice.get("delta"):
            _add_delta(message, delta | _text_fields(delta))
        if streamed_choice.get("finish_reason"):
            choice["finish_reason"] = streamed_choice["finish_reason"]
    # Not every server closes with [DONE].
    if "finish_reason" in choice and "usage" in reply:
        return reply | {"choices": [choice]}
    return None


def _add_delta(target: Json, delta: Json) -> None:
    """Adds the next piece of a streamed object to what has come of it so far."""
    for name, value in delta.items():
        if isinstance(value, dict):
            _add_delta(target.setdefault(name, {}), value)
        elif name in _LISTS_STREAMED_IN_PIECES:
            for piece in value or ():
                _add_delta(_item_for_piece(piece, target.setdefault(name, [])), piece)
        elif isinstance(value, str) and name in _TEXTS_STREAMED_IN_PIECES:
            target[name] = target.get(name, "") + value
        elif value not in (None, ""):
            target[name] = value


def _item_for_piece(piece: Json, items: list[Json]) -> Json:
    """Returns the item that a piece continues, or else adds a new one and returns that.

    Gemini gives all its calls one index, or none, and at times no id. So every identifying field must agree.
    """
    identifiers = [name for name in ("index", "id", "type") if piece.get(name) not in (None, "")]
    is_anonymous = "index" not in identifiers and "id" not in identifiers
    opens_a_call = is_anonymous and (piece.get("function") or {}).get("name")
    if not opens_a_call:
        for item in reversed(items):
            if all(item.get(name, piece[name]) == piece[name] for name in identifiers):
                return item
    items.append({})
    return items[-1]


def as_chat(reply: Json, body: Body) -> Json:
    """Returns the reply with plain text, well-formed tool calls, and the state to send back."""
    choice = reply["choices"][0]
    message = choice.get("message")
    if not message:
        return reply
    calls = []
    for number, call in enumerate(message.get("tool_calls") or ()):
        calls.append(_well_formed_call(call, spare_id=new_call_id(body, number)))
    state: Json = {"role": "assistant", "content": ""}
    state |= {name: value for name, value in message.items() if value is not None and name not in _NOT_IN_STATE}
    if calls:
        state["tool_calls"] = calls
    message = message | _text_fields(message) | {"tool_calls": calls, "state": state}
    return reply | {"choices": [choice | {"message": message}]}


def _well_formed_call(call: Json, spare_id: str) -> Json:
    """Returns the call with an id and valid arguments. All else stays, such as Gemini's thought signature."""
    function = {"name": call["function"].get("name"), "arguments": arguments_text(call["function"].get("arguments"))}
    fields = {name: value for name, value in call.items() if name != "index"}
    return fields | {"id": call.get("id") or spare_id, "type": "function", "function": function}


def _text_fields(message: Json) -> Json:
    """Returns a message's content, and any reasoning in it, as texts. Databricks sends both as a list of parts."""
    content = message.get("content")
    if not isinstance(content, list):
        return {"content": content or ""}
    fields = {"content": "".join(part["text"] for part in content if part.get("type") == "text")}
    summaries: list[Json] = []
    for part in content:
        if part.get("type") == "reasoning":
            summaries.extend(part.get("summary") or ())
    if thinking := "".join(summary.get("text") or "" for summary in summaries):
        fields["reasoning"] = thinking
    return fields
