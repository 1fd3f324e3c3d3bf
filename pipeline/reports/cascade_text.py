"""Puts a fitted cascade into sentences, a table of its steps, and flat figures."""

from collections.abc import Iterator
from typing import Any

from ..analysis.cross_fit import Summary
from ..analysis.loss import Loss
from .cascade import Study, left_out_text
from .formats import Table
from .verdict_wording import difference_text, instances_text, listed, price_text, rule_text, score_text, share_text

_NEARLY_ALL = 0.95


def findings(study: Study) -> list[str]:
    """Returns a line of a sentence or two for each finding."""
    lines = [" ".join(sentences_of(study)) for sentences_of in (_figures, _saved_rule, _conclusion, _caveats)]
    return [_headline(study), *filter(None, lines)]


def _headline(study: Study) -> str:
    rule = rule_text([step.name for step in study.steps])
    return f"On {study.dataset} ({instances_text(len(study.questions))}), the rule is: {rule}."


def _figures(study: Study) -> Iterator[str]:
    """Gives the held-out figures of the cascade, beside those of the best cell or the reference."""
    fit = study.fit
    low, high = (score_text(study, end) for end in fit.cascade.interval)
    figure = f"{score_text(study, fit.cascade.score)} (95% interval {low} to {high})"
    opening = "On questions that did not choose it, such a rule"
    price = price_text(study, fit.cascade)
    if study.has_reference:
        yield f"{opening} agrees with {study.best.name} on {figure}{price}. That is agreement, not accuracy."
        yield f"{study.best.name} answers{price_text(study, fit.best)}."
    else:
        yield f"{opening} scores {figure}{price}."
        yield (
            f"The best cell, judged the same way, scores {score_text(study, fit.best.score)}"
            f"{price_text(study, fit.best)}; on all the questions, that is {study.best.name}."
        )
    if fit.is_cheaper:
        yield f"So such a rule takes {share_text(study, fit.cascade.cost / fit.best.cost)}."
    if round(fit.best.seconds, 1):
        yield f"An answer takes {fit.cascade.seconds:.1f} seconds, against {fit.best.seconds:.1f}."


def _saved_rule(study: Study) -> Iterator[str]:
    """Says how the rule that is saved differs from the blend that the held-out figures are of.

    Its own score is given only if it is lower, since the questions that chose it flatter it.
    """
    fit = study.fit
    if fit.share_of_folds > _NEARLY_ALL:
        return
    yield (
        f"The choice varies with the questions: {fit.share_of_folds:.0%} of the folds chose this very rule, and those "
        f"figures blend all that were chosen. This one answers{price_text(study, fit.saved)}."
    )
    if fit.saved.score < fit.cascade.score:
        verb = "agrees on" if study.has_reference else "scores"
        yield f"On all the questions, it {verb} only {score_text(study, fit.saved.score)}."


def _conclusion(study: Study) -> Iterator[str]:
    """Says whether the cascade helps; and if not, whether that is refuted or open."""
    fit = study.fit
    evidence = fit.evidence
    goal = _goal_text(study)
    if evidence is None:
        yield f"No cascade helps: no rule is clearly cheaper than {study.best.name}."
    elif fit.helps:
        yield f"It helps: it is cheaper, and shown to {goal}.{_worst_case(study, evidence)}"
    elif fit.is_cheaper or study.goal.against_perfect:
        yield _outcome_text(study, evidence, goal)
        if not fit.is_cheaper:
            yield f"It is not shown to be cheaper than {study.best.name}."
    elif evidence.outcome == "refuted":
        yield f"No cascade helps. That any cheaper rule can {goal} is refuted."
    else:
        yield f"No rule is shown both to be cheaper and to {goal}. That is still open."
    if evidence and evidence.outcome == "open":
        yield _what_would_settle(study, evidence)


def _goal_text(study: Study) -> str:
    """Returns the goal as words that follow "to", such as `stay within 2.0 points of the best cell`."""
    if study.has_reference:
        return f"agree on at least {score_text(study, 1 - study.goal.max_loss)}"
    if study.target is not None:
        return f"reach {score_text(study, study.target)}"
    return f"stay within {difference_text(study, study.goal.max_loss)} of the best cell"


