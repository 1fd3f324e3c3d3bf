"""A run's figures, from its results. No other run is read."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from thinkrun.modules.programs.audit import QUALITIES

from ..analysis.aggregates import harmonic_mean, is_bbeh, task_tag
from ..analysis.clusters import clusters
from ..analysis.intervals import limits_of, mean_interval, range_and_interval
from ..analysis.unsure import unsure_in
from ..models.account import Account
from ..records import FitFigures, Interval, Result, Scored, Summary
from ..records.usage import Prices
from ..store.layout import read_fit, read_versions
from .usage import by_stage

_MAX_TAG_VALUES = 60


def summarize(about: Summary, attempts: Sequence[Result], folder: Path, account: Account) -> Summary:
    rows = [result for result in attempts if result.status == "ok"]
    stages = by_stage(item for row in rows for item in row.stages.items())
    by_tag, complete = _by_tag(rows), len(rows) == about.expected
    errors = len(attempts) - len(rows)
    figures = {
        "complete": complete,
        "stopped": None if complete else about.stopped,
        "beaten": None if complete else about.beaten,
        "errors": errors,
        **dict(scored(rows)),
        **_with_gaps(about, attempts),
        **dict(about.prices.total(stages)),
        "paid": account.paid,
        "paid_unconfirmed": account.unconfirmed,
        "failures": dict(Counter(row.failure for row in rows if row.failure).most_common()),
        "unsure": unsure_in(rows),
        "without_code": sum(row.without_code for row in rows),
        "provisional": sum(row.provisional for row in rows),
        "metrics": _mean_metrics(rows),
        "programs": program_shares(rows),
        "gains": mean_gains(rows),
        "routes": _routes(rows),
        "harmonic_mean": None if errors else _harmonic_mean(about, by_tag.get(task_tag(about), {})),
        "fit": _fit_figures(folder, about.prices, len(rows)),
        "versions": read_versions(folder),
        "by_stage": {stage: about.prices.total({stage: usage}) for stage, usage in stages.items()},
        "by_tag": by_tag,
    }
    return about.model_copy(update=figures)


def scored(rows: Sequence[Result]) -> Scored:
    scores = [row.points for row in rows]
    interval = mean_interval(scores, clusters((row.question_key, row.group) for row in rows))
    return Scored(n=len(rows), score=statistics.fmean(scores) if rows else None, interval=interval)


def _with_gaps(about: Summary, attempts: Sequence[Result]) -> dict[str, Interval | None]:
    """The score's range, and the interval around that. Instances that were overtaken before a stop are gaps too."""
    positions = {attempt.position for attempt in attempts}
    overtaken = [] if about.ids else sorted(set(range(max(positions, default=0))) - positions)
    scores = [attempt.score for attempt in attempts] + [None] * len(overtaken)
    if None not in scores:
        return {"range": None}
    groups = [*clusters((attempt.question_key, attempt.group) for attempt in attempts), *overtaken]
    score_range, interval = range_and_interval(scores, groups, limits_of(filter(None, scores)))
    return {"range": score_range, "interval": interval}


def program_shares(rows: Sequence[Result]) -> dict[str, float]:
    """Over the instances that have a final program."""
    found = [row.program_quality for row in rows if row.program_quality]
    return {"n": len(found), **{kind: found.count(kind) / len(found) for kind in QUALITIES}} if found else {}


def mean_gains(rows: Sequence[Result]) -> dict[str, float]:
    """The score that each kind of repair added, averaged over all instances."""
    kinds = sorted({kind for row in rows for kind in row.gains})
    return {kind: statistics.fmean(row.gains.get(kind, 0) for row in rows) for kind in kinds}


def _routes(rows: Sequence[Result]) -> dict[str, float]:
    """Shares of the instances of a method that chooses between code and text. Only full marks are right."""
    kinds = [
        f"{'code' if row.metrics['used_code'] else 'text'}_{'right' if row.score == 1 else 'wrong'}"
        for row in rows
        if "used_code" in row.metrics
    ]
    names = ("code_right", "code_wrong", "text_right", "text_wrong") if kinds else ()
    return {name: kinds.count(name) / len(kinds) for name in names}


def _harmonic_mean(about: Summary, tasks: dict[str, Scored]) -> float | None:
    scores = [figures.score or 0 for figures in tasks.values()]
    if len(scores) < 2 or not all(0 <= score <= 1 for score in scores):
        return None
    return harmonic_mean(scores, with_bbeh=is_bbeh(about))


def _fit_figures(folder: Path, prices: Prices, n: int) -> FitFigures | None:
    if (fit := read_fit(folder)) is None:
        return None
    used = prices.total(fit.stages)
    amortised = used.cost / n if n and used.cost is not None else None
    return FitFigures(
        n=len(fit.instances), **dict(used), amortised_cost=amortised, amortised_over=n, cut_short=fit.cut_short
    )


def _mean_metrics(rows: Sequence[Result]) -> dict[str, float]:
    """Each over the instances that report it."""
    names = sorted({name for row in rows for name in row.metrics})
    return {name: statistics.fmean(row.metrics[name] for row in rows if name in row.metrics) for name in names}


def _by_tag(rows: Sequence[Result]) -> dict[str, dict[str, Scored]]:
    groups: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        for tag, value in row.tags.items():
            groups[tag][value].append(row)
    return {
        tag: {value: scored(members[value]) for value in sorted(members)}
        for tag, members in groups.items()
        # A column of notes or solutions is a tag too, but not one to group by.
        if len(members) <= _MAX_TAG_VALUES and max(map(len, members)) <= 100
    }
