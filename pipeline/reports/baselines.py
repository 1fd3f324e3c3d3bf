"""Chooses the baseline that each cell is compared with."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..figures.series import Series
from ..grouping import grouped
from ..records import NO_MODEL
from ..store.stored import StoredRun
from .naming import seeds_of
from .panels import Entry, Panel, entries_of

_DEFAULT_BASELINES = ("optimal", "cot")  # in order of preference


class Matchup(NamedTuple):
    """A cell and its baseline. A baseline that was not run has an empty series."""

    dataset: str
    cell: Entry
    baseline: Entry


def matchups_of(panels: Sequence[Panel], baseline: str | None, display: Mapping[str, str]) -> list[Matchup]:
    """Pairs each cell with its baseline.

    `baseline` names a strategy (within each model), a model (for each strategy), or one run (for all on its dataset).
    """
    by_dataset = grouped(panels, lambda panel: panel.dataset).values()
    if not baseline:
        defaults = [display.get(name, name) for name in _DEFAULT_BASELINES]
        return [matchup for same_dataset in by_dataset for matchup in _against_default(same_dataset, defaults)]
    strategies = list(dict.fromkeys(strategy for panel in panels for strategy in panel.unfiltered))
    models = list(dict.fromkeys(panel.model for panel in panels))
    name = display.get(baseline, baseline)
    if name in strategies:
        return [matchup for panel in panels for matchup in _against_strategy(panel, name)]
    if name in models:
        return [matchup for same_dataset in by_dataset for matchup in _against_model(same_dataset, name)]
    run = _find_run(panels, baseline, other_choices=strategies + models)
    return [matchup for same_dataset in by_dataset for matchup in _against_run(same_dataset, run)]


def _find_run(panels: Sequence[Panel], baseline: str, other_choices: Sequence[str]) -> StoredRun:
    """Returns the one run whose folder's name contains `baseline`, or raises InputError."""
    runs = {run for panel in panels for series in panel.unfiltered.values() for run in series.runs}
    matches = [run for run in runs if Path(baseline).name in run.folder.name]
    if len(matches) == 1:
        return matches[0]
    if matches:
        cause = f"{len(matches)} of these runs match {baseline}."
    else:
        cause = f"Among these runs, there is no strategy, model or run {baseline}."
    raise InputError(f"{cause} --baseline takes a run, or one of: {'; '.join(other_choices)}.")


def _against_default(panels: Sequence[Panel], defaults: Sequence[str]) -> list[Matchup]:
    """Compares the strategies of each model with a default baseline, or else with the first of them.

    If each model has only one strategy, the models are compared with the first model instead.
    """
    matchups: list[Matchup] = []
    for panel in panels:
        candidates = [name for name in defaults if name in panel.unfiltered] + list(panel.unfiltered)
        matchups += _against_strategy(panel, candidates[0])
    if matchups:
        return matchups
    first, *others = entries_of(panels)
    return [Matchup(panels[0].dataset, other, first) for other in others]


def _against_strategy(panel: Panel, strategy: str) -> Iterator[Matchup]:
    baseline = Entry(strategy, panel.model, strategy, panel.unfiltered.get(strategy, Series.of([])))
    for name, series in panel.unfiltered.items():
        if name != strategy:
            yield Matchup(panel.dataset, Entry(name, panel.model, name, series), baseline)


def _against_model(panels: Sequence[Panel], model: str) -> Iterator[Matchup]:
    entries = [entry for entry in entries_of(panels) if entry.model != NO_MODEL]
    baselines = {entry.strategy: entry for entry in entries if entry.model == model}
    for entry in entries:
        if entry.model != model:
            not_run = Entry(f"{model} {entry.strategy}", model, entry.strategy, Series.of([]))
            yield Matchup(panels[0].dataset, entry, baselines.get(entry.strategy, not_run))


def _against_run(panels: Sequence[Panel], run: StoredRun) -> Iterator[Matchup]:
    """Compares every cell with one run. That stands alone, so that it is compared with its own other seeds too."""
    entries = entries_of(panels)
    for pooled in entries:
        if run not in pooled.series.runs:
            continue
        baseline = pooled
        cells = [entry for entry in entries if entry is not pooled]
        other_seeds = [other for other in pooled.series.runs if other != run]
        if other_seeds:
            baseline = _with_only(pooled, [run])
            cells.insert(0, _with_only(pooled, other_seeds))
        for cell in cells:
            yield Matchup(panels[0].dataset, cell, baseline)


def _with_only(entry: Entry, runs: Sequence[StoredRun]) -> Entry:
    """Returns an entry for some of a cell's runs, named after their seeds."""
    seeds = seeds_of(runs, entry.series.runs)
    return Entry(f"{entry.name} {seeds}", entry.model, f"{entry.strategy} {seeds}", Series.of(runs))
