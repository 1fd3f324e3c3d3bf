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
    selection, runs = Selection.of(arguments.selection), []
    for folder in selection.run_folders():
        try:
            runs.append(StoredRun.read(folder))
        except InputError as error:
            warn(str(error))
    runs = sorted(selection.matching(runs), key=lambda run: run.updated)
    alike = grouped(runs, lambda run: run.folder.name.rpartition("-")[0])
    settings = {run: text for group in alike.values() for run, text in zip(group, _differences(group), strict=True)}
    print_table([_line(run, settings[run]) for run in runs])
    return COMPLETE


def _differences(runs: list[StoredRun]) -> list[str]:
    """What tells apart runs whose names differ only in their fingerprints."""
    traits = [run.params | {"data": run.about.digests["data"][:6]} for run in runs]
    keys = differing(traits)
    return [" ".join(f"{key}={own[key]}" for key in keys if key in own) for own in traits]


def _range_of(run: StoredRun) -> Interval | None:
    """An earlier release did not store it, so it may have to come from the journal."""
    if run.about.range or not run.about.errors:
        return run.about.range
    scores = [attempt.score for attempt in run.attempts]
    return range_of(scores, limits_of(filter(None, scores))) if None in scores else None


def _line(run: StoredRun, settings: str) -> dict[str, str]:
    about = run.about
    return {
        "run": run.folder.name,
        "settings": settings,
        "n": str(about.n) if about.complete else f"{about.n} of {about.expected}" + ", dropped" * bool(about.beaten),
        "score": score_text(about.score, _range_of(run)),
        "cost": dollars(about.cost),
        "paid": dollars(about.paid),
        "experiments": " ".join(run.experiments),
        "tags": " ".join(f"{key.removeprefix('tracking.tags.')}={','.join(own)}" for key, own in run.marks.items()),
        "updated": time.strftime("%Y-%m-%d %H:%M", time.localtime(run.updated)),
        "version": about.thinkrun_version,
    }
