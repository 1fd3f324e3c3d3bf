"""What is scored, and what is stored of it. docs/formats.md explains the stored keys."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

if TYPE_CHECKING:
    # Reading results should not load DSPy.
    from thinkrun.modules import Problem

FORMAT = 1
EDITION = 2  # of the rules by which replies are read and scored. Raise it in a release that raises a `version`.
NO_MODEL = "no-model"

Interval = tuple[float, float]
StoredStep = dict[str, Any]  # the fields of a Call or a ProgramRun of thinkrun.modules.steps


@dataclass(frozen=True)
class Instance:
    """One row of a dataset.

    Attributes:
        id: Unique within its dataset.
        gold: The right answer; for a puzzle with many, one of them.
        tags: What scores are broken down by, and what the order is balanced over.
        alternatives: Other answers that the dataset also accepts.
        group: Instances of one group fall in one split. By default, those with the same question do.
        split: The dataset's own choice of split, in place of the hash.
    """

    id: str
    problem: "Problem"
    gold: str
    tags: Mapping[str, str] = field(default_factory=dict)
    alternatives: tuple[str, ...] = ()
    group: str | None = None
    split: Literal["calibration", "test"] | None = None

    @property
    def cluster(self) -> str:
        """Scores within one cluster are not independent, which intervals and tests allow for."""
        return self.group or self.problem.key


class Checked(BaseModel):
    """Settings, in which an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Record(BaseModel):
    """Stored data, to which a later release may add keys."""

    model_config = ConfigDict(frozen=True)


class Price(Checked):
    """Dollars per million tokens."""

    input: NonNegativeFloat | None = None
    output: NonNegativeFloat | None = None


class Usage(Record):
    """Of some model calls. A count is None if a server did not give it, and so is any sum with that count."""

    calls: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    reasoning_tokens: int | None = 0
    truncated: int = 0
    seconds: float = 0

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> "Usage":
        listed = list(parts)
        counts = {name: [getattr(part, name) for part in listed] for name in Usage.model_fields}
        return Usage.model_validate({name: None if None in terms else sum(terms) for name, terms in counts.items()})

    @property
    def tokens(self) -> int | None:
        read, written = self.input_tokens, self.output_tokens
        return None if read is None or written is None else read + written

    def dollars(self, price: Price) -> float | None:
        """None if a price or a count that matters is unknown."""
        if price.input == price.output == 0 or self.tokens == 0:
            return 0.0
        if price.input is None or price.output is None or self.input_tokens is None or self.output_tokens is None:
            return None
        return (self.input_tokens * price.input + self.output_tokens * price.output) / 1e6

    def priced(self, price: Price) -> "PricedUsage":
        return PricedUsage(**dict(self), cost=self.dollars(price))


class PricedUsage(Usage):
    cost: float | None = None


class Result(Record):
    """One line of a journal. With the status `error`, the instance could not be measured, and has no score."""

    id: str
    position: int
    status: Literal["ok", "error"] = "ok"
    answer: str | None = None
    score: float | None = None
    failure: str | None = None
    error: str | None = None
    judgement: str | None = None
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

    @property
    def points(self) -> float:
        """The score of a result that has one."""
        assert self.score is not None
        return self.score

    @property
    def usage(self) -> Usage:
        return Usage(calls=self.calls, input_tokens=self.input_tokens, output_tokens=self.output_tokens)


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


class Summary(PricedUsage, Scored):
    """A run's figures, over its first `expected` instances or over `ids`. The defaults stand for no instance yet."""

    format: int = FORMAT
    complete: bool = False
    stopped: str | None = None
    errors: int = 0
    paid: float | None = 0.0
    paid_unconfirmed: float = 0.0
    failures: dict[str, int] = {}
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
    thinkrun_version: str = "0.1.0"
    updated: float | None = None
