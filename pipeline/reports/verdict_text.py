"""A verdict in sentences."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..text import dollars
from .formats import DOLLARS_FOR

if TYPE_CHECKING:
    from .verdict import Standing, Verdict

_NAMED, _OFTEN, _SMALLEST_VOTE, _LARGEST_VOTE = 3, 0.2, 3, 16


def findings(verdict: "Verdict") -> Iterator[str]:
    """A sentence or two each. The first can stand alone."""
    best, others = verdict.best, verdict.ranking[1:]
    where = f"On {verdict.dataset} ({verdict.n:,} instance{'s' * (verdict.n != 1)})"
    figures = f"{_score(verdict, best.score)}{_price(verdict, best)}"
    if others or verdict.dropped:
        yield f"{where}, the best is {best.name}: {figures}."
    else:
        yield f"{where}, {best.name} scores {figures}."
    for part in (_certainty, _cheapest, _vote, _switch, _stages, _caveats):
        if text := " ".join(part(verdict)):
            yield text


def _score(verdict: "Verdict", score: float) -> str:
    return f"{score:.1%}" if verdict.is_share else f"{score:.3f}"


def _gap(verdict: "Verdict", gap: float) -> str:
    return f"{100 * gap:.1f} points" if verdict.is_share else f"{gap:.3f}"


def _price(verdict: "Verdict", cell: "Standing") -> str:
    if cell.cost is None:
        return ", at an unknown cost"
    if verdict.unit == "dollars":
        return f" at {dollars(DOLLARS_FOR * cell.cost)} for {DOLLARS_FOR:,} instances"
    return f" at {cell.cost:,.{0 if cell.cost >= 100 else 1}f} {verdict.unit} an instance"


def _listed(names: Sequence[str]) -> str:
    shown = [*names[: _NAMED - 1], f"{len(names) - _NAMED + 1} more"] if len(names) > _NAMED else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _certainty(verdict: "Verdict") -> Iterator[str]:
    if others := verdict.ranking[1:]:
        runner_up, cells = others[0], len(verdict.ranking) + len(verdict.dropped)
        tied, lead = (
            [one.name for one in others[1:] if one.is_tied],
            _gap(verdict, verdict.best.score - runner_up.score),
        )
        test = f"p = {runner_up.p_value:.2g}" + f", allowing for the choice among {cells} cells" * (cells > 2)
        finding = "cannot be told from noise" if runner_up.is_tied else "is real"
        if round(verdict.best.score - runner_up.score, 12):
            yield f"Its lead of {lead} over the runner-up, {runner_up.name}, {finding} ({test})."
        else:
            yield f"It cannot be told from {runner_up.name}, which has the same score."
        if tied:
            yield f"{'Nor can it' if runner_up.is_tied else 'But it cannot'} be told from {_listed(tied)}."
    if dropped := list(verdict.dropped):
        yield f"The race dropped {_listed(dropped)} as surely beaten."


def _cheapest(verdict: "Verdict") -> Iterator[str]:
    best, cheapest = verdict.best, verdict.cheapest
    if verdict.largest_loss is not None and best.cost and cheapest.cost is not None:
        share = f"{cheapest.cost / best.cost:.0%} of the {'price' if verdict.unit == 'dollars' else verdict.unit}"
        yield (
            f"The cheapest that cannot be told from it is {cheapest.name}: {_score(verdict, cheapest.score)} at "
            f"{share}. The data leave open that it is up to {_gap(verdict, verdict.largest_loss)} worse."
        )
    elif verdict.ranking[1:] and all(one.cost is not None for one in verdict.ranking):
        is_cheapest = all(round((one.cost or 0) - (best.cost or 0), 12) >= 0 for one in verdict.ranking)
        yield (
            f"It is also the cheapest{' that is left' * bool(verdict.dropped)}."
            if is_cheapest
            else "Every cheaper cell is surely worse."
        )


def _vote(verdict: "Verdict") -> Iterator[str]:
    best, priced = verdict.best, {one.name: one.cost for one in verdict.ranking if one.cost}
    if vote := verdict.vote:
        yield (
            f"For no more than one answer of {best.name} costs, a vote among {vote.k} samples of {vote.name} "
            f"scores {_score(verdict, vote.score)}."
        )
    elif affordable := {name: n for name in priced if (n := int((best.cost or 0) / priced[name])) >= _SMALLEST_VOTE}:
        name, count = next(iter(affordable.items()))
        yield (
            f"One answer of {best.name} costs as much as {count} of {name}: "
            f"repeats={min(count, _LARGEST_VOTE)} would show what a vote gives."
        )


def _switch(verdict: "Verdict") -> Iterator[str]:
    if not (oracle := verdict.oracle):
        return
    between = f"between text ({oracle.text}) and code ({oracle.code})"
    between += f" of {oracle.model}" * any(one.name != one.strategy for one in verdict.ranking)
    if not round(gain := oracle.score - oracle.better_alone, 12):
        yield f"Even a perfect switch {between} would gain nothing."
        return
    yield f"A perfect switch {between} would score {_score(verdict, oracle.score)}, a gain of {_gap(verdict, gain)}."
    if oracle.without_luck is None:
        yield "With one sample a route, part of that is luck, which repeats would take out."
    else:
        real = oracle.without_luck - oracle.better_alone
        left = f"gains {_gap(verdict, real)}" if round(real, 12) > 0 else "gains nothing"
        yield f"Part of that is luck: choosing each route by the instance's other samples {left}."


def _stages(verdict: "Verdict") -> Iterator[str]:
    ranked = sorted(verdict.stages.items(), key=lambda item: -sum(one.won + one.lost for one in item[1].values()))
    for name, stages in ranked[:_NAMED]:
        told = [
            f"{kind.replace('_', ' ')} "
            + " and ".join(f"{verb} {count}" for verb, count in vars(moves).items() if count)
            for kind, moves in stages.items()
            if moves.won or moves.lost
        ]
        yield f"Answers won and lost by the later stages of {name}: {'; '.join(told) or 'none'}."


def _caveats(verdict: "Verdict") -> Iterator[str]:
    if failing := [f"{one.name} ({one.failed_share:.0%})" for one in verdict.ranking if one.failed_share >= _OFTEN]:
        yield f"Many attempts of {_listed(failing)} gave no usable answer, so read a few before you trust this."
    if verdict.unsure_could_change_it:
        yield "Answers that the grader is unsure of could change which is best; a judge would settle them."
    if not verdict.complete:
        yield "Some runs are incomplete."
    if verdict.narrowed:
        yield "Some cells have more instances, and only those that all share count here."
