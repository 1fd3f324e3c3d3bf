"""The answer for one dataset: which cell is best, which is the cheapest as good, and how sure that is."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from ..analysis.paired import LEVEL, largest_gap, paired_test
from ..grouping import grouped
from .curves import curves_of
from .panels import Entry, Narrowed, Panel, entries_of, routes
from .pooling import Series, best_unit
from .verdict_text import findings


@dataclass(frozen=True)
class Standing:
    """One cell in a `Verdict`.

    Attributes:
        name: Its strategy, after its model if there are several.
        score: Its mean score on the instances that all cells share.
        cost: That of one instance, in the verdict's `unit`; or None.
        p_value: That of the paired test against the best, allowing for the choice of the best.
    """

    name: str
    model: str
    strategy: str
    score: float
    cost: float | None
    failed_share: float
    p_value: float

    @property
    def is_tied(self) -> bool:
        """Whether it cannot be told from the best."""
        return self.p_value > LEVEL


@dataclass(frozen=True)
class Vote:
    """The best of the votes that cost no more than one answer of the best cell."""

    name: str
    k: int
    score: float
    cost: float


@dataclass(frozen=True)
class Oracle:
    """A perfect choice between the best text and code strategies of one model, for each instance.

    With repeats, `without_luck` is what it scores when each sample's route is chosen by the other samples.
    """

    model: str
    text: str
    code: str
    better_alone: float
    score: float
    without_luck: float | None


@dataclass(frozen=True)
class Moves:
    """The attempts whose score a stage raised, and those whose score it lowered."""

    won: int
    lost: int


@dataclass(frozen=True)
class Verdict:
    """The answer for one dataset. `str` gives it in sentences, a line for each finding.

    Attributes:
        ranking: A `Standing` for each cell that no race dropped, the best first.
        unit: That of the costs: `dollars`, `tokens` or `calls`.
        cheapest: The cheapest cell that cannot be told from the best.
        largest_loss: How much lower its true score may be. None if it is the best.
        vote: With repeats, the best vote that costs no more than one answer of the best cell.
        oracle: What a perfect choice between text and code for each instance would score.
        stages: For each cell, the attempts that each later stage won and lost.
    """

    dataset: str
    n: int
    complete: bool
    narrowed: bool
    is_share: bool
    unit: str
    ranking: list[Standing]
    cheapest: Standing
    largest_loss: float | None
    unsure_could_change_it: bool
    dropped: dict[str, str]
    vote: Vote | None
    oracle: Oracle | None
    stages: dict[str, dict[str, Moves]]

    @property
    def best(self) -> Standing:
        """The cell with the highest score, and of equal ones the cheapest."""
        return self.ranking[0]

    def __str__(self) -> str:
        return "\n".join(findings(self))


def verdicts_of(panels: Sequence[Panel], narrowed: Narrowed, unit: str | None = None) -> dict[str, Verdict]:
    whole = grouped(panels, lambda panel: panel.dataset)
    return {
        dataset: _verdict(own, unit, [series for panel in whole[dataset] for series in panel.whole.values()])
        for dataset, own in narrowed.items()
        if any(panel.unbeaten for panel in own)
    }


def _verdict(panels: Sequence[Panel], unit: str | None, whole: Sequence[Series]) -> Verdict:
    """`whole` are the series before they were narrowed to the instances that they share."""
    entries = entries_of(panels)
    unit, rivals = unit or best_unit([entry.series for entry in entries]), max(1, len(entries) - 1)
    running = [entry for entry in entries if not entry.series.beaten]
    best, *others = running = sorted(running, key=lambda e: (-round(e.series.score, 12), e.series.use(unit) or 0))
    ranking = [_standing(entry, best.series, unit, rivals) for entry in running]
    priced = [one for one in ranking if one.is_tied and one.cost is not None and ranking[0].cost is not None]
    cheapest = min(priced, key=lambda one: round(one.cost or 0, 12), default=ranking[0])
    cheap = running[ranking.index(cheapest)].series
    least = best.series.unsure.low if best.series.unsure else best.series.score
    return Verdict(
        dataset=panels[0].dataset,
        n=best.series.n,
        complete=not any(series.is_partial for series in whole),
        narrowed=any(series.n > best.series.n for series in whole),
        is_share=all(entry.series.is_share for entry in entries),
        unit=unit,
        ranking=ranking,
        cheapest=cheapest,
        largest_loss=None if cheap is best.series else _largest_loss(best.series, cheap, rivals),
        unsure_could_change_it=any(
            round((one.unsure.high if one.unsure else one.score) - least, 12) > 0 for one in (e.series for e in others)
        ),
        dropped={entry.name: str(entry.series.beaten) for entry in entries if entry.series.beaten},
        vote=_vote(panels, unit, ranking[0].cost),
        oracle=_oracle(panels, best.model),
        stages={entry.name: moves for entry in entries if (moves := _moves(entry.series))},
    )


def _standing(entry: Entry, best: Series, unit: str, rivals: int) -> Standing:
    """Any of a cell's rivals might have come out on top by chance, so its p is multiplied by their number."""
    series, p_value = entry.series, 1.0
    if series is not best:
        p_value = min(1.0, rivals * paired_test(list(best.gaps_to(series).values()), best.clusters)[0])
    return Standing(entry.name, entry.model, entry.strategy, series.score, series.use(unit), series.failed, p_value)


