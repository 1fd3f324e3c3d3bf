"""GRASP's simulator: gather energy on a grid, and bring it to the start."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from thinkrun.modules.world import State

Cell = tuple[int, int]  # row and column

NO_LIMIT = 100  # the carry limit that stands for none
STRAIGHT = {"UP": (-1, 0), "DOWN": (1, 0), "LEFT": (0, -1), "RIGHT": (0, 1)}
MOVES = STRAIGHT | {"UPLEFT": (-1, -1), "UPRIGHT": (-1, 1), "DOWNLEFT": (1, -1), "DOWNRIGHT": (1, 1)}
MOVE_NAMES = {step: name for name, step in MOVES.items()}


def moves_of(state: State) -> dict[str, Cell]:
    """Returns the moves that the state allows, each with its change of row and column."""
    return MOVES if state["diagonals"] else STRAIGHT


def is_free(grid: Sequence[Sequence[str]], row: int, column: int) -> bool:
    """Returns whether the cell is on the grid, and is no obstacle."""
    return 0 <= row < len(grid) and 0 <= column < len(grid[0]) and grid[row][column] != "O"


@dataclass
class Play:
    """What a plan did.

    Attributes:
        path: The start, and then where the agent stood after each action.
        change: The energy that each cell gained or lost.
        load: The energy that the agent carries at the end.
    """

    path: list[Cell]
    change: Counter[Cell]
    load: int

    @property
    def steps(self) -> int:
        return len(self.path) - 1

    @property
    def delivered(self) -> int:
        """The energy on the start cell."""
        return self.change[self.path[0]]


def play(state: State, plan: Sequence[str]) -> Play:
    """Runs a plan. An action that cannot be done changes nothing, but uses a step."""
    grid = state["grid"]
    moves = moves_of(state)
    row, column = state["start"]
    path = [(row, column)]
    change: Counter[Cell] = Counter()
    load = 0
    for action in map(str.upper, plan[: state["max_actions"]]):
        if action in moves:
            down, right = moves[action]
            if is_free(grid, row + down, column + right):
                row += down
                column += right
        elif action == "TAKE":
            energy_here = int(grid[row][column] == "E") + change[row, column]
            if energy_here > 0 and load < state["carry_limit"]:
                change[row, column] -= 1
                load += 1
        elif action == "DROP":
            change[row, column] += load
            load = 0
        path.append((row, column))
    return Play(path, change, load)
