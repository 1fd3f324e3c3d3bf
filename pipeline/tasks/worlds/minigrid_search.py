"""Shortest plans for the MiniGrid tasks."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from thinkrun.modules.world import State

Cell = tuple[int, int]

FACINGS = ("RIGHT", "DOWN", "LEFT", "UP")  # in MiniGrid's order, which is clockwise
_AHEAD = ((0, 1), (1, 0), (0, -1), (-1, 0))


class Situation(NamedTuple):
    cell: Cell
    facing: int
    key: Cell | None  # None while it is held
    door_open: bool = False
    done: bool = False


def shortest_plan(state: State, *, in_stages: bool = False) -> list[str]:
    """`in_stages` takes the shortest way to the key, then to the open door, then to the end, which may be longer."""
    grid = state["grid"]
    places = {name: (row, column) for row, names in enumerate(grid) for column, name in enumerate(names)}
    now = Situation(places["AGENT"], FACINGS.index(state["facing"]), places["KEY"])
    goals: list[Callable[[Situation], bool]] = [lambda s: s.key is None, lambda s: s.door_open, lambda s: s.done]
    plan = []
    for reached in goals if in_stages else goals[-1:]:
        ways, frontier = {now: list[str]()}, deque([now])
        while not reached(now := frontier.popleft()):
            for action, following in _useful_actions(now, grid, places):
                if following not in ways:
                    ways[following] = [*ways[now], action]
                    frontier.append(following)
        plan += ways[now]
    return plan


def _useful_actions(now: Situation, grid: list[list[str]], places: dict[str, Cell]) -> Iterator[tuple[str, Situation]]:
    """Shutting the door never helps, and dropping the key helps only to lift a box."""
    yield "LEFT", now._replace(facing=(now.facing - 1) % 4)
    yield "RIGHT", now._replace(facing=(now.facing + 1) % 4)
    ahead = (now.cell[0] + _AHEAD[now.facing][0], now.cell[1] + _AHEAD[now.facing][1])
    thing = grid[ahead[0]][ahead[1]]
    if ahead == now.key:
        yield "PICKUP", now._replace(key=None)
    elif thing == "DOOR" and not now.door_open:
        if now.key is None:
            yield "UNLOCK", now._replace(door_open=True, done=not places.keys() & {"BOX", "GOAL"})
    elif thing == "BOX":
        if now.key is not None:
            yield "PICKUP", now._replace(done=True)
    elif thing != "WALL":
        yield "MOVE", now._replace(cell=ahead, done=thing == "GOAL")
        if "BOX" in places and now.door_open and now.key is None and thing != "DOOR":
            yield "DROP", now._replace(key=ahead)
