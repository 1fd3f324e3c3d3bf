"""Strategies that plan with no model call, for many problems at once."""

import random
from collections.abc import Iterator, Sequence
from typing import ClassVar

from ..problem import Problem, Solution, world_and_state
from ..strategy import WORLDS, Strategy
from ..world import State, World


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
    def plan(self, world: World, state: State, draw: random.Random) -> list[str]:
        return world.random_plan(state, draw)


class GreedyPlanner(Planner):
    needs = "greedy_plan"

    def plan(self, world: World, state: State, draw: random.Random) -> list[str]:
        return world.greedy_plan(state, draw)


class OptimalPlanner(Planner):
    needs = "optimal_plan"

    def plan(self, world: World, state: State, draw: random.Random) -> list[str]:
        return world.optimal_plan(state)
