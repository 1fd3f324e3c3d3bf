"""What a run is, which never changes, and how it stands, which each command may change. Both are in run.json."""

import re
from typing import Any

from .base import Record
from .command import Command
from .usage import Price, Prices

# The version of the rules that read and score replies. Raise it in a release that raises any class's `version`.
SCORING_VERSION = 3
NO_MODEL = "no-model"  # the model's label in a run whose strategy calls none
SEEDS = ("seed", "strategy.seed")  # the params that change only the sampling
GRADING_KEYS = ("dataset.grader", "dataset.tolerance", "dataset.margin", "dataset.judge")

_LONGEST_LABEL = 40
_NO_COMMAND = "No command can be given for it: it was made with Python objects, or before commands were recorded."


class Digests(Record):
    """Hashes of what decides a run's results, but is too large to be one of its params.

    Attributes:
        data: A hash of all the instances of the dataset.
        grader: A hash of the grader, and of any judge.
        prompts: A hash of everything that the strategy may say to a model, and of its `version`.
        files: A hash of each file or source file of the user's that the run loads.
        file_wording: A hash of how the strategy is shown the questions' data files, if they have any.
        weights: A hash of a local model's files.
    """

    data: str
    grader: str
    prompts: str
    files: dict[str, str] = {}
    file_wording: str | None = None
    weights: str | None = None

    def as_dict(self) -> dict[str, Any]:
        """Returns the digests that the run has, leaving out the empty ones."""
        return self.model_dump(exclude_defaults=True)


class Origin(Record):
    """The file that a run's answers were imported from.

    Attributes:
        file: Its name.
        scorer: What the file calls the scores that the run has kept. None if thinkrun has graded the answers.
        count: How many answers it has for the run and its repeats.
        stated_count: How many its header says that there were to be. A table has no such header.
        counts_calls: Whether the file tells how many calls each answer took. If not, each is stored as one.
        extracts_answers: Whether the other tool found each answer in the last reply, by its own rules.
    """

    file: str
    scorer: str | None
    count: int
    stated_count: int | None
    counts_calls: bool
    extracts_answers: bool

    @property
    def missing(self) -> int:
        """How many answers the file lacks, by its header. It is cut short if it lacks any."""
        return max(0, (self.stated_count or 0) - self.count)


class RunBrief(Record):
    """What a report's instances.csv keeps of a run beside its rows, so that the file can stand for the run.

    Attributes:
        grader: The digest of its grader. `prompts` is that of its prompts.
        missing: How many of the instances that it was to have it never attempted.
    """

    params: dict[str, str]
    grader: str
    prompts: str
    missing: int


class RunSpec(Record):
    """What decides a run's results. `config/identity.py` makes it.

    Attributes:
        fingerprint: A hash of the labels, the settings and the digests. The same command always gives the same one.
        labels: The short names of the model, the dataset and the strategy.
        params: The labels and the settings as flat keys, spelled as on the command line.
        choices: The config file that was chosen in each group.
        scoring_version: The `SCORING_VERSION` under which its replies were read.
        derived_from: The fingerprint of the run whose answers it grades again, if it is such a run.
        origin: Where its answers were imported from, if they were.
        is_scored: False if its questions have no gold answers. Its results then have answers, but no scores.
    """

    fingerprint: str
    labels: dict[str, str]
    params: dict[str, str]
    digests: Digests
    choices: dict[str, str | None] = {}
    scoring_version: int = SCORING_VERSION
    derived_from: str | None = None
    origin: Origin | None = None
    is_scored: bool = True

    @property
    def name(self) -> str:
        """The name of the run's folder."""
        return folder_name(self.labels, self.fingerprint)

    @property
    def is_outdated(self) -> bool:
        """Whether a later release has changed how such a run is scored."""
        return self.scoring_version < SCORING_VERSION

    @property
    def is_fitted_cascade(self) -> bool:
        """Whether its strategy is a cascade from a file."""
        return self.params["strategy"] == "cascade" and "strategy.file" in self.params

    @property
    def grading_params(self) -> dict[str, str]:
        """The params that say how its answers were graded."""
        return grading_among(self.params)

    @property
    def unseeded_params(self) -> dict[str, str]:
        """The params that its repeats have in common."""
        return {key: value for key, value in self.params.items() if key not in SEEDS}


class Elimination(Record):
    """A race dropped the run `after` so many instances. `span` is the width of the range that scores could take."""

    by: str
    after: int
    span: float = 1.0

    def __str__(self) -> str:
        return f"beaten by {self.by} after {self.after}"


class RunState(Record):
    """What commands have asked of a run, and how the latest of them ended. None of it decides a result.

    Attributes:
        expected: How many instances were asked for: the first so many, or those of `ids`.
        price: The price of the run's model. `stage_prices` has that of each stage with a model of its own.
        judge_price: In a derived run, the price of the judge, which is the only model that such a run calls.
        containment: The sandbox's level, if the strategy runs programs.
        experiment: The first MLflow experiment that used the run. `experiments` are all of them.
        tracking_tags: Every value that a command gave to `experiment` and to each of `tracking.tags`.
        command: A command that makes the run. None if it was given Python objects, or made by release 0.2 or earlier.
        stopped: Why the latest command stopped before the run was complete.
        thinkrun_version: The release that last added a result.
        updated: The Unix time of the latest command.
    """

    expected: int
    ids: list[str] | None = None
    price: Price
    stage_prices: dict[str, Price] = {}
    judge_price: Price = Price()
    containment: str | None = None
    experiment: str
    experiments: list[str] = []
    tracking_tags: dict[str, list[str]] = {}
    command: Command | None = None
    stopped: str | None = None
    eliminated: Elimination | None = None
    thinkrun_version: str
    updated: float = 0.0

    @property
    def command_text(self) -> str:
        """The command as it is typed, or a sentence on why there is none."""
        return str(self.command or _NO_COMMAND)

    @property
    def prices(self) -> Prices:
        """The prices at which the run's `cost` is counted."""
        return Prices(self.price, self.stage_prices)


def grading_among(params: dict[str, str]) -> dict[str, str]:
    """Returns those of the params that say how answers were graded."""
    return {key: value for key, value in params.items() if key.startswith(GRADING_KEYS)}


def folder_name(labels: dict[str, str], fingerprint: str) -> str:
    """Returns a name such as gpt-6-luna-math500-cot-0123456789ab."""
    parts = [as_file_name(label) for label in labels.values()]
    return "-".join([*parts, fingerprint])


def as_file_name(label: str) -> str:
    """Returns a short form of the label that any file system takes."""
    return re.sub(r"[^\w.]+", "-", label, flags=re.ASCII)[:_LONGEST_LABEL].strip("-.")
