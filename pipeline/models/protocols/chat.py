"""OpenAI's chat completions, which most servers speak."""

from collections.abc import Iterable

from ..completion import Body
from ..settings import ModelSettings
from .forms import Json, arguments_text, new_call_id, overlaid, with_cache_breakpoints

_IN_PIECES = {"content", "reasoning", "reasoning_content", "refusal", "arguments", "text", "summary"}
_NOT_SENT_BACK = {"refusal", "annotations", "audio", "function_call", "tool_calls"}
# Groq's. It is left out only when sending, since cache keys were made with it.
_ONLY_THE_SERVER_MAY_SAY = {"channel"}
_OUTPUT = ("content", "reasoning", "reasoning_content", "tool_calls")


def request(settings: ModelSettings, body: Body) -> Json:
    ours: Json = {"model": settings.name}
    if settings.stream:
        ours |= {"stream": True, "stream_options": {"include_usage": True}}
    messages = body["messages"]
    if settings.name.startswith("anthropic/") and settings.is_openrouter:
        ours["cache_control"] = {"type": "ephemeral"}
        messages = with_cache_breakpoints(messages, overlaid(ours, body).get("cache_control"))
    sent = overlaid(ours, body) | {"messages": list(map(_message, messages))}
    sent[settings.max_tokens_field] = sent.pop("max_tokens")
    return sent


def _message(message: Json) -> Json:
    whole = message.get("state") or message
    return {name: value for name, value in whole.items() if name not in ("is_error", *_ONLY_THE_SERVER_MAY_SAY)}


def assemble(events: Iterable[Json]) -> Json | None:
    reply: Json = {}
    choice: Json = {"index": 0, "message": {}}
    for event in events:
        if event.get("done") is True:
            return reply | {"choices": [choice]}
        first = (event.get("choices") or [{}])[0]
        if error := event.get("error") or first.get("error"):
            began = any(map(choice["message"].get, _OUTPUT))
            return {"error": error, "usage": event.get("usage"), "began": began}
        reply |= {name: event[name] for name in ("usage", "service_tier", "system_fingerprint") if event.get(name)}
        delta = first.get("delta") or {}
        _add(choice["message"], delta | _as_text(delta) if delta else {})
        if first.get("finish_reason"):
            choice["finish_reason"] = first["finish_reason"]
    # Not every server closes with [DONE].
    return reply | {"choices": [choice]} if "finish_reason" in choice and "usage" in reply else None


def _add(whole: Json, delta: Json) -> None:
    for name, value in delta.items():
        if isinstance(value, dict):
            _add(whole.setdefault(name, {}), value)
        elif name in ("tool_calls", "reasoning_details"):
            for piece in value or ():
                _add(_item_for(piece, whole.setdefault(name, [])), piece)
        elif isinstance(value, str) and name in _IN_PIECES:
            whole[name] = whole.get(name, "") + value
        elif value not in (None, ""):
            whole[name] = value


def _item_for(piece: Json, items: list[Json]) -> Json:
    """The one that it continues, or a new one. Gemini gives all its calls one index, or none, and at times no id."""
    marks = [mark for mark in ("index", "id", "type") if piece.get(mark) not in (None, "")]
    opens_a_call = marks in ([], ["type"]) and (piece.get("function") or {}).get("name")
    for item in reversed(items):
        if all(item.get(mark, piece[mark]) == piece[mark] for mark in marks) and not opens_a_call:
            return item
    items.append({})
    return items[-1]


def as_chat(reply: Json, body: Body) -> Json:
    choice = reply["choices"][0]
    if not (message := choice.get("message")):
        return reply
    calls = [_call(call, new_call_id(body, number)) for number, call in enumerate(message.get("tool_calls") or ())]
    state = {name: value for name, value in message.items() if value is not None and name not in _NOT_SENT_BACK}
    state = {"role": "assistant", "content": ""} | state | ({"tool_calls": calls} if calls else {})
    read = _as_text(message) | {"tool_calls": calls, "state": state}
    return reply | {"choices": [choice | {"message": message | read}]}


def _call(call: Json, spare_id: str) -> Json:
    """Whatever else it holds stays, such as Gemini's thought signature."""
    function = {"name": call["function"].get("name"), "arguments": arguments_text(call["function"].get("arguments"))}
    kept = {name: value for name, value in call.items() if name != "index"}
    return kept | {"id": call.get("id") or spare_id, "type": "function", "function": function}


def _as_text(message: Json) -> Json:
    """Its content, and any reasoning in it. Databricks sends both as a list of parts."""
    parts = message.get("content")
    if not isinstance(parts, list):
        return {"content": parts or ""}
    read = {"content": "".join(part["text"] for part in parts if part.get("type") == "text")}
    summaries = [one for part in parts if part.get("type") == "reasoning" for one in part.get("summary") or ()]
    if thinking := "".join(summary.get("text") or "" for summary in summaries):
        read["reasoning"] = thinking
    return read
