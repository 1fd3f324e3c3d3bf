"""GRASP on seeded grids that follow the published ones' statistics."""

import itertools
import math
import random
from collections.abc import Iterator

from pydantic import PositiveInt, validate_call

from .grasp import SIDE, Grasp, Grid, Wording
from .grasp_rules import Cell

_KINDS = list(
    itertools.product(("inner", "outer"), ("block", "free"), ("random", "upDown", "leftRight", "cluster", "spiral"))
)
_CELLS = list(itertools.product(range(SIDE), range(SIDE)))


class GeneratedGrasp(Grasp):
    @validate_call
    def __init__(self, grids: PositiveInt, data_seed: int, wording: Wording = None) -> None:
        super().__init__(wording=wording)
        self._count, self._data_seed = grids, data_seed

    def _grids(self) -> Iterator[tuple[str, Grid, dict[str, str]]]:
        for index in range(self._count):
            draw = random.Random(f"grasp {self._data_seed} {index}")
            start, obstacles, layout = _KINDS[index % len(_KINDS)]
            cells = dict.fromkeys(_energy(draw, layout), "E")
            cells |= {cell: "O" for cell in _CELLS if obstacles == "block" and draw.random() < 0.1}
            starts = [cell for cell in _CELLS if all(3 <= axis <= 7 for axis in cell) == (start == "inner")]
            cells[draw.choice(starts)] = "A"
            grid = [[cells.get((row, column), ".") for column in range(SIDE)] for row in range(SIDE)]
            yield str(index), grid, {"layout": layout, "obstacles": obstacles, "start": start}


def _energy(draw: random.Random, layout: str) -> list[Cell]:
    if layout == "cluster":
        centres = draw.choices(_CELLS, k=draw.randint(3, 5))
        return [cell for cell in _CELLS if any(math.dist(cell, centre) < 1.5 for centre in centres)]
    if layout == "spiral":
        # The published formula is unknown. This one winds out from the centre over about as many cells.
        phase, growth = draw.uniform(0, math.tau), draw.uniform(0.4, 0.5)
        angles = [step / 6 for step in range(80)]
        return [
            (round(5 + growth * a * math.sin(a + phase)), round(5 + growth * a * math.cos(a + phase))) for a in angles
        ]
    if layout == "random":
        share = draw.uniform(0.3, 0.7)
        return [cell for cell in _CELLS if draw.random() < share]
    # As in the published grids, and against the names, upDown splits the columns.
    share, axis = draw.uniform(0.3, 0.4) + draw.choice((0, 0.3)), int(layout == "upDown")
    return [cell for cell in _CELLS if draw.random() < (share if cell[axis] <= 5 else 1 - share)]
