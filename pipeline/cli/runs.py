"""List the stored runs, the latest last. Select them as `report` does, or by tracking.experiment and tracking.tags."""

import argparse
import time

from ..analysis.intervals import limits_of, range_of, score_text
from ..errors import InputError
from ..grouping import differing, grouped
from ..records import Interval
from ..store.selection import Selection
from ..store.stored import StoredRun
from ..text import dollars
from .console import COMPLETE, print_table, warn
from .options import add_selection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection(parser, "all")


def execute(arguments: argparse.Namespace) -> int:
    selection = Selection.of(arguments.selection)
    readable_runs = []
    for folder in selection.run_folders():
        try:
            readable_runs.append(StoredRun.read(folder))
        except InputError as error:
            warn(str(error))
    runs = sorted(selection.matching(readable_runs), key=lambda run: run.updated)
    settings: dict[StoredRun, str] = {}
    for namesakes in grouped(runs, _name_without_fingerprint).values():
        settings.update(zip(namesakes, _differing_settings(namesakes), strict=True))
    print_table([_row(run, settings[run]) for run in runs])
    return COMPLETE


def _name_without_fingerprint(run: StoredRun) -> str:
    return run.folder.name.rpartition("-")[0]


def _differing_settings(runs: list[StoredRun]) -> list[str]:
    """Returns, for each run, the settings that tell it from the others, as in "seed=1 budget.k=2"."""
    all_settings = [run.params | {"data": run.about.digests["data"][:6]} for run in runs]
    keys = differing(all_settings)
    texts = []
    for settings in all_settings:
        texts.append(" ".join(f"{key}={settings[key]}" for key in keys if key in settings))
    return texts


def _score_range(run: StoredRun) -> Interval | None:
    """Returns the least and the most that a run with errors could score, or None if it has no errors.

    An earlier release did not store it, so it may have to come from the journal.
    """
    if run.about.range or not run.about.errors:
        return run.about.range
    scores = [attempt.score for attempt in run.attempts]
    if None not in scores:
        return None
    return range_of(scores, limits_of(score for score in scores if score))


def _instances_text(run: StoredRun) -> str:
    if run.about.complete:
        return str(run.about.n)
    text = f"{run.about.n} of {run.about.expected}"
    if run.about.beaten:
        text += ", dropped"
    return text


def _tracking_tags_text(run: StoredRun) -> str:
    return " ".join(f"{key.removeprefix('tracking.tags.')}={','.join(values)}" for key, values in run.marks.items())


def _row(run: StoredRun, settings: str) -> dict[str, str]:
    return {
        "run": run.folder.name,
        "settings": settings,
        "n": _instances_text(run),
        "score": score_text(run.about.score, _score_range(run)),
        "cost": dollars(run.about.cost),
        "paid": dollars(run.about.paid),
        "experiments": " ".join(run.experiments),
        "tags": _tracking_tags_text(run),
        "updated": time.strftime("%Y-%m-%d %H:%M", time.localtime(run.updated)),
        "version": run.about.thinkrun_version,
    }
