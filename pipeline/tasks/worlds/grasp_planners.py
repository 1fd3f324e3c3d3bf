"""The published random and greedy baselines of GRASP."""

import random
from collections import deque

from thinkrun.modules.world import State

from .grasp_rules import MOVE_NAMES, MOVES, Cell, is_free, moves_of

_RANDOM_MOVES = 6


def random_plan(state: State, rng: random.Random) -> list[str]:
    """Returns random moves with a TAKE after each, then the way back and a DROP.

    Blocked moves are retraced too, so it can miss the start.
    """
    moves = rng.choices(list(moves_of(state)), k=_RANDOM_MOVES)
    plan = []
    for move in moves:
        plan += [move, "TAKE"]
    return [*plan, *_retraced(moves), "DROP"]


def greedy_plan(state: State, rng: random.Random) -> list[str]:
    """Takes the nearest energy while there is time to retrace every move. It ignores the limit and the cost."""
    position = (state["start"][0], state["start"][1])
    taken: set[Cell] = set()
    moves: list[str] = []
    plan: list[str] = []
    while nearest := _nearest_energy(state, position, taken, rng):
        position, route = nearest
        steps_there = len(route) + 1  # with the TAKE
        steps_back = len(route) + len(moves) + 1  # with the DROP
        if len(plan) + steps_there + steps_back > state["max_actions"]:
            break
        taken.add(position)
        moves += route
        plan += [*route, "TAKE"]
    return [*plan, *_retraced(moves), "DROP"]


def _retraced(moves: list[str]) -> list[str]:
    """Returns the opposite of each move, last first."""
    steps = [MOVES[move] for move in reversed(moves)]
    return [MOVE_NAMES[-down, -right] for down, right in steps]


def _nearest_energy(state: State, start: Cell, taken: set[Cell], rng: random.Random) -> tuple[Cell, list[str]] | None:
    """Returns the nearest energy that is not taken, and the moves to it. Ties are broken at random."""
    grid = state["grid"]
    moves = list(moves_of(state).items())
    frontier: deque[tuple[Cell, list[str]]] = deque([(start, [])])
    seen = {start}
    while frontier:
        (row, column), route = frontier.popleft()
        if grid[row][column] == "E" and (row, column) not in taken:
            return (row, column), route
        rng.shuffle(moves)
        for name, (down, right) in moves:
            neighbour = (row + down, column + right)
            if neighbour not in seen and is_free(grid, *neighbour):
                seen.add(neighbour)
                frontier.append((neighbour, [*route, name]))
    return None
