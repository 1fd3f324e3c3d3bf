"""Finding stored runs: by their folders, by their settings, or as the latest sweep."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..text import first_few, natural
from .latest import LATEST_FILE, latest_runs
from .layout import SUMMARY_FILE
from .migrate import key_across_versions
from .stored import StoredRun

_MOST_VALUES_NAMED = 20
_MOST_RUNS_NAMED = 5


@dataclass
class Selection:
    """The runs that a user has chosen. A run must have one of the values of each of the `filters`."""

    output_dir: Path = field(default_factory=Path("outputs").absolute)
    folders: list[Path] = field(default_factory=list)
    filters: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, items: Iterable[str | Path]) -> "Selection":
        """Makes a selection from folders, and from filters of the form `KEY=VALUE,VALUE`."""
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
        """Returns the runs that match. With neither folders nor filters, those are the runs of the latest sweep."""
        if not self.folders and not self.filters and (self.output_dir / LATEST_FILE).exists():
            return latest_runs(self.output_dir)
        runs = [StoredRun.read(folder) for folder in self.run_folders()]
        return self.matching(_without_replaced(runs, self.folders))

    def run_folders(self) -> list[Path]:
        """Returns the folder of each run in the chosen folders, or with none in the output folder."""
        places = [self._place_of(folder) for folder in self.folders] or [self.output_dir]
        return list(dict.fromkeys(run for place in places for run in _runs_in(place)))

    def matching(self, runs: list[StoredRun]) -> list[StoredRun]:
        """Returns the runs that pass the filters, sorted unless the user has named several in an order."""
        if len(self.folders) < 2:
            runs = sorted(runs, key=lambda run: natural(" ".join(run.params.values())))
        for key, values in self.filters.items():
            _check_some_run_has(key, values, runs)
            runs = [run for run in runs if set(values).intersection(run.values_of(key))]
        return runs

    def _place_of(self, folder: Path) -> Path:
        """A bare name that is no folder may be a part of a run's name."""
        if folder.exists() or len(folder.parts) > 1:
            return folder
        return find_run(self.output_dir, folder.name)


def find_run(output_dir: Path, name: str) -> Path:
    """Returns a run's folder, given that folder or any part of its name that no other run has."""
    path = Path(name).expanduser()
    if (path / SUMMARY_FILE).is_file():
        return path.resolve()
    matches = [folder for folder in _runs_in(output_dir) if name and name in folder.name]
    if not matches:
        raise InputError(f"There is no run {name} in {output_dir}. `thinkrun runs` lists them.")
    if len(matches) > 1:
        names = first_few([folder.name for folder in matches], _MOST_RUNS_NAMED)
        runs = [StoredRun.if_any(folder) for folder in matches[:_MOST_RUNS_NAMED]]
        remark = remark_on_empty(filter(None, runs))
        raise InputError(f"{len(matches)} runs match {name}: {names}. Give more of the name.{remark}")
    return matches[0]


def remark_on_empty(runs: Iterable[StoredRun]) -> str:
    """Returns a sentence, after a space, on those of some runs that a failed command left with no answers."""
    empty = first_few([run.folder.name for run in runs if not run.rows], _MOST_RUNS_NAMED)
    return f" There are no answers in {empty}; `thinkrun forget RUN` removes a run." if empty else ""


def _check_some_run_has(key: str, values: Sequence[str], runs: Sequence[StoredRun]) -> None:
    known = sorted({value for run in runs for value in run.values_of(key)})
    for value in values:
        if value not in known:
            remedy = f"There are: {', '.join(known[:_MOST_VALUES_NAMED])}." if known else "Check the key."
            raise InputError(f"No run has {key}={value}. {remedy}")


def _without_replaced(runs: Sequence[StoredRun], named: Sequence[Path]) -> list[StoredRun]:
    """Leaves out each outdated run that this release has scored again in full, unless its own folder is named."""
    current = {key_across_versions(run.spec): run for run in runs if not run.spec.is_outdated}
    named_folders = {folder.resolve() for folder in named}

    def is_replaced(run: StoredRun) -> bool:
        if not run.spec.is_outdated:
            return False
        successor = current.get(key_across_versions(run.spec))
        return successor is not None and run.rows.keys() <= successor.rows.keys()

    return [run for run in runs if run.folder in named_folders or not is_replaced(run)]


def _runs_in(folder: Path) -> list[Path]:
    """The folder may be a run's, one that holds runs, or an output folder."""
    for pattern in (SUMMARY_FILE, f"*/{SUMMARY_FILE}", f"runs/*/{SUMMARY_FILE}"):
        if summaries := sorted(folder.glob(pattern)):
            return [path.parent.resolve() for path in summaries]
    raise InputError(
        f"There are no runs in {folder}. Make some with `thinkrun run` or `import`, or add output_dir=DIR."
    )
