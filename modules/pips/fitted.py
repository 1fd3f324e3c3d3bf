"""A fitted switch, as `thinkrun calibrate` saves it."""

import math
from collections.abc import Sequence
from typing import Literal, Self

import pydantic


class FittedSwitch(pydantic.BaseModel):
    """A logistic regression on the criteria's scores.

    Attributes:
        model: The model whose scores and outcomes it was fitted on.
        learned_from: For each dataset, the id of each instance it learned from, with the key of its question.
    """

    model_config = pydantic.ConfigDict(allow_inf_nan=False)

    format: Literal[1] = 1
    model: str
    criteria: list[str]
    weights: list[float]
    intercept: float
    learned_from: dict[str, dict[str, str]]

    @pydantic.model_validator(mode="after")
    def _has_a_weight_for_each_criterion(self) -> Self:
        if len(self.weights) != len(self.criteria):
            raise ValueError("there must be one weight for each criterion")
        return self

    def probability(self, scores: Sequence[float]) -> float:
        """That the program is the right one, where exactly one route is."""
        logit = self.intercept + sum(weight * score for weight, score in zip(self.weights, scores, strict=True))
        return (1 + math.tanh(logit / 2)) / 2
