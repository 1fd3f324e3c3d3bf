"""Puts a verdict into sentences."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .pairing import DECIMALS
from .verdict_advice import cascade_advice, cost_advice
from .verdict_wording import MAX_NAMED, difference_text, instances_text, listed, price_text, score_text, standing_text

if TYPE_CHECKING:
    from .verdict import Moves, Standing, Verdict

_P_BEYOND_DOUBT = 0.001
_FAILED_SHARE_TO_MENTION = 0.2
_SMALLEST_VOTE = 3  # samples; a vote is suggested only within these sizes
_LARGEST_VOTE = 16


def findings(verdict: "Verdict") -> Iterator[str]:
    """Yields a line of a sentence or two for each finding. The first can stand alone."""
    yield _headline(verdict)
    topics = (_certainty, _partial_files, cost_advice, cascade_advice, _errors, _vote, _switch, _stages, _caveats)
    for sentences_of in topics:
        if line := " ".join(sentences_of(verdict)):
            yield line


def _headline(verdict: "Verdict") -> str:
    best = verdict.best
    where = f"On {verdict.dataset} ({instances_text(verdict.n)})"
    figures = f"{standing_text(verdict, best)}{price_text(verdict, best)}"
    if not verdict.has_a_best:
        return f"{where}, errors leave open which cell is best."
    if verdict.unscored or any(cell.could_be_best for cell in verdict.ranking):
        return f"{where}, so far the best is {best.name}: {figures}."
    if len(verdict.ranking) > 1 or verdict.dropped:
        return f"{where}, the best is {best.name}: {figures}."
    return f"{where}, {best.name} scores {figures}."


def _certainty(verdict: "Verdict") -> Iterator[str]:
    """Says how sure the best cell's lead is, and which cells a race eliminated."""
    behind = [cell for cell in verdict.ranking[1:] if not cell.could_be_best]
    if behind and verdict.has_a_best:
        runner_up, *others = behind
        yield _lead(verdict, runner_up)
        tied = [cell.name for cell in others if cell.is_tied]
        if tied:
            opening = "Nor can it" if runner_up.is_tied else "But it cannot"
            yield f"{opening} be told from {listed(tied)}."
    if verdict.dropped:
        yield f"The race dropped {listed(list(verdict.dropped))} for falling behind."


def _lead(verdict: "Verdict", runner_up: "Standing") -> str:
    """Gives the size of the best cell's lead, and whether it is more than noise."""
    has_errors = verdict.best.errors or runner_up.errors
    if not (runner_up.behind or has_errors):
        return f"It cannot be told from {runner_up.name}, which has the same score."
    lead = difference_text(verdict, runner_up.behind)
    if has_errors:
        lead = f"at least {lead}"
    opponent = runner_up.name
    if runner_up is verdict.ranking[1]:
        opponent = f"the runner-up, {opponent},"
    if runner_up.n != verdict.n:
        opponent = opponent.removesuffix(",") + ", on the instances that both have,"
    if runner_up.is_tied:
        finding = "cannot be told from noise"
    elif runner_up.p_value <= _P_BEYOND_DOUBT:
        finding = "is real"
    else:
        finding = "is probably real"
    test = f"p = {runner_up.p_value:.2g}"
    cell_count = len(verdict.ranking) + len(verdict.dropped) + len(verdict.unscored)
    if cell_count > 2:
        test += f", allowing for the choice among {cell_count} cells"
    return f"Its lead of {lead} over {opponent} {finding} ({test})."


def _partial_files(verdict: "Verdict") -> Iterator[str]:
    """Says which cells had to reason in text about files that they could not be shown whole."""
    cells = [f"{cell.name} ({cell.saw_part:,} of {cell.n:,})" for cell in verdict.ranking if cell.saw_part]
    if cells:
        yield f"Some questions have files that are too long or binary, so {listed(cells)} saw only a part in text."


