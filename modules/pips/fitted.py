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
        """That the program is the right one, where exactly one route is."""
        logit = self.intercept + sum(weight * score for weight, score in zip(self.weights, scores, strict=True))
        return (1 + math.tanh(logit / 2)) / 2


class Fold(Regression):
    """Fitted without the questions whose keys are `held_out`."""

    held_out: list[str]


class FittedSwitch(Regression):
    """What `switch.path` loads.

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
        if {len(self.weights), *(len(fold.weights) for fold in self.folds)} != {len(self.criteria)}:
            raise ValueError("there must be one weight for each criterion")
        return self

    def for_question(self, key: str) -> Regression:
        return next((fold for fold in self.folds if key in fold.held_out), self)

    def seen(self) -> frozenset[str]:
        """The keys of the questions that it could only route by what it learned from them."""
        learned = frozenset(key for keys in self.learned_from.values() for key in keys.values())
        return learned.difference(*(fold.held_out for fold in self.folds))
