"""Logistic regression on few points: its penalty by cross-validation, and intervals for its weights."""

import random
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from .intervals import Z_95

PAPERS_PENALTY = 1.0
_PENALTIES = (100.0, 10.0, PAPERS_PENALTY, 0.1, 0.01, 0.001)
_FOLDS = 5

Features = Any  # a row for each point, dense or sparse


def folds_of(clusters: Sequence[Hashable], count: int, seed: int = 0) -> np.ndarray:
    """The fold of each point. Those of one cluster share it."""
    order = list(dict.fromkeys(clusters))
    random.Random(seed).shuffle(order)
    fold = {cluster: place % count for place, cluster in enumerate(order)}
    return np.array([fold[cluster] for cluster in clusters])


def regress(features: Features, outcomes: np.ndarray, penalty: float) -> LogisticRegression:
    """The loss is the sum over the points, plus half the `penalty` times the squared weights."""
    return LogisticRegression(C=1 / penalty, max_iter=1000).fit(features, outcomes)


def best_penalty(features: Features, outcomes: np.ndarray, clusters: Sequence[Hashable]) -> float:
    """The one with the least log loss on held-out points."""
    folds = folds_of(clusters, _FOLDS)
    held_out = [folds == fold for fold in np.unique(folds) if len(set(outcomes[folds != fold])) == 2]

    def loss(penalty: float, held: np.ndarray) -> float:
        logits = regress(features[~held], outcomes[~held], penalty).decision_function(features[held])
        return float(np.logaddexp(0, np.where(outcomes[held], -logits, logits)).sum())

    if not held_out:
        return PAPERS_PENALTY
    return min(_PENALTIES, key=lambda penalty: sum(loss(penalty, held) for held in held_out))


def margins(regression: LogisticRegression, features: np.ndarray, clusters: Sequence[Hashable]) -> list[float]:
    """Half the width of a 95% interval for each weight, and last for the intercept.

    They are Laplace's approximation, with the penalty as the prior. A cluster counts as one point.
    """
    sizes, chances = Counter(clusters), regression.predict_proba(features)
    information = chances.prod(axis=1) / [sizes[cluster] for cluster in clusters]
    design = np.column_stack([features, np.ones(len(features))])
    curvature = design.T * information @ design + np.diag([*[1 / regression.C] * features.shape[1], 0])
    return list(map(float, Z_95 * np.sqrt(np.diag(np.linalg.inv(curvature)))))
