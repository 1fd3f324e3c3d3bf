"""GRASP as a dataset: each grid under eight settings."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import validate_call

from thinkrun.modules.world import State

from ...errors import InputError
from ...notices import note
from ..downloads import Source, listed_paths
from ..tables import Row, read_rows
from . import grasp_planners
from .grasp_optimum import optimal_plan
from .grasp_rules import MOVES, NO_LIMIT, play
from .world import Case, World

Grid = list[list[str]]
Wording = Literal["ipp"] | None

_UPSTREAM = ("jasontangzs0/GRASP", "0d7405b8916c454b12d9831ed8b80a56c9d00e32")
SIDE = 11
_PROMPTED = {"start": "inner", "moves": "8", "carry_limit": "2", "step_cost": "0.3"}
_TESTED, _LEARNED = {*map(str, range(10))}, {*map(str, range(10, 30))}  # of each file's grids


class Grasp(World):
    """The 2,000 published grids."""

    actions = (*MOVES, "TAKE", "DROP")
    max_actions = 20
    score_range = (-6.0, 10.0)  # a step costs at most 0.3, and each unit needs a move and a TAKE
    curriculum = (
        "You are on a grid. Rows count down from 0, and columns right from 0. A is the cell where you start, E a cell "
        "with one unit of energy, and . an empty cell. You can use UP, DOWN, LEFT, RIGHT, TAKE (lift one unit "
        "from your cell) and DROP (put your whole load on your cell). Only your first 20 actions count, and one that "
        "cannot be done changes nothing but uses a step. You score the units that lie on the start cell at the end. "
        "Units that you still carry are worth nothing.",
        "If diagonals are allowed, you may also move UPLEFT, UPRIGHT, DOWNLEFT and DOWNRIGHT.",
        "O is an obstacle, which you cannot enter. A diagonal move needs only its target to be free.",
        "If there is a carry limit, you cannot hold more units than that at once.",
        "If there is a step cost, it is taken off your score for each action that counts. An empty plan scores 0.",
    )
    rules = "\n".join(curriculum)
    arguments = (
        "grid is a list of rows of one-character strings, and start is the list [row, column]. carry_limit is 100 when "
        "there is none. max_actions is always 20."
    )
    pseudocode = """plan = []; moves = []
loop:
    find the nearest energy by breadth-first search; stop if there is none
    stop if going there, taking it, retracing all moves and dropping would not fit in the steps left
    add the way there to plan and to moves; add TAKE; remove that energy
