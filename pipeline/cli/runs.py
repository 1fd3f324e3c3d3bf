"""List the stored runs, the latest last. Select them as `report` does, or by tracking.experiment and tracking.tags."""

import argparse
import time

from ..analysis.intervals import score_text
from ..errors import InputError
from ..grouping import differing, grouped
from ..records import Figures
from ..store.run_files import read_figures
from ..store.selection import Selection
from ..store.stored import StoredRun
from ..text import dollars, paid_text
from .console import COMPLETE, print_table, warn
from .options import add_selection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection(parser, "all")


def execute(arguments: argparse.Namespace) -> int:
    selection = Selection.of(arguments.selection)
    figures_by_run = {}
    for folder in selection.run_folders():
        try:
            figures_by_run[StoredRun.read(folder)] = read_figures(folder)
        except InputError as error:
            warn(str(error))
    runs = sorted(selection.matching(list(figures_by_run)), key=lambda run: run.state.updated)
    settings: dict[StoredRun, str] = {}
    for namesakes in grouped(runs, _name_without_fingerprint).values():
        settings.update(zip(namesakes, _differing_settings(namesakes), strict=True))
    print_table([_row(run, figures_by_run[run], settings[run]) for run in runs])
    return COMPLETE


def _name_without_fingerprint(run: StoredRun) -> str:
    return run.folder.name.rpartition("-")[0]


def _differing_settings(runs: list[StoredRun]) -> list[str]:
    """Returns, for each run, the settings that tell it from the others, as in "seed=1 budget.k=2"."""
    all_settings = [run.params | {"data": run.spec.digests.data[:6]} for run in runs]
    keys = differing(all_settings)
    texts = []
    for settings in all_settings:
        texts.append(" ".join(f"{key}={settings[key]}" for key in keys if key in settings))
    return texts


def _score_text(run: StoredRun, figures: Figures) -> str:
    if figures.errors and not figures.range:
        # A score that leaves out errors would flatter the run, so the journal is read for the range.
        from ..figures.compute import figures_of

        figures = figures_of([run])
    return score_text(figures.score, figures.range)


def _instances_text(run: StoredRun, figures: Figures) -> str:
    if figures.complete:
        return str(figures.n)
    text = f"{figures.n} of {run.state.expected}"
    if run.state.eliminated:
        text += ", dropped"
    return text


def _tracking_tags_text(run: StoredRun) -> str:
    tags = run.state.tracking_tags
    return " ".join(f"{key.removeprefix('tracking.tags.')}={','.join(values)}" for key, values in tags.items())


def _row(run: StoredRun, figures: Figures, settings: str) -> dict[str, str]:
    return {
        "run": run.folder.name,
        "settings": settings,
        "n": _instances_text(run, figures),
        "score": _score_text(run, figures),
        "cost": dollars(figures.cost),
        "paid": paid_text(figures.paid, figures.paid_unconfirmed),
        "experiments": " ".join(run.state.experiments),
        "tags": _tracking_tags_text(run),
        "updated": time.strftime("%Y-%m-%d %H:%M", time.localtime(run.state.updated)),
        "version": run.state.thinkrun_version,
    }
