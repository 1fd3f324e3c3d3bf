"""The wire formats. Each translates from and to chat-completions form, so that all else is one path for them all."""

from collections.abc import Iterable
from typing import Any, Protocol

from ..completion import Body
from ..settings import ModelSettings
from . import anthropic, chat, ollama, responses


class Wire(Protocol):
    def request(self, settings: ModelSettings, body: Body) -> dict[str, Any]:
        """The JSON to send."""

    def assemble(self, events: Iterable[dict[str, Any]]) -> dict[str, Any] | None:
        """A stream's reply or error as it would have come in one piece. None if it broke off."""

    def as_chat(self, reply: dict[str, Any], body: Body) -> dict[str, Any]:
        """The reply as a chat completion, whose message has under `state` what must go back with a tool's result."""


WIRES: dict[str, Wire] = {"chat": chat, "responses": responses, "anthropic": anthropic, "ollama": ollama}
