"""The answer for one dataset: which cell is best, which is the cheapest that would do, and how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..analysis.intervals import limits_of
from ..analysis.loss import Loss, checked_max_loss
from ..analysis.paired import LEVEL
from ..figures.series import Series, best_unit
from ..grouping import grouped
from ..records import Interval
from .combinations import Oracle, Vote, best_oracle, best_vote
from .pairing import DECIMALS, Pair
from .panels import Entry, Narrowed, Panel, entries_of
from .ranking import Ranking
from .verdict_text import findings


@dataclass(frozen=True)
class Standing:
    """One cell in a `Verdict`.

    Attributes:
        name: Its strategy, after its model if there are several.
        score: Its mean score, with any errors counted as wrong.
        cost: The cost of one instance, in the verdict's `unit`; or None if it is unknown.
        saw_part: The number of questions for which it reasoned in text from only a part of the files.
        p_value: The p-value of the paired test against the best, allowing for the choice among all the cells.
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
    saw_part: int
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
class Moves:
    """The number of attempts whose score a stage raised, and of those whose score it lowered."""

    won: int
    lost: int


@dataclass(frozen=True)
class CascadeOffer:
    """The cascade that a `Verdict` mentions. Its figures are from questions that did not choose it.

    Attributes:
        steps: The name of each step's cell.
        best_score: The best cell's score on the same questions and samples.
        cost_share: Its cost as a share of the best cell's.
        helps: Whether it is shown to be within `max_loss` of the best cell.
    """

    steps: list[str]
    score: float
    best_score: float
    cost_share: float
    helps: bool


@dataclass(frozen=True)
class Verdict:
    """The answer for one dataset. `str` gives it in sentences, a line for each finding.

    Attributes:
        ranking: A `Standing` for each cell, the best first. One that lost a race to a cell here is in `dropped`.
        has_a_best: False if errors leave open which of the leading cells is best.
        unit: The unit of the costs: `dollars`, `tokens` or `calls`.
        max_loss: The loss of score that the advice accepts.
        cheapest: The cheapest cell whose measured score is within `max_loss` of the best's. Its `loss` says whether
            that is shown.
        largest_loss: How much lower its true score may be. None if it is the best.
        unscored: The names of the cells that have nothing but errors.
        cascade: A `CascadeOffer`, if a cascade promises a real saving.
        vote: With repeats, the best vote that costs no more than one answer of the best cell.
        oracle: What a perfect choice between text and code for each instance would score.
        stages: For each cell, the attempts that each later stage won and lost.
    """

    dataset: str
    n: int  # the best cell's instances
    complete: bool  # whether every cell has all its scores, or was eliminated
    imported: bool  # whether all its cells were imported
    narrowed: bool  # whether instances that only one cell has were left out
    is_share: bool  # whether the scores can be given as percentages
    unit: str
    ranking: list[Standing]
    has_a_best: bool
    max_loss: float
    cheapest: Standing
    largest_loss: float | None
    unsure_could_change_it: bool
    dropped: dict[str, str]  # how a race eliminated each cell, by its name
    unscored: list[str]
    vote: Vote | None
    oracle: Oracle | None
    stages: dict[str, dict[str, Moves]]
    cascade: CascadeOffer | None = None

    @property
    def best(self) -> Standing:
        """The cell with the highest score, and of equal ones the cheapest."""
        return self.ranking[0]

    def __str__(self) -> str:
        return "\n".join(findings(self))


def verdicts_of(
    panels: Sequence[Panel], narrowed: Narrowed, unit: str | None = None, max_loss: float | None = None
) -> dict[str, Verdict]:
    """Returns a verdict for each dataset in `narrowed`, which is what `across_models` makes of `panels`."""
    by_dataset = grouped(panels, lambda panel: panel.dataset)
    return {
        dataset: _verdict(narrowed_panels, entries_of(by_dataset[dataset]), unit, max_loss)
        for dataset, narrowed_panels in narrowed.items()
    }


