"""Working out the `Figures` of a run, or of its repeats together.

To add a figure, give `Figures` a field, work it out in `figures_of`, and describe it in docs/formats.md. It is then a
key of summary.json. To show it elsewhere too, name it in:

- `tracking/metrics.py`, for MLflow;
- `reports/closing.py`, for the table that ends a sweep;
- `_RUN_COLUMNS` of `reports/results.py`, and docs/python.md, for `Results.runs`.
"""

from collections.abc import Sequence
from dataclasses import replace

from ..analysis.aggregates import harmonic_mean, is_bbeh, task_tag
from ..models.account import Account
from ..records import Figures, FitFigures, Result, RunSpec, Scored
from ..records.usage import Prices, Usage, by_stage, known_sum
from ..store.layout import read_versions
from ..store.stored import StoredRun
from .breakdowns import mean_gains, mean_metrics, program_shares, route_shares, scores_by_tag
from .series import Gap, Series, failures_in


def figures_of(repeats: Sequence[StoredRun]) -> Figures:
    """Returns the figures of one run, or of several that differ only in their seeds.

    With repeats, only the instances that all have scored count, and `n` and the other counts add up over the repeats.
    """
    first = repeats[0]
    prices = first.state.prices
    series = Series.of(repeats)
    if len(repeats) == 1:
        series = _with_overtaken_as_gaps(series, first)
    rows = series.rows
    errors = sum(len(run.all_results) - len(run.rows) for run in repeats)
    stages = by_stage(stage for row in rows for stage in row.stages.items())
    accounts = [_account(run) for run in repeats]
    figures = Figures(
        complete=len(rows) == sum(run.expected for run in repeats),
        n=len(rows),
        errors=errors,
        **dict(prices.total(stages)),
        paid=known_sum(account.paid for account in accounts),
        paid_unconfirmed=sum(account.unconfirmed for account in accounts),
        failures=dict(failures_in(rows).most_common()),
        without_code=sum(row.without_code for row in rows),
        saw_part=series.saw_part,
        provisional=sum(row.provisional for row in rows),
        metrics=mean_metrics(rows),
        programs=program_shares(rows),
        gains=mean_gains(rows),
        fit=_fit_figures(repeats, len(rows)),
        versions=read_versions(first.folder),
        by_stage={stage: prices.total({stage: usage}) for stage, usage in stages.items()},
    )
    return _with_scores(figures, series, first.spec) if first.spec.is_scored else figures


def _with_scores(figures: Figures, series: Series, spec: RunSpec) -> Figures:
    """Adds the figures that need gold answers."""
    by_tag = scores_by_tag(series)
    scores = {
        "score": series.score if series.results else None,
        "interval": series.interval,
        "range": series.range,
        "unsure": series.unsure,
        "routes": route_shares(series.rows),
        "harmonic_mean": None if figures.errors else _harmonic_mean_of_tasks(spec, by_tag),
        "by_tag": by_tag,
    }
    return figures.model_copy(update=scores)


def _with_overtaken_as_gaps(series: Series, run: StoredRun) -> Series:
    """Adds a gap for each instance that was still under way at a stop, though a later one had finished.

    The journal has no line for these, so only their positions are known.
    """
    if run.state.ids:
        return series
    attempted = {attempt.position for attempt in run.all_results}
    gaps = list(series.gaps)
    for position in sorted(set(range(max(attempted, default=0))) - attempted):
        name = f"(position {position})"
        stand_in = Result(id=name, position=position, question_key=name, gold="", started=0, seconds=0)
        gaps.append(Gap(run, stand_in, [None]))
    return replace(series, gaps=gaps)


def _account(run: StoredRun) -> Account:
    """Reads what the run has paid. A derived run has paid only its judge."""
    prices = Prices(run.state.judge_price) if run.spec.derived_from else run.state.prices
    return Account(run.folder, prices).refresh()


def _harmonic_mean_of_tasks(spec: RunSpec, by_tag: dict[str, dict[str, Scored]]) -> float | None:
    """Returns None unless the dataset has several tasks, each with a score from 0 to 1."""
    scores = [task.score or 0 for task in by_tag.get(task_tag(spec), {}).values()]
    if len(scores) < 2 or not all(0 <= score <= 1 for score in scores):
        return None
    return harmonic_mean(scores, with_bbeh=is_bbeh(spec))


def _fit_figures(repeats: Sequence[StoredRun], scored: int) -> FitFigures | None:
    """Returns what learning used. Each of several repeats learns for itself, and this is their sum."""
    fit = repeats[0].fit
    if fit is None:
        return None
    used = [run.learning for run in repeats if run.learning]
    cost = known_sum(usage.cost for usage in used)
    can_amortise = len(repeats) == 1 and scored > 0
    return FitFigures(
        **dict(Usage.total(used)),
        cost=cost,
        n=len(fit.instances),
        amortised_cost=cost / scored if can_amortise and cost is not None else None,
        amortised_over=scored,
        cut_short=fit.cut_short,
    )
