"""DSPy's requests and responses as plain chat messages."""

from typing import Any

from dspy.lm15 import Request, Response

from .answers.thinking import split_thinking


def reply_and_thinking(response: Response) -> tuple[str, str]:
    parts = response.message.parts
    reply, inline = split_thinking("".join(part.text for part in parts if part.type == "text"))
    return reply, "".join(part.text for part in parts if part.type == "thinking") + inline


def chat_messages(request: Request, *, with_images: bool = True) -> list[dict[str, Any]]:
    """The request in chat-completions form. Without images, each is shown as `[image]`."""
    messages = [{"role": "system", "content": request.system}] if request.system else []
    for message in request.messages:
        if with_images and any(part.type != "text" for part in message.parts):
            content: Any = [_content_part(part) for part in message.parts]
        else:
            content = "".join(part.text if part.type == "text" else f"\n[{part.type}]" for part in message.parts)
        messages.append({"role": message.role, "content": content})
    return messages


def _content_part(part: Any) -> dict[str, Any]:
    if part.type == "image":
        return {"type": "image_url", "image_url": {"url": part.url or f"data:{part.media_type};base64,{part.data}"}}
    return {"type": "text", "text": part.text}
