"""Fits an L2-penalized logistic regression to few points, chooses its penalty, and gives intervals for its weights."""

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
    """Returns the fold of each point for grouped k-fold cross-validation: the points of one cluster share a fold."""
    shuffled = list(dict.fromkeys(clusters))
    random.Random(seed).shuffle(shuffled)
    fold_by_cluster = {cluster: position % count for position, cluster in enumerate(shuffled)}
    return np.array([fold_by_cluster[cluster] for cluster in clusters])


def regress(features: Features, outcomes: np.ndarray, penalty: float) -> LogisticRegression:
    """Fits the regression. Its loss is the summed log loss, plus half the `penalty` times the squared weights."""
    return LogisticRegression(C=1 / penalty, max_iter=1000).fit(features, outcomes)


def best_penalty(features: Features, outcomes: np.ndarray, clusters: Sequence[Hashable]) -> float:
    """Returns the penalty with the least held-out log loss, by grouped five-fold cross-validation."""
    folds = folds_of(clusters, _FOLDS)
    held_out_masks = []
    for fold in np.unique(folds):
        # A fit needs both outcomes among the points that it learns from.
        if len(set(outcomes[folds != fold])) == 2:
            held_out_masks.append(folds == fold)
    if not held_out_masks:
        return PAPERS_PENALTY

    def total_loss(penalty: float) -> float:
        return sum(_held_out_log_loss(features, outcomes, penalty, mask) for mask in held_out_masks)

    return min(_PENALTIES, key=total_loss)


def _held_out_log_loss(features: Features, outcomes: np.ndarray, penalty: float, is_held_out: np.ndarray) -> float:
    regression = regress(features[~is_held_out], outcomes[~is_held_out], penalty)
    logits = regression.decision_function(features[is_held_out])
    logits_of_wrong_outcome = np.where(outcomes[is_held_out], -logits, logits)
    return float(np.logaddexp(0, logits_of_wrong_outcome).sum())


def margins(regression: LogisticRegression, features: np.ndarray, clusters: Sequence[Hashable]) -> list[float]:
    """Returns half the width of a 95% interval for each weight, and last for the intercept.

    They come from Laplace's approximation of the posterior, with the penalty as the prior. A cluster counts as one
    point.
    """
    cluster_sizes = Counter(clusters)
    bernoulli_variances = regression.predict_proba(features).prod(axis=1)
    information = bernoulli_variances / [cluster_sizes[cluster] for cluster in clusters]
    design = np.column_stack([features, np.ones(len(features))])
    # The intercept has no penalty.
    prior_precisions = [1 / regression.C] * features.shape[1] + [0]
    hessian = (design.T * information) @ design + np.diag(prior_precisions)
    standard_errors = np.sqrt(np.diag(np.linalg.inv(hessian)))
    return [float(margin) for margin in Z_95 * standard_errors]