def _outcome_text(study: Study, evidence: Loss, goal: str) -> str:
    if evidence.outcome == "shown":
        return f"It is shown to {goal}."
    if evidence.outcome == "refuted":
        return f"It does not help. That it can {goal} is refuted."
    return f"It is not shown to {goal}: that is still open.{_worst_case(study, evidence)}"


def _worst_case(study: Study, evidence: Loss) -> str:
    """With a target or a reference, the interval has been given already."""
    if study.has_reference or study.goal.against_perfect:
        return ""
    least, most = evidence.interval
    best_case = f"{difference_text(study, abs(least))} {'better' if least < 0 else 'worse'}"
    worst_case = f"{difference_text(study, abs(most))} {'better' if most < 0 else 'worse'}"
    return f" It could be from {worst_case} to {best_case}."


def _what_would_settle(study: Study, evidence: Loss) -> str:
    if evidence.more_questions:
        return f"About {evidence.more_questions:,} more questions would settle it."
    if any(entry.series.gaps for entry in study.cells):
        return "The errors leave it open, so run the sweep again to try those."
    return "It is measured so near that limit that only far more questions could settle it."


def _caveats(study: Study) -> Iterator[str]:
    with_errors = [entry for entry in study.cells if entry.series.gaps]
    if with_errors:
        yield f"The errors of {listed([entry.name for entry in with_errors])} count against any rule that meets them."
    if study.has_reference:
        if unanswered := sum(not rows[0].answer for rows in study.best.series.samples.values()):
            yield f"{study.best.name} gave no answer to {instances_text(unanswered)}, which do not count."
    else:
        contenders = [entry for entry in with_errors if entry is not study.best and entry.series.range]
        ahead = [entry.name for entry in contenders if max(entry.series.range or ()) > study.best.series.least]
        if ahead:
            yield f"Without errors, {listed(ahead)} could be better than {study.best.name}."
    if text := left_out_text(study.left_out):
        yield text


def steps_table(study: Study) -> Table:
    """Returns the steps of the rule that was chosen on all the questions, and how often each is reached."""
    rows = []
    for number, (step, share) in enumerate(zip(study.steps, shares_reached(study), strict=True), start=1):
        rows.append([str(number), step.name, f"{share:.1%}"])
    notes = ["Two answers agree only if they are the same text."] if study.fit.choice.rule.exact else []
    return Table("Steps", ["step", "cell", "reached"], rows, notes)


def shares_reached(study: Study) -> list[float]:
    """Returns the share of the questions on which each step is asked."""
    return [1.0, 1.0, study.fit.saved.escalated][: len(study.steps)]


def figures_of(study: Study) -> dict[str, Any]:
    """Returns the content of figures.json. docs/formats.md says what each key means."""
    fit = study.fit
    least_loss, most_loss = fit.loss.interval
    figures = {
        **_flat(fit.cascade, "score"),
        **{f"best/{name}": value for name, value in _flat(fit.best, "score").items()},
        "difference": fit.cascade.score - fit.best.score,
        "difference_low": -most_loss,
        "difference_high": -least_loss,
    }
    if study.has_reference:
        figures = {name: None if "score" in name or "difference" in name else value for name, value in figures.items()}
        figures |= _flat(fit.cascade, "agreement")
    return figures | {
        **{f"reached/step{number}": share for number, share in enumerate(shares_reached(study), start=1)},
        "saved/cost": fit.saved.cost,
        "saved/share_of_folds": fit.share_of_folds,
        "helps": fit.helps,
        "outcome": fit.evidence.outcome if fit.evidence else "refuted",
        "more_questions": fit.evidence.more_questions if fit.evidence else None,
        "max_loss": None if study.goal.against_perfect else study.goal.max_loss,
        "target": study.target,
        "n": len(study.questions),
        "unit": study.unit,
        "best/name": study.best.name,
    }


def _flat(held_out: Summary, name: str) -> dict[str, float | None]:
    low, high = held_out.interval
    return {
        name: held_out.score,
        f"{name}_low": low,
        f"{name}_high": high,
        "cost": held_out.cost,
        "seconds": held_out.seconds or None,
    }


def frontier_records(study: Study) -> list[dict[str, float]]:
    """Returns the lines of frontier.csv."""
    name = "agreement" if study.has_reference else "score"
    return [{"cost": cost, name: figure} for cost, figure in study.fit.frontier]
