"""What a sweep shows when it ends: a table of its runs, the verdicts, and an account of what is missing."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..analysis.intervals import score_text
from ..figures.compute import figures_of
from ..figures.same_data import on_common_data
from ..figures.series import Series
from ..grouping import grouped
from ..records import Figures
from ..store.stored import StoredRun
from ..text import dollars, paid_text
from .agreement import agreements_of
from .curves import last_point
from .formats import Table
from .panels import panels_of
from .results import Outcome, Results
from .verdict import Verdict

_MAX_TITLES_SHOWN = 4

Line = dict[str, str]  # a row of the table: the text under each heading


def runs_table(outcomes: Sequence[Outcome]) -> list[Line]:
    """Returns a row of the table for each run, or for all its repeats."""
    return [_line_of(outcome) for outcome in outcomes]


def line_of_run(run: StoredRun) -> Line:
    """Returns the row of a stored run, with figures from its journal."""
    return _line_of(Outcome(run.folder.name, run.spec.labels, [run], figures_of([run]), problem=None, advice=[]))


def table_at_common_size(outcomes: Sequence[Outcome]) -> tuple[int, list[Line]]:
    """Returns how many instances every run had reached at a stop, and the table for just those.

    The table is empty if it would add nothing to that of `runs_table`.
    """
    outcomes = [outcome for outcome in outcomes if not outcome.eliminated]
    runs = [run for outcome in outcomes for run in outcome.runs]
    if len(outcomes) < 2 or any(run.state.ids for run in runs) or not any(outcome.problem for outcome in outcomes):
        return 0, []
    reached = _reached_by_all(runs)
    if not reached or all(len(_attempted_positions(run)) <= reached for run in runs):
        return 0, []
    lines = []
    for outcome in outcomes:
        limit = min(reached, outcome.run.expected)
        shortened = [run.with_state(expected=limit) for run in outcome.runs]
        line = _line_of(replace(outcome, runs=shortened, figures=figures_of(shortened)))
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
    return {attempt.position for attempt in run.all_results}


def closing_verdicts(results: Results) -> list[Verdict]:
    """Returns the verdicts that say more than the table does."""
    if results.interrupted:
        return []
    # One run with one stage has nothing to compare, and so does not wait for its journal to be read.
    # If it was stopped, only the table has the range that its slower instances leave.
    figures = results.outcomes[0].figures
    if len(results.outcomes) <= 1 and not (figures.gains and figures.complete):
        return []
    return [
        verdict
        for verdict in results.verdicts.values()
        if len(verdict.ranking) > 1 or verdict.dropped or verdict.unscored or verdict.stages
    ]


def closing_agreements(results: Results) -> list[Table]:
    """Returns, for each dataset that has no gold answers and several cells, the table of their agreement."""
    runs = [run for run in results.stored if not run.spec.is_scored]
    if results.interrupted or len(runs) < 2:
        return []
    agreements = agreements_of(panels_of(on_common_data(runs)))
    return [agreement.table() for agreement in agreements if len(agreement.cells) > 1]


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


def _line_of(outcome: Outcome) -> Line:
    """Returns the row of a run, or of its repeats, in the order of the table's columns."""
    figures = outcome.figures
    repeats = Series.of(outcome.runs) if len(outcome.runs) > 1 else None
    count = len(repeats.by_instance) if repeats else figures.n
    line = dict(outcome.labels)
    line["n"] = str(count) if figures.complete else f"{count} of {outcome.run.state.expected}"
    errors = {"errors": str(figures.errors)} if figures.errors else {}
    if not figures.n:
        return line | {
            "score": score_text(None, figures.range),
            **errors,
            "paid": paid_text(figures.paid, figures.paid_unconfirmed),
        }
    if outcome.run.spec.is_scored:
        line |= _score_figures(figures, repeats)
    if figures.saw_part:
        line["saw part of files"] = str(figures.saw_part)
    line |= errors | _failure_figures(figures) | _cost_figures(figures)
    if outcome.eliminated:
        line["race"] = str(outcome.eliminated)
    return line


def _score_figures(figures: Figures, repeats: Series | None) -> Line:
    line = {
        "score": score_text(figures.score, figures.range),
        "95% interval": "{:.3f} to {:.3f}".format(*figures.interval) if figures.interval else "",
    }
    if repeats:
        point = last_point(repeats)
        line[f"pass@{point.k}"] = score_text(point.best.score, point.best.range)
        line[f"maj@{point.k}"] = score_text(point.vote.score, point.vote.range)
    if figures.harmonic_mean is not None:
        line["harmonic mean"] = f"{figures.harmonic_mean:.3f}"
    score_before_regrading = figures.metrics.get("original_score")
    if score_before_regrading is not None:
        line["was"] = f"{score_before_regrading:.3f}"
    return line


def _failure_figures(figures: Figures) -> Line:
    line = {"failed": str(sum(figures.failures.values()))}
    if unsure := figures.unsure:
        line["unsure"] = str(unsure)
        if unsure.judged:
            line["overruled"] = f"{unsure.overruled} of {unsure.judged}"
    return line


def _cost_figures(figures: Figures) -> Line:
    line = {
        "calls": f"{figures.calls:,}",
        "tokens": "unknown" if figures.tokens is None else f"{figures.tokens:,}",
        "cost": dollars(figures.cost),
    }
    if figures.fit:
        line["cost to learn"] = dollars(figures.fit.cost)
    line["paid"] = paid_text(figures.paid, figures.paid_unconfirmed)
    return line
