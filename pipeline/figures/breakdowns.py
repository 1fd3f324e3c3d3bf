"""The figures that say how a run came to its score: by tag, by route, by kind of repair and by kind of program."""

import statistics
from collections import defaultdict
from collections.abc import Sequence

from thinkrun.modules.programs.audit import QUALITIES

from ..records import Result, Scored
from ..store.stored import StoredRun
from .series import Series

# A column of notes or solutions is a tag too, but not one to group by.
_MAX_TAG_VALUES = 60
_MAX_TAG_CHARACTERS = 100


def scores_by_tag(series: Series) -> dict[str, dict[str, Scored]]:
    """Returns the score under each value of each tag, over the instances that have a score."""
    results_by_tag: dict[str, dict[str, list[tuple[StoredRun, Result]]]] = defaultdict(lambda: defaultdict(list))
    for run, row in series.results:
        for tag, value in row.tags.items():
            results_by_tag[tag][value].append((run, row))
    scores = {}
    for tag, by_value in results_by_tag.items():
        if len(by_value) <= _MAX_TAG_VALUES and max(map(len, by_value)) <= _MAX_TAG_CHARACTERS:
            scores[tag] = {value: _scored(Series(series.runs, by_value[value])) for value in sorted(by_value)}
    return scores


def mean_metrics(rows: Sequence[Result]) -> dict[str, float]:
    """Returns the mean of each metric, over the instances that report it."""
    names = sorted({name for row in rows for name in row.metrics})
    return {name: statistics.fmean(row.metrics[name] for row in rows if name in row.metrics) for name in names}


def mean_gains(rows: Sequence[Result]) -> dict[str, float]:
    """Returns the score that each kind of repair added, averaged over all instances."""
    kinds = sorted({kind for row in rows for kind in row.gains})
    return {kind: statistics.fmean(row.gains.get(kind, 0) for row in rows) for kind in kinds}


def program_shares(rows: Sequence[Result]) -> dict[str, float]:
    """Returns how many instances have a final program, as `n`, and the share of those that has each quality."""
    qualities = [row.program_quality for row in rows if row.program_quality]
    if not qualities:
        return {}
    shares = {quality: qualities.count(quality) / len(qualities) for quality in QUALITIES}
    return {"n": len(qualities), **shares}


def route_shares(rows: Sequence[Result]) -> dict[str, float]:
    """Returns how often a method that chooses between code and text took each, rightly or wrongly.

    Only a full score counts as right.
    """
    outcomes = []
    for row in rows:
        if "used_code" in row.metrics:
            route = "code" if row.metrics["used_code"] else "text"
            outcomes.append(f"{route}_right" if row.score == 1 else f"{route}_wrong")
    if not outcomes:
        return {}
    names = ("code_right", "code_wrong", "text_right", "text_wrong")
    return {name: outcomes.count(name) / len(outcomes) for name in names}


def _scored(series: Series) -> Scored:
    return Scored(n=len(series.results), score=series.score, interval=series.interval)
