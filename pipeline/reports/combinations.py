"""What combining answers would give, for a verdict: a vote among samples, or a perfect choice of text or code."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .curves import Curve, curves_of
from .panels import Panel, routes, side_by_side

_DECIMALS = 9  # so that a rounding error neither costs a whole sample nor breaks a tie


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

    Attributes:
        better_alone: The score of the better of the two strategies.
        without_luck: With repeats, what it scores when each sample's route is chosen by the other samples.
    """

    model: str
    text: str
    code: str
    better_alone: float
    score: float
    without_luck: float | None


def best_vote(panels: Sequence[Panel], unit: str, budget: float | None) -> Vote | None:
    """Returns the best vote among stored samples that costs at most `budget` for one instance, if there is any."""
    if not budget:
        return None
    votes = []
    for curve in _curves_that_can_vote(panels):
        cost = curve.use(unit)
        if not cost:
            continue
        affordable = int(round(budget / cost, _DECIMALS))
        per_side = min(curve.max_samples, affordable)
        if per_side * len(curve.sides) > 1:
            point = curve.at(per_side)
            name = f"{curve.model} {curve.strategy}" if len(panels) > 1 else curve.strategy
            votes.append(Vote(name, point.k, point.vote.score or 0, per_side * cost))
    return max(votes, key=lambda vote: (vote.score, -vote.cost), default=None)


def _curves_that_can_vote(panels: Sequence[Panel]) -> Iterator[Curve]:
    """Yields the curves of comparable strategies. A mixed curve is always made of those."""
    for panel in panels:
        for curve in curves_of(panel):
            if curve.is_mixed or curve.strategy in panel.comparable:
                yield curve


def best_oracle(panels: Sequence[Panel], preferred_model: str) -> Oracle | None:
    """Returns the oracle of the preferred model if that has both routes, and else the one that scores most."""
    oracles = []
    for panel in panels:
        text, code = routes(panel)
        if text and code:
            oracles.append(_oracle_of(panel, text[0], code[0]))
    return max(oracles, key=lambda oracle: (oracle.model == preferred_model, oracle.score), default=None)


def _oracle_of(panel: Panel, text: str, code: str) -> Oracle:
    worse, better = sorted(side_by_side(panel, text, code), key=lambda series: series.score)
    perfect_scores = []
    scores_without_luck = []
    for key in better.samples:
        sample_pairs = zip(better.samples[key], worse.samples[key], strict=False)
        score_pairs = [(of_better.points, of_worse.points) for of_better, of_worse in sample_pairs]
        perfect_scores.append(statistics.fmean(map(max, score_pairs)))
        scores_without_luck.append(_score_without_luck(score_pairs))
    has_repeats = min(better.repeats, worse.repeats) > 1
    without_luck = statistics.fmean(scores_without_luck) if has_repeats else None
    return Oracle(panel.model, text, code, better.score, statistics.fmean(perfect_scores), without_luck)


def _score_without_luck(score_pairs: Sequence[tuple[float, float]]) -> float:
    """Returns an instance's mean score if each sample takes the route that did better in the other samples.

    Each pair has first the score of the strategy that is better overall, which also takes the ties.
    """
    total_lead = sum(first - second for first, second in score_pairs)
    chosen = []
    for first, second in score_pairs:
        lead_in_others = round(total_lead - (first - second), _DECIMALS)
        chosen.append(first if lead_in_others >= 0 else second)
    return statistics.fmean(chosen)
