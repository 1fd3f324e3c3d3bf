"""What an engine is asked, and what it answers."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from dspy.utils.exceptions import ContextWindowExceededError

from ..errors import ProviderError
from .bills import FREE, Bill

Body = dict[str, Any]  # messages, tools, sampling settings and extra options, in chat-completions form
Cause = Literal["limit", "down", "unreachable"] | None

WINDOW_FULL, BLOCKED = "model_length", "blocked"
_ROUND_SIZE = 128


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Completion(Bill):
    """A model's reply, as the cache stores it.

    Attributes:
        finish_reason: `stop`, `length`, `content_filter`, or `tool_call`, which has no call if none could be read.
        ending: The server's own word for that. Release 0.1 did not keep it.
        state: Where tools were offered, the reply in its protocol's form, which goes back with its signed reasoning.
        refusal_category: The policy under which the provider refused, if it names one.
    """

    text: str
    thinking: str = ""
    finish_reason: str = "stop"
    seconds: float = 0.0
    ending: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    state: Any = None
    refusal_category: str | None = None

    def hit_server_limit(self, max_tokens: int) -> bool:
        """Whether it was cut by the server's context or cap, which llama.cpp reports as it does our own limit.

        Some providers count less than they wrote, so a short count is not enough: the cut must be at a round size.
        """
        if self.finish_reason != "length" or not self.tokens or not 0 < self.tokens[1] < 0.98 * max_tokens:
            return False
        return self.tokens[1] % _ROUND_SIZE == 0 or (sum(self.tokens) + 1) % _ROUND_SIZE <= 2


@dataclass(frozen=True)
class Failure:
    """An attempt that gave no reply. Its bill is UNKNOWN if the provider may have done the work and did not say."""

    error: Exception
    bill: Bill = FREE


class TransientError(ProviderError):
    """Worth another attempt.

    Attributes:
        cause: Set where the server's words, or the lack of a connection, suggest that any request would have failed.
        is_costly: Each attempt is likely to be billed in full and to end alike, so only one more is made.
    """

    def __init__(self, message: str, cause: Cause = None, *, retry_after: float = 0.0, is_costly: bool = False) -> None:
        super().__init__(message)
        self.cause = cause
        self.retry_after = retry_after
        self.is_costly = is_costly


class WindowError(ContextWindowExceededError):
    """The prompt and `max_tokens` together pass the context window. The sizes are the server's, if it gave them."""

    def __init__(self, message: str, window: int | None, prompt: int | None) -> None:
        super().__init__(message=message)
        self.window, self.prompt = window, prompt


class Engine(Protocol):
    def complete(self, body: Body, seed: int) -> Completion | Failure:
        """Make one attempt. `seed` differs between samples, for an engine that does its own sampling."""
