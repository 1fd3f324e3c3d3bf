"""GRASP's greedy baseline, written as a policy."""

import random
from collections import deque

MOVES = {"UP": (-1, 0), "DOWN": (1, 0), "LEFT": (0, -1), "RIGHT": (0, 1)}
DIAGONALS = {"UPLEFT": (-1, -1), "UPRIGHT": (-1, 1), "DOWNLEFT": (1, -1), "DOWNRIGHT": (1, 1)}
OPPOSITE = {
    name: other
    for name, step in (MOVES | DIAGONALS).items()
    for other, back in (MOVES | DIAGONALS).items()
    if back == (-step[0], -step[1])
}


def policy(
    grid: list[list[str]], start: list[int], carry_limit: int, step_cost: float, diagonals: bool, max_actions: int
) -> list[str]:
    moves, grid = list((MOVES | DIAGONALS if diagonals else MOVES).items()), [list(row) for row in grid]
    plan: list[str] = []
    walked: list[str] = []
    here = (start[0], start[1])
    while True:
        frontier, seen = deque([(here, list[str]())]), {here}
        while frontier and grid[frontier[0][0][0]][frontier[0][0][1]] != "E":
            (row, column), way = frontier.popleft()
            random.shuffle(moves)
            for name, (down, right) in moves:
                cell = (row + down, column + right)
                if cell not in seen and 0 <= min(cell) <= max(cell) < len(grid) and grid[cell[0]][cell[1]] != "O":
                    seen.add(cell)
                    frontier.append((cell, [*way, name]))
        if not frontier or 2 * len(frontier[0][1]) + len(walked) + 2 > max_actions - len(plan):
            return [*plan, *(OPPOSITE[move] for move in reversed(walked)), "DROP"]
        here, way = frontier[0]
        grid[here[0]][here[1]] = "."
        walked += way
        plan += [*way, "TAKE"]