def _verdict(panels: Sequence[Panel], unfiltered: Sequence[Entry], unit: str | None, max_loss: float | None) -> Verdict:
    """Works out the verdict on one dataset. `unfiltered` has its cells before they were narrowed to `panels`."""
    begun = entries_of(panels)
    scored = [entry for entry in begun if entry.series.results]
    unit = unit or best_unit([entry.series for entry in scored])
    lowest, highest = limits_of(limit for entry in scored for limit in entry.series.limits)
    max_loss = checked_max_loss(max_loss, highest - lowest)
    ranking = Ranking(scored, unit, len(unfiltered))
    standings = {entry.name: _standing(entry, ranking, max_loss) for entry in (*ranking.order, *ranking.eliminated)}
    best = standings[ranking.best.name]
    cheapest = _cheapest(ranking, standings, max_loss)
    moves = {entry.name: _moves_by_stage(entry.series) for entry in scored}
    return Verdict(
        dataset=panels[0].dataset,
        n=best.n,
        complete=not any(entry.series.is_partial for entry in unfiltered),
        imported=all(run.spec.origin for entry in unfiltered for run in entry.series.runs),
        narrowed=_lost_instances(unfiltered, begun),
        is_share=all(entry.series.is_share for entry in scored),
        unit=unit,
        ranking=[standings[entry.name] for entry in ranking.order],
        has_a_best=ranking.has_a_best,
        max_loss=max_loss,
        cheapest=cheapest,
        largest_loss=cheapest.loss.interval[1] if cheapest.loss else None,
        unsure_could_change_it=_unsure_could_change(ranking),
        dropped={entry.name: str(entry.series.eliminated) for entry in ranking.eliminated},
        unscored=[entry.name for entry in begun if not entry.series.results],
        vote=best_vote(panels, unit, budget=best.cost),
        oracle=best_oracle(panels, preferred_model=best.model),
        stages={name: by_stage for name, by_stage in moves.items() if by_stage},
    )


def _lost_instances(before: Sequence[Entry], after: Sequence[Entry]) -> bool:
    sizes_after = {(entry.model, entry.strategy): len(entry.series.instances) for entry in after}
    return any(len(entry.series.instances) > sizes_after.get((entry.model, entry.strategy), 0) for entry in before)


def _standing(entry: Entry, ranking: Ranking, max_loss: float) -> Standing:
    series = entry.series
    pair = ranking.against_best.get(entry.name)  # None for the best itself
    cost = series.use(ranking.unit)
    cost_of_best = ranking.best.series.use(ranking.unit)
    may_cost_less = cost is not None and (cost_of_best is None or round(cost - cost_of_best, DECIMALS) < 0)
    loss = None
    if pair and pair.keys and may_cost_less:
        # Any of the other cells might have come near the best by chance.
        loss = pair.loss(max_loss, LEVEL / (ranking.cell_count - 1))
    return Standing(
        name=entry.name,
        model=entry.model,
        strategy=entry.strategy,
        score=series.least,
        cost=cost,
        failed_share=series.failed,
        saw_part=series.saw_part,
        p_value=ranking.p_value(pair) if pair else 1.0,
        n=series.n + len(series.gaps),
        errors=len(series.gaps),
        range=series.range,
        behind=pair.lead_range[0] if pair else 0.0,
        could_be_best=ranking.could_be_best(entry),
        loss=loss,
    )


def _cheapest(ranking: Ranking, standings: dict[str, Standing], max_loss: float) -> Standing:
    """Returns the cheapest cell that is measured within `max_loss` of the best, or else the best."""
    best = standings[ranking.best.name]
    candidates = []
    for entry in (*ranking.order, *ranking.eliminated):
        standing = standings[entry.name]
        if standing.loss is None:
            continue
        unpaired_loss = round(best.score - standing.score, DECIMALS)
        if max(standing.loss.measured, unpaired_loss) > max_loss:
            continue
        if entry.series.eliminated:
            # On its few instances the best may have been unlucky, so it is held against every cell.
            qualifies = all(Pair(other.series, entry.series).lead_so_far <= max_loss for other in ranking.order)
        else:
            qualifies = ranking.is_measured_enough(entry) or standing.loss.outcome == "shown"
        if qualifies:
            candidates.append(standing)
    return min(candidates, key=lambda standing: round(standing.cost or 0, DECIMALS), default=best)


def _unsure_could_change(ranking: Ranking) -> bool:
    """Returns whether another cell would lead if its uncertain grades were all right, and the best's all wrong."""
    best = ranking.best.series
    possible_fall = best.score - best.unsure.low if best.unsure else 0.0
    for entry in ranking.order[1:]:
        series = entry.series
        possible_rise = series.unsure.high - series.score if series.unsure else 0.0
        lead = max(0.0, ranking.against_best[entry.name].lead_so_far)
        if round(possible_fall + possible_rise, DECIMALS) > lead:
            return True
    return False


def _moves_by_stage(series: Series) -> dict[str, Moves]:
    """Counts the attempts that each kind of later stage won and lost."""
    gains_by_kind: dict[str, list[float]] = {}
    for row in series.rows:
        for kind, gain in row.gains.items():
            gains_by_kind.setdefault(kind, []).append(gain)
    return {
        kind: Moves(won=sum(gain > 0 for gain in gains), lost=sum(gain < 0 for gain in gains))
        for kind, gains in gains_by_kind.items()
    }
