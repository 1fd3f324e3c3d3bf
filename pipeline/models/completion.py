"""What an engine is asked, and what it answers."""

from dataclasses import dataclass
from typing import Any, Protocol

from ..errors import ProviderError

Body = dict[str, Any]  # messages, sampling settings and extra options, in chat-completions form


@dataclass(frozen=True)
class Completion:
    """A model's reply, as the cache stores it. Output tokens include reasoning tokens; None is unknown."""

    text: str
    thinking: str = ""
    finish_reason: str = "stop"
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    seconds: float = 0.0


class TransientError(ProviderError):
    """Worth another attempt. `maybe_billed` is set when the provider may have done the work all the same."""

    def __init__(self, message: str, *, maybe_billed: bool = False, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.maybe_billed, self.retry_after = maybe_billed, retry_after


class UnreachableError(TransientError):
    """No connection could be made."""


class Engine(Protocol):
    def complete(self, body: Body, seed: int) -> Completion:
        """Make one attempt. `seed` differs between samples, for an engine that does its own sampling."""
