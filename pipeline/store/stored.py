"""Finished runs, read back from their folders."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..models.settings import Price
from ..storage import RecordReader, digest, write_whole
from .journal import Journal, Row
from .layout import EDITION, FORMAT, RESULTS_FILE, SUMMARY_FILE

_LATEST_FILE = "latest_sweep.json"


@dataclass(frozen=True, eq=False)
class StoredRun:
    """`about` has the summary's `params`, `digests`, `choices`, `price` and `expected`, even if the run never began.

    With a `limit`, only so many instances are shown, as one command asked.
    """

    folder: Path
    about: dict[str, Any]
    limit: int | None = None

    @classmethod
    def as_asked(cls, folder: Path, about: dict[str, Any]) -> "StoredRun":
        stored = cls.read(folder).about if (folder / SUMMARY_FILE).exists() else {}
        return cls(folder, stored | about, about["expected"])

    @classmethod
    def read(cls, folder: Path) -> "StoredRun":
        try:
            summary = json.loads((folder / SUMMARY_FILE).read_bytes())
            version = summary["format"]
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(f"{folder} has no readable {SUMMARY_FILE}. Run its command again.") from error
        if version > FORMAT:
            raise InputError(f"{folder} was written by a later thinkrun. Upgrade to read it.")
        return cls(folder, summary)

    @cached_property
    def params(self) -> dict[str, str]:
        return dict(self.about["params"])

    @cached_property
    def price(self) -> Price:
        return Price(**self.about["price"])

    @cached_property
    def rows(self) -> dict[str, Row]:
        """The scored rows, in order and without their steps."""
        journal = Journal(self.folder)
        return {row["id"]: row for row in journal.first(self.limit or journal.extent) if row["status"] == "ok"}

    @cached_property
    def expected(self) -> int:
        """Release 0.1 lowered the summary's figure whenever a command asked for less."""
        return max([int(self.about["expected"]), *(row["position"] + 1 for row in self.rows.values())])

    @property
    def complete(self) -> bool:
        return len(self.rows) == self.expected

    @property
    def is_outdated(self) -> bool:
        return bool(self.about.get("edition", 1) < EDITION)

    def whole_rows(self) -> Iterator[Row]:
        """The same rows with their steps, one at a time."""
        for row in RecordReader(self.folder / RESULTS_FILE):
            if row["id"] in self.rows and (row["status"], row["started"]) == ("ok", self.rows[row["id"]]["started"]):
                yield row

    def cost_of(self, used: Row) -> float | None:
        return self.price.of(used["input_tokens"], used["output_tokens"])

    def has(self, key: str, values: Sequence[str]) -> bool:
        return bool({self.params.get(key), self.about["choices"].get(key)} & set(values))


def summary_in(folder: Path) -> dict[str, Any]:
    """Empty if there is none that can be read."""
    with suppress(InputError):
        return StoredRun.read(folder).about
    return {}


def earlier_editions(folder: Path, about: dict[str, Any]) -> list[Path]:
    """The folders that the same command wrote to, before a release changed how it is scored."""
    stem = folder.name.rpartition("-")[0]
    others = {other: summary_in(other) for other in folder.parent.glob(f"{stem}-*") if other != folder}
    return [
        other
        for other, summary in others.items()
        if summary and summary.get("edition", 1) < EDITION and _lineage(summary) == _lineage(about)
    ]


def _lineage(about: dict[str, Any]) -> str:
    """What a user chose, less the params that one edition has and another lacks."""
    unstable = r"\.(?:helpers|total_timeout)$" + r"|\.temperature$" * ("model.temperature" not in about["params"])
    chosen = {key: value for key, value in about["params"].items() if not re.search(unstable, key)}
    return digest([chosen, about["digests"]["data"], about["digests"].get("weights")])


def natural(text: str) -> list[tuple[int, float, str]]:
    """A sort key that puts 2 before 10."""
    parts = re.findall(r"\d{1,30}(?:\.\d{1,30})?|\D+", text)
    return [(0, float(part), "") if part[0].isdecimal() else (1, 0, part) for part in parts]


def remember_sweep(output_dir: Path, runs: Mapping[Path, dict[str, Any]]) -> None:
    listed = {folder.name: about for folder, about in runs.items()}
    write_whole(output_dir / _LATEST_FILE, json.dumps({"format": FORMAT, "runs": listed}, indent=1) + "\n")


def choose_runs(output_dir: Path, folders: Sequence[Path], filters: Mapping[str, Sequence[str]]) -> list[StoredRun]:
    """Those in `folders`; else, given `filters`, among all runs; else those of the latest `thinkrun run`."""
    if not folders and not filters and (latest := output_dir / _LATEST_FILE).exists():
        planned = json.loads(latest.read_bytes())["runs"]
        return [StoredRun.as_asked(output_dir / "runs" / name, about) for name, about in planned.items()]
    found = dict.fromkeys(run for folder in folders or [output_dir] for run in _runs_in(folder))
    runs = _without_replaced([StoredRun.read(folder) for folder in found], folders)
    if len(folders) < 2:
        runs.sort(key=lambda run: natural(" ".join(run.params.values())))
    for key, values in filters.items():
        if missing := [value for value in values if not any(run.has(key, [value]) for run in runs)]:
            known = ", ".join(sorted({run.params[key] for run in runs if key in run.params})[:20])
            raise InputError(
                f"No run has {key}={missing[0]}. " + (f"There are: {known}." if known else "Check the key.")
            )
        runs = [run for run in runs if run.has(key, values)]
    return runs


def _without_replaced(runs: Sequence[StoredRun], named: Sequence[Path]) -> list[StoredRun]:
    """A run that this release has scored again, and in full, is left out unless its own folder is named."""
    current = {_lineage(run.about): run for run in runs if not run.is_outdated}
    wanted = {folder.resolve() for folder in named}

    def is_replaced(run: StoredRun) -> bool:
        successor = run.is_outdated and current.get(_lineage(run.about))
        return bool(successor and run.rows.keys() <= successor.rows.keys())

    return [run for run in runs if run.folder in wanted or not is_replaced(run)]


def _runs_in(folder: Path) -> list[Path]:
    for pattern in (SUMMARY_FILE, f"*/{SUMMARY_FILE}", f"runs/*/{SUMMARY_FILE}"):
        if found := sorted(folder.glob(pattern)):
            return [path.parent.resolve() for path in found]
    raise InputError(f"There are no runs in {folder}. Start one with `thinkrun run`, or add output_dir=DIR.")
