"""A verdict in sentences."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..analysis.loss import Loss
from ..text import dollars
from .formats import DOLLARS_FOR

if TYPE_CHECKING:
    from .verdict import Standing, Verdict

_NAMED, _OFTEN, _SMALLEST_VOTE, _LARGEST_VOTE = 3, 0.2, 3, 16
_BEYOND_DOUBT = 0.001


def findings(verdict: "Verdict") -> Iterator[str]:
    """A sentence or two each. The first can stand alone."""
    yield _headline(verdict)
    for part in (_certainty, _advice, _gaps, _vote, _switch, _stages, _caveats):
        if text := " ".join(part(verdict)):
            yield text


def _headline(verdict: "Verdict") -> str:
    best = verdict.best
    where = f"On {verdict.dataset} ({_count(verdict.n, 'instance')})"
    figures = f"{_standing(verdict, best)}{_price(verdict, best)}"
    if not verdict.has_a_best:
        return f"{where}, errors leave open which cell is best."
    if verdict.unscored or any(one.could_be_best for one in verdict.ranking):
        return f"{where}, so far the best is {best.name}: {figures}."
    if verdict.ranking[1:] or verdict.dropped:
        return f"{where}, the best is {best.name}: {figures}."
    return f"{where}, {best.name} scores {figures}."


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}" if number == 1 else f"{number:,} {thing}s"


def _standing(verdict: "Verdict", cell: "Standing") -> str:
    return " to ".join(_score(verdict, score) for score in cell.range or [cell.score])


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
    behind = [one for one in verdict.ranking[1:] if not one.could_be_best]
    if behind and verdict.has_a_best:
        runner_up = behind[0]
        yield _lead(verdict, runner_up)
        if tied := [one.name for one in behind[1:] if one.is_tied]:
            yield f"{'Nor can it' if runner_up.is_tied else 'But it cannot'} be told from {_listed(tied)}."
    if verdict.dropped:
        yield f"The race dropped {_listed(list(verdict.dropped))} for falling behind."


def _lead(verdict: "Verdict", runner_up: "Standing") -> str:
    has_errors = verdict.best.errors or runner_up.errors
    if not (runner_up.behind or has_errors):
        return f"It cannot be told from {runner_up.name}, which has the same score."
    lead = _gap(verdict, runner_up.behind)
    if has_errors:
        lead = f"at least {lead}"
    rival = runner_up.name
    if runner_up is verdict.ranking[1]:
        rival = f"the runner-up, {rival},"
    if runner_up.n != verdict.n:
        rival = rival.removesuffix(",") + ", on the instances that both have,"
    if runner_up.is_tied:
        finding = "cannot be told from noise"
    else:
        finding = "is real" if runner_up.p_value <= _BEYOND_DOUBT else "is probably real"
    test = f"p = {runner_up.p_value:.2g}"
    cells = len(verdict.ranking) + len(verdict.dropped) + len(verdict.unscored)
    if cells > 2:
        test += f", allowing for the choice among {cells} cells"
    return f"Its lead of {lead} over {rival} {finding} ({test})."


def _gaps(verdict: "Verdict") -> Iterator[str]:
    """Those that could decide the matter come first."""
    with_errors = [one for one in verdict.ranking if one.errors]
    with_errors.sort(key=lambda one: not (one.could_be_best or one is verdict.best))
    for cell in with_errors[:_NAMED]:
        outlook = ", and it could be the best" if cell.could_be_best and verdict.has_a_best else ""
        yield (
            f"{cell.name} has errors on {cell.errors:,} of {_count(cell.n, 'instance')}, so its score is anywhere from "
            f"{_standing(verdict, cell)}{outlook}."
        )
    if others := [one.name for one in with_errors[_NAMED:]]:
        yield f"There are errors in {_listed(others)} too."
    if verdict.unscored:
        yield f"There are only errors for {_listed(verdict.unscored)}."
    if with_errors or verdict.unscored:
        yield "The same command tries the errors again."
    if early := [f"{one.name} (n={one.n:,})" for one in verdict.ranking if one.could_be_best and not one.errors]:
        yield f"Ahead of {verdict.best.name}, but on too few instances to count: {_listed(early)}. Run the rest."


def _advice(verdict: "Verdict") -> Iterator[str]:
    if not (verdict.has_a_best and (verdict.ranking[1:] or verdict.dropped)):
        return
    if loss := verdict.cheapest.loss:
        yield _offer(verdict)
        yield _evidence(verdict, loss)
    elif cheaper := [one for one in verdict.ranking if one.loss]:
        yield from _no_offer(verdict, cheaper)
    elif verdict.best.cost is not None:
        yield _also_the_cheapest(verdict)
    if unknown := [one.name for one in verdict.ranking[1:] if one.cost is None]:
        remedy = " Set model.price to compare that." if verdict.unit == "dollars" else ""
        yield f"The cost of {_listed(unknown)} is unknown.{remedy}"


def _offer(verdict: "Verdict") -> str:
    cheapest = verdict.cheapest
    in_dollars = verdict.unit == "dollars"
    which = "The cheapest cell" if in_dollars else f"The cell with the fewest {verdict.unit}"
    price = _price(verdict, cheapest)
    if verdict.best.cost and cheapest.cost is not None:
        share = cheapest.cost / verdict.best.cost
        percent = f"{share:.1%}" if 0 < share < 0.01 else f"{share:.0%}"
        price = f" at {percent} of the {'price' if in_dollars else verdict.unit}"
    return (
        f"{which} measured within {_gap(verdict, verdict.max_loss)} of the best is {cheapest.name}: "
        f"{_standing(verdict, cheapest)}{price}."
    )


def _evidence(verdict: "Verdict", loss: Loss) -> str:
    worst = _gap(verdict, max(0.0, loss.interval[1]))
    if loss.outcome == "shown":
        return f"That is shown: it is at most {worst} worse."
    remedy = "Its measured loss is just at that limit, so more questions are unlikely to settle it."
    if loss.more_questions:
        remedy = f"About {loss.more_questions:,} more questions would settle it."
    return f"That is still open: it could be up to {worst} worse. {remedy}"


def _no_offer(verdict: "Verdict", cheaper: Sequence["Standing"]) -> Iterator[str]:
    cell = "cheaper cell" if verdict.unit == "dollars" else f"cell with fewer {verdict.unit}"
    if verdict.best.cost is None:
        cell = "cell with a known cost"
    max_loss = _gap(verdict, verdict.max_loss)
    if still_open := [one.name for one in cheaper if one.loss and one.loss.outcome != "refuted"]:
        yield f"No {cell} is shown to be within {max_loss} of the best. That is still open for {_listed(still_open)}."
    elif verdict.dropped:
        yield f"No {cell} is measured within {max_loss} of the best."
    else:
        yield f"Every {cell} is shown to be more than {max_loss} worse."


def _also_the_cheapest(verdict: "Verdict") -> str:
    claim = "It is also the cheapest" if verdict.unit == "dollars" else f"It also takes the fewest {verdict.unit}"
    if any(one.cost is None for one in verdict.ranking):
        return f"{claim}, of those whose cost is known."
    return f"{claim}, of those that are left." if verdict.dropped else f"{claim}."


def _vote(verdict: "Verdict") -> Iterator[str]:
    best, priced = verdict.best, {one.name: one.cost for one in verdict.ranking if one.cost and not one.errors}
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
        yield "Instances that only one cell has are left out here."
