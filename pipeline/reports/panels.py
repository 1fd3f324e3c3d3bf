"""Which series stand side by side: the strategies of one model on a dataset, or all the cells on it."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..grouping import grouped
from ..records import NO_MODEL
from ..store.stored import StoredRun
from .naming import Names, name_runs
from .pairing import has_most_instances, on_shared
from .pooling import Series


def placed(
    runs: Sequence[StoredRun], axes: Sequence[str] = (), display: Mapping[str, str] | None = None
) -> list[tuple[StoredRun, Names]]:
    """Each run with its names. A run that uses no model stands beside every model."""
    names = name_runs(runs, axes, display)
    models = list(dict.fromkeys(names[run]["model"] for run in runs if run.params["model"] != NO_MODEL)) or [NO_MODEL]
    return [
        (run, names[run] | {"model": model})
        for run in runs
        for model in (models if run.params["model"] == NO_MODEL else [names[run]["model"]])
    ]


@dataclass(frozen=True)
class Panel:
    """The strategies of one model on one dataset: each on all its results, and on the instances that it shares."""

    model: str
    dataset: str
    whole: dict[str, Series]
    shared: dict[str, Series]

    @property
    def title(self) -> str:
        return f"{self.model} on {self.dataset}"

    @property
    def comparable(self) -> dict[str, Series]:
        """Those whose scores can be combined: they have no gaps, were not dropped, and have most of the instances."""
        rivals = list(self.shared.values())
        return {
            name: series
            for name, series in self.shared.items()
            if not (series.beaten or series.gaps) and has_most_instances(series, rivals)
        }


Narrowed = dict[str, list[Panel]]  # the panels of each dataset, on the instances that its cells share


def panels_of(runs: Sequence[StoredRun], display: Mapping[str, str] | None = None) -> list[Panel]:
    panels, named = [], placed(runs, (), display)
    for (model, dataset), members in grouped(named, lambda pair: (pair[1]["model"], pair[1]["dataset"])).items():
        by_strategy = grouped(members, lambda pair: pair[1]["strategy"])
        whole = {name: Series.of([run for run, _ in pairs]) for name, pairs in by_strategy.items()}
        panels.append(Panel(model, dataset, whole, _with_results(whole, on_shared(list(whole.values())))))
    return panels


def across_models(panels: Sequence[Panel]) -> Narrowed:
    narrowed: Narrowed = {}
    for dataset, own in grouped(panels, lambda panel: panel.dataset).items():
        cut = iter(on_shared([series for panel in own for series in panel.whole.values()]))
        narrowed[dataset] = []
        for panel in own:
            named = zip(panel.whole, itertools.islice(cut, len(panel.whole)), strict=True)
            if begun := {name: series for name, series in named if series.instances}:
                narrowed[dataset].append(Panel(panel.model, dataset, begun, _with_results(begun, list(begun.values()))))
    return {dataset: own for dataset, own in narrowed.items() if any(panel.shared for panel in own)}


def _with_results(named: Mapping[str, Series], narrowed: Sequence[Series]) -> dict[str, Series]:
    return {name: series for name, series in zip(named, narrowed, strict=True) if series.results}


@dataclass(frozen=True)
class Entry:
    """One cell among those on a dataset. Its `name` has the model only where there are several."""

    name: str
    model: str
    strategy: str
    series: Series


def model_of(series: Series, beside: str) -> str:
    """Its own, for a series in the panel of the model that it stands `beside`."""
    return NO_MODEL if series.runs[0].params["model"] == NO_MODEL else beside


def entries_of(panels: Sequence[Panel]) -> list[Entry]:
    """For the panels of one dataset. A run that uses no model is listed once."""
    entries = {}
    for panel in panels:
        for strategy, series in panel.whole.items():
            model = model_of(series, panel.model)
            name = f"{model} {strategy}" if panels[1:] and model != NO_MODEL else strategy
            entries[model, strategy] = Entry(name, model, strategy, series)
    return list(entries.values())


def routes(panel: Panel) -> tuple[list[str], list[str]]:
    """The strategies that answer in text, and those that answer by code, each with the best first."""
    ranked = sorted(panel.comparable.items(), key=lambda item: -item[1].score)
    text = [name for name, series in ranked if series.route == "text"]
    code = [name for name, series in ranked if series.route == "code"]
    return text, code


def side_by_side(panel: Panel, first: str, second: str) -> list[Series]:
    """Two of its strategies, on the instances that both have."""
    one = panel.shared[first]
    other = panel.shared[second]
    return [one.within(other.instances), other.within(one.instances)]
