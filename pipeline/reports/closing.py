"""The table, and the account of what is missing, with which a sweep ends."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..analysis.intervals import score_text
from ..grouping import grouped
from ..records import Summary
from ..store.stored import StoredRun
from ..text import dollars
from .curves import last_point
from .pooling import Series
from .results import Outcome, Results, pooled_summary
from .verdict import Verdict

_NAMED = 4

Line = dict[str, str]


def comparison(outcomes: Sequence[Outcome]) -> list[Line]:
    """One line of text for each run, or for all its repeats."""
    return [outcome.labels | _figures(outcome.summary, outcome.runs) for outcome in outcomes]


def even_part(outcomes: Sequence[Outcome]) -> tuple[int, list[Line]]:
    """After a stop: how many instances every run has, and the table for those. It is empty if it would add nothing."""
    outcomes = [outcome for outcome in outcomes if not outcome.summary.beaten]
    runs = [run for outcome in outcomes for run in outcome.runs]
    if len(outcomes) < 2 or any(run.about.ids for run in runs) or not any(outcome.problem for outcome in outcomes):
        return 0, []
    scored = [({attempt.position for attempt in run.attempts}, run.expected) for run in runs]
    reached = min((min(set(range(count)) - done) for done, count in scored if len(done) < count), default=0)
    if not reached or all(len(done) <= reached for done, _ in scored):
        return 0, []
    lines = []
    for outcome in outcomes:
        first = {"expected": min(reached, outcome.run.expected)}
        even = [replace(run, about=run.about.model_copy(update=first)) for run in outcome.runs]
        lines.append(outcome.labels | _figures(pooled_summary(even), even))
    return reached, [{name: text for name, text in line.items() if name != "paid"} for line in lines]


def closing_verdicts(results: Results) -> list[Verdict]:
    """Those that say more than the table does. One run with one stage does not wait for its journal to be read."""
    if results.interrupted or not (results.outcomes[1:] or results.outcomes[0].summary.gains):
        return []
    return [one for one in results.verdicts.values() if one.ranking[1:] or one.dropped or one.unscored or one.stages]


def problems(outcomes: Sequence[Outcome]) -> list[str]:
    found = _by_text((str(outcome.problem), outcome.title) for outcome in outcomes if outcome.problem)
    return [f"Incomplete: {text}" + f" ({titles})" * (len(outcomes) > 1) for text, titles in found.items()]


def advice(outcomes: Sequence[Outcome]) -> list[str]:
    found = _by_text((line, outcome.title) for outcome in outcomes for line in outcome.advice)
    return [f"{titles}: " * (len(outcomes) > 1) + text for text, titles in found.items()]


def _by_text(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {
        text: "; ".join(title for _, title in own[:_NAMED]) + f"; and {len(own) - _NAMED} more" * (len(own) > _NAMED)
        for text, own in grouped(pairs, lambda pair: pair[0]).items()
    }


def _figures(summary: Summary, runs: Sequence[StoredRun]) -> Line:
    repeats = Series.of(runs) if runs[1:] else None
    count = len(repeats.by_instance) if repeats else summary.n
    n = str(count) if summary.complete else f"{count} of {summary.expected // len(runs)}"
    errors = {"errors": str(summary.errors)} if summary.errors else {}
    if not summary.n:
        return {"n": n, "score": score_text(None, summary.range), **errors, "paid": dollars(summary.paid)}
    was = summary.metrics.get("original_score")
    return {
        "n": n,
        "score": score_text(summary.score, summary.range),
        "95% interval": "{:.3f} to {:.3f}".format(*summary.interval) if summary.interval else "",
        **(_votes(repeats) if repeats else {}),
        **({} if summary.harmonic_mean is None else {"harmonic mean": f"{summary.harmonic_mean:.3f}"}),
        **({} if was is None else {"was": f"{was:.3f}"}),
        **errors,
        "failed": str(sum(summary.failures.values())),
        **({"unsure": str(unsure)} if (unsure := summary.unsure) else {}),
        **({"overruled": f"{unsure.overruled} of {unsure.judged}"} if unsure and unsure.judged else {}),
        "calls": f"{summary.calls:,}",
        "tokens": "unknown" if summary.tokens is None else f"{summary.tokens:,}",
        "cost": dollars(summary.cost),
        **({"cost to learn": dollars(summary.fit.cost)} if summary.fit else {}),
        "paid": dollars(summary.paid),
        **({"race": str(summary.beaten)} if summary.beaten else {}),
    }


def _votes(repeats: Series) -> Line:
    point = last_point(repeats)
    figures = {f"pass@{point.k}": point.best, f"maj@{point.k}": point.vote}
    return {name: score_text(figure.score, figure.range) for name, figure in figures.items()}
