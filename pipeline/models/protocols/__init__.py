"""An adapter for each provider's API. Each translates to and from chat-completions form, which all else works with."""

from collections.abc import Iterable
from typing import Protocol

from ..completion import Body
from ..settings import ModelSettings
from . import anthropic, chat, ollama, responses
from .forms import Json


class ApiAdapter(Protocol):
    """The functions that the module of each API has."""

    def request(self, settings: ModelSettings, body: Body) -> Json:
        """Returns the JSON to send."""

    def assemble(self, events: Iterable[Json]) -> Json | None:
        """Returns a stream's reply or error as it would have come in one piece, or None if it broke off.

        Beside an error, `began` says whether the model had started to write, and so may have been billed.
        """

    def as_chat(self, reply: Json, body: Body) -> Json:
        """Returns the reply as a chat completion.

        Its message has under `state` what must go back to the server with a tool's result.
        """


ADAPTERS: dict[str, ApiAdapter] = {"chat": chat, "responses": responses, "anthropic": anthropic, "ollama": ollama}
