"""The sentences of a verdict that say whether a cheaper cell, or a cascade, would do."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..analysis.loss import Loss
from .verdict_wording import difference_text, listed, price_text, rule_text, score_text, share_text, standing_text

if TYPE_CHECKING:
    from .verdict import Standing, Verdict


def cost_advice(verdict: "Verdict") -> Iterator[str]:
    """Yields the cheapest cell that is nearly as good as the best, or why there is none."""
    has_other_cells = len(verdict.ranking) > 1 or verdict.dropped
    if not (verdict.has_a_best and has_other_cells):
        return
    # Only a cell that may cost less than the best has a loss.
    cheaper = [cell for cell in verdict.ranking if cell.loss]
    if loss := verdict.cheapest.loss:
        yield _offer(verdict)
        yield _evidence(verdict, loss)
    elif cheaper:
        yield _no_offer(verdict, cheaper)
    elif verdict.best.cost is not None:
        yield _also_the_cheapest(verdict)
    unpriced = [cell.name for cell in verdict.ranking[1:] if cell.cost is None]
    if unpriced:
        remedy = " Set model.price to compare that." if verdict.unit == "dollars" else ""
        yield f"The cost of {listed(unpriced)} is unknown.{remedy}"


def cascade_advice(verdict: "Verdict") -> Iterator[str]:
    """Yields one sentence on the cascade, if one promises a real saving."""
    if cascade := verdict.cascade:
        certainty = "shown" if cascade.helps else "not yet shown"
        yield (
            f"A cascade ({rule_text(cascade.steps)}) scores {score_text(verdict, cascade.score)} on held-out answers, "
            f"against the best cell's {score_text(verdict, cascade.best_score)} there, at "
            f"{share_text(verdict, cascade.cost_share)}; it is {certainty} to be within "
            f"{difference_text(verdict, verdict.max_loss)}, and `thinkrun cascade` saves it."
        )


def _offer(verdict: "Verdict") -> str:
    """Names the cheapest cell that is measured within `max_loss` of the best."""
    cheapest = verdict.cheapest
    subject = "The cheapest cell" if verdict.unit == "dollars" else f"The cell with the fewest {verdict.unit}"
    price = price_text(verdict, cheapest)
    if verdict.best.cost and cheapest.cost is not None:
        price = f" at {share_text(verdict, cheapest.cost / verdict.best.cost)}"
    return (
        f"{subject} measured within {difference_text(verdict, verdict.max_loss)} of the best is {cheapest.name}: "
        f"{standing_text(verdict, cheapest)}{price}."
    )


def _evidence(verdict: "Verdict", loss: Loss) -> str:
    """Says whether the data show that the offered cell loses so little, and if not, what would."""
    worst = difference_text(verdict, max(0.0, loss.interval[1]))
    if loss.outcome == "shown":
        return f"That is shown: it is at most {worst} worse."
    if loss.more_questions:
        remedy = f"About {loss.more_questions:,} more questions would settle it."
    else:
        remedy = "Its measured loss is just at that limit, so more questions are unlikely to settle it."
    return f"That is still open: it could be up to {worst} worse. {remedy}"


def _no_offer(verdict: "Verdict", cheaper: Sequence["Standing"]) -> str:
    """Says that none of the cheaper cells can be offered, and how sure that is."""
    if verdict.best.cost is None:
        kind = "cell with a known cost"
    elif verdict.unit == "dollars":
        kind = "cheaper cell"
    else:
        kind = f"cell with fewer {verdict.unit}"
    max_loss = difference_text(verdict, verdict.max_loss)
    still_open = [cell.name for cell in cheaper if cell.loss and cell.loss.outcome != "refuted"]
    if still_open:
        return f"No {kind} is shown to be within {max_loss} of the best. That is still open for {listed(still_open)}."
    if verdict.dropped:
        return f"No {kind} is measured within {max_loss} of the best."
    return f"Every {kind} is shown to be more than {max_loss} worse."


def _also_the_cheapest(verdict: "Verdict") -> str:
    claim = "It is also the cheapest" if verdict.unit == "dollars" else f"It also takes the fewest {verdict.unit}"
    if any(cell.cost is None for cell in verdict.ranking):
        return f"{claim}, of those whose cost is known."
    if verdict.dropped:
        return f"{claim}, of those that are left."
    return f"{claim}."