add the opposite of each of moves, last first; add DROP"""
    first_part = "the first 10 actions"

    @validate_call
    def __init__(self, path: Any = None, wording: Wording = None, part: Literal["prompted"] | None = None) -> None:
        self._path, self._part = path, part
        if wording:
            basic, diagonals, obstacles, limit, cost = self.curriculum
            self.curriculum = (f"{basic} What you drop can be taken again.", diagonals, limit, cost, obstacles)
            self.rules = "\n".join(self.curriculum)
            self.curriculum_items = ("diagonals", "carry_limit", "step_cost")

    def cases(self) -> Iterator[Case]:
        for name, grid, tags in self._grids():
            start = divmod([cell for row in grid for cell in row].index("A"), SIDE)
            for moves, limit, cost in itertools.product((4, 8), (NO_LIMIT, 2), (0, 0.3)):
                state = {"grid": grid, "start": start, "carry_limit": limit, "step_cost": cost, "diagonals": moves == 8}
                setting = {
                    "moves": str(moves),
                    "carry_limit": "none" if limit == NO_LIMIT else "2",
                    "step_cost": str(cost),
                }
                identifier = "-".join([name, *setting.values()])
                case = Case(identifier, {**state, "max_actions": self.max_actions}, tags | setting, group=name)
                yield from _as_prompted(case) if self._part else [case]

    def _grids(self) -> Iterator[tuple[str, Grid, dict[str, str]]]:
        upstream = listed_paths("data/grids/")
        files = list(dict.fromkeys(Source.listed(*_UPSTREAM, path).locate(self._path) for path in upstream))
        if self._path and Path(str(self._path)).expanduser().is_dir():
            if not (files := [file for file in files if file.is_file()]):
                raise InputError(f"{self._path} holds no file such as inner_random_free.jsonl. Check dataset.path.")
            if len(files) < len(upstream):
                note(f"{self._path} holds {len(files)} of GRASP's {len(upstream)} files, so scores cover only those.")
        for file in files:
            for row in read_rows(file, ["grid", "index", "energy", "obstacle", "start_position"]):
                tags = {
                    "layout": row.need("energy"),
                    "obstacles": row.need("obstacle"),
                    "start": row.need("start_position"),
                }
                yield f"{tags['start']}_{tags['layout']}_{tags['obstacles']}-{row.need('index')}", _read_grid(row), tags

    def score(self, state: State, plan: Sequence[str]) -> float:
        return self.outcome(state, plan)["score"]

    def outcome(self, state: State, plan: Sequence[str]) -> dict[str, float]:
        played = play(state, plan)
        score = round(played.delivered - state["step_cost"] * played.steps, 9)
        return {"score": score, "energy": played.delivered, "steps": played.steps}

    def describe(self, state: State) -> str:
        limit = "none" if state["carry_limit"] == NO_LIMIT else state["carry_limit"]
        return (
            f"Diagonals: {'allowed' if state['diagonals'] else 'not allowed'}. Carry limit: {limit}. "
            f"Step cost: {state['step_cost']}. Start: row {state['start'][0]}, column {state['start'][1]}.\n"
            + _drawn(state["grid"])
        )

    def example(self, state: State, *, is_basic: bool) -> str:
        if not is_basic:
            return self.describe(state)
        return _drawn([["." if cell == "O" else cell for cell in row] for row in state["grid"]])

    def describe_after(self, state: State, plan: Sequence[str]) -> str:
        played, grid = play(state, plan), [list(row) for row in state["grid"]]
        for (row, column), change in played.change.items():
            if grid[row][column] != "A":
                grid[row][column] = "E" if (grid[row][column] == "E") + change else "."
        return (
            "After {} actions you are at row {}, column {}".format(played.steps, *played.path[-1])
            + f", carrying {played.load}, with {played.delivered} on the start cell.\n{_drawn(grid)}"
        )

    def random_plan(self, state: State, draw: random.Random) -> list[str]:
        return grasp_planners.random_plan(state, draw)

    def greedy_plan(self, state: State, draw: random.Random) -> list[str]:
        return grasp_planners.greedy_plan(state, draw)

    def optimal_plan(self, state: State) -> list[str]:
        return optimal_plan(state)

    def sketch(self, state: State, plan: Sequence[str]) -> dict[str, Any]:
        path = play(state, plan).path
        marks = [(*cell, action[0]) for cell, action in zip(path, plan, strict=False) if action in ("TAKE", "DROP")]
        return {
            "grid": [[{".": "", "O": "#"}.get(cell, cell) for cell in row] for row in state["grid"]],
            "path": path,
            "marks": marks,
        }


def _as_prompted(case: Case) -> list[Case]:
    """IPP's baselines have the first ten grids of the inner files, in one setting. The next are to learn from."""
    index = str(case.group).rpartition("-")[2]
    is_taken = index in _TESTED | _LEARNED and _PROMPTED.items() <= case.tags.items()
    return [replace(case, split="test" if index in _TESTED else "calibration")] * is_taken


def _read_grid(row: Row) -> Grid:
    grid = [
        [cell.strip() or "." for cell in line.split("|")[1:-1]] for line in row.need("grid").split("\n") if "|" in line
    ]
    cells = [cell for line in grid for cell in line]
    if [len(line) for line in grid] != [SIDE] * SIDE or cells.count("A") != 1 or set(cells) - set(".AEO"):
        raise InputError(f"{row.place} is not a GRASP grid: 11 by 11 cells of E, O or nothing, and one A. Correct it.")
    return grid


def _drawn(grid: Sequence[Sequence[str]]) -> str:
    lines = [f"{number:>2}  " + "  ".join(row) for number, row in enumerate(grid)]
    return "\n".join(["  " + "".join(f"{number:>3}" for number in range(len(grid[0]))), *lines])