def _largest_loss(best: Series, cheap: Series, rivals: int) -> float:
    scores = [row.points for row in (*best.rows, *cheap.rows)]
    span = max(1, *scores) - min(0, *scores)
    return min(span, largest_gap(list(best.gaps_to(cheap).values()), best.clusters, span, LEVEL / rivals))


def _vote(panels: Sequence[Panel], unit: str, budget: float | None) -> Vote | None:
    votes = []
    for curve in (curve for panel in panels for curve in curves_of(panel)):
        if budget and (cost := curve.use(unit)) and not curve.sides[0].beaten:
            each = min(curve.most, int(round(budget / cost, 9)))
            if each * len(curve.sides) > 1:
                point, name = curve.at(each), f"{curve.model} {curve.strategy}" if panels[1:] else curve.strategy
                votes.append(Vote(name, point.k, point.vote.score or 0, each * cost))
    return max(votes, key=lambda vote: (vote.score, -vote.cost), default=None)


def _oracle(panels: Sequence[Panel], model: str) -> Oracle | None:
    """For the best cell's model if that has both routes, and else for the one that could score most."""
    found = [_oracle_of(panel, text[0], code[0]) for panel in panels for text, code in [routes(panel)] if text and code]
    return max(found, key=lambda oracle: (oracle.model == model, oracle.score), default=None)


def _oracle_of(panel: Panel, text: str, code: str) -> Oracle:
    worse, better = sorted((panel.shared[text], panel.shared[code]), key=lambda series: series.score)
    lucky, chosen = [], []
    for key in better.samples:
        pairs = [
            (one.points, other.points) for one, other in zip(better.samples[key], worse.samples[key], strict=False)
        ]
        lead = sum(one - other for one, other in pairs)
        lucky.append(statistics.fmean(map(max, pairs)))
        chosen.append(statistics.fmean(one if round(lead - (one - other), 9) >= 0 else other for one, other in pairs))
    without_luck = statistics.fmean(chosen) if min(better.repeats, worse.repeats) > 1 else None
    return Oracle(panel.model, text, code, better.score, statistics.fmean(lucky), without_luck)


def _moves(series: Series) -> dict[str, Moves]:
    by_kind = grouped((gain for row in series.rows for gain in row.gains.items()), lambda gain: gain[0])
    return {kind: Moves(sum(g > 0 for _, g in own), sum(g < 0 for _, g in own)) for kind, own in by_kind.items()}
