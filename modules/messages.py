"""DSPy's requests and responses as plain chat messages."""

import json
from dataclasses import replace
from typing import Any

from dspy.lm15 import ContinuationState, Message, Request, Response, ToolCallPart

from .answers.thinking import split_thinking

_PROVIDER = "thinkrun"  # marks the continuation state that we have put on a message


def reply_and_thinking(response: Response) -> tuple[str, str]:
    """Returns the text of a response and its thinking, whether that came apart or inside the text."""
    parts = response.message.parts
    reply, inline_thinking = split_thinking(_text_of(response.message))
    separate_thinking = "".join(part.text for part in parts if part.type == "thinking")
    return reply, separate_thinking + inline_thinking


def tool_calls(message: Message) -> list[ToolCallPart]:
    return [part for part in message.parts if part.type == "tool_call"]


def chat_calls(message: Message) -> list[dict[str, Any]]:
    """Returns the message's tool calls in chat-completions form."""
    return [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": json.dumps(call.input)}}
        for call in tool_calls(message)
    ]


def with_provider_state(message: Message, state: Any) -> Message:
    """Returns the message with what its provider wants back in the next request, such as signed reasoning."""
    if not state:
        return message
    return replace(message, continuation=(ContinuationState(_PROVIDER, "reply", {"state": state}),))


def chat_messages(request: Request, *, for_storage: bool = False) -> list[dict[str, Any]]:
    """Returns the request's messages in chat-completions form.

    With `for_storage`, each image is shown as `[image]`, and the provider's state is left out.
    """
    messages: list[dict[str, Any]] = []
    if request.system:
        messages.append({"role": "system", "content": request.system})
    for message in request.messages:
        if message.role == "tool":
            messages.extend(_tool_result(part) for part in message.parts)
        elif message.continuation or tool_calls(message):
            messages.append(_earlier_reply(message, with_state=not for_storage))
        elif for_storage or all(part.type == "text" for part in message.parts):
            content = "".join(_text_or_placeholder(part) for part in message.parts)
            messages.append({"role": message.role, "content": content})
        else:
            messages.append({"role": message.role, "content": [_content_part(part) for part in message.parts]})
    return messages


def _text_of(message: Message) -> str:
    return "".join(part.text for part in message.parts if part.type == "text")


def _text_or_placeholder(part: Any) -> str:
    return part.text if part.type == "text" else f"\n[{part.type}]"


def _earlier_reply(message: Message, *, with_state: bool) -> dict[str, Any]:
    """Returns a reply of the model as it goes back in a later request, with its tool calls."""
    chat_message: dict[str, Any] = {"role": message.role, "content": _text_of(message)}
    if with_state:
        for state in message.continuation:
            if state.provider == _PROVIDER:
                chat_message |= state.data
    if calls := chat_calls(message):
        chat_message["tool_calls"] = calls
    return chat_message


def _tool_result(part: Any) -> dict[str, Any]:
    text = "".join(piece.text for piece in part.content)
    return {"role": "tool", "tool_call_id": part.id, "content": text, "is_error": part.is_error}


def _content_part(part: Any) -> dict[str, Any]:
    if part.type == "image":
        url = part.url or f"data:{part.media_type};base64,{part.data}"
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "text", "text": part.text}
