"""The published random and greedy baselines of GRASP."""

import random
from collections import deque

from thinkrun.modules.world import State

from .grasp_rules import MOVE_NAMES, MOVES, Cell, is_free, moves_of


def _retraced(moves: list[str]) -> list[str]:
    return [MOVE_NAMES[-MOVES[move][0], -MOVES[move][1]] for move in reversed(moves)]


def random_plan(state: State, draw: random.Random) -> list[str]:
    """Blocked moves are retraced too, so it can miss the start."""
    moves = draw.choices(list(moves_of(state)), k=6)
    return [*(action for move in moves for action in (move, "TAKE")), *_retraced(moves), "DROP"]


def greedy_plan(state: State, draw: random.Random) -> list[str]:
    """Take the nearest energy while there is time to retrace every move. It ignores the limit and the cost."""
    here, taken, moves, plan = (state["start"][0], state["start"][1]), set[Cell](), list[str](), list[str]()
    while nearest := _nearest_energy(state, here, taken, draw):
        here, way = nearest
        if 2 * len(way) + len(moves) + 2 > state["max_actions"] - len(plan):
            break
        taken.add(here)
        moves += way
        plan += [*way, "TAKE"]
    return [*plan, *_retraced(moves), "DROP"]


def _nearest_energy(state: State, start: Cell, taken: set[Cell], draw: random.Random) -> tuple[Cell, list[str]] | None:
    grid, moves = state["grid"], list(moves_of(state).items())
    frontier, seen = deque([(start, list[str]())]), {start}
    while frontier:
        (row, column), way = frontier.popleft()
        if grid[row][column] == "E" and (row, column) not in taken:
            return (row, column), way
        draw.shuffle(moves)
        for name, (down, right) in moves:
            if (cell := (row + down, column + right)) not in seen and is_free(grid, *cell):
                seen.add(cell)
                frontier.append((cell, [*way, name]))
    return None
