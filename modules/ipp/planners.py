"""Strategies that plan with no model call, for many problems at once."""

import random
from collections.abc import Iterator, Sequence
from typing import ClassVar

import joblib

from ..problem import Problem, Solution, world_and_state
from ..strategy import WORLDS, Strategy
from ..world import State, World

_WORTH_PROCESSES = 1_000


class Planner(Strategy):
    """Subclasses write `plan`, or `solve_all`."""

    takes = (WORLDS,)
    uses_model: ClassVar[bool] = False
    needs: str = ""
    """The optional part of a World that it relies on."""

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self.seed = seed

    def plan(self, world: World, state: State, draw: random.Random) -> list[str]:
        raise NotImplementedError

    def solve_all(self, problems: Sequence[Problem]) -> Iterator[Solution]:
        for problem in problems:
            world, state = world_and_state(problem)
            yield Solution(world.write_plan(self.plan(world, state, random.Random(f"{self.seed} {state}"))))

    def forward(self, problem: Problem) -> Solution:
        [solution] = self.solve_all([problem])
        return solution


class RandomPlanner(Planner):
    """Takes random actions in a world, with no model call."""

    def plan(self, world: World, state: State, draw: random.Random) -> list[str]:
        return world.random_plan(state, draw)


class GreedyPlanner(Planner):
    """Follows the world's `greedy_plan`, with no model call."""

    needs = "greedy_plan"

    def plan(self, world: World, state: State, draw: random.Random) -> list[str]:
        return world.greedy_plan(state, draw)


class OptimalPlanner(Planner):
    """Follows the world's `optimal_plan`, with no model call."""

    needs = "optimal_plan"

    def solve_all(self, problems: Sequence[Problem]) -> Iterator[Solution]:
        """On every core. States that open alike, as those of one grid do, go together, so that they can share work."""
        alike: dict[str, list[int]] = {}
        for index, problem in enumerate(problems):
            alike.setdefault(str(list(world_and_state(problem)[1].values())[:1]), []).append(index)
        parallel = joblib.Parallel(-1 if len(problems) >= _WORTH_PROCESSES else 1, return_as="generator")
        searches = parallel(
            joblib.delayed(_best_plans)({i: world_and_state(problems[i]) for i in group}) for group in alike.values()
        )
        found: dict[int, str] = {}
        for index in range(len(problems)):
            while index not in found:
                found |= next(searches)
            yield Solution(found.pop(index))


def _best_plans(cases: dict[int, tuple[World, State]]) -> dict[int, str]:
    return {index: world.write_plan(world.optimal_plan(state)) for index, (world, state) in cases.items()}
