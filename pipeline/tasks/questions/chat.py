"""Reads a question that is kept as a list of chat messages."""

from typing import Any, NamedTuple

from ...errors import InputError
from ..tables.rows import as_text, structured

_ROLE_SYNONYMS = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}


class Message(NamedTuple):
    """One turn of a chat. Its content is a text, or a list of parts."""

    role: str
    content: Any


def messages_in(value: Any) -> list[Message]:
    """Returns the messages of a cell, or an empty list if it is no chat."""
    items = structured(value)
    if not isinstance(items, list):
        return []
    messages = []
    for item in items:
        if not isinstance(item, dict):
            return []
        speaker = item.get("role") or item.get("from")
        if not speaker:
            return []
        role = str(speaker).lower()
        messages.append(Message(_ROLE_SYNONYMS.get(role, role), item.get("content") or item.get("value")))
    return messages


def question_and_reply(messages: list[Message], place: str) -> tuple[str, str]:
    """Returns the chat as one text, and apart from it a closing reply, which would give the answer away."""
    turns = [Message(role, _content_text(content, place)) for role, content in messages]
    reply = ""
    if turns[-1].role == "assistant":
        reply = turns.pop().content
    is_dialogue = any(turn.role == "assistant" for turn in turns)
    paragraphs = []
    for role, text in turns:
        if not text:
            continue
        if is_dialogue and role != "system":
            paragraphs.append(f"{role.capitalize()}: {text}")
        else:
            paragraphs.append(text)
    return "\n\n".join(paragraphs), reply


def _content_text(content: Any, place: str) -> str:
    if not isinstance(content, list):
        return as_text(content)
    texts = [part.get("text") if isinstance(part, dict) else part for part in content]
    if None in texts:
        raise InputError(f"{place} has a message that is not text. Give a picture in a column named image.")
    return "\n".join(map(as_text, texts))
