"""A fitted switch, as `thinkrun calibrate` saves it."""

import math
from collections.abc import Sequence
from typing import Literal, Self

import pydantic

EVEN = 0.5  # the threshold at which the likelier route is taken


class Regression(pydantic.BaseModel):
    """A logistic regression on the criteria's scores."""

    model_config = pydantic.ConfigDict(allow_inf_nan=False)

    weights: list[float]
    intercept: float

    def probability(self, scores: Sequence[float]) -> float:
        """Returns the probability that code is the route that is right, given that exactly one of the two is."""
        logit = self.intercept + sum(weight * score for weight, score in zip(self.weights, scores, strict=True))
        # This is the logistic function, in a form that cannot overflow.
        return (1 + math.tanh(logit / 2)) / 2


class Fold(Regression):
    """A regression that was fitted without the questions whose keys are `held_out`."""

    held_out: list[str]


class FittedSwitch(Regression):
    """The regression that `switch.path` loads, with a record of what it was fitted on.

    Attributes:
        model: The model whose scores and outcomes it was fitted on.
        learned_from: For each dataset, the id of each instance it learned from, with the key of its question.
        threshold: The probability above which code is chosen.
        folds: If it was cross-fitted, they route the questions that it learned from.
    """

    format: Literal[1] = 1
    model: str
    criteria: list[str]
    threshold: float = pydantic.Field(EVEN, ge=0, le=1)
    learned_from: dict[str, dict[str, str]]
    folds: list[Fold] = []

    @pydantic.model_validator(mode="after")
    def _has_a_weight_for_each_criterion(self) -> Self:
        regressions: list[Regression] = [self, *self.folds]
        if any(len(regression.weights) != len(self.criteria) for regression in regressions):
            raise ValueError("there must be one weight for each criterion")
        return self

    def for_question(self, key: str) -> Regression:
        """Returns the fold that did not learn from this question if there is one, else the regression on all."""
        for fold in self.folds:
            if key in fold.held_out:
                return fold
        return self

    def seen(self) -> frozenset[str]:
        """Returns the keys of the questions that it learned from and that no fold holds out."""
        keys: set[str] = set()
        for keys_by_id in self.learned_from.values():
            keys.update(keys_by_id.values())
        for fold in self.folds:
            keys.difference_update(fold.held_out)
        return frozenset(keys)
