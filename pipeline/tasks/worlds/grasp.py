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
# The tags of the instances that IPP's baselines have, and the numbers within each file of the grids of each split.
_PROMPTED_TAGS = {"start": "inner", "moves": "8", "carry_limit": "2", "step_cost": "0.3"}
_PROMPTED_TEST_GRIDS = {str(number) for number in range(10)}
_PROMPTED_CALIBRATION_GRIDS = {str(number) for number in range(10, 30)}
_SKETCH_LABELS = {".": "", "O": "#"}


class Grasp(World):
    """GRASP on its 2,000 published grids.

    Args:
        path: The user's copy of the grid files, in place of the download.
        wording: "ipp" states the rules in IPP's order, and adds that dropped energy can be taken again.
        part: "prompted" keeps only the instances of IPP's baselines, and some more to learn from.
    """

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
        self._path = path
        self._part = part
        if wording:
            basic, diagonals, obstacles, limit, cost = self.curriculum
            self.curriculum = (f"{basic} What you drop can be taken again.", diagonals, limit, cost, obstacles)
            self.rules = "\n".join(self.curriculum)
            self.curriculum_items = ("diagonals", "carry_limit", "step_cost")

    def cases(self) -> Iterator[Case]:
        for name, grid, tags in self._grids():
            for case in self._cases_of_grid(name, grid, tags):
                if self._part is None:
                    yield case
                elif split := _prompted_split(case):
                    yield replace(case, split=split)

    def _cases_of_grid(self, name: str, grid: Grid, tags: dict[str, str]) -> Iterator[Case]:
        """Yields the grid under each of the eight settings."""
        cells = [cell for row in grid for cell in row]
        start = divmod(cells.index("A"), SIDE)
        for moves, carry_limit, step_cost in itertools.product((4, 8), (NO_LIMIT, 2), (0, 0.3)):
            state = {
                "grid": grid,
                "start": start,
                "carry_limit": carry_limit,
                "step_cost": step_cost,
                "diagonals": moves == 8,
                "max_actions": self.max_actions,
            }
            setting = {"moves": str(moves), "carry_limit": _shown_limit(carry_limit), "step_cost": str(step_cost)}
            identifier = "-".join([name, *setting.values()])
            yield Case(identifier, state, tags | setting, group=name)

    def _grids(self) -> Iterator[tuple[str, Grid, dict[str, str]]]:
        """Yields the name, the cells and the tags of each grid."""
        for file in self._grid_files():
            for row in read_rows(file, ["grid", "index", "energy", "obstacle", "start_position"]):
                layout = row.required_text("energy")
                obstacles = row.required_text("obstacle")
                start = row.required_text("start_position")
                name = f"{start}_{layout}_{obstacles}-{row.required_text('index')}"
                yield name, _read_grid(row), {"layout": layout, "obstacles": obstacles, "start": start}

    def _grid_files(self) -> list[Path]:
        """Returns the downloads or the user's copies. A user's folder may hold only some of them."""
        upstream = listed_paths("data/grids/")
        files = list(dict.fromkeys(Source.listed(*_UPSTREAM, path).locate(self._path) for path in upstream))
        if self._path and Path(str(self._path)).expanduser().is_dir():
            files = [file for file in files if file.is_file()]
            if not files:
                raise InputError(f"{self._path} holds no file such as inner_random_free.jsonl. Check dataset.path.")
            if len(files) < len(upstream):
                note(f"{self._path} holds {len(files)} of GRASP's {len(upstream)} files, so scores cover only those.")
        return files

    def score(self, state: State, plan: Sequence[str]) -> float:
        return self.outcome(state, plan)["score"]

    def outcome(self, state: State, plan: Sequence[str]) -> dict[str, float]:
        played = play(state, plan)
        score = round(played.delivered - state["step_cost"] * played.steps, 9)
        return {"score": score, "energy": played.delivered, "steps": played.steps}

    def describe(self, state: State) -> str:
        diagonals = "allowed" if state["diagonals"] else "not allowed"
        row, column = state["start"]
        return (
            f"Diagonals: {diagonals}. Carry limit: {_shown_limit(state['carry_limit'])}. "
            f"Step cost: {state['step_cost']}. Start: row {row}, column {column}.\n{_shown_grid(state['grid'])}"
        )

    def example(self, state: State, *, is_basic: bool) -> str:
        if not is_basic:
            return self.describe(state)
        without_obstacles = [["." if cell == "O" else cell for cell in row] for row in state["grid"]]
        return _shown_grid(without_obstacles)

    def describe_after(self, state: State, plan: Sequence[str]) -> str:
        played = play(state, plan)
        grid = [list(row) for row in state["grid"]]
        for (row, column), change in played.change.items():
            if grid[row][column] != "A":
                energy = int(grid[row][column] == "E") + change
                grid[row][column] = "E" if energy else "."
        row, column = played.path[-1]
        return (
            f"After {played.steps} actions you are at row {row}, column {column}, carrying {played.load}, "
            f"with {played.delivered} on the start cell.\n{_shown_grid(grid)}"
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
        labels = [[_SKETCH_LABELS.get(cell, cell) for cell in row] for row in state["grid"]]
        return {"grid": labels, "path": path, "marks": marks}


def _prompted_split(case: Case) -> Literal["calibration", "test"] | None:
    """Returns a case's split under `part="prompted"`, or None if it is left out.

    IPP's baselines have the first ten grids of the inner files, in one setting. The next are to learn from.
    """
    if not _PROMPTED_TAGS.items() <= case.tags.items():
        return None
    grid_number = str(case.group).rpartition("-")[2]
    if grid_number in _PROMPTED_TEST_GRIDS:
        return "test"
    if grid_number in _PROMPTED_CALIBRATION_GRIDS:
        return "calibration"
    return None


def _read_grid(row: Row) -> Grid:
    """Reads a published grid, which is drawn with a bar on each side of a cell."""
    grid = []
    for line in row.required_text("grid").split("\n"):
        if "|" in line:
            grid.append([cell.strip() or "." for cell in line.split("|")[1:-1]])
    cells = [cell for line in grid for cell in line]
    is_square = len(grid) == SIDE and all(len(line) == SIDE for line in grid)
    if not (is_square and cells.count("A") == 1 and set(cells) <= set(".AEO")):
        raise InputError(f"{row.place} is not a GRASP grid: 11 by 11 cells of E, O or nothing, and one A. Correct it.")
    return grid


def _shown_limit(carry_limit: int) -> str:
    return "none" if carry_limit == NO_LIMIT else str(carry_limit)


def _shown_grid(grid: Sequence[Sequence[str]]) -> str:
    """Returns the grid as text, with its rows and columns numbered."""
    column_numbers = "  " + "".join(f"{number:>3}" for number in range(len(grid[0])))
    rows = [f"{number:>2}  " + "  ".join(row) for number, row in enumerate(grid)]
    return "\n".join([column_numbers, *rows])
