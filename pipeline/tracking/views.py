"""Defines the views: small records that say what MLflow should show, and are sent to the helper process."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..records import Figures
from ..store.stored import StoredRun
from ..text import one_line

REPORT_KEY_PREFIX = "report-"
NAME_SEPARATOR = " · "
# MLflow takes ten times as long over a trace as the rest of an import takes over an answer.
MOST_IMPORTED_TRACES = 1000  # for each run
_MAX_VALUE_CHARACTERS_IN_NAME = 40


def setting_in_name(key: str, value: str) -> str:
    """Returns `key=value`, cut short to fit in the name of an MLflow run."""
    return f"{key}={one_line(value, _MAX_VALUE_CHARACTERS_IN_NAME)}"


@dataclass(frozen=True)
class Description:
    """What a reader sees first of an MLflow run. A part that is empty is left out.

    Attributes:
        command: The command that repeats it, or one for each of its runs.
        reason: Why it failed.
    """

    command: str = ""
    reason: str = ""
    verdict: str = ""


@dataclass(frozen=True, kw_only=True)
class View:
    """What one MLflow run should show. Its `key` finds that run again, so that a restart adds no second one."""

    experiment: str
    name: str
    key: str
    tags: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Repeats:
    """The repeats of a run, which MLflow shows as one run.

    Attributes:
        folders: The folder of each repeat.
        n: The number of different instances.
        curve: Their lines of curves.csv, with pass@k and maj@k.
    """

    folders: list[Path]
    n: int
    curve: list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class RunView(View):
    """An update that tells the helper process to bring an MLflow run up to date with a run's folder.

    It carries no results: the helper reads those from the journal, and makes a trace of each.

    Attributes:
        run: The run as it is stored at the time of the update.
        figures: Its figures, which are up to date only once it has ended.
        sweep: The MLflow run to list it under, if it is a part of a sweep.
        has_ended: Whether this is the run's last update, which also logs its figures and files.
        is_sample: Whether the run is one of several repeats. Such a run gives only its traces.
        repeats: Set in one further update once all repeats have ended, which gives their pooled figures.
    """

    run: StoredRun
    figures: Figures
    sweep: View | None
    has_ended: bool
    is_sample: bool = False
    repeats: Repeats | None = None


@dataclass(frozen=True, kw_only=True)
class AggregateView(View):
    """An MLflow run that sums up other runs, and has no journal: a sweep's parent, a calibration or a report.

    It has failed if its description gives a reason.
    """

    description: Description = Description()
    metrics: dict[str, float | None] = field(default_factory=dict)
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Forgotten(View):
    """A request to remove a run from every experiment. `name` is that of its folder."""
