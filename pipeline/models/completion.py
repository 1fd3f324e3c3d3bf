"""What an engine is asked, and what it answers."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

from dspy.utils.exceptions import ContextWindowExceededError

from ..errors import ProviderError
from .bills import FREE, Bill

Body = dict[str, Any]  # messages, tools, sampling settings and extra options, in chat-completions form
# Why any request would have failed: a rate limit, a server that says it is down, or no connection.
Cause = Literal["limit", "down", "unreachable"] | None

# Two values of `Completion.ending`.
WINDOW_FULL = "model_length"  # the reply ran into the end of the context window
BLOCKED = "blocked"  # the server refused the prompt with an error

_ROUND_SIZE = 128  # servers' limits are multiples of this
_SHARE_THAT_REACHES_MAX_TOKENS = 0.98


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool."""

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
        batched: It came in a batch, so its `seconds` are unknown. Its bill is what a live call's would have been.
    """

    text: str
    thinking: str = ""
    finish_reason: str = "stop"
    seconds: float = 0.0
    ending: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    state: Any = None
    refusal_category: str | None = None
    batched: bool = False

    def hit_server_limit(self, max_tokens: int) -> bool:
        """Returns whether it was cut by the server's context or cap, which llama.cpp reports as it does our own limit.

        Some providers count less than they wrote, so a short count is not enough: the cut must be at a round size.
        """
        if self.finish_reason != "length" or not self.tokens:
            return False
        input_tokens, output_tokens = self.tokens
        if not 0 < output_tokens < _SHARE_THAT_REACHES_MAX_TOKENS * max_tokens:
            return False
        output_is_round = output_tokens % _ROUND_SIZE == 0
        total_is_within_one_of_round = (input_tokens + output_tokens + 1) % _ROUND_SIZE <= 2
        return output_is_round or total_is_within_one_of_round


def counted(reply: Completion) -> Completion:
    """Gives a blocked prompt counts of 0, since it must not make the cost of a whole run unknown."""
    if reply.finish_reason == "content_filter" and not (reply.text or reply.tokens):
        return replace(reply, input_tokens=0, output_tokens=0)
    return reply


@dataclass(frozen=True)
class Failure:
    """An attempt that gave no reply. Its bill is UNKNOWN if the provider may have done the work and did not say."""

    error: Exception
    bill: Bill = FREE


class TransientError(ProviderError):
    """A failure that is worth another attempt.

    Attributes:
        cause: Set where the server's words, or the lack of a connection, suggest that any request would have failed.
        retry_after: The seconds that the server asked us to wait.
        is_costly: Each attempt is likely to be billed in full and to end alike, so only one more is made.
    """

    def __init__(self, message: str, cause: Cause = None, *, retry_after: float = 0.0, is_costly: bool = False) -> None:
        super().__init__(message)
        self.cause = cause
        self.retry_after = retry_after
        self.is_costly = is_costly


class WindowError(ContextWindowExceededError):
    """The prompt and `max_tokens` together pass the context window.

    `window` and `prompt` are sizes in tokens, if the server gave them.
    """

    def __init__(self, message: str, window: int | None, prompt: int | None) -> None:
        super().__init__(message=message)
        self.window = window
        self.prompt = prompt


class Engine(Protocol):
    """Whatever produces a model's replies: a server, or weights in this process."""

    def complete(self, body: Body, seed: int) -> Completion | Failure:
        """Makes one attempt. `seed` differs between samples, for an engine that does its own sampling."""
