"""summary.json: a run's figures over its first so many instances."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from thinkrun.modules.ipp.planners import Planner
from thinkrun.modules.programs.audit import QUALITIES

from ..analysis.aggregates import harmonic_mean, is_bbeh
from ..analysis.clusters import clusters
from ..analysis.intervals import mean_interval
from ..models.ledger import Account
from ..models.settings import Price
from ..store.journal import Journal, Row
from ..store.layout import FORMAT, SUMMARY_FILE
from .cell import Cell
from .fitting import read_fit
from .usage import Usage, by_stage, total
from .versions import read_versions

_MAX_TAG_VALUES = 60

Summary = dict[str, Any]  # docs/formats.md lists the keys


def summarize(cell: Cell, journal: Journal, stopped: str | None, expected: int | None = None) -> Summary:
    """By default, over the instances that the cell asks for."""
    expected = expected or len(cell.instances)
    rows = journal.first(expected)
    scored = [row for row in rows if row["status"] == "ok"]
    price = cell.settings.model.price
    account = Account(cell.folder, cell.called_model.price).refresh()
    stages = by_stage(item for row in scored for item in row["stages"].items())
    by_tag, fit = _by_tag(scored), _fit_figures(cell, len(scored))
    complete = len(scored) == expected
    return {
        "format": FORMAT,
        "complete": complete,
        "stopped": None if complete else stopped,
        "errors": len(rows) - len(scored),
        **score_figures(scored),
        **_priced(total(stages.values()), price),
        "paid": account.paid,
        "paid_unconfirmed": account.unconfirmed,
        "failures": dict(Counter(row["failure"] for row in scored if row["failure"]).most_common()),
        **{mark: sum(row.get(mark, False) for row in scored) for mark in ("without_code", "provisional")},
        "metrics": _mean_metrics(scored),
        "programs": program_shares(scored),
        "gains": mean_gains(scored),
        "routes": _routes(scored),
        "harmonic_mean": _harmonic_mean(cell, by_tag.get("task", {})),
        "fit": fit,
        "versions": read_versions(cell.folder),
        "break_even": _break_even(cell, fit["cost"] if fit else None),
        "by_stage": {stage: _priced(usage, price) for stage, usage in stages.items()},
        "by_tag": by_tag,
        "containment": cell.containment,
        **describe_run(cell),
        "expected": expected,
    }


def describe_run(cell: Cell) -> dict[str, Any]:
    """The part of a summary that is known before the run starts."""
    return {
        "expected": len(cell.instances),
        "fingerprint": cell.fingerprint,
        "edition": cell.edition,
        "params": cell.params(),
        "choices": cell.choices,
        "experiment": cell.settings.tracking.experiment,
        "digests": cell.definition["digests"],
        "price": cell.settings.model.price.model_dump(),
    }


def score_figures(rows: Sequence[Row]) -> dict[str, Any]:
    scores = [row["score"] for row in rows]
    interval = mean_interval(scores, clusters((row["question_key"], row["group"]) for row in rows))
    return {"n": len(rows), "score": statistics.fmean(scores) if rows else None, "interval": interval}


def program_shares(rows: Sequence[Row]) -> dict[str, float]:
    """Over the instances that have a final program."""
    found = [row["program_quality"] for row in rows if row["program_quality"]]
    return {"n": len(found), **{kind: found.count(kind) / len(found) for kind in QUALITIES}} if found else {}


def mean_gains(rows: Sequence[Row]) -> dict[str, float]:
    """The score that each kind of repair added, averaged over all instances."""
    kinds = sorted({kind for row in rows for kind in row["gains"]})
    return {kind: statistics.fmean(row["gains"].get(kind, 0) for row in rows) for kind in kinds}


def _routes(rows: Sequence[Row]) -> dict[str, float]:
    """Shares of the instances of a method that chooses between code and text. Only full marks are right."""
    kinds = [
        f"{'code' if row['metrics']['used_code'] else 'text'}_{'right' if row['score'] == 1 else 'wrong'}"
        for row in rows
        if "used_code" in row["metrics"]
    ]
    names = ("code_right", "code_wrong", "text_right", "text_wrong") if kinds else ()
    return {name: kinds.count(name) / len(kinds) for name in names}


def _harmonic_mean(cell: Cell, tasks: dict[str, dict[str, Any]]) -> float | None:
    scores = [figures["score"] for figures in tasks.values()]
    if len(scores) < 2 or not all(0 <= score <= 1 for score in scores):
        return None
    return harmonic_mean(scores, with_bbeh=is_bbeh(cell.choices, cell.settings.dataset["grader"]))


def _fit_figures(cell: Cell, scored: int) -> dict[str, Any] | None:
    if (fit := read_fit(cell.folder)) is None:
        return None
    used = _priced(total(fit["stages"].values()), cell.settings.model.price)
    amortised = used["cost"] / scored if scored and used["cost"] is not None else None
    figures = {"amortised_cost": amortised, "amortised_over": scored, "cut_short": int(fit.get("cut_short", 0))}
    return {"n": len(fit["instances"]), **used, **figures}


def _break_even(cell: Cell, synthesis: float | None) -> dict[str, float]:
    """The number of instances at which prompting costs as much as a policy, for each such strategy that was run."""
    if synthesis is None or not isinstance(cell.strategy, Planner):
        return {}
    ours, found = (cell.definition["digests"]["data"], _model(cell.params())), {}
    for path in sorted(cell.folder.parent.glob(f"*/{SUMMARY_FILE}"), key=lambda path: path.stat().st_mtime):
        other = json.loads(path.read_bytes())
        alike = (other["digests"]["data"], _model(other["params"])) == ours
        if alike and (cost := _priced(other, cell.settings.model.price)["cost"]):
            found[other["params"]["strategy"]] = synthesis / (cost / other["n"])
    return found


def _model(params: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in params.items() if key.startswith("model")}


def _priced(usage: Usage, price: Price) -> Usage:
    return {**usage, "cost": price.of(usage["input_tokens"], usage["output_tokens"])}


def _mean_metrics(rows: Sequence[Row]) -> dict[str, float]:
    """Each over the instances that report it."""
    values = defaultdict(list)
    for row in rows:
        for name, value in row["metrics"].items():
            values[name].append(value)
    return {name: statistics.fmean(values[name]) for name in sorted(values)}


def _by_tag(rows: Sequence[Row]) -> dict[str, dict[str, Any]]:
    groups: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        for tag, value in row["tags"].items():
            groups[tag][value].append(row)
    return {
        tag: {value: score_figures(members[value]) for value in sorted(members)}
        for tag, members in groups.items()
        # A column of notes or solutions is a tag too, but not one to group by.
        if len(members) <= _MAX_TAG_VALUES and max(map(len, members)) <= 100
    }
