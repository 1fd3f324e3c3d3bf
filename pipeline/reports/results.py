"""Runs as pandas frames: what `sweep` and `load` return."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..engine.summary import summarize
from ..errors import Halt
from ..grouping import differing, grouped
from ..models.account import Account
from ..records import Summary
from ..records.usage import Price, Prices, Usage, known_sum
from ..store.stored import StoredRun
from .curves import curves_of
from .naming import DIMENSIONS
from .panels import Panel, across_models, panels_of
from .pooling import Series
from .verdict import Verdict, verdicts_of

if TYPE_CHECKING:
    import pandas

_OF_A_RUN = "errors calls input_tokens output_tokens cost paid complete expected".split()
_OF_AN_INSTANCE = (
    "id question gold answer score failure unsure overruled error tags program calls input_tokens output_tokens".split()
)
_FIGURES = ("score", "score_min", "score_max", "low", "high", "cost", "paid", "tokens")


@dataclass(frozen=True)
class Outcome:
    """How a run, or the repeats of one, stood when the command ended. `problem` says what is missing, and why."""

    title: str
    labels: dict[str, str]
    runs: Sequence[StoredRun]
    summary: Summary
    problem: Halt | None
    advice: list[str]

    @property
    def run(self) -> StoredRun:
        """The first of the repeats."""
        return self.runs[0]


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
        records = []
        for run, labels in self._labels.items():
            summary = summary_of(run)
            low, high = summary.interval or (None, None)
            figures = {"n": summary.n, "score": summary.score, "low": low, "high": high, **summary.ends}
            figures |= {"failed": sum(summary.failures.values()), **{key: getattr(summary, key) for key in _OF_A_RUN}}
            figures |= {"unsure": summary.unsure.n if summary.unsure else 0}
            race = {"beaten_by": run.beaten.by} if run.beaten else {}
            records.append(labels | figures | race | {"run": run.folder.name})
        return _frame(records, [])

    @cached_property
    def instances(self) -> "pandas.DataFrame":
        """A row for each run and instance. One that could not be measured has an `error`, and no score."""
        records = []
        for run, labels in self._labels.items():
            own = {
                result.position: labels
                | {name: getattr(result, name) for name in _OF_AN_INSTANCE}
                | {"cost": run.about.prices.cost(result.stages), "seconds": result.seconds, "run": run.folder.name}
                | {f"tag.{name}": value for name, value in result.tags.items()}
                for result in run.whole(errors=True)
            }
            records += [own[position] for position in sorted(own)]
        return _frame(records, [*next(iter(self._labels.values()), ()), *_OF_AN_INSTANCE, "cost", "seconds", "run"])

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """For each dataset: the best cell, the cheapest within the usual `max_loss` of it, and how sure that is."""
        return verdicts_of(self._panels, across_models(self._panels))

    @cached_property
    def curves(self) -> "pandas.DataFrame":
        """A row for each cell and k, with the mean score, pass@k and the vote's score over its repeats."""
        return _frame([line for panel in self._panels for curve in curves_of(panel) for line in curve.records()], [])

    @cached_property
    def _panels(self) -> list[Panel]:
        return panels_of(self.stored)

    @cached_property
    def _labels(self) -> dict[StoredRun, dict[str, Any]]:
        settings = {run: run.swept | run.params for run in self.stored}
        values = grouped((item for own in settings.values() for item in own.items()), lambda item: item[0])
        namesakes = grouped(settings.values(), lambda own: tuple(map(own.get, DIMENSIONS))).values()
        telling = {key for run in settings for key in run.swept}.union(*map(differing, namesakes))
        keys = [key for key in values if (key in telling or len(set(values[key])) > 1) and key not in DIMENSIONS]
        return {
            run: {key: own[key] for key in DIMENSIONS} | {key: _typed(own.get(key)) for key in keys}
            for run, own in settings.items()
        }

    def __repr__(self) -> str:
        return repr(self.runs)

    def _repr_html_(self) -> str:
        return str(self.runs.to_html(max_rows=60))


def summary_of(run: StoredRun) -> Summary:
    """From the journal, since a process that was killed left its summary behind."""
    return summarize(run.about.model_copy(update={"expected": run.expected}), run.attempts, run.folder, _account(run))


def pooled_summary(repeats: Sequence[StoredRun]) -> Summary:
    """Over the instances that all have scored. Its counts, `n` among them, are of attempts."""
    first, series, accounts = repeats[0], Series.of(repeats), list(map(_account, repeats))
    errors = [attempt for run in repeats for attempt in run.attempts if attempt.status == "error"]
    about = first.about.model_copy(update={"expected": sum(run.expected for run in repeats), "beaten": series.beaten})
    summary = summarize(about, [*series.rows, *errors], first.folder, accounts[0])
    totals: dict[str, Any] = {"paid": known_sum(account.paid for account in accounts)}
    totals |= {"range": series.range, "interval": series.interval}
    if summary.fit:
        fits = [run.about.fit for run in repeats if run.about.fit]
        learning = dict(Usage.total(fits)) | {"cost": known_sum(fit.cost for fit in fits)}
        totals["fit"] = summary.fit.model_copy(update=learning | {"amortised_cost": None})
    return summary.model_copy(update=totals)


def _account(run: StoredRun) -> Account:
    """What a regraded run paid went to its judge, whose price it does not keep."""
    return Account(run.folder, Prices(Price()) if "regraded" in run.params else run.about.prices).refresh()


def _typed(text: str | None) -> Any:
    with suppress(ValueError, TypeError):
        if not isinstance(value := json.loads(text or ""), str | list | dict):
            return value
    return text


def _frame(records: list[dict[str, Any]], columns_if_empty: list[str]) -> "pandas.DataFrame":
    import pandas

    frame = pandas.DataFrame(records, columns=None if records else columns_if_empty)
    return frame.astype({name: float for name in _FIGURES if name in frame})
