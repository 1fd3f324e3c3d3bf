"""Runs as pandas frames: what `sweep` and `load` return."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import Halt
from ..figures.compute import figures_of
from ..figures.same_data import on_common_data
from ..grouping import differing, grouped
from ..records import Elimination, Figures, Result
from ..store.stored import StoredRun
from .agreement import agreements_of
from .cascade_offers import studies_of, with_offers
from .curves import curves_of
from .naming import DIMENSIONS
from .panels import Panel, across_models, panels_of, split_by_gold
from .verdict import Verdict, verdicts_of

if TYPE_CHECKING:
    import pandas

_RUN_COLUMNS = "errors saw_part calls input_tokens output_tokens cost paid complete".split()
_INSTANCE_COLUMNS = (
    "id question gold answer score failure unsure overruled error tags program calls input_tokens output_tokens".split()
)
_FLOAT_COLUMNS = ("score", "score_min", "score_max", "low", "high", "cost", "paid", "tokens")


@dataclass(frozen=True)
class Outcome:
    """How a run, or the repeats of one, stood when the command ended. `problem` says what is missing, and why."""

    title: str
    labels: dict[str, str]
    runs: Sequence[StoredRun]
    figures: Figures
    problem: Halt | None
    advice: list[str]

    @property
    def run(self) -> StoredRun:
        """The first of the repeats."""
        return self.runs[0]

    @property
    def eliminated(self) -> Elimination | None:
        """How a race dropped it, if one did."""
        return next(filter(None, (run.eliminated for run in self.runs)), None)


@dataclass(frozen=True, repr=False)
class Results:
    """What `sweep`, `load` and `regrade` return. Costs are in dollars, and an unknown figure is NaN, never 0."""

    stored: Sequence[StoredRun]
    output_dir: Path
    outcomes: Sequence[Outcome] = ()
    interrupted: bool = False
    untracked: list[str] = field(default_factory=list)

    @cached_property
    def runs(self) -> "pandas.DataFrame":
        """A row for each run: its labels, each key that differs among the runs, and its figures."""
        return _frame([labels | _run_figures(run) for run, labels in self._labels.items()], [])

    @cached_property
    def instances(self) -> "pandas.DataFrame":
        """A row for each run and instance. One that could not be measured has an `error`, and no score."""
        records = []
        for run, labels in self._labels.items():
            by_position = {
                result.position: labels | _instance_figures(run, result) for result in run.with_texts(errors=True)
            }
            records += [by_position[position] for position in sorted(by_position)]
        label_columns = next(iter(self._labels.values()), ())
        return _frame(records, [*label_columns, *_INSTANCE_COLUMNS, "cost", "seconds", "run"])

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """For each dataset: the best cell, the cheapest within the usual `max_loss` of it, and how sure that is."""
        panels, _ = self._panels
        narrowed = across_models(panels)
        verdicts = verdicts_of(panels, narrowed)
        return with_offers(verdicts, studies_of(narrowed, verdicts))

    @cached_property
    def agreement(self) -> "pandas.DataFrame":
        """For runs that have no gold answers, a row for each two cells, with how often they agree."""
        _, without_gold = self._panels
        records = [record for agreement in agreements_of(without_gold) for record in agreement.records()]
        return _frame(records, ["dataset", "cell", "other", "agreement", "n"])

    @cached_property
    def curves(self) -> "pandas.DataFrame":
        """A row for each cell and k, with the mean score, pass@k and the vote's score over its repeats."""
        records = []
        panels, _ = self._panels
        for panel in panels:
            for curve in curves_of(panel):
                records += curve.records()
        return _frame(records, [])

    @cached_property
    def _panels(self) -> tuple[list[Panel], list[Panel]]:
        """The panels that have scores, and those that have no gold answers."""
        return split_by_gold(panels_of(on_common_data(self.stored)))

    @cached_property
    def _labels(self) -> dict[StoredRun, dict[str, Any]]:
        """The columns that say which run a row is of: its model, dataset and strategy, and the keys that differ."""
        settings = {run: run.swept | run.params for run in self.stored}
        keys = _distinguishing_keys(settings)
        labels = {}
        for run, values in settings.items():
            dimensions = {dimension: values[dimension] for dimension in DIMENSIONS}
            labels[run] = dimensions | {key: _typed(values.get(key)) for key in keys}
        return labels

    def __repr__(self) -> str:
        return repr(self.runs)

    def _repr_html_(self) -> str:
        return str(self.runs.to_html(max_rows=60))


def _run_figures(run: StoredRun) -> dict[str, Any]:
    """Returns a row of `Results.runs`, without its labels."""
    # From the journal, since the saved figures are out of date if the process was killed.
    figures = figures_of([run])
    low, high = figures.interval or (None, None)
    row = {
        "n": figures.n,
        "score": figures.score,
        "low": low,
        "high": high,
        **figures.ends,
        "failed": sum(figures.failures.values()),
        **{column: getattr(figures, column) for column in _RUN_COLUMNS},
        "expected": run.expected,
        "unsure": figures.unsure.n if figures.unsure else 0,
    }
    if run.eliminated:
        row["beaten_by"] = run.eliminated.by
    row["run"] = run.folder.name
    return {column: math.nan if value is None else value for column, value in row.items()}


def _instance_figures(run: StoredRun, result: Result) -> dict[str, Any]:
    """Returns a row of `Results.instances`, without its labels."""
    return {
        **{column: getattr(result, column) for column in _INSTANCE_COLUMNS},
        "cost": run.state.prices.cost(result.stages),
        "seconds": result.seconds,
        "run": run.folder.name,
        **{f"tag.{name}": value for name, value in result.tags.items()},
    }


def _distinguishing_keys(settings: dict[StoredRun, dict[str, str]]) -> list[str]:
    """Returns the keys that were swept, that have several values, or that tell runs with the same labels apart."""
    values_by_key: dict[str, set[str]] = {}
    for values in settings.values():
        for key, value in values.items():
            values_by_key.setdefault(key, set()).add(value)
    keys = {key for run in settings for key in run.swept}
    keys.update(key for key, seen in values_by_key.items() if len(seen) > 1)
    for same_labels in grouped(settings.values(), lambda values: tuple(map(values.get, DIMENSIONS))).values():
        keys.update(differing(same_labels))
    return [key for key in values_by_key if key in keys and key not in DIMENSIONS]


def _typed(text: str | None) -> Any:
    """Returns the number, truth value or None that a setting's text spells, or else the text itself."""
    try:
        value = json.loads(text or "")
    except (ValueError, TypeError):
        return text
    return text if isinstance(value, str | list | dict) else value


def _frame(records: list[dict[str, Any]], columns_if_empty: list[str]) -> "pandas.DataFrame":
    """Returns the records as a frame, in which an unknown figure is NaN and not None."""
    import pandas

    frame = pandas.DataFrame(records, columns=None if records else columns_if_empty)
    return frame.astype({name: float for name in _FLOAT_COLUMNS if name in frame})
