"""GRASP's simulator: gather energy on a grid, and bring it to the start."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from thinkrun.modules.world import State

Cell = tuple[int, int]

NO_LIMIT = 100
STRAIGHT = {"UP": (-1, 0), "DOWN": (1, 0), "LEFT": (0, -1), "RIGHT": (0, 1)}
MOVES = STRAIGHT | {"UPLEFT": (-1, -1), "UPRIGHT": (-1, 1), "DOWNLEFT": (1, -1), "DOWNRIGHT": (1, 1)}
MOVE_NAMES = {step: name for name, step in MOVES.items()}


def moves_of(state: State) -> dict[str, Cell]:
    return MOVES if state["diagonals"] else STRAIGHT


def is_free(grid: Sequence[Sequence[str]], row: int, column: int) -> bool:
    return 0 <= row < len(grid) and 0 <= column < len(grid[0]) and grid[row][column] != "O"


@dataclass
class Play:
    """`path` is where the agent stood after each action. `change` is the energy that each cell gained or lost."""

    path: list[Cell]
    change: Counter[Cell]
    load: int

    @property
    def steps(self) -> int:
        return len(self.path) - 1

    @property
    def delivered(self) -> int:
        return self.change[self.path[0]]


def play(state: State, plan: Sequence[str]) -> Play:
    grid, moves, (row, column) = state["grid"], moves_of(state), state["start"]
    path, change, load = [(row, column)], Counter[Cell](), 0
    for action in map(str.upper, plan[: state["max_actions"]]):
        if action in moves and is_free(grid, row + moves[action][0], column + moves[action][1]):
            row, column = row + moves[action][0], column + moves[action][1]
        elif action == "TAKE" and load < state["carry_limit"] and (grid[row][column] == "E") + change[row, column]:
            change[row, column] -= 1
            load += 1
        elif action == "DROP":
            change[row, column] += load
            load = 0
        path.append((row, column))
    return Play(path, change, load)
