"""What one call is billed: at most, before it is sent, and by the server's count afterwards."""

import json
import math
from dataclasses import dataclass
from typing import Any

from ..records.usage import Charge, Usage
from .settings import ModelSettings

_TOKENS_AROUND_MESSAGES = 100
_TOKENS_AROUND_TOOLS = 1_000  # providers add a prompt of their own
_MAX_IMAGE_TOKENS = 50_000  # gpt-4o-mini, the dearest, counts up to 48,169
_FLEX_RATE = 0.5
PRIORITY_TIERS = ("priority", "fast")  # two names for one


@dataclass(frozen=True, kw_only=True)
class Bill:
    """None is unknown. The output includes reasoning, and the input what the provider's cache read and wrote."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    flex: bool = False
    priority: bool = False
    reported_cost: float | None = None

    @property
    def tokens(self) -> tuple[int, int] | None:
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens, self.output_tokens

    @property
    def is_known(self) -> bool:
        return self.tokens is not None or self.reported_cost is not None

    def usage(self, settings: ModelSettings) -> Usage:
        used = Usage.model_validate(vars(self))
        if self.reported_cost is not None:
            return used.model_copy(update={"charge": Charge(dollars=self.reported_cost)})
        read = written = self._rate(settings)
        if (long := settings.long_prompt) and (self.input_tokens or 0) > long.above:
            read, written = read * long.input, written * long.output
        if read == written == 1 or not (listed := used.charged):
            return used
        weighted = {kind: count * (written if kind == "output" else read) for kind, count in listed}
        return used.model_copy(update={"charge": Charge(**weighted)})

    def _rate(self, settings: ModelSettings) -> float:
        """The price of its service tier, as a multiple of the usual one."""
        if self.priority:
            return settings.priority_factor
        return _FLEX_RATE if self.flex else 1.0


UNKNOWN, FREE = Bill(), Bill(input_tokens=0, output_tokens=0)


def worst_bill(body: dict[str, Any], settings: ModelSettings) -> Bill:
    read, price = most_input_tokens(body), settings.price
    writing_is_dearer = (price.cache_write or 0) > (price.input or 0)
    return Bill(input_tokens=read, output_tokens=body["max_tokens"], cache_write_tokens=read * writing_is_dearer)


def most_input_tokens(body: dict[str, Any]) -> int:
    """No tokenizer makes more than one token of a byte."""
    total = _TOKENS_AROUND_MESSAGES + _TOKENS_AROUND_TOOLS * ("tools" in body)
    total += len(json.dumps({**body, "messages": None}))
    for message in body["messages"]:
        parts = [{"text": message["content"]}] if isinstance(message["content"], str) else message["content"]
        total += 8 + sum(len(part["text"].encode()) if "text" in part else _MAX_IMAGE_TOKENS for part in parts)
        total += len(json.dumps(more)) if (more := message.get("state") or message.get("tool_calls")) else 0
    return total


def read_bill(reply: dict[str, Any], asked_tier: object) -> Bill:
    """Of a reply in chat-completions form."""
    if not isinstance(usage := reply.get("usage"), dict):
        return UNKNOWN
    read, written, total = (_count(usage, f"{part}_tokens") for part in ("prompt", "completion", "total"))
    # No prompt is empty: a server that says 0 did not count.
    if not read or (written is None and (total or 0) < read):
        return Bill(reported_cost=_reported_cost(usage) or None)
    reasoning = _count(usage.get("completion_tokens_details"), "reasoning_tokens")
    details = usage.get("prompt_tokens_details")
    # OpenAI's names come first, then DeepSeek's, then Databricks'.
    cached = _count(details, "cached_tokens") or _count(usage, "prompt_cache_hit_tokens")
    cached = min(read, cached or _count(usage, "cache_read_input_tokens") or 0)
    cache_write = _count(details, "cache_write_tokens") or _count(usage, "cache_creation_input_tokens") or 0
    tier = reply.get("service_tier") or asked_tier
    # Gemini bills thinking, but counts it only in the total.
    output = max(written or 0, total - read if total else reasoning or 0)
    return Bill(
        input_tokens=read,
        output_tokens=output,
        reasoning_tokens=reasoning or (output - written if written is not None and output > written else reasoning),
        cached_tokens=cached,
        cache_write_tokens=min(read - cached, cache_write),
        flex=tier == "flex",
        priority=tier in PRIORITY_TIERS,
        reported_cost=_reported_cost(usage),
    )


def _reported_cost(usage: dict[str, Any]) -> float | None:
    match usage:
        # With the user's own key at the host, OpenRouter's `cost` is only its fee.
        case {"is_byok": True, "cost": fee, "cost_details": {"upstream_inference_cost": upstream}}:
            amounts = [fee, upstream]
        case _:
            amounts = [usage.get("cost")]
    is_money = all(type(amount) in (int, float) and 0 <= amount < math.inf for amount in amounts)
    return float(sum(amounts)) if is_money else None


def _count(counts: Any, name: str) -> int | None:
    value = counts.get(name) if isinstance(counts, dict) else None
    return value if type(value) is int and value >= 0 else None