def _errors(verdict: "Verdict") -> Iterator[str]:
    """Says which cells lack scores. Those that could decide the matter come first."""
    with_errors = [cell for cell in verdict.ranking if cell.errors]
    with_errors.sort(key=lambda cell: not (cell.could_be_best or cell is verdict.best))
    for cell in with_errors[:MAX_NAMED]:
        outlook = ", and it could be the best" if cell.could_be_best and verdict.has_a_best else ""
        yield (
            f"{cell.name} has errors on {cell.errors:,} of {instances_text(cell.n)}, so its score is anywhere from "
            f"{standing_text(verdict, cell)}{outlook}."
        )
    others = [cell.name for cell in with_errors[MAX_NAMED:]]
    if others:
        yield f"There are errors in {listed(others)} too."
    if verdict.unscored:
        yield f"There are only errors for {listed(verdict.unscored)}."
    if (with_errors or verdict.unscored) and not verdict.imported:
        yield "The same command tries the errors again."
    ahead_early = [f"{cell.name} (n={cell.n:,})" for cell in verdict.ranking if cell.could_be_best and not cell.errors]
    if ahead_early:
        yield f"Ahead of {verdict.best.name}, but on too few instances to count: {listed(ahead_early)}. Run the rest."


def _vote(verdict: "Verdict") -> Iterator[str]:
    """Says what a vote of cheaper samples scores, or suggests the repeats that would show it."""
    best = verdict.best
    if vote := verdict.vote:
        yield (
            f"For no more than one answer of {best.name} costs, a vote among {vote.k} samples of {vote.name} "
            f"scores {score_text(verdict, vote.score)}."
        )
        return
    costs = {cell.name: cell.cost for cell in verdict.ranking if cell.cost and not cell.errors}
    for name, cost in costs.items():
        samples = int((best.cost or 0) / cost)
        if samples >= _SMALLEST_VOTE:
            yield (
                f"One answer of {best.name} costs as much as {samples} of {name}: "
                f"repeats={min(samples, _LARGEST_VOTE)} would show what a vote gives."
            )
            return


def _switch(verdict: "Verdict") -> Iterator[str]:
    """Says what a perfect choice between text and code would gain, and how much of that is luck."""
    oracle = verdict.oracle
    if oracle is None:
        return
    between = f"between text ({oracle.text}) and code ({oracle.code})"
    has_several_models = any(cell.name != cell.strategy for cell in verdict.ranking)
    if has_several_models:
        between += f" of {oracle.model}"
    gain = oracle.score - oracle.better_alone
    if round(gain, DECIMALS) == 0:
        yield f"Even a perfect switch {between} would gain nothing."
        return
    yield (
        f"A perfect switch {between} would score {score_text(verdict, oracle.score)}, "
        f"a gain of {difference_text(verdict, gain)}."
    )
    if oracle.without_luck is None:
        yield "With one sample a route, part of that is luck, which repeats would take out."
    else:
        real_gain = oracle.without_luck - oracle.better_alone
        amount = difference_text(verdict, real_gain) if round(real_gain, DECIMALS) > 0 else "nothing"
        yield f"Part of that is luck: choosing each route by the instance's other samples gains {amount}."


def _stages(verdict: "Verdict") -> Iterator[str]:
    """Says what later stages won and lost, for the cells in which they changed most."""

    def changes(name: str) -> int:
        return sum(moves.won + moves.lost for moves in verdict.stages[name].values())

    for name in sorted(verdict.stages, key=changes, reverse=True)[:MAX_NAMED]:
        parts = [_moves_text(kind, moves) for kind, moves in verdict.stages[name].items() if moves.won or moves.lost]
        yield f"Answers won and lost by the later stages of {name}: {'; '.join(parts) or 'none'}."


def _moves_text(kind: str, moves: "Moves") -> str:
    """Returns a kind of stage with its counts, which read like `won 3 and lost 1`."""
    counts = []
    if moves.won:
        counts.append(f"won {moves.won}")
    if moves.lost:
        counts.append(f"lost {moves.lost}")
    return f"{kind.replace('_', ' ')} {' and '.join(counts)}"


def _caveats(verdict: "Verdict") -> Iterator[str]:
    failing = [cell for cell in verdict.ranking if cell.failed_share >= _FAILED_SHARE_TO_MENTION]
    if failing:
        names = listed([f"{cell.name} ({cell.failed_share:.0%})" for cell in failing])
        yield f"Many attempts of {names} gave no usable answer, so read a few before you trust this."
    if verdict.unsure_could_change_it:
        yield "Answers that the grader is unsure of could change which is best; a judge would settle them."
    if not verdict.complete:
        yield "Some runs are incomplete."
    if verdict.narrowed:
        yield "Instances that only one cell has are left out here."
