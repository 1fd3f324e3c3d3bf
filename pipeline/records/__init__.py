"""What is scored, and what is stored of it. docs/formats.md explains the stored keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from .base import Record
from .usage import Price, PricedUsage, Prices, Usage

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
