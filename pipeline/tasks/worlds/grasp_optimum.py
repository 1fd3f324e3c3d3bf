"""The best possible plan for a GRASP instance.

A plan is a series of round trips, each taking some units and ending in a DROP at the start. Dropping elsewhere never
helps: two trips that hand a unit over can swap their halves instead. So the search is over the order in which units
are taken, with shortest paths between them.
"""

import itertools
import json
import operator
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from thinkrun.modules.world import State

from .grasp_rules import MOVE_NAMES, is_free, moves_of

Trips = list[list[int]]  # units, by their number in the search


def optimal_plan(state: State) -> list[str]:
    plans = _shortest_plans(json.dumps({**state, "step_cost": None}, separators=(",", ":")))
    return list(max(enumerate(plans), key=lambda pair: round(pair[0] - state["step_cost"] * len(pair[1]), 9))[1])


@lru_cache(maxsize=64)
def _shortest_plans(setting: str) -> list[tuple[str, ...]]:
    """For each number of units from 0, whatever a step costs. A number that does not fit rules out all above it."""
    search, plans = _Search(json.loads(setting)), [tuple[str, ...]()]
    while trips := search.fewest_steps(len(plans)):
        plans.append(tuple(search.actions(trips)))
    return plans


class _Search:
    def __init__(self, state: State) -> None:
        grid, self._max_steps, self._limit = state["grid"], state["max_actions"], state["carry_limit"]
        self._cells = [
            cell for cell in itertools.product(range(len(grid)), range(len(grid[0]))) if is_free(grid, *cell)
        ]
        self._apart = _distances(np.array(self._cells), len(moves_of(state)) == 8, self._max_steps)
        self._home = self._cells.index((state["start"][0], state["start"][1]))
        in_reach = 2 * self._apart[self._home] + 2 <= self._max_steps
        units = [
            index for index, (row, column) in enumerate(self._cells) if grid[row][column] == "E" and in_reach[index]
        ]
        # Stop 0 is the start; the others are units.
        self._stops = [self._home, *units]
        between = self._apart[np.ix_(self._stops, self._stops)]
        self._between: list[list[int]] = between.tolist()
        self._legs = between + 1
        np.fill_diagonal(self._legs, self._max_steps + 1)
        self._bounds: dict[tuple[int, int], list[int]] = {}
        self._next: dict[tuple[int, int, int], list[tuple[int, int]]] = {}

    def fewest_steps(self, units: int) -> Trips | None:
        """Iterative deepening, from the bound."""
        if units < len(self._stops):
            for steps in range(self._bound(units, 0)[0], self._max_steps + 1):
                if (stops := self._visit(0, units, 0, steps, 0, set())) is not None:
                    return [list(trip) for is_trip, trip in itertools.groupby(stops, bool) if is_trip]
        return None

    def _bound(self, wanted: int, load: int) -> list[int]:
        """From each stop, the fewest steps to deliver `wanted` more units, if a unit could be taken again later."""
        if (wanted, load) not in self._bounds:
            ways = []
            if load:
                ways.append(self._legs[:, 0] + self._bound(wanted, 0)[0])
            if wanted and load < self._limit:
                ways.append((self._legs[:, 1:] + self._bound(wanted - 1, self._loaded(load))[1:]).min(axis=1))
            self._bounds[wanted, load] = np.min(ways, axis=0).tolist() if ways else [0]
        return self._bounds[wanted, load]

    def _loaded(self, load: int) -> int:
        """Under a limit that cannot be reached, all that matters is that there is a load."""
        return load + 1 if self._limit < self._max_steps else 1

    def _options(self, stop: int, wanted: int, load: int) -> list[tuple[int, int]]:
        """Each next stop with the bound on going through it, the most promising first."""
        if (key := (stop, wanted, load)) not in self._next:
            options, legs = [], self._between[stop]
            if wanted and load < self._limit:
                bounds = self._bound(wanted - 1, self._loaded(load))
                through = enumerate(map(operator.add, legs, bounds))
                options = [
                    (steps + 1, unit) for unit, steps in through if steps < self._max_steps and unit not in (0, stop)
                ]
            # With no limit, an early DROP only wastes a step.
            if load and (not wanted or self._limit < self._max_steps):
                options.append((legs[0] + 1 + self._bound(wanted, 0)[0], 0))
            self._next[key] = sorted(options)
        return self._next[key]

    def _visit(
        self, stop: int, wanted: int, load: int, steps: int, taken: int, failed: set[tuple[int, ...]]
    ) -> list[int] | None:
        """The remaining stops of a plan within `steps`. `taken` has a bit for each unit."""
        if not wanted and not load:
            return []
        if (key := (stop, load, steps, taken)) in failed:
            return None
        for bound, following in self._options(stop, wanted, load):
            if bound > steps:
                break
            left = steps - self._between[stop][following] - 1
            if not following:
                rest = self._visit(0, wanted, 0, left, taken, failed)
            elif not taken >> following & 1:
                rest = self._visit(following, wanted - 1, self._loaded(load), left, taken | 1 << following, failed)
            else:
                continue
            if rest is not None:
                return [following, *rest]
        failed.add(key)
        return None

    def actions(self, trips: Trips) -> Iterator[str]:
        here = self._home
        for stop in (stop for trip in trips for stop in (*trip, 0)):
            to_goal = self._apart[self._stops[stop]]
            while to_goal[here]:
                nearer = int(np.argmax((self._apart[here] == 1) & (to_goal < to_goal[here])))
                (row, column), (next_row, next_column) = self._cells[here], self._cells[nearer]
                yield MOVE_NAMES[next_row - row, next_column - column]
                here = nearer
            yield "TAKE" if stop else "DROP"


def _distances(cells: np.ndarray, diagonals: bool, beyond: int) -> np.ndarray:
    """Between all pairs of free cells. `beyond` stands for no way, or one too long for any round trip."""
    rows, columns = (np.abs(np.subtract.outer(axis, axis)) for axis in cells.T.astype(np.int16))
    step = ((np.maximum(rows, columns) if diagonals else rows + columns) <= 1).astype(np.float32)
    reached, distances = np.eye(len(cells), dtype=np.float32), np.zeros(step.shape, dtype=np.int16)
    for _ in range(beyond // 2):
        distances += reached == 0
        reached = np.minimum(reached @ step, 1)
    return np.where(reached == 0, beyond, distances)
