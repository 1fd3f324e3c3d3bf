"""A question that is kept as a list of chat messages."""

from typing import Any, NamedTuple

from ...errors import InputError
from ..tables.rows import as_text, structured

_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}


class Message(NamedTuple):
    role: str
    content: Any


def messages_in(value: Any) -> list[Message]:
    """Empty if the value is no chat."""
    items = structured(value)
    if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        return []
    found = [(item.get("role") or item.get("from"), item.get("content") or item.get("value")) for item in items]
    roles = [str(role).lower() for role, _ in found if role]
    is_chat = len(roles) == len(found)
    return [Message(_ROLES.get(role, role), one[1]) for role, one in zip(roles, found, strict=True)] if is_chat else []


def question_and_reply(messages: list[Message], place: str) -> tuple[str, str]:
    """All that was said as one text, and apart from it a closing reply, which would give the answer away."""
    said = [(role, _text(content, place)) for role, content in messages]
    reply = said.pop()[1] if said[-1][0] == "assistant" else ""
    has_turns = any(role == "assistant" for role, _ in said)
    parts = [f"{role.capitalize()}: " * (has_turns and role != "system") + text for role, text in said if text]
    return "\n\n".join(parts), reply


def _text(content: Any, place: str) -> str:
    if not isinstance(content, list):
        return as_text(content)
    texts = [part.get("text") if isinstance(part, dict) else part for part in content]
    if None in texts:
        raise InputError(f"{place} has a message that is not text. Give a picture in a column named image.")
    return "\n".join(map(as_text, texts))
