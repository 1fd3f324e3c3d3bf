"""DSPy's requests and responses as plain chat messages."""

import json
from dataclasses import replace
from typing import Any

from dspy.lm15 import ContinuationState, Message, Request, Response, ToolCallPart

from .answers.thinking import split_thinking

_OURS = "thinkrun"


def reply_and_thinking(response: Response) -> tuple[str, str]:
    parts = response.message.parts
    reply, inline = split_thinking("".join(part.text for part in parts if part.type == "text"))
    return reply, "".join(part.text for part in parts if part.type == "thinking") + inline


def tool_calls(message: Message) -> list[ToolCallPart]:
    return [part for part in message.parts if part.type == "tool_call"]


def chat_calls(message: Message) -> list[dict[str, Any]]:
    return [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": json.dumps(call.input)}}
        for call in tool_calls(message)
    ]


def carrying(message: Message, state: Any) -> Message:
    """With what its provider wants back in the next request, if anything."""
    return replace(message, continuation=(ContinuationState(_OURS, "reply", {"state": state}),)) if state else message


def chat_messages(request: Request, *, whole: bool = True) -> list[dict[str, Any]]:
    """The request in chat-completions form. Unless `whole`, each image is shown as `[image]`, and no state is kept."""
    messages: list[dict[str, Any]] = [{"role": "system", "content": request.system}] if request.system else []
    for message in request.messages:
        if message.role == "tool":
            messages += map(_tool_result, message.parts)
        elif message.continuation or tool_calls(message):
            messages.append(_reply_sent_back(message, whole))
        elif whole and any(part.type != "text" for part in message.parts):
            messages.append({"role": message.role, "content": [_content_part(part) for part in message.parts]})
        else:
            content = "".join(part.text if part.type == "text" else f"\n[{part.type}]" for part in message.parts)
            messages.append({"role": message.role, "content": content})
    return messages


def _reply_sent_back(message: Message, with_state: bool) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": "".join(p.text for p in message.parts if p.type == "text")}
    for held in message.continuation:
        sent |= held.data if with_state and held.provider == _OURS else {}
    return sent | ({"tool_calls": calls} if (calls := chat_calls(message)) else {})


def _tool_result(part: Any) -> dict[str, Any]:
    text = "".join(piece.text for piece in part.content)
    return {"role": "tool", "tool_call_id": part.id, "content": text, "is_error": part.is_error}


def _content_part(part: Any) -> dict[str, Any]:
    if part.type == "image":
        return {"type": "image_url", "image_url": {"url": part.url or f"data:{part.media_type};base64,{part.data}"}}
    return {"type": "text", "text": part.text}
