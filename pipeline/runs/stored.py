"""Finished runs, read back from their folders."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..models.settings import Price
from ..storage import RecordReader, write_whole
from .journal import Journal, Row
from .layout import FORMAT, RESULTS_FILE, SUMMARY_FILE

_LATEST_FILE = "latest_sweep.json"


@dataclass(frozen=True, eq=False)
class StoredRun:
    """`about` has the summary's `params`, `digests`, `choices`, `price` and `expected`, even if the run never began."""

    folder: Path
    about: dict[str, Any]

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
        """The scored rows among the instances that were asked for, without their steps."""
        rows = sorted(Journal(self.folder).rows.values(), key=lambda row: row["position"])
        return {row["id"]: row for row in rows if row["status"] == "ok" and row["position"] < self.about["expected"]}

    @property
    def complete(self) -> bool:
        return len(self.rows) == int(self.about["expected"])

    def whole_rows(self) -> Iterator[Row]:
        """The same rows with their steps, one at a time."""
        for row in RecordReader(self.folder / RESULTS_FILE):
            if row["id"] in self.rows and (row["status"], row["started"]) == ("ok", self.rows[row["id"]]["started"]):
                yield row

    def cost_of(self, used: Row) -> float | None:
        return self.price.of(used["input_tokens"], used["output_tokens"])

    def has(self, key: str, values: Sequence[str]) -> bool:
        return bool({self.params.get(key), self.about["choices"].get(key)} & set(values))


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
        return [_as_planned(output_dir / "runs" / name, about) for name, about in planned.items()]
    found = dict.fromkeys(run for folder in folders or [output_dir] for run in _runs_in(folder))
    runs = [StoredRun.read(folder) for folder in found]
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


def _as_planned(folder: Path, about: dict[str, Any]) -> StoredRun:
    return StoredRun(folder, (StoredRun.read(folder).about if (folder / SUMMARY_FILE).exists() else {}) | about)


def _runs_in(folder: Path) -> list[Path]:
    for pattern in (SUMMARY_FILE, f"*/{SUMMARY_FILE}", f"runs/*/{SUMMARY_FILE}"):
        if found := sorted(folder.glob(pattern)):
            return [path.parent.resolve() for path in found]
    raise InputError(f"There are no runs in {folder}. Start one with `thinkrun run`, or add output_dir=DIR.")
