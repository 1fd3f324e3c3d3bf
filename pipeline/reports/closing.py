"""What a sweep shows when it ends: a table of its runs, the verdicts, and an account of what is missing."""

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

_MAX_TITLES_SHOWN = 4

Line = dict[str, str]  # a row of the table: the text under each heading


def comparison(outcomes: Sequence[Outcome]) -> list[Line]:
    """Returns a row of the table for each run, or for all its repeats."""
    return [outcome.labels | _figures(outcome.summary, outcome.runs) for outcome in outcomes]


def even_part(outcomes: Sequence[Outcome]) -> tuple[int, list[Line]]:
    """Returns how many instances every run had reached at a stop, and the table for just those.

    The table is empty if it would add nothing to that of `comparison`.
    """
    outcomes = [outcome for outcome in outcomes if not outcome.summary.beaten]
    runs = [run for outcome in outcomes for run in outcome.runs]
    if len(outcomes) < 2 or any(run.about.ids for run in runs) or not any(outcome.problem for outcome in outcomes):
        return 0, []
    reached = _reached_by_all(runs)
    if not reached or all(len(_attempted_positions(run)) <= reached for run in runs):
        return 0, []
    lines = []
    for outcome in outcomes:
        limit = {"expected": min(reached, outcome.run.expected)}
        shortened = [replace(run, about=run.about.model_copy(update=limit)) for run in outcome.runs]
        line = outcome.labels | _figures(pooled_summary(shortened), shortened)
        del line["paid"]
        lines.append(line)
    return reached, lines


def _reached_by_all(runs: Sequence[StoredRun]) -> int:
    """Returns the first position that some run has not attempted, or 0 if all the runs are finished."""
    first_missing = []
    for run in runs:
        attempted = _attempted_positions(run)
        if len(attempted) < run.expected:
            first_missing.append(min(set(range(run.expected)) - attempted))
    return min(first_missing, default=0)


def _attempted_positions(run: StoredRun) -> set[int]:
    return {attempt.position for attempt in run.attempts}


def closing_verdicts(results: Results) -> list[Verdict]:
    """Returns the verdicts that say more than the table does."""
    if results.interrupted:
        return []
    # One run with one stage has nothing to compare, and so does not wait for its journal to be read.
    if len(results.outcomes) <= 1 and not results.outcomes[0].summary.gains:
        return []
    return [
        verdict
        for verdict in results.verdicts.values()
        if len(verdict.ranking) > 1 or verdict.dropped or verdict.unscored or verdict.stages
    ]


def problems(outcomes: Sequence[Outcome]) -> list[str]:
    """Returns a line for each reason why runs are incomplete. Among several runs, it names those that it is about."""
    titles_by_text = _titles_by_text((str(outcome.problem), outcome.title) for outcome in outcomes if outcome.problem)
    if len(outcomes) > 1:
        return [f"Incomplete: {text} ({titles})" for text, titles in titles_by_text.items()]
    return [f"Incomplete: {text}" for text in titles_by_text]


def advice(outcomes: Sequence[Outcome]) -> list[str]:
    """Returns each piece of advice once. Among several runs, it names those that it is about."""
    titles_by_text = _titles_by_text((line, outcome.title) for outcome in outcomes for line in outcome.advice)
    if len(outcomes) > 1:
        return [f"{titles}: {text}" for text, titles in titles_by_text.items()]
    return list(titles_by_text)


def _titles_by_text(texts_and_titles: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Lists, for each text, the titles of the first few runs that have it."""
    listed = {}
    for text, pairs in grouped(texts_and_titles, lambda pair: pair[0]).items():
        titles = [title for _, title in pairs[:_MAX_TITLES_SHOWN]]
        if len(pairs) > _MAX_TITLES_SHOWN:
            titles.append(f"and {len(pairs) - _MAX_TITLES_SHOWN} more")
        listed[text] = "; ".join(titles)
    return listed


def _figures(summary: Summary, runs: Sequence[StoredRun]) -> Line:
    """Returns the figures of a run, or of its repeats, in the order of the table's columns."""
    repeats = Series.of(runs) if len(runs) > 1 else None
    count = len(repeats.by_instance) if repeats else summary.n
    n = str(count) if summary.complete else f"{count} of {summary.expected // len(runs)}"
    errors = {"errors": str(summary.errors)} if summary.errors else {}
    if not summary.n:
        return {"n": n, "score": score_text(None, summary.range), **errors, "paid": dollars(summary.paid)}
    line = {"n": n, **_score_figures(summary, repeats), **errors, **_failure_figures(summary), **_cost_figures(summary)}
    if summary.beaten:
        line["race"] = str(summary.beaten)
    return line


def _score_figures(summary: Summary, repeats: Series | None) -> Line:
    line = {
        "score": score_text(summary.score, summary.range),
        "95% interval": "{:.3f} to {:.3f}".format(*summary.interval) if summary.interval else "",
    }
    if repeats:
        point = last_point(repeats)
        line[f"pass@{point.k}"] = score_text(point.best.score, point.best.range)
        line[f"maj@{point.k}"] = score_text(point.vote.score, point.vote.range)
    if summary.harmonic_mean is not None:
        line["harmonic mean"] = f"{summary.harmonic_mean:.3f}"
    score_before_regrading = summary.metrics.get("original_score")
    if score_before_regrading is not None:
        line["was"] = f"{score_before_regrading:.3f}"
    return line


def _failure_figures(summary: Summary) -> Line:
    line = {"failed": str(sum(summary.failures.values()))}
    if unsure := summary.unsure:
        line["unsure"] = str(unsure)
        if unsure.judged:
            line["overruled"] = f"{unsure.overruled} of {unsure.judged}"
    return line


def _cost_figures(summary: Summary) -> Line:
    line = {
        "calls": f"{summary.calls:,}",
        "tokens": "unknown" if summary.tokens is None else f"{summary.tokens:,}",
        "cost": dollars(summary.cost),
    }
    if summary.fit:
        line["cost to learn"] = dollars(summary.fit.cost)
    line["paid"] = dollars(summary.paid)
    return line
