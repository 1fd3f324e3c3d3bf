"""The answer for one dataset: which cell is best, which is the cheapest that would do, and how sure that is."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from ..analysis.intervals import limits_of
from ..analysis.loss import Loss, checked_max_loss
from ..analysis.paired import LEVEL
from ..grouping import grouped
from ..records import Interval
from .curves import curves_of
from .pairing import Pair
from .panels import Entry, Narrowed, Panel, entries_of, routes, side_by_side
from .pooling import Series, best_unit
from .ranking import Ranking
from .verdict_text import findings


@dataclass(frozen=True)
class Standing:
    """One cell in a `Verdict`.

    Attributes:
        name: Its strategy, after its model if there are several.
        score: Its mean score, with any errors counted as wrong.
        cost: That of one instance, in the verdict's `unit`; or None if it is unknown.
        p_value: That of the paired test against the best, allowing for the choice among all the cells.
        n: The number of its instances, with those that had errors.
        errors: The instances that lack a score.
        range: If it has errors, its score if they were all wrong, and if they were all right.
        behind: The best's lead on the instances that both have, at the least.
        could_be_best: Whether its errors could put it ahead of the best, or it is ahead on too few instances.
        loss: For a cell that costs less than the best, the `Loss` of taking it instead.
    """

    name: str
    model: str
    strategy: str
    score: float
    cost: float | None
    failed_share: float
    p_value: float
    n: int
    errors: int
    range: Interval | None
    behind: float
    could_be_best: bool
    loss: Loss | None

    @property
    def is_tied(self) -> bool:
        """Whether it is not shown to be worse than the best."""
        return self.p_value > LEVEL or self.could_be_best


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
        ranking: A `Standing` for each cell, the best first. One that lost a race to a cell here is in `dropped`.
        has_a_best: False if errors leave open which of the leading cells is best.
        unit: That of the costs: `dollars`, `tokens` or `calls`.
        max_loss: The loss of score that the advice accepts.
        cheapest: The cheapest cell whose measured score is within `max_loss` of the best's. Its `loss` says whether
            that is shown.
        largest_loss: How much lower its true score may be. None if it is the best.
        unscored: The names of the cells that have nothing but errors.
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
    has_a_best: bool
    max_loss: float
    cheapest: Standing
    largest_loss: float | None
    unsure_could_change_it: bool
    dropped: dict[str, str]
    unscored: list[str]
    vote: Vote | None
    oracle: Oracle | None
    stages: dict[str, dict[str, Moves]]

    @property
    def best(self) -> Standing:
        """The cell with the highest score, and of equal ones the cheapest."""
        return self.ranking[0]

    def __str__(self) -> str:
        return "\n".join(findings(self))


def verdicts_of(
    panels: Sequence[Panel], narrowed: Narrowed, unit: str | None = None, max_loss: float | None = None
) -> dict[str, Verdict]:
    whole = grouped(panels, lambda panel: panel.dataset)
    return {dataset: _verdict(own, entries_of(whole[dataset]), unit, max_loss) for dataset, own in narrowed.items()}


def _verdict(panels: Sequence[Panel], whole: Sequence[Entry], unit: str | None, max_loss: float | None) -> Verdict:
    """`whole` are all the cells, before they were narrowed to the instances that they share."""
    begun = entries_of(panels)
    entries = [entry for entry in begun if entry.series.results]
    unit = unit or best_unit([entry.series for entry in entries])
    lowest, highest = limits_of(limit for entry in entries for limit in entry.series.limits)
    max_loss = checked_max_loss(max_loss, highest - lowest)
    ranking = Ranking(entries, unit, len(whole))
    standings = {entry.name: _standing(entry, ranking, max_loss) for entry in (*ranking.order, *ranking.dropped)}
    best = standings[ranking.best.name]
    cheapest = _cheapest(ranking, standings, max_loss)
    sizes = {(entry.model, entry.strategy): len(entry.series.instances) for entry in begun}
    return Verdict(
        dataset=panels[0].dataset,
        n=best.n,
        complete=not any(entry.series.is_partial for entry in whole),
        narrowed=any(len(entry.series.instances) > sizes.get((entry.model, entry.strategy), 0) for entry in whole),
        is_share=all(entry.series.is_share for entry in entries),
        unit=unit,
        ranking=[standings[entry.name] for entry in ranking.order],
        has_a_best=ranking.has_a_best,
        max_loss=max_loss,
        cheapest=cheapest,
        largest_loss=cheapest.loss.interval[1] if cheapest.loss else None,
        unsure_could_change_it=_unsure_could_change(ranking),
        dropped={entry.name: str(entry.series.beaten) for entry in ranking.dropped},
        unscored=[entry.name for entry in begun if not entry.series.results],
        vote=_vote(panels, unit, best.cost),
        oracle=_oracle(panels, best.model),
        stages={entry.name: moves for entry in entries if (moves := _moves(entry.series))},
    )


def _standing(entry: Entry, ranking: Ranking, max_loss: float) -> Standing:
    series = entry.series
    pair = ranking.against_best.get(entry.name)
    cost = series.use(ranking.unit)
    cost_of_best = ranking.best.series.use(ranking.unit)
    may_cost_less = cost is not None and (cost_of_best is None or round(cost - cost_of_best, 12) < 0)
    loss = None
    if pair and pair.keys and may_cost_less:
        # Any of the other cells might have come near the best by chance.
        loss = pair.loss(max_loss, LEVEL / (ranking.cells - 1))
    return Standing(
        name=entry.name,
        model=entry.model,
        strategy=entry.strategy,
        score=series.least,
        cost=cost,
        failed_share=series.failed,
        p_value=ranking.p_value(pair) if pair else 1.0,
        n=series.n + len(series.gaps),
        errors=len(series.gaps),
        range=series.range,
        behind=pair.lead_range[0] if pair else 0.0,
        could_be_best=ranking.could_be_best(entry),
        loss=loss,
    )


def _cheapest(ranking: Ranking, standings: dict[str, Standing], max_loss: float) -> Standing:
    best = standings[ranking.best.name]
    within = []
    for entry in (*ranking.order, *ranking.dropped):
        standing = standings[entry.name]
        if not standing.loss or max(standing.loss.measured, round(best.score - standing.score, 12)) > max_loss:
            continue
        if entry.series.beaten:
            # On its few instances the best may have been unlucky, so it is held against every cell.
            counts = all(Pair(other.series, entry.series).lead_so_far <= max_loss for other in ranking.order)
        else:
            counts = ranking.is_measured_enough(entry) or standing.loss.outcome == "shown"
        if counts:
            within.append(standing)
    return min(within, key=lambda standing: round(standing.cost or 0, 12), default=best)


def _unsure_could_change(ranking: Ranking) -> bool:
    best = ranking.best.series
    fall = best.score - best.unsure.low if best.unsure else 0.0
    for entry in ranking.order[1:]:
        series = entry.series
        rise = series.unsure.high - series.score if series.unsure else 0.0
        if round(fall + rise, 12) > max(0.0, ranking.against_best[entry.name].lead_so_far):
            return True
    return False


def _vote(panels: Sequence[Panel], unit: str, budget: float | None) -> Vote | None:
    votes = []
    curves = (one for panel in panels for one in curves_of(panel) if one.sides[1:] or one.strategy in panel.comparable)
    for curve in curves:
        if budget and (cost := curve.use(unit)):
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
    worse, better = sorted(side_by_side(panel, text, code), key=lambda series: series.score)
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
