"""The parts of lm-evaluation-harness's files that thinkrun reads, and how the files of one run find each other.

A run writes one results_TIME.json, and beside it a samples_TASK_TIME.jsonl for each task.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import AliasPath, ConfigDict, Field, field_validator

from ..errors import InputError
from .json_logs import MAX_LOG_MB, Part, check_size, damage_explained, read_json

_TIME = r"(?P<time>\d{4}-\d\d-\d\dT[\d.:-]+\d)"
SAMPLES_NAME = re.compile(rf"samples_(?P<task>.+)_{_TIME}\.jsonl")
RESULTS_NAME = re.compile(rf"results_{_TIME}\.json")


class Metric(Part):
    """A metric of a task. Its other keys are its options."""

    model_config = ConfigDict(extra="allow")
    metric: str
    aggregation: str | None = None
    higher_is_better: bool | None = None


class Task(Part):
    """The configuration of a task. `doc_to_text` is a field's name, a Jinja template or a function's source."""

    doc_to_text: str | None = None
    description: str | None = None
    num_fewshot: int | None = None
    output_type: str = "generate_until"
    generation_kwargs: dict[str, Any] | None = None
    metric_list: list[Metric] | None = None
    repeats: int = 1


class Results(Part):
    """A results file. `results` has each task's figures, under keys such as `exact_match,strict-match`."""

    results: dict[str, dict[str, Any]]
    configs: dict[str, Task]
    counts: dict[str, dict[str, int]] = Field({}, validation_alias="n-samples")
    model_name: str | None = None
    model_sha: str | None = Field(None, validation_alias=AliasPath("config", "model_sha"))
    system_instruction: str | None = None
    chat_template: str | None = None


class Row(Part):
    """One question under one filter. Its other keys are its scores, by their metrics.

    Attributes:
        arguments: For each request, the prompt, and then its options or the text whose likelihood is asked.
        resps: For each request, its replies.
        filtered_resps: For each request, what the filter made of them.
    """

    model_config = ConfigDict(extra="allow")
    doc_id: str
    doc: dict[str, Any]
    target: Any
    arguments: list[tuple[Any, ...]] = Field(min_length=1)
    resps: list[list[Any]]
    filtered_resps: list[Any] = Field(min_length=1)
    filter: str | None = None

    @field_validator("arguments", mode="before")
    @classmethod
    def _without_names(cls, arguments: Any) -> Any:
        """Most releases write the arguments as {"gen_args_0": {"arg_0": ...}}."""
        if not isinstance(arguments, dict):
            return arguments
        return [list(request.values()) if isinstance(request, dict) else request for request in arguments.values()]


def results_beside(samples_path: Path, time: str) -> Results:
    """Reads the results file that belongs to a file of samples."""
    path = samples_path.with_name(f"results_{time}.json")
    if not path.is_file():
        raise InputError(f"{samples_path} needs {path.name} beside it, which names its model and its scores.")
    with damage_explained(path):
        return Results.model_validate(read_json(path))


def samples_beside(results_path: Path, time: str) -> list[Path]:
    """Returns the files of samples that belong to a results file."""
    return sorted(results_path.parent.glob(f"samples_*_{time}.jsonl"))


def rows_under(path: Path, wanted_filter: str, all_filters: Sequence[str]) -> Iterator[Row]:
    """Yields the rows of one filter. Older releases name none, and write a question once for each, in their order."""
    check_size(path, path.stat().st_size, MAX_LOG_MB)
    times_seen: Counter[str] = Counter()
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            if not line.strip():
                continue
            with damage_explained(f"Line {number} of {path}"):
                row = Row.model_validate(json.loads(line))
            is_in_turn = times_seen[row.doc_id] % len(all_filters) == all_filters.index(wanted_filter)
            times_seen[row.doc_id] += 1
            if row.filter == wanted_filter or (row.filter is None and is_in_turn):
                yield row
