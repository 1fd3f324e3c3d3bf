"""Groups the series that stand side by side: the strategies of one model on a dataset, or all the cells on it."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..figures.series import Series
from ..grouping import grouped
from ..records import NO_MODEL
from ..store.stored import StoredRun
from .naming import Names, name_runs
from .pairing import has_most_instances, on_shared


def placed(
    runs: Sequence[StoredRun], axes: Sequence[str] = (), display: Mapping[str, str] | None = None
) -> list[tuple[StoredRun, Names]]:
    """Returns each run with its names. A run that uses no model is listed once under every model."""
    names = name_runs(runs, axes, display)
    models = list(dict.fromkeys(names[run]["model"] for run in runs if run.params["model"] != NO_MODEL))
    named = []
    for run in runs:
        if run.params["model"] == NO_MODEL:
            named += [(run, names[run] | {"model": model}) for model in models or [NO_MODEL]]
        else:
            named.append((run, names[run]))
    return named


@dataclass(frozen=True)
class Panel:
    """The strategies of one model on one dataset.

    Attributes:
        unfiltered: The series of each strategy, with all its results.
        shared: The same, on the instances that it shares with others. One that then has no score is left out.
    """

    model: str
    dataset: str
    unfiltered: dict[str, Series]
    shared: dict[str, Series]

    @property
    def title(self) -> str:
        return f"{self.model} on {self.dataset}"

    @property
    def comparable(self) -> dict[str, Series]:
        """The series whose scores can be combined: they have no gaps, were not eliminated, and have most instances."""
        compared = list(self.shared.values())
        return {
            name: series
            for name, series in self.shared.items()
            if not (series.eliminated or series.gaps) and has_most_instances(series, compared)
        }


Narrowed = dict[str, list[Panel]]  # the panels of each dataset, on the instances that its cells share


def panels_of(runs: Sequence[StoredRun], display: Mapping[str, str] | None = None) -> list[Panel]:
    """Returns a panel for each model on each dataset."""
    runs_by_panel: dict[tuple[str, str], dict[str, list[StoredRun]]] = {}
    for run, names in placed(runs, (), display):
        by_strategy = runs_by_panel.setdefault((names["model"], names["dataset"]), {})
        by_strategy.setdefault(names["strategy"], []).append(run)
    panels = []
    for (model, dataset), by_strategy in runs_by_panel.items():
        unfiltered = {strategy: Series.of(replicates) for strategy, replicates in by_strategy.items()}
        shared = dict(zip(unfiltered, on_shared(list(unfiltered.values())), strict=True))
        panels.append(Panel(model, dataset, unfiltered, _with_results(shared)))
    return panels


def split_by_gold(panels: Sequence[Panel]) -> tuple[list[Panel], list[Panel]]:
    """Returns the panels that have scores, and those whose questions have no gold answers."""
    is_scored = grouped(panels, lambda panel: all(series.is_scored for series in panel.unfiltered.values()))
    return is_scored.get(True, []), is_scored.get(False, [])


def across_models(panels: Sequence[Panel]) -> Narrowed:
    """Narrows the panels of each dataset to the instances that its cells share, whatever their model.

    A dataset on which no score is then left is left out.
    """
    narrowed: Narrowed = {}
    for dataset, dataset_panels in grouped(panels, lambda panel: panel.dataset).items():
        narrowed_panels = _on_shared_instances(dataset_panels)
        if any(panel.shared for panel in narrowed_panels):
            narrowed[dataset] = narrowed_panels
    return narrowed


def _on_shared_instances(panels: Sequence[Panel]) -> list[Panel]:
    """Narrows the series of these panels together, and deals them back to their panels in the same order."""
    all_series = iter(on_shared([series for panel in panels for series in panel.unfiltered.values()]))
    narrowed = []
    for panel in panels:
        panel_series = itertools.islice(all_series, len(panel.unfiltered))
        begun = {name: series for name, series in zip(panel.unfiltered, panel_series, strict=True) if series.instances}
        if begun:
            narrowed.append(Panel(panel.model, panel.dataset, begun, _with_results(begun)))
    return narrowed


def _with_results(by_strategy: Mapping[str, Series]) -> dict[str, Series]:
    return {name: series for name, series in by_strategy.items() if series.results}


@dataclass(frozen=True)
class Entry:
    """One cell among those on a dataset. Its `name` has the model only where there are several."""

    name: str
    model: str
    strategy: str
    series: Series


def model_of(series: Series, panel_model: str) -> str:
    """Returns the model of a series in a panel: the panel's, or NO_MODEL if the series uses none."""
    return NO_MODEL if series.runs[0].params["model"] == NO_MODEL else panel_model


def entries_of(panels: Sequence[Panel]) -> list[Entry]:
    """Lists the cells in the panels of one dataset. A cell that uses no model is listed once."""
    entries = {}
    for panel in panels:
        for strategy, series in panel.unfiltered.items():
            model = model_of(series, panel.model)
            name = f"{model} {strategy}" if len(panels) > 1 and model != NO_MODEL else strategy
            entries[model, strategy] = Entry(name, model, strategy, series)
    return list(entries.values())


def routes(panel: Panel) -> tuple[list[str], list[str]]:
    """Returns the strategies that answer in text, and those that answer by code, each with the best first."""
    ranked = sorted(panel.comparable.items(), key=lambda item: -item[1].score)
    text = [name for name, series in ranked if series.route == "text"]
    code = [name for name, series in ranked if series.route == "code"]
    return text, code


def side_by_side(panel: Panel, first: str, second: str) -> list[Series]:
    """Returns the series of two of a panel's strategies, on the instances that both have."""
    first_series = panel.shared[first]
    second_series = panel.shared[second]
    return [first_series.within(second_series.instances), second_series.within(first_series.instances)]
