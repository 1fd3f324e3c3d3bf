"""A run, read back from its folder."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError, damaged
from ..records import EDITION, FORMAT, Beaten, Result, Summary
from ..records.base import Record
from ..storage import digest
from ..text import flatten
from .journal import Journal, whole_results
from .layout import CONFIG_FILE, SUMMARY_FILE


class _Tracking(Record):
    tags: dict[str, Any]


class _Config(Record):
    """The parts of config.yaml that are read back."""

    model: dict[str, Any]
    dataset: dict[str, Any]
    strategy: dict[str, Any]
    tracking: _Tracking
    output_dir: str


def check_format(folder: Path) -> None:
    """Refuse a run that this release could only misread, or spoil."""
    with suppress(OSError, ValueError):
        _read_summary(folder)


def _read_summary(folder: Path) -> Any:
    """The parsed file, unless a later release wrote it."""
    stored = json.loads((folder / SUMMARY_FILE).read_bytes())
    with suppress(LookupError, TypeError):
        if stored["format"] > FORMAT:
            raise InputError(f"{folder} was written by a later thinkrun. Upgrade to read it.")
    return stored


@dataclass(frozen=True, eq=False)
class StoredRun:
    """With `as_asked`, it shows only the instances that `about` names, as one command asked for them."""

    folder: Path
    about: Summary
    as_asked: bool = False
    swept: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "StoredRun":
        try:
            return cls(folder, Summary(**_read_summary(folder)))
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(f"{folder} has no readable {SUMMARY_FILE}. Run its command again.") from error

    @classmethod
    def if_any(cls, folder: Path) -> "StoredRun | None":
        with suppress(InputError):
            return cls.read(folder)
        return None

    @property
    def params(self) -> dict[str, str]:
        return self.about.params

    @cached_property
    def config(self) -> dict[str, Any]:
        path = self.folder / CONFIG_FILE
        try:
            config = yaml.safe_load(path.read_bytes())
            _Config.model_validate(config or {})
        except (yaml.YAMLError, ValueError) as error:
            raise damaged(path, error, "The command that made the run writes it again") from error
        return dict(config)

    @cached_property
    def attempts(self) -> list[Result]:
        """In order, without their texts, and with those that could not be measured."""
        journal, about = Journal(self.folder), self.about
        return journal.covering(about.expected if self.as_asked else max(about.expected, journal.extent), about.ids)

    @cached_property
    def rows(self) -> dict[str, Result]:
        """The attempts that have a score."""
        return {result.id: result for result in self.attempts if result.status == "ok"}

    @cached_property
    def expected(self) -> int:
        """Release 0.1 lowered the summary's figure whenever a command asked for less."""
        return max([self.about.expected, *(row.position + 1 for row in self.rows.values() if not self.about.ids)])

    @property
    def complete(self) -> bool:
        return len(self.rows) == self.expected

    @property
    def beaten(self) -> Beaten | None:
        return None if self.complete else self.about.beaten

    @property
    def is_outdated(self) -> bool:
        return self.about.edition < EDITION

    @cached_property
    def updated(self) -> float:
        summary = self.folder / SUMMARY_FILE
        return self.about.updated or (summary.stat().st_mtime if summary.exists() else 0.0)

    @property
    def experiments(self) -> list[str]:
        return [self.about.experiment] if self.about.experiments is None else self.about.experiments

    @cached_property
    def marks(self) -> dict[str, list[str]]:
        """Each tag, and `experiment`, with every value that a command gave it. Release 0.1 kept only the last tags."""
        if self.about.marks is not None or not (self.folder / CONFIG_FILE).exists():
            return self.about.marks or {}
        return {key: [value] for key, value in flatten(self.config["tracking"]["tags"], "tracking.tags.").items()}

    def whole(self, *, errors: bool = False) -> Iterator[Result]:
        """The rows, or all the attempts, with their texts: one at a time, in the journal's order."""
        wanted = {(one.id, one.status, one.started) for one in self.attempts if errors or one.status == "ok"}
        return (one for one in whole_results(self.folder) if (one.id, one.status, one.started) in wanted)

    @cached_property
    def questions(self) -> dict[str, str]:
        return {result.id: result.question for result in self.whole()}

    def values_of(self, key: str) -> Sequence[str]:
        """Those by which it can be selected."""
        if key in ("experiment", "tracking.experiment"):
            return [*self.experiments, *self.marks.get(key, ())]
        if key.startswith("tracking.tags."):
            return self.marks.get(key, ())
        return [value for value in (self.params.get(key), self.about.choices.get(key)) if value]


def lineage(about: Summary) -> str:
    """What a user chose, less the params that one edition has and another lacks."""
    unstable = r"\.(?:helpers|total_timeout|allow_unconfined)$"
    if "model.temperature" not in about.params:
        unstable += r"|\.temperature$"
    chosen = {key: value for key, value in about.params.items() if value != "null" and not re.search(unstable, key)}
    return digest([chosen, about.digests["data"], about.digests.get("weights")])
