"""Which cell is compared with which."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..errors import InputError
from ..grouping import grouped
from ..records import NO_MODEL
from ..store.stored import StoredRun
from .naming import seeds_of
from .panels import Entry, Panel, entries_of
from .pooling import Series

Pair = tuple[str, Entry, Entry]  # a dataset, a cell on it, and that cell's baseline


def pairs_of(panels: Sequence[Panel], baseline: str | None, display: Mapping[str, str]) -> list[Pair]:
    """The baseline is a strategy within each model, a model for each strategy, or one run for all on its dataset."""
    by_dataset = grouped(panels, lambda panel: panel.dataset)
    strategies = list(dict.fromkeys(name for panel in panels for name in panel.whole))
    models = list(dict.fromkeys(panel.model for panel in panels))
    if not baseline:
        usual = [display.get(name, name) for name in ("optimal", "cot")]
        return [pair for own in by_dataset.values() for pair in _usual_pairs(own, usual)]
    if (named := display.get(baseline, baseline)) in strategies:
        return [pair for panel in panels for pair in _within(panel, named)]
    if named in models:
        return [pair for own in by_dataset.values() for pair in _against_model(own, named)]
    stored = {run for panel in panels for series in panel.whole.values() for run in series.runs}
    runs = [run for run in stored if Path(baseline).name in run.folder.name]
    if len(runs) != 1:
        found = f"{len(runs)} of these runs match" if runs else "Among these runs, there is no strategy, model or run"
        raise InputError(f"{found} {baseline}. --baseline takes a run, or one of: {'; '.join(strategies + models)}.")
    return [pair for own in by_dataset.values() for pair in _against_run(own, runs[0])]


def _usual_pairs(panels: Sequence[Panel], usual: Sequence[str]) -> list[Pair]:
    """Models that have one strategy each are compared with the first of them."""
    bases = [next((name for name in usual if name in panel.whole), next(iter(panel.whole))) for panel in panels]
    first, *others = entries_of(panels)
    within = [pair for panel, base in zip(panels, bases, strict=True) for pair in _within(panel, base)]
    return within or [(panels[0].dataset, other, first) for other in others]


def _within(panel: Panel, base: str) -> Iterator[Pair]:
    theirs = Entry(base, panel.model, base, panel.whole.get(base, Series.of([])))
    for name, series in panel.whole.items():
        if name != base:
            yield panel.dataset, Entry(name, panel.model, name, series), theirs


def _against_model(panels: Sequence[Panel], model: str) -> Iterator[Pair]:
    entries = [entry for entry in entries_of(panels) if entry.model != NO_MODEL]
    bases = {entry.strategy: entry for entry in entries if entry.model == model}
    for ours in entries:
        if ours.model != model:
            absent = Entry(f"{model} {ours.strategy}", model, ours.strategy, Series.of([]))
            yield panels[0].dataset, ours, bases.get(ours.strategy, absent)


def _against_run(panels: Sequence[Panel], run: StoredRun) -> Iterator[Pair]:
    """The run stands alone, so that it can be compared with its own other seeds too."""
    for pooled in (entries := entries_of(panels)):
        if run in pooled.series.runs:
            theirs, rest = pooled, [other for other in pooled.series.runs if other != run]
            others = [entry for entry in entries if entry is not pooled]
            if rest:
                theirs, others = _part(pooled, [run]), [_part(pooled, rest), *others]
            yield from ((panels[0].dataset, ours, theirs) for ours in others)


def _part(entry: Entry, runs: Sequence[StoredRun]) -> Entry:
    seeds = seeds_of(runs, entry.series.runs)
    return Entry(f"{entry.name} {seeds}", entry.model, f"{entry.strategy} {seeds}", Series.of(runs))
