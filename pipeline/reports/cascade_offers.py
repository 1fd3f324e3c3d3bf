"""Fits a cascade for each dataset of a sweep or a report, and adds to its verdict one that promises a real saving."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from ..errors import ThinkrunError
from .cascade import Request, Study, study_of
from .panels import Narrowed, entries_of
from .verdict import CascadeOffer, Verdict

_FEWEST_QUESTIONS = 30
_REAL_SAVING = 0.2  # as a share of the cost of the verdict's cheapest cell


def studies_of(narrowed: Narrowed, verdicts: Mapping[str, Verdict]) -> dict[str, Study]:
    """Returns a cascade for each dataset that allows one. `thinkrun cascade` says why another does not."""
    studies = {}
    for dataset, verdict in verdicts.items():
        entries = entries_of(narrowed[dataset])
        answers_to_a_question = sum(entry.series.repeats for entry in entries)
        if verdict.n >= _FEWEST_QUESTIONS and answers_to_a_question >= 3:
            with suppress(ThinkrunError):
                studies[dataset] = study_of(dataset, entries, Request(verdict.max_loss, cost=verdict.unit))
    return studies


def with_offers(verdicts: Mapping[str, Verdict], studies: Mapping[str, Study]) -> dict[str, Verdict]:
    """Returns the verdicts, each with its dataset's cascade if that is worth a mention."""
    offered = dict(verdicts)
    for dataset, study in studies.items():
        if _promises_a_saving(study, verdicts[dataset]):
            fit = study.fit
            steps = [step.name for step in study.steps]
            offer = CascadeOffer(steps, fit.cascade.score, fit.best.score, fit.cascade.cost / fit.best.cost, fit.helps)
            offered[dataset] = replace(verdicts[dataset], cascade=offer)
    return offered


def _promises_a_saving(study: Study, verdict: Verdict) -> bool:
    """Tells whether the cascade is measured within `max_loss` of the best, and clearly cheaper than any such cell."""
    fit = study.fit
    if len(study.steps) == 1 or not (fit.is_cheaper and verdict.has_a_best and verdict.cheapest.cost):
        return False
    cost = max(fit.cascade.cost, fit.saved.cost)
    return fit.loss.measured <= verdict.max_loss and cost <= (1 - _REAL_SAVING) * verdict.cheapest.cost
