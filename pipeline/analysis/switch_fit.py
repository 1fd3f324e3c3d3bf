"""Fits a switch, which sends each question by one of two routes: text or code.

The switch is a logistic regression on a model's ratings of the question, or on the question's words. It learns from
the decisive instances, which are those where exactly one route is right.
"""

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
_CHARACTERS_FROM_EACH_END = 1000
# A hashed bag of words, signs and pairs of them. Of a number, only its shape counts: 3.14 reads as 0.00.
_BAG_OF_WORDS = HashingVectorizer(
    preprocessor=lambda text: re.sub(r"\d", "0", text.casefold()),
    token_pattern=r"\w+|[^\w\s]",
    ngram_range=(1, 2),
    n_features=4096,
    binary=True,
    alternate_sign=False,
)


class CannotFitError(Exception):
    """The instances do not allow a fit. The message says why."""


class Costs(NamedTuple):
    """The costs of one instance's two routes, and of its rating call."""

    text: float = 0
    code: float = 0
    rating: float = 0


@dataclass(frozen=True)
class Observation:
    """What is known of one instance once both routes have been run on it.

    Attributes:
        key: What identifies its question, also across datasets.
        scores: The model's ratings of the question, or None if they were unreadable or not asked for.
        text: The score of the text route.
        code: The score of the code route.
        code_failed: Whether the code route gave no answer, so that text could have been tried in its place.
    """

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
        """Whether the choice of route changes its score."""
        return self.text != self.code

    @property
    def code_wins(self) -> bool:
        return self.code > self.text


def clusters_in(observations: Sequence[Observation]) -> list[Hashable]:
    """Returns the label of each observation's cluster."""
    return clusters((observation.key, observation.group) for observation in observations)


class Fitted:
    """A logistic regression that forecasts whether code wins. A subclass says what its features are.

    Without a `penalty`, cross-validation chooses it. Too few instances to learn from raise `CannotFitError`.

    Attributes:
        usable: The instances that it learned from: the decisive ones whose features it can read.
    """

    def __init__(self, observations: Sequence[Observation], penalty: float | None = None) -> None:
        decisive = [observation for observation in observations if observation.decisive]
        self.usable = [observation for observation in decisive if self.can_read(observation)]
        if len(self.usable) < MIN_DECISIVE:
            raise CannotFitError(self._too_few_message(observations))
        code_wins = np.array([observation.code_wins for observation in self.usable])
        if len(set(code_wins)) == 1:
            raise CannotFitError(
                f"One route won all {len(self.usable)} decisive instances, so there is only one class to learn from."
            )
        features = self.features(self.usable)
        self.penalty = penalty or best_penalty(features, code_wins, clusters_in(self.usable))
        self.regression = regress(features, code_wins, self.penalty)

    def can_read(self, observation: Observation) -> bool:
        """Tells whether the instance has the features that this regression needs."""
        return True

    def features(self, observations: Sequence[Observation]) -> Features:
        """Returns a row of features for each instance."""
        raise NotImplementedError

    def forecast(self, observations: Sequence[Observation]) -> list[float | None]:
        """Returns the probability that code wins on each instance, or None for one that it cannot read."""
        raise NotImplementedError

    def _too_few_message(self, observations: Sequence[Observation]) -> str:
        condition = "are decisive (exactly one route is right)"
        if unreadable := sum(not self.can_read(observation) for observation in observations):
            condition += f" and have readable scores ({unreadable} have none)"
        return (
            f"Only {len(self.usable)} of the {len(observations)} instances to learn from {condition}. "
            f"A fit needs {MIN_DECISIVE}."
        )


