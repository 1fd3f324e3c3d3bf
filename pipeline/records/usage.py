"""What model calls use, and what that costs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import NonNegativeFloat

from .base import Checked, Record


class Price(Checked):
    """Dollars per million tokens. Input that a provider reads from its prompt cache, or writes there, may differ."""

    input: NonNegativeFloat | None = None
    output: NonNegativeFloat | None = None
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class Charge(Record):
    """What is billed: tokens at each price, and dollars that a provider named. At half price, half the tokens count."""

    input: float = 0
    cached_input: float = 0
    cache_write: float = 0
    output: float = 0
    dollars: float = 0

    def at(self, price: Price) -> float | None:
        if not (self.input or self.cached_input or self.cache_write or self.output):
            return self.dollars
        if price.input is None or price.output is None:
            return None
        amounts = (getattr(self, kind) * (price.input if rate is None else rate) for kind, rate in vars(price).items())
        return self.dollars + float(sum(amounts)) / 1e6


class Usage(Record):
    """Of some model calls. A count is None if a server did not give it, and so is any sum with that count.

    The input includes what was cached and written to the cache. `charge` is set where the counts do not tell the bill.
    """

    calls: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    reasoning_tokens: int | None = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    truncated: int = 0
    seconds: float = 0
    charge: Charge | None = None

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> "Usage":
        listed = list(parts)
        total = _sums(listed, Usage.model_fields.keys() - {"charge"})
        if any(part.charge for part in listed) and all(charges := [part.charged for part in listed]):
            total["charge"] = _sums(charges, Charge.model_fields)
        return Usage.model_validate(total)

    @property
    def tokens(self) -> int | None:
        read, written = self.input_tokens, self.output_tokens
        return None if read is None or written is None else read + written

    @property
    def charged(self) -> Charge | None:
        if self.charge or self.input_tokens is None or self.output_tokens is None:
            return self.charge
        cached, written = self.cached_tokens, self.cache_write_tokens
        fresh = self.input_tokens - cached - written
        return Charge(input=fresh, cached_input=cached, cache_write=written, output=self.output_tokens)

    def dollars(self, price: Price) -> float | None:
        """None if a price or a count that matters is unknown."""
        if charge := self.charged:
            return charge.at(price)
        return 0.0 if price.input == price.output == 0 else None


def known_sum(amounts: Iterable[float | None]) -> float | None:
    """None if any is unknown."""
    listed = list(amounts)
    return None if None in listed else sum(filter(None, listed), 0.0)


def _sums(records: Sequence[Any], names: Iterable[str]) -> dict[str, Any]:
    terms = {name: [getattr(record, name) for record in records] for name in names}
    return {name: None if None in own else sum(own) for name, own in terms.items()}


class PricedUsage(Usage):
    cost: float | None = None


@dataclass(frozen=True)
class Prices:
    """Of a run's model, and of the stages that have their own."""

    model: Price
    stages: Mapping[str, Price] = field(default_factory=dict)

    def of(self, stage: str | None) -> Price:
        return self.stages.get(stage or "", self.model)

    def cost(self, by_stage: Mapping[str, Usage]) -> float | None:
        return known_sum(used.dollars(self.of(stage)) for stage, used in by_stage.items())

    def total(self, by_stage: Mapping[str, Usage]) -> PricedUsage:
        return PricedUsage(**dict(Usage.total(by_stage.values())), cost=self.cost(by_stage))
