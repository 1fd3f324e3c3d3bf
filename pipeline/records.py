"""What is scored, and what is stored of it. docs/formats.md explains the stored keys."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat

if TYPE_CHECKING:
    # Reading results should not load DSPy.
    from thinkrun.modules import Problem

FORMAT = 1
EDITION = 3  # of the rules by which replies are read and scored. Raise it in a release that raises a `version`.
NO_MODEL = "no-model"
CALIBRATION_SHARE = 0.2  # unless fit.share says otherwise

Interval = tuple[float, float]
StoredStep = dict[str, Any]  # the fields of a Call or a ProgramRun of thinkrun.modules.steps


@dataclass(frozen=True)
class Instance:
    """One row of a dataset.

    Attributes:
        id: Unique within its dataset.
        problem: What a strategy is given.
        gold: The right answer; for a puzzle with many, one of them.
        tags: What scores are broken down by, and what the order is balanced over.
        alternatives: Other answers that the dataset also accepts.
        group: Instances of one group fall in one split. By default, those with the same question do.
        split: The dataset's own choice of split, in place of the hash.
        unstored: The names of tags that may be private. They are left out of results, reports and MLflow.
    """

    id: str
    problem: "Problem"
    gold: str
    tags: Mapping[str, str] = field(default_factory=dict)
    alternatives: tuple[str, ...] = ()
    group: str | None = None
    split: Literal["calibration", "test"] | None = None
    unstored: frozenset[str] = frozenset()

    @property
    def stored_tags(self) -> dict[str, str]:
        """The tags that go with its results."""
        return {name: value for name, value in self.tags.items() if name not in self.unstored}

    @property
    def golds(self) -> tuple[str, ...]:
        """The gold answer and its alternatives."""
        return self.gold, *self.alternatives

    @property
    def cluster(self) -> str:
        """Its group, or else its question. Intervals and tests allow for the dependence within a cluster."""
        return self.group or self.problem.key


class Checked(BaseModel):
    """Settings, in which an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Record(BaseModel):
    """Stored data, to which a later release may add keys."""

    model_config = ConfigDict(frozen=True)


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


def ending_of(call: StoredStep) -> str:
    """To follow the heading of a reply that the provider cut off, or refused under a named policy."""
    if category := call.get("refusal_category"):
        return f" (refused: {category})"
    return " (truncated)" if call["truncated"] else ""


class Result(Record):
    """One line of a journal. With the status `error`, the instance could not be measured, and has no score."""

    id: str
    position: int
    status: Literal["ok", "error"] = "ok"
    answer: str | None = None
    score: float | None = None
    failure: str | None = None
    error: str | None = None
    unsure: str | None = None
    judgement: str | None = None
    overruled: bool | None = None
    provisional: bool = False
    chosen: bool = False
    metrics: dict[str, float] = {}
    gains: dict[str, float] = {}
    program: str | None = None
    program_quality: str | None = None
    without_code: bool = False
    gold: str
    alternatives: list[str] = []
    is_plan: bool = False
    tags: dict[str, str] = {}
    group: str | None = None
    question_key: str = ""
    calls: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost: float | None = None
    started: float
    seconds: float
    stages: dict[str, Usage] = {}
    question: str = ""
    steps: list[StoredStep] = []
    programs_run: int = Field(0, exclude=True)  # counted from the steps, which a journal does not keep in memory

    @property
    def points(self) -> float:
        """The score of a result that has one."""
        assert self.score is not None
        return self.score


class Fit(Record):
    """What a strategy learned from the calibration split, and how."""

    format: int = FORMAT
    learned: Any
    instances: list[str]
    cut_short: bool = False
    started: float
    seconds: float
    stages: dict[str, Usage]
    steps: list[StoredStep]


class FitFigures(PricedUsage):
    n: int
    amortised_cost: float | None
    amortised_over: int
    cut_short: int = 0


class PolicyVersion(Record):
    train_score: float
    train_failures: int
    test_score: float
    test_interval: Interval | None
    n: int
    kept: bool


class Scored(Record):
    n: int = 0
    score: float | None = None
    interval: Interval | None = None


class Unsure(Record):
    """The `n` verdicts that nothing settled, between which scores they leave the run, and what a judge did."""

    n: int
    low: float
    high: float
    kinds: dict[str, int]
    judged: int
    overruled: int

    def __str__(self) -> str:
        return f"{self.n} ({self.low:.3f} to {self.high:.3f})" if self.n else "0"


class Beaten(Record):
    """A race dropped the run after so many instances. `span` is the width of the range that scores could take."""

    by: str
    after: int
    span: float = 1.0

    def __str__(self) -> str:
        return f"beaten by {self.by} after {self.after}"


class Summary(PricedUsage, Scored):
    """A run's figures, over its first `expected` instances or over `ids`. The defaults stand for no instance yet."""

    format: int = FORMAT
    complete: bool = False
    stopped: str | None = None
    beaten: Beaten | None = None
    errors: int = 0
    range: Interval | None = None
    paid: float | None = 0.0
    paid_unconfirmed: float = 0.0
    failures: dict[str, int] = {}
    unsure: Unsure | None = None
    without_code: int = 0
    provisional: int = 0
    metrics: dict[str, float] = {}
    programs: dict[str, int | float] = {}
    gains: dict[str, float] = {}
    routes: dict[str, float] = {}
    harmonic_mean: float | None = None
    fit: FitFigures | None = None
    versions: list[PolicyVersion] = []
    break_even: dict[str, float] = {}
    by_stage: dict[str, PricedUsage] = {}
    by_tag: dict[str, dict[str, Scored]] = {}
    containment: str | None = None
    expected: int
    ids: list[str] | None = None
    fingerprint: str
    edition: int = 1
    params: dict[str, str]
    choices: dict[str, str | None]
    experiment: str
    experiments: list[str] | None = None
    marks: dict[str, list[str]] | None = None
    digests: dict[str, Any]
    price: Price
    stage_prices: dict[str, Price] = {}
    thinkrun_version: str = "0.1.0"
    updated: float | None = None

    @property
    def prices(self) -> Prices:
        return Prices(self.price, self.stage_prices)

    @property
    def ends(self) -> dict[str, float | None]:
        """The score if every error were wrong, and if every error were right, under their names in tables."""
        least, most = self.range or (self.score, self.score)
        return {"score_min": least, "score_max": most}
