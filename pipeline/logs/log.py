"""What every reader gives: the answers of one model and strategy on one dataset."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from thinkrun.modules import Problem

from ..errors import InputError
from ..records import Instance, StoredCall
from ..records.usage import Usage
from ..storage import digest

STAGE = "answer"  # the stage under which the calls to a log's own model are stored
UNKNOWN_USAGE = Usage(calls=1, input_tokens=None, output_tokens=None, reasoning_tokens=None)


class NoAnswers(InputError):
    """A file is sound, but has no answers to import. In a folder, it is passed over."""


@dataclass(frozen=True)
class ReadingOptions:
    """What the user says of the files: the keys `scorer`, `dataset.sheet` and `dataset.decimal`."""

    scorer: str | None = None
    sheet: str | None = None
    decimal: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Answer:
    """One attempt at one question. Its fields mean what those of a `Result` do.

    Attributes:
        sample: Tells the repeats of a question apart.
        question_key: The `Problem.key` of the question. It is empty if the file does not say what was asked.
    """

    id: str
    sample: str = ""
    data_seed: int = 0
    question: str = ""
    question_key: str = ""
    gold: str = ""
    alternatives: tuple[str, ...] = ()
    tags: dict[str, str] = field(default_factory=dict)
    group: str | None = None
    answer: str | None = None
    score: float | None = None
    failure: str | None = None
    unsure: str | None = None
    overruled: bool | None = None
    error: str | None = None
    stages: dict[str, Usage] = field(default_factory=dict)
    steps: Sequence[StoredCall] = ()
    started: float = field(default_factory=time.time)
    seconds: float = 0.0

    @property
    def instance(self) -> Instance:
        return Instance(self.id, Problem(self.question), self.gold, self.tags, self.alternatives, self.group)


@dataclass(frozen=True)
class Scoring:
    """How the file's own scores were made. Scores can be compared only if their `digest` and `params` are equal.

    Attributes:
        name: What the user is told, such as `Inspect's match`.
        params: The params that stand for the grader, such as `dataset.grader`.
        others: The names of the file's other scorers.
    """

    name: str
    digest: str
    params: dict[str, str]
    others: Sequence[str] = ()

    @classmethod
    def by(cls, tool: str, scorer: str, options: object, all_scorers: Sequence[str]) -> "Scoring":
        """Describes a scorer of another tool. `options` are all that can change its scores."""
        label = f"{tool.lower()}:{scorer}"
        others = [name for name in all_scorers if name != scorer]
        return cls(f"{tool}'s {scorer}", digest([label, options])[:16], {"dataset.grader": label}, others)


@dataclass(frozen=True, kw_only=True)
class Log:
    """The answers of one model and strategy on one dataset, with all their repeats.

    Attributes:
        labels: The names of the model, the dataset and the strategy. One that the file lacks is empty.
        params: The settings that the file shows. Those that thinkrun has no key for begin with `log.`.
        prompts: The digest of the prompts, which only a file of thinkrun's own can tell.
        scoring: None if the file has no scores.
        source_id: What the other tool calls this run of it.
        stated_count: How many answers the file's header says that there are. None if it has no header.
        stated_score: The mean score, as its header gives it.
        counts_calls: See `Origin`, also for `extracts_answers`.
    """

    path: Path
    labels: dict[str, str]
    answers: Sequence[Answer]
    params: dict[str, str]
    scoring: Scoring | None
    prompts: str = "import"
    source_id: str = ""
    stated_count: int | None = None
    stated_score: float | None = None
    counts_calls: bool = True
    extracts_answers: bool = False


def chosen_scorer(path: Path, names: Sequence[str], wanted: str | None) -> str:
    """Returns the first name, or the first that is `wanted`. A name such as `acc/strict` also goes by either part."""
    if wanted is None:
        return names[0]
    full_name = wanted.replace(",", "/")
    for name in names:
        if full_name in (name, *name.split("/")):
            return name
    remedy = f"scorer takes {', '.join(names)}." if names else "It has no scores, so leave out scorer."
    raise InputError(f"{path} has no scorer {wanted}. {remedy}")


def call_step(
    messages: list[dict[str, Any]], reply: str, usage: Usage, *, thinking: str = "", truncated: bool = False
) -> StoredCall:
    """Returns a model call as a journal keeps it. Its time is that of the import, under which MLflow lists it."""
    step = StoredCall(
        kind="call",
        stage=STAGE,
        started=time.time(),
        seconds=usage.seconds,
        messages=messages,
        reply=reply,
        thinking=thinking,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        reasoning_tokens=usage.reasoning_tokens,
        cached_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        truncated=truncated,
        cached=False,
    )
    if usage.charge:
        step["charge"] = usage.charge.model_dump()
    return step
