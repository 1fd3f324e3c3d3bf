"""Fitting a switch, to the ratings or to the question's words, on the instances where exactly one route is right."""

import itertools
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer
from threadpoolctl import threadpool_limits

from thinkrun.modules.pips.fitted import Regression

from ..grouping import grouped
from .clusters import clusters
from .logistic import Features, best_penalty, folds_of, margins, regress

MIN_DECISIVE = 10
_ENDS = 1000  # characters that are read from each end of a long question
# Words, signs and pairs of them. Of a number, only its shape counts.
_WORDS = HashingVectorizer(
    preprocessor=lambda text: re.sub(r"\d", "0", text.casefold()),
    token_pattern=r"\w+|[^\w\s]",
    ngram_range=(1, 2),
    n_features=4096,
    binary=True,
    alternate_sign=False,
)


class CannotFitError(Exception):
    """The message says why."""


class Costs(NamedTuple):
    """Of one instance's two routes, and of its rating call."""

    text: float = 0
    code: float = 0
    rating: float = 0


@dataclass(frozen=True)
class Observation:
    """One instance: the switch's scores (None if unreadable or not asked for), and what each route scored."""

    dataset: str
    id: str
    key: str
    scores: tuple[float, ...] | None
    text: float
    code: float
    group: str | None = None
    question: str = ""
    code_failed: bool = False
    costs: Costs = field(default_factory=Costs)

    @property
    def decisive(self) -> bool:
        return self.text != self.code


def clusters_in(observations: Sequence[Observation]) -> list[Hashable]:
    return clusters((seen.key, seen.group) for seen in observations)


class Fitted:
    """A regression on the decisive ones of some instances. Without a `penalty`, cross-validation on them chooses it."""

    def __init__(self, observations: Sequence[Observation], penalty: float | None = None) -> None:
        self.usable = [seen for seen in observations if seen.decisive and self.can_read(seen)]
        code_wins = np.array([seen.code > seen.text for seen in self.usable])
        if len(self.usable) < MIN_DECISIVE:
            unreadable = sum(not self.can_read(seen) for seen in observations)
            raise CannotFitError(
                f"Only {len(self.usable)} of the {len(observations)} instances to learn from are decisive (exactly one "
                f"route is right){f' and have readable scores ({unreadable} have none)' * bool(unreadable)}. "
                f"A fit needs {MIN_DECISIVE}."
            )
        if len(set(code_wins)) == 1:
            raise CannotFitError(
                f"One route won all {len(self.usable)} decisive instances, so there is only one class to learn from."
            )
        features = self.features(self.usable)
        self.penalty = penalty or best_penalty(features, code_wins, clusters_in(self.usable))
        self.regression = regress(features, code_wins, self.penalty)

    def can_read(self, seen: Observation) -> bool:
        return True

    def features(self, observations: Sequence[Observation]) -> Features:
        raise NotImplementedError

    def forecast(self, observations: Sequence[Observation]) -> list[float | None]:
        """The probability that it gives to code on each."""
        raise NotImplementedError


class ByRatings(Fitted):
    def can_read(self, seen: Observation) -> bool:
        return bool(seen.scores)

    def features(self, observations: Sequence[Observation]) -> Features:
        return np.array([seen.scores for seen in observations])

    @cached_property
    def saved(self) -> Regression:
        return Regression(weights=self.regression.coef_[0].tolist(), intercept=self.regression.intercept_[0])

    def forecast(self, observations: Sequence[Observation]) -> list[float | None]:
        return [self.saved.probability(seen.scores) if seen.scores else None for seen in observations]

    @cached_property
    def estimates(self) -> list[tuple[float, tuple[float, float]]]:
        """Each weight, and last the intercept, with its 95% interval."""
        spreads = margins(self.regression, self.features(self.usable), clusters_in(self.usable))
        pairs = zip([*self.saved.weights, self.saved.intercept], spreads, strict=True)
        return [(weight, (weight - margin, weight + margin)) for weight, margin in pairs]


class ByQuestion(Fitted):
    def features(self, observations: Sequence[Observation]) -> Features:
        texts = (seen.question for seen in observations)
        return _WORDS.transform(f"{text[:_ENDS]} {text[_ENDS:][-_ENDS:]}" for text in texts)

    def forecast(self, observations: Sequence[Observation]) -> list[float | None]:
        return list(self.regression.predict_proba(self.features(observations))[:, 1].tolist())


class Part(NamedTuple):
    """Instances to `route`, and those to `learn` from for them."""

    name: str
    learn: Sequence[Observation]
    route: Sequence[Observation]


def by_folds(observations: Sequence[Observation], count: int, seed: int) -> list[Part]:
    folds = folds_of(clusters_in(observations), count, seed)

    def where(chosen: np.ndarray) -> list[Observation]:
        return list(itertools.compress(observations, chosen))

    return [Part(f"fold {fold + 1}", where(folds != fold), where(folds == fold)) for fold in np.unique(folds)]


def by_datasets(calibration: Sequence[Observation], test: Sequence[Observation]) -> list[Part]:
    """Each dataset is routed by what the others alone teach."""
    parts = []
    for dataset, own in grouped(test, lambda seen: seen.dataset).items():
        keys = {seen.key for seen in own}
        parts.append(
            Part(dataset, [seen for seen in calibration if seen.dataset != dataset and seen.key not in keys], own)
        )
    return parts


def fit_parts(parts: Sequence[Part], fit: Callable[[Sequence[Observation]], Fitted]) -> list[Fitted]:
    fits = []
    # On busy cores, the threads of linear algebra would make these many small fits ten times slower.
    with threadpool_limits(1):
        for part in parts:
            try:
                fits.append(fit(part.learn))
            except CannotFitError as error:
                raise CannotFitError(f"Without {part.name}: " * bool(part.name) + str(error)) from error
    return fits


def held_out_forecasts(
    test: Sequence[Observation], parts: Sequence[Part], fits: Sequence[Fitted]
) -> list[float | None]:
    """For each test instance, from the fit of the part that routes it."""
    found: dict[int, float | None] = {}
    for part, fitted in zip(parts, fits, strict=True):
        found |= dict(zip(map(id, part.route), fitted.forecast(part.route), strict=True))
    return [found[id(seen)] for seen in test]
