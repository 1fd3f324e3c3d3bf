"""What model calls use, and what that costs."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import NonNegativeFloat

from .base import Checked, Record

STEP_SEPARATOR = "/"  # in step1/reason, which is a stage within a step of a cascade
_TOKENS_PER_PRICE = 1e6


class Price(Checked):
    """A model's prices, in dollars per million tokens. None is unknown.

    Input that a provider reads from its prompt cache, or writes there, costs as much as other input unless set.
    """

    input: NonNegativeFloat | None = None
    output: NonNegativeFloat | None = None
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None

    def times(self, factor: float) -> "Price":
        """Returns the price with each known amount multiplied by `factor`."""
        return Price(**{name: factor * amount for name, amount in self if amount is not None})


class Charge(Record):
    """What is billed: tokens at each price, and dollars that a provider named. At half price, half the tokens count."""

    input: float = 0
    cached_input: float = 0
    cache_write: float = 0
    output: float = 0
    dollars: float = 0

    def at(self, price: Price) -> float | None:
        """Returns the dollars that it comes to, or None if it has tokens and their price is unknown."""
        if not (self.input or self.cached_input or self.cache_write or self.output):
            return self.dollars
        if price.input is None or price.output is None:
            return None
        cached_input_price = price.input if price.cached_input is None else price.cached_input
        cache_write_price = price.input if price.cache_write is None else price.cache_write
        amounts = [
            self.input * price.input,
            self.output * price.output,
            self.cached_input * cached_input_price,
            self.cache_write * cache_write_price,
        ]
        return self.dollars + sum(amounts) / _TOKENS_PER_PRICE


class Usage(Record):
    """The totals of some model calls. A count is None if a server did not give it, and so is any sum with that count.

    The five token counts are sums of those in `thinkrun.modules.tokens.Tokens`, which says what each means. They are
    not inherited from it, because importing `thinkrun.modules` loads DSPy, and reading results must not.

    Attributes:
        truncated: How many of the replies were cut at a limit on their length.
        seconds: The time that the calls took when they were first made, even if they have come from the cache since.
        batched: How many of the calls were made in batches, and so are not in `seconds`.
        charge: What was billed, if the token counts do not tell.
    """

    calls: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    reasoning_tokens: int | None = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    truncated: int = 0
    seconds: float = 0
    batched: int = 0
    charge: Charge | None = None

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> "Usage":
        """Returns their sum. It has a `charge` if some part has one, and what every part was billed is known."""
        usages = list(parts)
        totals = _sum_fields(usages, Usage.model_fields.keys() - {"charge"})
        if any(usage.charge for usage in usages):
            charges = [usage.charged for usage in usages]
            if all(charges):
                totals["charge"] = _sum_fields(charges, Charge.model_fields)
        return Usage.model_validate(totals)

    @property
    def tokens(self) -> int | None:
        """The input and output tokens together."""
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens + self.output_tokens

    @property
    def charged(self) -> Charge | None:
        """What was billed: `charge` if that is set, or else what the counts tell. None if they are unknown."""
        if self.charge:
            return self.charge
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return Charge(
            input=self.input_tokens - self.cached_tokens - self.cache_write_tokens,
            cached_input=self.cached_tokens,
            cache_write=self.cache_write_tokens,
            output=self.output_tokens,
        )

    def dollars(self, price: Price) -> float | None:
        """Returns the cost, or None if a price or a count that matters is unknown."""
        if charge := self.charged:
            return charge.at(price)
        is_free = price.input == 0 and price.output == 0
        return 0.0 if is_free else None


def by_stage(parts: Iterable[tuple[str, Usage]]) -> dict[str, Usage]:
    """Sums pairs of a stage's name and a usage, giving one total for each stage."""
    usages: dict[str, list[Usage]] = {}
    for stage, usage in parts:
        usages.setdefault(stage, []).append(usage)
    return {stage: Usage.total(stage_usages) for stage, stage_usages in usages.items()}


def nearest_stage(stage: str | None, known: Container[str]) -> str:
    """Returns the stage if it is known, or else the step of a cascade that it is in if that is, or else ""."""
    if not stage:
        return ""
    step = stage.partition(STEP_SEPARATOR)[0]
    return next((name for name in (stage, step) if name in known), "")


def known_sum(amounts: Iterable[float | None]) -> float | None:
    """Returns the sum, or None if any amount is unknown."""
    terms = list(amounts)
    if None in terms:
        return None
    return sum((term for term in terms if term), 0.0)


def _sum_fields(records: Sequence[Any], names: Iterable[str]) -> dict[str, Any]:
    """Returns each named field's sum over the records, which is None if that field is None in any."""
    sums = {}
    for name in names:
        terms = [getattr(record, name) for record in records]
        sums[name] = None if None in terms else sum(terms)
    return sums


class PricedUsage(Usage):
    """A usage with its cost in dollars, which is None if it is unknown."""

    cost: float | None = None


@dataclass(frozen=True)
class Prices:
    """The price of a run's model, and those of the stages that have models of their own."""

    model: Price
    stages: Mapping[str, Price] = field(default_factory=dict)

    def of(self, stage: str | None) -> Price:
        """Returns the price that applies to a stage's calls."""
        return self.stages.get(nearest_stage(stage, self.stages), self.model)

    def cost(self, by_stage: Mapping[str, Usage]) -> float | None:
        """Returns the cost of all stages, each at its own price, or None if any is unknown."""
        return known_sum(usage.dollars(self.of(stage)) for stage, usage in by_stage.items())

    def total(self, by_stage: Mapping[str, Usage]) -> PricedUsage:
        """Returns the usage and cost of all stages together."""
        return PricedUsage(**dict(Usage.total(by_stage.values())), cost=self.cost(by_stage))
