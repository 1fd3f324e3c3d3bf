"""What one call is billed: at most, before it is sent, and by the server's count afterwards."""

import json
import math
from dataclasses import dataclass
from typing import Any

from thinkrun.modules.tokens import Tokens

from ..records.usage import Charge, Usage
from .settings import ModelSettings

_TOKENS_AROUND_MESSAGES = 100
_TOKENS_AROUND_EACH_MESSAGE = 8
_TOKENS_AROUND_TOOLS = 1_000  # providers add a prompt of their own
_MAX_IMAGE_TOKENS = 50_000  # gpt-4o-mini, the dearest, counts up to 48,169
_FLEX_FACTOR = 0.5
BATCH_FACTOR = 0.5
PRIORITY_TIERS = ("priority", "fast")  # two names for one


@dataclass(frozen=True, kw_only=True)
class Bill(Tokens):
    """The tokens of one call, and whatever else decides its cost.

    Attributes:
        flex: It was served in the cheaper, slower service tier.
        priority: It was served in the dearer, faster service tier.
        reported_cost: The dollars that the provider named, if it did. They count in place of the price.
    """

    flex: bool = False
    priority: bool = False
    reported_cost: float | None = None

    @property
    def tokens(self) -> tuple[int, int] | None:
        """The input and the output tokens, if both are known."""
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens, self.output_tokens

    @property
    def is_known(self) -> bool:
        """Whether the provider has said enough to tell the cost."""
        return self.tokens is not None or self.reported_cost is not None

    def usage(self, settings: ModelSettings, *, in_batch: bool = False) -> Usage:
        """Returns its counts, with a `charge` if the call did not cost what they come to at the usual price."""
        usage = Usage.model_validate(vars(self))
        if self.reported_cost is not None:
            return usage.model_copy(update={"charge": Charge(dollars=self.reported_cost)})
        input_factor, output_factor = self._price_factors(settings, in_batch)
        if input_factor == 1 and output_factor == 1:
            return usage
        usual = usage.charged
        if usual is None:
            return usage
        charge = Charge(
            input=usual.input * input_factor,
            cached_input=usual.cached_input * input_factor,
            cache_write=usual.cache_write * input_factor,
            output=usual.output * output_factor,
            dollars=0.0,
        )
        return usage.model_copy(update={"charge": charge})

    def _price_factors(self, settings: ModelSettings, in_batch: bool) -> tuple[float, float]:
        """Returns the prices of its input and of its output, as multiples of the usual ones."""
        if in_batch:
            tier_factor = BATCH_FACTOR
        elif self.priority:
            tier_factor = settings.priority_factor
        elif self.flex:
            tier_factor = _FLEX_FACTOR
        else:
            tier_factor = 1.0
        long_prompt = settings.long_prompt
        if long_prompt and (self.input_tokens or 0) > long_prompt.above:
            return tier_factor * long_prompt.input, tier_factor * long_prompt.output
        return tier_factor, tier_factor


UNKNOWN = Bill()
FREE = Bill(input_tokens=0, output_tokens=0)


def worst_bill(body: dict[str, Any], settings: ModelSettings) -> Bill:
    """Returns the most that a request can be billed at the usual price."""
    input_tokens = most_input_tokens(body)
    caching_is_dearer = (settings.price.cache_write or 0) > (settings.price.input or 0)
    return Bill(
        input_tokens=input_tokens,
        output_tokens=body["max_tokens"],
        cache_write_tokens=input_tokens if caching_is_dearer else 0,
    )


def most_input_tokens(body: dict[str, Any]) -> int:
    """Returns an upper bound on a request's input tokens. No tokenizer makes more than one token of a byte."""
    total = _TOKENS_AROUND_MESSAGES + len(json.dumps({**body, "messages": None}))
    if "tools" in body:
        total += _TOKENS_AROUND_TOOLS
    return total + sum(_most_tokens_of_message(message) for message in body["messages"])


def _most_tokens_of_message(message: dict[str, Any]) -> int:
    total = _TOKENS_AROUND_EACH_MESSAGE
    if isinstance(message["content"], str):
        total += len(message["content"].encode())
    else:
        for part in message["content"]:
            total += len(part["text"].encode()) if "text" in part else _MAX_IMAGE_TOKENS
    if sent_back := message.get("state") or message.get("tool_calls"):
        total += len(json.dumps(sent_back))
    return total


def read_bill(reply: dict[str, Any], asked_tier: object) -> Bill:
    """Reads the bill of a reply in chat-completions form. `asked_tier` counts if the reply names no service tier."""
    usage = reply.get("usage")
    if not isinstance(usage, dict):
        return UNKNOWN
    input_tokens = _count(usage, "prompt_tokens")
    completion_tokens = _count(usage, "completion_tokens")
    total_tokens = _count(usage, "total_tokens")
    # No prompt is empty: a server that says 0 did not count.
    if not input_tokens or (completion_tokens is None and (total_tokens or 0) < input_tokens):
        return Bill(reported_cost=_reported_cost(usage) or None)

    # Gemini bills thinking, but counts it only in the total.
    reasoning_tokens = _count(usage.get("completion_tokens_details"), "reasoning_tokens")
    least_output = total_tokens - input_tokens if total_tokens else (reasoning_tokens or 0)
    output_tokens = max(completion_tokens or 0, least_output)
    if not reasoning_tokens and completion_tokens is not None and output_tokens > completion_tokens:
        reasoning_tokens = output_tokens - completion_tokens

    cached_tokens, cache_write_tokens = _prompt_cache_counts(usage, input_tokens)
    tier = reply.get("service_tier") or asked_tier
    return Bill(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        reasoning_tokens=reasoning_tokens,
        cached_tokens=cached_tokens,
        cache_write_tokens=cache_write_tokens,
        flex=tier == "flex",
        priority=tier in PRIORITY_TIERS,
        reported_cost=_reported_cost(usage),
    )


def _prompt_cache_counts(usage: dict[str, Any], input_tokens: int) -> tuple[int, int]:
    """Returns the tokens that the provider's cache read and wrote. Together they are no more than the input."""
    details = usage.get("prompt_tokens_details")
    read = (
        _count(details, "cached_tokens")  # OpenAI
        or _count(usage, "prompt_cache_hit_tokens")  # DeepSeek
        or _count(usage, "cache_read_input_tokens")  # Databricks
        or 0
    )
    written = _count(details, "cache_write_tokens") or _count(usage, "cache_creation_input_tokens") or 0
    read = min(input_tokens, read)
    return read, min(input_tokens - read, written)


def _reported_cost(usage: dict[str, Any]) -> float | None:
    """Returns the dollars that the provider names, if it names a valid amount."""
    match usage:
        # With the user's own key at the host, OpenRouter's `cost` is only its fee.
        case {"is_byok": True, "cost": fee, "cost_details": {"upstream_inference_cost": upstream}}:
            amounts = [fee, upstream]
        case _:
            amounts = [usage.get("cost")]
    is_money = all(type(amount) in (int, float) and 0 <= amount < math.inf for amount in amounts)
    return float(sum(amounts)) if is_money else None


def _count(counts: Any, name: str) -> int | None:
    """Returns a count from a provider's JSON, or None if it is absent or is no count."""
    value = counts.get(name) if isinstance(counts, dict) else None
    return value if type(value) is int and value >= 0 else None
