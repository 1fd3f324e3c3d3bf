"""Finds shortest plans for the MiniGrid tasks, by breadth-first search."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from thinkrun.modules.world import State

Cell = tuple[int, int]  # row and column

FACINGS = ("RIGHT", "DOWN", "LEFT", "UP")  # in MiniGrid's order, which is clockwise
_STEP_AHEAD = ((0, 1), (1, 0), (0, -1), (-1, 0))  # for each facing


class Situation(NamedTuple):
    """All that an action can change."""

    cell: Cell
    facing: int  # an index into FACINGS
    key: Cell | None  # None while it is held
    door_open: bool = False
    done: bool = False


Goal = Callable[[Situation], bool]


def shortest_plan(state: State, *, in_stages: bool = False) -> list[str]:
    """Returns a shortest plan that completes the task.

    `in_stages` takes the shortest way to the key, then to the open door, then to the end, which may be longer.
    """
    grid = state["grid"]
    places = {name: (row, column) for row, names in enumerate(grid) for column, name in enumerate(names)}
    goals: list[Goal] = []
    if in_stages:
        goals.append(lambda situation: situation.key is None)
        goals.append(lambda situation: situation.door_open)
    goals.append(lambda situation: situation.done)

    situation = Situation(places["AGENT"], FACINGS.index(state["facing"]), places["KEY"])
    plan = []
    for goal in goals:
        situation, actions = _search(situation, goal, grid, places)
        plan += actions
    return plan


def _search(
    start: Situation, goal: Goal, grid: list[list[str]], places: dict[str, Cell]
) -> tuple[Situation, list[str]]:
    """Returns the nearest situation that meets the goal, and the actions that lead to it. Every task has one."""
    actions_to: dict[Situation, list[str]] = {start: []}
    frontier = deque([start])
    while True:
        situation = frontier.popleft()
        if goal(situation):
            return situation, actions_to[situation]
        for action, successor in _useful_actions(situation, grid, places):
            if successor not in actions_to:
                actions_to[successor] = [*actions_to[situation], action]
                frontier.append(successor)


def _useful_actions(now: Situation, grid: list[list[str]], places: dict[str, Cell]) -> Iterator[tuple[str, Situation]]:
    """Yields each action worth trying, with the situation after it.

    Shutting the door never helps, and dropping the key helps only to lift a box.
    """
    yield "LEFT", now._replace(facing=(now.facing - 1) % len(FACINGS))
    yield "RIGHT", now._replace(facing=(now.facing + 1) % len(FACINGS))
    row, column = now.cell
    down, right = _STEP_AHEAD[now.facing]
    ahead = (row + down, column + right)
    thing_ahead = grid[row + down][column + right]
    holds_key = now.key is None
    if ahead == now.key:
        yield "PICKUP", now._replace(key=None)
    elif thing_ahead == "DOOR" and not now.door_open:
        if holds_key:
            door_is_the_goal = "BOX" not in places and "GOAL" not in places
            yield "UNLOCK", now._replace(door_open=True, done=door_is_the_goal)
    elif thing_ahead == "BOX":
        if not holds_key:
            yield "PICKUP", now._replace(done=True)
    elif thing_ahead != "WALL":
        yield "MOVE", now._replace(cell=ahead, done=thing_ahead == "GOAL")
        if "BOX" in places and now.door_open and holds_key and thing_ahead != "DOOR":
            yield "DROP", now._replace(key=ahead)