class ByRatings(Fitted):
    """The switch of PIPS: a regression on the model's ratings of the question."""

    def can_read(self, observation: Observation) -> bool:
        return bool(observation.scores)

    def features(self, observations: Sequence[Observation]) -> Features:
        return np.array([observation.scores for observation in observations])

    @cached_property
    def saved(self) -> Regression:
        """The regression in the form that is saved, and that the strategy routes by."""
        return Regression(weights=self.regression.coef_[0].tolist(), intercept=self.regression.intercept_[0])

    def forecast(self, observations: Sequence[Observation]) -> list[float | None]:
        all_ratings = [observation.scores for observation in observations]
        return [self.saved.probability(ratings) if ratings else None for ratings in all_ratings]

    @cached_property
    def estimates(self) -> list[tuple[float, tuple[float, float]]]:
        """Each weight, and last the intercept, with its 95% interval by Laplace's approximation."""
        weights = [*self.saved.weights, self.saved.intercept]
        half_widths = margins(self.regression, self.features(self.usable), clusters_in(self.usable))
        estimates = []
        for weight, half_width in zip(weights, half_widths, strict=True):
            estimates.append((weight, (weight - half_width, weight + half_width)))
        return estimates


class ByQuestion(Fitted):
    """A regression on the question's words, which needs no call to a model."""

    def features(self, observations: Sequence[Observation]) -> Features:
        return _BAG_OF_WORDS.transform(_both_ends(observation.question) for observation in observations)

    def forecast(self, observations: Sequence[Observation]) -> list[float | None]:
        return list(self.regression.predict_proba(self.features(observations))[:, 1].tolist())


def _both_ends(question: str) -> str:
    """Returns the beginning and the end of a question. The middle of a long one is left out."""
    beginning = question[:_CHARACTERS_FROM_EACH_END]
    remainder = question[_CHARACTERS_FROM_EACH_END:]
    return f"{beginning} {remainder[-_CHARACTERS_FROM_EACH_END:]}"


class Part(NamedTuple):
    """One split of the instances: a switch is fitted to those in `learn`, and routes those in `route`."""

    name: str
    learn: Sequence[Observation]
    route: Sequence[Observation]


def by_folds(observations: Sequence[Observation], count: int, seed: int) -> list[Part]:
    """Splits for k-fold cross-fitting: each fold is routed by what the others teach. A cluster stays in one fold."""
    folds = folds_of(clusters_in(observations), count, seed)
    parts = []
    for fold in np.unique(folds):
        learn = list(itertools.compress(observations, folds != fold))
        route = list(itertools.compress(observations, folds == fold))
        parts.append(Part(f"fold {fold + 1}", learn, route))
    return parts


def by_datasets(calibration: Sequence[Observation], test: Sequence[Observation]) -> list[Part]:
    """Splits to leave one dataset out: each is routed by what the others teach, less any question that it shares."""
    parts = []
    for dataset, route in grouped(test, lambda observation: observation.dataset).items():
        routed_keys = {observation.key for observation in route}
        of_others = [observation for observation in calibration if observation.dataset != dataset]
        learn = [observation for observation in of_others if observation.key not in routed_keys]
        parts.append(Part(dataset, learn, route))
    return parts


def fit_parts(parts: Sequence[Part], fit: Callable[[Sequence[Observation]], Fitted]) -> list[Fitted]:
    """Returns a fit for each part. If one is impossible, the error names its part."""
    fits = []
    # On busy cores, the threads of linear algebra would make these many small fits ten times slower.
    with threadpool_limits(1):
        for part in parts:
            try:
                fits.append(fit(part.learn))
            except CannotFitError as error:
                message = f"Without {part.name}: {error}" if part.name else str(error)
                raise CannotFitError(message) from error
    return fits


def held_out_forecasts(
    test: Sequence[Observation], parts: Sequence[Part], fits: Sequence[Fitted]
) -> list[float | None]:
    """Returns the forecast for each test instance, from the fit of the part that routes it."""
    # By identity, since two observations may be equal.
    forecasts: dict[int, float | None] = {}
    for part, fitted in zip(parts, fits, strict=True):
        for observation, probability in zip(part.route, fitted.forecast(part.route), strict=True):
            forecasts[id(observation)] = probability
    return [forecasts[id(observation)] for observation in test]
