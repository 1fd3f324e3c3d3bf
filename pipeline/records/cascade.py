"""A cascade's file, which `thinkrun cascade` writes and `cascade.path` loads. docs/cascades.md explains its keys."""

import json
from typing import Any, Literal

from pydantic import Field, StrictBool

from .base import Checked

_MAX_STEPS = 9


class CascadeFile(Checked):
    """The steps of a cascade, when their answers agree, and the questions that chose it.

    Attributes:
        steps: For each step, the keys of `thinkrun run` that make its cell.
        exact: Whether two answers agree only if they are the same text.
        margin: As `dataset.margin`, for the comparison of two answers. `tolerance` is as `dataset.tolerance`.
        learned_from: The key of each question that chose it.
    """

    format: Literal[1] = 1
    steps: list[dict[str, Any]] = Field(min_length=1, max_length=_MAX_STEPS)
    exact: StrictBool = False
    margin: float = Field(0, ge=0, lt=1)
    tolerance: float = Field(0, ge=0, lt=1)
    learned_from: list[str] = []

    def as_json(self) -> str:
        """Returns the file's text, with a line for each key. The long list of questions comes last."""
        steps = ",\n".join(f"    {{\n{_lines(step, indent=6)}\n    }}" for step in self.steps)
        others = self.model_dump(exclude_defaults=True, exclude={"steps"}) | {"learned_from": self.learned_from}
        return f'{{\n  "format": {self.format},\n  "steps": [\n{steps}\n  ],\n{_lines(others, indent=2)}\n}}\n'


def _lines(keys: dict[str, Any], indent: int) -> str:
    return ",\n".join(f"{' ' * indent}{json.dumps(key)}: {json.dumps(value)}" for key, value in keys.items())


def step_name(number: int) -> str:
    """Returns the name of a step, counting from 1. As a stage of that name, it has a model and a price of its own."""
    return f"step{number}"
