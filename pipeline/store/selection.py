"""Finding stored runs: by folder, by what they have, or as the latest sweep."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..grouping import grouped
from ..records import FORMAT, Summary
from ..storage import write_atomically
from ..text import natural
from .layout import SUMMARY_FILE
from .stored import StoredRun, lineage

_LATEST_FILE = "latest_sweep.json"
_ASKED = {"expected", "ids", "fingerprint", "edition", "params", "choices", "experiment", "digests"}
_ASKED |= {"price", "stage_prices"}


@dataclass
class Selection:
    output_dir: Path = field(default_factory=Path("outputs").absolute)
    folders: list[Path] = field(default_factory=list)
    filters: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, items: Iterable[str | Path]) -> "Selection":
        """From folders, and from `KEY=VALUE,VALUE`."""
        selection = cls()
        for item in items:
            key, equals, values = str(item).partition("=")
            if isinstance(item, Path) or not equals or Path(item).is_dir():
                selection.folders.append(Path(item).expanduser())
            elif key == "output_dir":
                selection.output_dir = Path(values).expanduser().absolute()
            else:
                selection.filters[key] = values.split(",")
        return selection

    def runs(self) -> list[StoredRun]:
        """Those in the folders; else, given filters, among all runs; else those of the latest sweep."""
        if not self.folders and not self.filters and (self.output_dir / _LATEST_FILE).exists():
            return _latest(self.output_dir)
        return self.matching(_without_replaced(list(map(StoredRun.read, self.run_folders())), self.folders))

    def run_folders(self) -> list[Path]:
        """A bare name that is no folder may be a part of a run's name."""
        named = [
            folder if folder.exists() or folder.parts[1:] else find_run(self.output_dir, folder.name)
            for folder in self.folders
        ]
        return list(dict.fromkeys(run for folder in named or [self.output_dir] for run in _runs_in(folder)))

    def matching(self, runs: list[StoredRun]) -> list[StoredRun]:
        if len(self.folders) < 2:
            runs.sort(key=lambda run: natural(" ".join(run.params.values())))
        for key, values in self.filters.items():
            known = sorted({value for run in runs for value in run.values_of(key)})
            if missing := [value for value in values if value not in known]:
                remedy = f"There are: {', '.join(known[:20])}." if known else "Check the key."
                raise InputError(f"No run has {key}={missing[0]}. {remedy}")
            runs = [run for run in runs if set(values).intersection(run.values_of(key))]
        return runs


def find_run(output_dir: Path, name: str) -> Path:
    """By its folder, or by any part of its name that no other run has."""
    if (Path(name).expanduser() / SUMMARY_FILE).is_file():
        return Path(name).expanduser().resolve()
    found = [folder for folder in _runs_in(output_dir) if name and name in folder.name]
    if len(found) > 1:
        names = ", ".join(folder.name for folder in found[:5]) + ", ..." * (len(found) > 5)
        raise InputError(f"{len(found)} runs match {name}: {names}. Give more of the name.")
    if not found:
        raise InputError(f"There is no run {name} in {output_dir}. `thinkrun runs` lists them.")
    return found[0]


def outdated_runs(output_dir: Path) -> dict[str, list[Path]]:
    """By lineage: the folders that a command wrote to, before a release changed how it is scored."""
    outdated = [run for run in map(StoredRun.if_any, output_dir.glob("runs/*")) if run and run.is_outdated]
    return {key: [run.folder for run in own] for key, own in grouped(outdated, lambda run: lineage(run.about)).items()}


def remember_sweep(output_dir: Path, runs: Sequence[StoredRun]) -> None:
    _write_latest(output_dir, {r.folder.name: r.about.model_dump(include=_ASKED) | {"swept": r.swept} for r in runs})


def drop_from_latest(folder: Path) -> None:
    output_dir = folder.parents[1]
    try:
        listed = json.loads((output_dir / _LATEST_FILE).read_bytes())["runs"]
        del listed[folder.name]
    except (OSError, ValueError, LookupError, TypeError):
        return
    if listed:
        _write_latest(output_dir, listed)
    else:
        (output_dir / _LATEST_FILE).unlink()


def _write_latest(output_dir: Path, listed: Mapping[str, object]) -> None:
    write_atomically(output_dir / _LATEST_FILE, json.dumps({"format": FORMAT, "runs": listed}, indent=1) + "\n")


def _latest(output_dir: Path) -> list[StoredRun]:
    runs = []
    try:
        for name, asked in json.loads((output_dir / _LATEST_FILE).read_bytes())["runs"].items():
            folder = output_dir / "runs" / name
            stored = dict(StoredRun.read(folder).about) if (folder / SUMMARY_FILE).exists() else {}
            runs.append(StoredRun(folder, Summary(**stored | {"ids": None} | asked), True, asked.get("swept", {})))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{output_dir / _LATEST_FILE} is damaged, so the latest sweep is unknown. Name the runs, as in "
            f"`thinkrun report {output_dir.name}`, or run the sweep's command again."
        ) from error
    return runs


def _without_replaced(runs: Sequence[StoredRun], named: Sequence[Path]) -> list[StoredRun]:
    """A run that this release has scored again, and in full, is left out unless its own folder is named."""
    current = {lineage(run.about): run for run in runs if not run.is_outdated}
    wanted = {folder.resolve() for folder in named}

    def is_replaced(run: StoredRun) -> bool:
        successor = run.is_outdated and current.get(lineage(run.about))
        return bool(successor and run.rows.keys() <= successor.rows.keys())

    return [run for run in runs if run.folder in wanted or not is_replaced(run)]


def _runs_in(folder: Path) -> list[Path]:
    for pattern in (SUMMARY_FILE, f"*/{SUMMARY_FILE}", f"runs/*/{SUMMARY_FILE}"):
        if found := sorted(folder.glob(pattern)):
            return [path.parent.resolve() for path in found]
    raise InputError(f"There are no runs in {folder}. Start one with `thinkrun run`, or add output_dir=DIR.")
