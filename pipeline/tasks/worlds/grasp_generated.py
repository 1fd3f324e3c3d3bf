"""GRASP on seeded grids that follow the published ones' statistics."""

import itertools
import math
import random
from collections.abc import Iterator

from pydantic import PositiveInt, validate_call

from .grasp import SIDE, Grasp, Grid, Wording
from .grasp_rules import Cell

_STARTS = ("inner", "outer")
_OBSTACLES = ("block", "free")
_LAYOUTS = ("random", "upDown", "leftRight", "cluster", "spiral")
_KINDS = list(itertools.product(_STARTS, _OBSTACLES, _LAYOUTS))
_CELLS = list(itertools.product(range(SIDE), range(SIDE)))
_CENTRE = SIDE // 2
_INNER = range(3, 8)  # the rows and columns of an inner start
_OBSTACLE_SHARE = 0.1


class GeneratedGrasp(Grasp):
    """GRASP on a number of generated `grids`, which take the kinds of the published files in turn."""

    @validate_call
    def __init__(self, grids: PositiveInt, data_seed: int, wording: Wording = None) -> None:
        super().__init__(wording=wording)
        self._count = grids
        self._data_seed = data_seed

    def _grids(self) -> Iterator[tuple[str, Grid, dict[str, str]]]:
        for index in range(self._count):
            rng = random.Random(f"grasp {self._data_seed} {index}")
            start, obstacles, layout = _KINDS[index % len(_KINDS)]
            grid = _random_grid(rng, start, obstacles, layout)
            yield str(index), grid, {"layout": layout, "obstacles": obstacles, "start": start}


def _random_grid(rng: random.Random, start: str, obstacles: str, layout: str) -> Grid:
    """Places the energy, then the obstacles, then the start. Each replaces what was on its cell."""
    contents = dict.fromkeys(_energy_cells(rng, layout), "E")
    if obstacles == "block":
        for cell in _CELLS:
            if rng.random() < _OBSTACLE_SHARE:
                contents[cell] = "O"
    possible_starts = [cell for cell in _CELLS if _region_of(cell) == start]
    contents[rng.choice(possible_starts)] = "A"
    return [[contents.get((row, column), ".") for column in range(SIDE)] for row in range(SIDE)]


def _region_of(cell: Cell) -> str:
    row, column = cell
    return "inner" if row in _INNER and column in _INNER else "outer"


def _energy_cells(rng: random.Random, layout: str) -> list[Cell]:
    if layout == "cluster":
        centres = rng.choices(_CELLS, k=rng.randint(3, 5))
        # A centre's eight neighbours are nearer than 1.5.
        return [cell for cell in _CELLS if any(math.dist(cell, centre) < 1.5 for centre in centres)]
    if layout == "spiral":
        return _spiral(rng)
    if layout == "random":
        share = rng.uniform(0.3, 0.7)
        return [cell for cell in _CELLS if rng.random() < share]
    # As in the published grids, and against the names, upDown splits the columns.
    return _uneven_halves(rng, axis=1 if layout == "upDown" else 0)


def _spiral(rng: random.Random) -> list[Cell]:
    """Returns cells that wind out from the centre. The published formula is unknown; this covers about as many."""
    phase = rng.uniform(0, math.tau)
    growth = rng.uniform(0.4, 0.5)
    cells = []
    for step in range(80):
        angle = step / 6
        radius = growth * angle
        row = round(_CENTRE + radius * math.sin(angle + phase))
        column = round(_CENTRE + radius * math.cos(angle + phase))
        cells.append((row, column))
    return cells


def _uneven_halves(rng: random.Random, axis: int) -> list[Cell]:
    """Returns random cells that fill 30 to 40% of one half of the grid, and 60 to 70% of the other."""
    first_half_share = rng.uniform(0.3, 0.4) + rng.choice((0, 0.3))
    cells = []
    for cell in _CELLS:
        share = first_half_share if cell[axis] <= _CENTRE else 1 - first_half_share
        if rng.random() < share:
            cells.append(cell)
    return cells
