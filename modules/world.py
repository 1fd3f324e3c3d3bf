"""A world in which the answer is a list of actions."""

import json
import random
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from .answers.actions import find_actions

State = Mapping[str, Any]  # JSON data. A policy gets its items in order, less those whose key starts with _

_MAX_ACTION_CHARACTERS = 40


def visible(state: State) -> dict[str, Any]:
    """Returns the items of a state that a model or a policy may see."""
    return {name: value for name, value in state.items() if not name.startswith("_")}


class World:
    """The rules and the simulator of a task whose answer is a list of actions.

    Subclasses set `rules` and `actions`, and write `score`. The rest serves single strategies, and is optional.

    Attributes:
        version: Raise this when any score changes, so that runs start afresh.
        rules: The task in words, for a model.
        actions: Every action's name, in capitals.
        arguments: What each item of a state means, for a model that writes a policy.
        max_actions: The length past which a plan is cut.
        score_range: The lowest and highest score that a plan can get, which a race needs to know.
        pseudocode: A simple algorithm for a policy to improve on.
        curriculum: The rules in growing steps, each of which adds to those before it.
        curriculum_items: The item of a state that each step after the first brings in, as far as they have one.
        first_part: How far the first call of two-step reasoning should plan.
    """

    version: ClassVar[int] = 1
    rules: str
    actions: tuple[str, ...]
    arguments: str = ""
    max_actions: int = 100
    score_range: tuple[float, float] = (0.0, 1.0)
    pseudocode: str = ""
    curriculum: tuple[str, ...] = ()
    curriculum_items: tuple[str, ...] = ()
    first_part: str = "the first half of the plan"

    def score(self, state: State, plan: Sequence[str]) -> float:
        """Scores a plan, where higher is better. The plan may hold words that are not actions."""
        raise NotImplementedError

    def outcome(self, state: State, plan: Sequence[str]) -> dict[str, float]:
        """Returns the `score`, and any other figures to report."""
        return {"score": self.score(state, plan)}

    def describe(self, state: State) -> str:
        """Returns the state as a model is shown it."""
        return json.dumps(visible(state))

    def example(self, state: State, *, is_basic: bool) -> str:
        """Returns a state as the writer of a policy sees it. If `is_basic`, only the first curriculum step is known."""
        return self.describe(state)

    def describe_after(self, state: State, plan: Sequence[str]) -> str:
        """Says where a partial plan leaves things, for `TwoStepCoT`."""
        return f"These actions alone score {self.score(state, plan):g}."

    def random_plan(self, state: State, draw: random.Random) -> list[str]:
        """Returns the plan of `RandomPlanner`."""
        return draw.choices(self.actions, k=self.max_actions)

    def greedy_plan(self, state: State, draw: random.Random) -> list[str]:
        """Returns the plan of `GreedyPlanner`."""
        raise NotImplementedError

    def optimal_plan(self, state: State) -> list[str]:
        """Returns the plan of `OptimalPlanner`."""
        raise NotImplementedError

    def sketch(self, state: State, plan: Sequence[str]) -> dict[str, Any] | None:
        """Returns what to draw: `grid` (rows of labels), `path` (row, column pairs) and `marks` (row, column, text)."""
        return None

    def find_plan(self, text: str) -> str | None:
        """Returns the plan in a text, as `write_plan` writes it; or None."""
        plan = find_actions(text, self.actions)
        return None if plan is None else self.write_plan(plan)

    def write_plan(self, plan: Sequence[str]) -> str:
        """Returns the form in which every plan is stored as an answer."""
        actions = [action.strip().upper()[:_MAX_ACTION_CHARACTERS] for action in plan[: self.max_actions]]
        return json.dumps(actions)
