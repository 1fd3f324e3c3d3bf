"""Finds where the stored answers of different cells agree, as a live cascade would: with no help from the gold."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from thinkrun.modules import Problem, agree
from thinkrun.modules.answers.symbolic_pool import ComparisonError

from ..errors import Halt
from ..records import Result
from ..store.migrate import is_known_only_by_id
from ..store.stored import StoredRun
from .instance_keys import Key
from .series import Series

Sample = Mapping[Key, tuple[StoredRun, Result]]  # one answer of a cell to each question on which it has no gap


class Agreement(NamedTuple):
    """For each pair of samples and each question: whether the answers are the same text, and whether they agree."""

    identical: np.ndarray
    equivalent: np.ndarray


def samples_of(series: Series, most: int) -> list[Sample]:
    """Returns a cell's first samples, in the order of their seeds."""
    seeds = {run: int(run.params["seed"]) for run in series.runs}
    if len(seeds) == 1:
        return [{key: results[0] for key, results in series.by_instance.items()}]
    samples: list[dict[Key, tuple[StoredRun, Result]]] = [{} for _ in range(min(most, series.repeats))]
    for key, results in series.by_instance.items():
        by_seed = {seeds[run]: (run, row) for run, row in results}
        for sample, seed in zip(samples, sorted(by_seed), strict=False):
            sample[key] = by_seed[seed]
    return list(samples)


def allowances_of(run: StoredRun) -> dict[str, float]:
    """Returns the `margin` and the `tolerance` of the run's dataset, if it has them."""
    names = [name for name in ("margin", "tolerance") if f"dataset.{name}" in run.params]
    return {name: float(run.params[f"dataset.{name}"]) for name in names}


def agreement_among(samples: Sequence[Sample], keys: Sequence[Key], allowances: Mapping[str, float]) -> Agreement:
    """Compares the samples' answers to these questions. An answer that is missing agrees with nothing."""
    # Each answer to a question gets a number, which equal texts share.
    numbers = np.full((len(samples), len(keys)), -1)
    equivalent_numbers = []
    for place, key in enumerate(keys):
        attempts = [sample.get(key) for sample in samples]
        answers = [attempt[1].answer if attempt else None for attempt in attempts]
        number_of = {answer: number for number, answer in enumerate(dict.fromkeys(filter(None, answers)))}
        numbers[:, place] = [number_of[answer] if answer else -1 for answer in answers]
        if len(number_of) > 1:
            problem = _problem_of([attempt for attempt in attempts if attempt])
            equivalent_numbers += [(place, pair) for pair in _agreeing(problem, list(number_of), allowances)]

    identical = (numbers[:, None] == numbers[None, :]) & (numbers >= 0)
    equivalent = identical.copy()
    for place, (first, second) in equivalent_numbers:
        is_pair = np.outer(numbers[:, place] == first, numbers[:, place] == second)
        equivalent[:, :, place] |= is_pair | is_pair.T
    return Agreement(identical, equivalent)


def _problem_of(attempts: Sequence[tuple[StoredRun, Result]]) -> Problem:
    """Returns the question as it was sent. An imported table may not have it."""
    for run, row in attempts:
        if row.is_plan:
            return Problem("", find_plan=str)
        if not is_known_only_by_id(row):
            return Problem(run.questions[row.id])
    return Problem("")


def _agreeing(problem: Problem, answers: Sequence[str], allowances: Mapping[str, float]) -> list[tuple[int, int]]:
    """Returns the pairs of places in `answers` that agree. Each pair is tried, since agreement need not chain."""
    pairs = itertools.combinations(range(len(answers)), 2)
    try:
        return [(one, other) for one, other in pairs if agree(problem, answers[one], answers[other], **allowances)]
    except ComparisonError as error:
        raise Halt(f"The answers could not be compared, and the same command tries again. {error}") from error
