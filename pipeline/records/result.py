"""What a run stores of each instance, and of what its strategy learned."""

from typing import Any, Literal

from pydantic import Field

from .base import Record
from .steps import StoredStep
from .usage import Usage


class StoredFile(Record):
    """A file that came with a question, or one sheet of it. `text` is its start, and all of it if it `is_whole`."""

    name: str
    size: int
    sha256: str
    sheet: str = ""
    text: str = ""
    is_table: bool = False
    is_whole: bool = False

    @property
    def title(self) -> str:
        """Its name and size, and whether only its start is kept."""
        sheet = f", sheet {self.sheet}" if self.sheet else ""
        extent = ": its start" if self.text and not self.is_whole else ""
        return f"{self.name} ({self.size:,} bytes){sheet}{extent}"


class Result(Record):
    """One line of a journal: an instance, the answer to it, its grade, and what it took.

    With the status `error`, the instance could not be measured, and has no score. Nor has it one in a run without gold
    answers. `seconds` is time on the clock, so it is short if the replies came from the cache. The `seconds` of its
    `stages` are those of the original calls.
    """

    id: str
    position: int
    status: Literal["ok", "error"] = "ok"

    # The answer and its grade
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
    saw_part: bool = False  # whether a model that reasoned in text was shown only a part of the files

    # The instance
    gold: str
    alternatives: list[str] = []
    is_plan: bool = False
    tags: dict[str, str] = {}
    group: str | None = None
    question_key: str = ""

    # What it took
    calls: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost: float | None = None
    started: float
    seconds: float
    stages: dict[str, Usage] = {}

    # The long texts, which a `Journal` does not keep in memory
    question: str = ""
    files: list[StoredFile] = []
    steps: list[StoredStep] = []
    programs_run: int = Field(default=0, exclude=True)  # counted from the steps before they are dropped

    @property
    def points(self) -> float:
        """The score of a result that has one."""
        assert self.score is not None
        return self.score

    @property
    def is_timed(self) -> bool:
        """Whether it is known how long its calls took. For those that were made in batches, it is not."""
        return not any(usage.batched for usage in self.stages.values())

    @property
    def uncached_seconds(self) -> float:
        """The time that it took, or that its calls took when they were first made, if that is longer."""
        return max(self.seconds, sum(usage.seconds for usage in self.stages.values()))

    def as_error(self, cause: str) -> "Result":
        """Returns a copy with no answer and no score. What went wrong must not count as the model's wrong answer."""
        unmeasured = {"status": "error", "answer": None, "score": None, "failure": "error", "error": cause}
        return self.model_copy(update=unmeasured)


class Fit(Record):
    """What a strategy learned from the calibration split, and how. It is stored as fit.json."""

    format: int = 1
    learned: Any
    instances: list[str]
    cut_short: bool = False
    started: float
    seconds: float
    stages: dict[str, Usage]
    steps: list[StoredStep]
