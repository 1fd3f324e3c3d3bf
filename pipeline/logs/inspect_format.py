"""The parts of an Inspect log that thinkrun reads, under Inspect's own names, and how to open its two formats."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from backports.zstd import ZstdError, zipfile
from pydantic import AliasChoices, AliasPath, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from ..errors import InputError
from .json_logs import MAX_LOG_MB, MAX_SAMPLE_MB, MAX_UNPACKED_LOG_MB, Part, check_size, damage_explained

# The second is all that a run has written until it ends.
_HEADER_FILES = ("header.json", "_journal/start.json")


class Content(Part):
    """One part of a message. Its `type` says which of the other fields it has."""

    type: str
    text: str = ""
    reasoning: str = ""
    redacted: bool = False
    image: str = ""


class ToolCall(Part):
    id: str = ""
    function: str
    arguments: Any = None


class Message(Part):
    """A message. Its `source` is `generate` if the model wrote it."""

    role: str
    content: str | list[Content] = ""
    source: str | None = None
    tool_calls: list[ToolCall] | None = None

    @property
    def parts(self) -> list[Content]:
        return [Content(type="text", text=self.content)] if isinstance(self.content, str) else self.content

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if part.type == "text")

    @property
    def thinking(self) -> str:
        return "\n".join(part.reasoning for part in self.parts if part.type == "reasoning" and not part.redacted)


class ModelUsage(Part):
    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0
    total_tokens: NonNegativeInt = 0
    input_tokens_cache_read: NonNegativeInt | None = None
    input_tokens_cache_write: NonNegativeInt | None = None
    reasoning_tokens: NonNegativeInt | None = None
    total_cost: NonNegativeFloat | None = None


class Choice(Part):
    message: Message
    stop_reason: str = ""


class Output(Part):
    """What one call gave. `completion` is the final text, which an agent may have handed in through a tool."""

    choices: list[Choice] = []
    completion: str = ""
    usage: ModelUsage | None = None
    time: float | None = None

    @property
    def is_truncated(self) -> bool:
        return any(choice.stop_reason in ("max_tokens", "model_length", "length") for choice in self.choices[:1])


class Score(Part):
    value: Any = None
    answer: str | None = None


class Sample(Part):
    """One epoch of one question. Events are of many kinds, and only a few are parsed further."""

    id: str
    epoch: PositiveInt = 1
    input: str | list[Message]
    choices: list[str] | None = None
    target: str | list[str] = ""
    messages: list[Message] = []
    output: Output = Output()
    scores: dict[str, Score] | None = None
    # Logs of 2024 have their events in a transcript.
    events: list[dict[str, Any]] = Field([], validation_alias=AliasChoices("events", AliasPath("transcript", "events")))
    model_usage: dict[str, ModelUsage] = {}
    total_time: float | None = None
    error: str | None = Field(None, validation_alias=AliasPath("error", "message"))
    invalidation: Any = None
    attachments: dict[str, str] = {}


class Scorer(Part):
    name: str
    options: dict[str, Any] | None = None


class Eval(Part):
    """What was run."""

    task: str
    task_id: str = ""
    run_id: str = ""
    task_args: dict[str, Any] = {}
    model: str
    model_generate_config: dict[str, Any] = {}
    model_roles: dict[str, Any] | None = None
    scorers: list[Scorer] | None = None
    sample_ids: list[str] | None = Field(None, validation_alias=AliasPath("dataset", "sample_ids"))
    dataset_size: int | None = Field(None, validation_alias=AliasPath("dataset", "samples"))
    limit: int | list[int] | None = Field(None, validation_alias=AliasPath("config", "limit"))
    epochs: int | None = Field(None, validation_alias=AliasPath("config", "epochs"))


class Step(Part):
    solver: str
    params: dict[str, Any] = {}


class Plan(Part):
    steps: list[Step] = []
    config: dict[str, Any] = {}


class Metric(Part):
    value: Any = None


class Total(Part):
    """The figures of one scorer. `name` is that of the scorer, or of one key of its scores."""

    name: str
    scorer: str
    params: dict[str, Any] = {}
    metrics: dict[str, Metric] = {}


class Header(Part):
    """All of a log but its samples. A run that did not end has no results."""

    eval: Eval
    plan: Plan = Plan()
    total_samples: int | None = Field(None, validation_alias=AliasPath("results", "total_samples"))
    totals: list[Total] = Field([], validation_alias=AliasPath("results", "scores"))


def is_inspect_log(document: Any) -> bool:
    """Tells whether the content of a .json file is an Inspect log."""
    return isinstance(document, dict) and isinstance(document.get("eval"), dict) and "version" in document


def parts_of_json(path: Path, document: dict[str, Any]) -> tuple[Header, Iterator[Sample]]:
    """Returns the header and the samples of a .json log."""
    samples = document.get("samples") or []
    with damage_explained(path):
        if not isinstance(samples, list):
            raise ValueError("its samples are no list")
        header = Header.model_validate(document)
    return header, (_sample(f"Sample {number} of {path}", sample) for number, sample in enumerate(samples, start=1))


@contextmanager
def parts_of_archive(path: Path) -> Iterator[tuple[Header, Iterator[Sample]]]:
    """Gives the header and the samples of a .eval log. The samples are unpacked one at a time, inside the block."""
    check_size(path, path.stat().st_size, MAX_LOG_MB)
    with _unpacking(path):
        archive = zipfile.ZipFile(path)
    with archive:
        # A sample that was tried again is in the archive twice, and the later one counts.
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        check_size(f"{path}, when unpacked,", sum(sizes.values()), MAX_UNPACKED_LOG_MB)
        header_files = [name for name in _HEADER_FILES if name in sizes]
        if not header_files:
            raise InputError(f"{path} has no header.json, so it is not an Inspect log. Get the original again.")
        sample_files = [name for name in sizes if name.startswith("samples/") and name.endswith(".json")]
        for name in [header_files[0], *sample_files]:
            check_size(f"{name} in {path}", sizes[name], MAX_SAMPLE_MB)

        def read(name: str) -> Any:
            with damage_explained(f"{name} in {path}"), _unpacking(path):
                return json.loads(archive.read(name))

        with damage_explained(f"The header of {path}"):
            header = Header.model_validate(read(header_files[0]))
        yield header, (_sample(f"{name} in {path}", read(name)) for name in sample_files)


@contextmanager
def _unpacking(path: Path) -> Iterator[None]:
    """Raises an InputError in place of any of the ways in which a damaged archive fails."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, OSError, RuntimeError, UnicodeError) as error:
        raise InputError(f"{path} is cut short or damaged ({error}). Get the original again.") from error


def _sample(place: str, content: Any) -> Sample:
    with damage_explained(place):
        return Sample.model_validate(content)
