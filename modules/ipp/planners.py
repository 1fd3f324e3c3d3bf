"""Strategies that plan with no model call, for many problems at once."""

import random
from collections.abc import Iterator, Sequence
from typing import ClassVar

import joblib

from ..problem import Problem, Solution, world_and_state
from ..strategy import WORLDS, Strategy
from ..world import State, World

_MIN_PROBLEMS_FOR_PROCESSES = 1_000  # for fewer, starting the processes costs more than it saves
_ALL_CORES = -1  # as joblib spells it

Cases = dict[int, tuple[World, State]]  # by the index of their problem


class Planner(Strategy):
    """A strategy that plans in a world with no model call. Subclasses write `plan`, or `solve_all`."""

    takes = (WORLDS,)
    uses_model: ClassVar[bool] = False
    needs: str = ""
    """The optional part of a World that it relies on."""

    main_settings: ClassVar[tuple[str, ...]] = ("seed",)

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self.seed = seed

    def plan(self, world: World, state: State, draw: random.Random) -> list[str]:
        """Returns the actions for one state. `draw` is seeded by the state, so the plan is repeatable."""
        raise NotImplementedError

    def solve_all(self, problems: Sequence[Problem]) -> Iterator[Solution]:
        """Yields a solution for each problem, in order."""
        for problem in problems:
            world, state = world_and_state(problem)
            draw = random.Random(f"{self.seed} {state}")
            yield Solution(world.write_plan(self.plan(world, state, draw)))

    def most_rounds(self) -> int:
        return 0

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
        """Yields a solution for each problem, in order. With many problems, it searches on every core."""
        groups = _group_by_first_item(problems)
        processes = _ALL_CORES if len(problems) >= _MIN_PROBLEMS_FOR_PROCESSES else 1
        parallel = joblib.Parallel(processes, return_as="generator")
        searches = parallel(joblib.delayed(_optimal_plans)(group) for group in groups)
        plans: dict[int, str] = {}
        for index in range(len(problems)):
            while index not in plans:
                plans |= next(searches)
            yield Solution(plans.pop(index))


def _group_by_first_item(problems: Sequence[Problem]) -> list[Cases]:
    """Groups the states whose first item is the same, as it is on one grid, so that their searches can share work."""
    groups: dict[str, Cases] = {}
    for index, problem in enumerate(problems):
        world, state = world_and_state(problem)
        first_item = str(list(state.values())[:1])
        groups.setdefault(first_item, {})[index] = (world, state)
    return list(groups.values())


def _optimal_plans(cases: Cases) -> dict[int, str]:
    return {index: world.write_plan(world.optimal_plan(state)) for index, (world, state) in cases.items()}
