"""Finds the best possible plan for a GRASP instance.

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

from .grasp_rules import MOVE_NAMES, is_free

Trips = list[list[int]]  # the stops of each round trip

# The search numbers its stops. This one is the start, and the others are the units of energy within reach.
_START = 0


def optimal_plan(state: State) -> list[str]:
    """Returns a plan with the highest score. Of equals, it is the one that delivers least."""
    # Without the step cost, settings that differ only in it share one search.
    plans = _shortest_plans(json.dumps({**state, "step_cost": None}, separators=(",", ":")))
    scores = [round(units - state["step_cost"] * len(plan), 9) for units, plan in enumerate(plans)]
    return list(plans[scores.index(max(scores))])


@lru_cache(maxsize=64)
def _shortest_plans(state_json: str) -> list[tuple[str, ...]]:
    """Returns the shortest plan for each number of units from 0. A number that does not fit rules out all above it."""
    search = _Search(json.loads(state_json))
    plans: list[tuple[str, ...]] = [()]
    while trips := search.shortest_trips(units=len(plans)):
        plans.append(tuple(search.actions(trips)))
    return plans


class _Search:
    """A search by iterative deepening for the fewest steps that deliver a number of units.

    In its methods, `wanted` is the number of units still to take, and `load` the number being carried.
    """

    def __init__(self, state: State) -> None:
        grid = state["grid"]
        self._max_steps = state["max_actions"]
        self._carry_limit = state["carry_limit"]
        self._limit_can_bind = self._carry_limit < self._max_steps

        # A cell is known by its index in this list.
        all_cells = itertools.product(range(len(grid)), range(len(grid[0])))
        self._cells = [cell for cell in all_cells if is_free(grid, *cell)]
        self._cell_distances = _distances(np.array(self._cells), bool(state["diagonals"]), self._max_steps)
        start_cell = self._cells.index((state["start"][0], state["start"][1]))
        # A unit is in reach if the way there and back fits, with a TAKE and a DROP.
        in_reach = 2 * self._cell_distances[start_cell] + 2 <= self._max_steps
        self._stop_cells = [start_cell]
        for index, (row, column) in enumerate(self._cells):
            if grid[row][column] == "E" and in_reach[index]:
                self._stop_cells.append(index)

        stop_distances = self._cell_distances[np.ix_(self._stop_cells, self._stop_cells)]
        self._stop_distances: list[list[int]] = stop_distances.tolist()
        # A leg is the way to a stop, and the TAKE or DROP there. No leg leads from a stop to itself.
        self._leg_steps = stop_distances + 1
        np.fill_diagonal(self._leg_steps, self._max_steps + 1)
        self._bounds_cache: dict[tuple[int, int], list[int]] = {}
        self._next_stops_cache: dict[tuple[int, int, int], list[tuple[int, int]]] = {}

    def shortest_trips(self, units: int) -> Trips | None:
        """Returns the trips that deliver this many units in the fewest steps, or None if that cannot be done."""
        if units >= len(self._stop_cells):
            return None
        fewest_possible = self._lower_bounds(units, 0)[_START]
        for steps in range(fewest_possible, self._max_steps + 1):
            stops = self._visit(_START, wanted=units, load=0, steps=steps, taken=0, failed=set())
            if stops is not None:
                runs = itertools.groupby(stops, key=lambda stop: stop == _START)
                return [list(trip) for is_start, trip in runs if not is_start]
        return None

    def actions(self, trips: Trips) -> Iterator[str]:
        """Yields the actions that make these trips."""
        cell = self._stop_cells[_START]
        for trip in trips:
            for stop in (*trip, _START):
                yield from self._moves_between(cell, self._stop_cells[stop])
                yield "DROP" if stop == _START else "TAKE"
                cell = self._stop_cells[stop]

    def _moves_between(self, cell: int, goal: int) -> Iterator[str]:
        to_goal = self._cell_distances[goal]
        while cell != goal:
            is_nearer_neighbour = (self._cell_distances[cell] == 1) & (to_goal < to_goal[cell])
            next_cell = int(np.argmax(is_nearer_neighbour))
            row, column = self._cells[cell]
            next_row, next_column = self._cells[next_cell]
            yield MOVE_NAMES[next_row - row, next_column - column]
            cell = next_cell

    def _lower_bounds(self, wanted: int, load: int) -> list[int]:
        """Returns for each stop the fewest steps to finish from there, if a unit could be taken again later."""
        key = (wanted, load)
        if key not in self._bounds_cache:
            alternatives = []
            if load:
                drop_next = self._leg_steps[:, _START] + self._lower_bounds(wanted, 0)[_START]
                alternatives.append(drop_next)
            if wanted and load < self._carry_limit:
                from_each_unit = self._lower_bounds(wanted - 1, self._load_after_take(load))[1:]
                take_next = (self._leg_steps[:, 1:] + from_each_unit).min(axis=1)
                alternatives.append(take_next)
            # With nothing to take or drop, the agent is at the start and has finished.
            self._bounds_cache[key] = np.min(alternatives, axis=0).tolist() if alternatives else [0]
        return self._bounds_cache[key]

    def _load_after_take(self, load: int) -> int:
        """Returns the new load. Under a limit that cannot be reached, all that matters is that there is one."""
        return load + 1 if self._limit_can_bind else 1

    def _next_stops(self, stop: int, wanted: int, load: int) -> list[tuple[int, int]]:
        """Returns pairs of a lower bound on the steps to finish and a next stop, the most promising first."""
        key = (stop, wanted, load)
        if key not in self._next_stops_cache:
            distances = self._stop_distances[stop]
            candidates = []
            if wanted and load < self._carry_limit:
                bounds = self._lower_bounds(wanted - 1, self._load_after_take(load))
                for unit, steps in enumerate(map(operator.add, distances, bounds)):
                    if steps < self._max_steps and unit != _START and unit != stop:
                        candidates.append((steps + 1, unit))
            # With no limit, an early DROP only wastes a step.
            if load and (not wanted or self._limit_can_bind):
                steps = distances[_START] + 1 + self._lower_bounds(wanted, 0)[_START]
                candidates.append((steps, _START))
            self._next_stops_cache[key] = sorted(candidates)
        return self._next_stops_cache[key]

    def _visit(
        self, stop: int, wanted: int, load: int, steps: int, taken: int, failed: set[tuple[int, ...]]
    ) -> list[int] | None:
        """Returns the remaining stops of a plan within `steps`, or None if there is none.

        `taken` has a bit for each unit, and `failed` remembers the positions that led nowhere.
        """
        if not wanted and not load:
            return []
        position = (stop, load, steps, taken)
        if position in failed:
            return None
        for bound, next_stop in self._next_stops(stop, wanted, load):
            if bound > steps:
                break
            steps_left = steps - self._stop_distances[stop][next_stop] - 1
            bit = 1 << next_stop
            if next_stop == _START:
                later_stops = self._visit(_START, wanted, 0, steps_left, taken, failed)
            elif taken & bit:
                continue
            else:
                new_load = self._load_after_take(load)
                later_stops = self._visit(next_stop, wanted - 1, new_load, steps_left, taken | bit, failed)
            if later_stops is not None:
                return [next_stop, *later_stops]
        failed.add(position)
        return None


def _distances(cells: np.ndarray, diagonals: bool, max_steps: int) -> np.ndarray:
    """Returns the number of moves between all pairs of free cells.

    `max_steps` stands for no way, or one too long for any round trip.
    """
    rows, columns = cells.T.astype(np.int16)
    rows_apart = np.abs(np.subtract.outer(rows, rows))
    columns_apart = np.abs(np.subtract.outer(columns, columns))
    apart = np.maximum(rows_apart, columns_apart) if diagonals else rows_apart + columns_apart
    within_one_move = (apart <= 1).astype(np.float32)
    # This is a breadth-first search from every cell at once. A pair gains 1 for each round that it is not reached.
    reached = np.eye(len(cells), dtype=np.float32)
    distances = np.zeros(within_one_move.shape, dtype=np.int16)
    for _ in range(max_steps // 2):
        distances += reached == 0
        reached = np.minimum(reached @ within_one_move, 1)
    return np.where(reached == 0, max_steps, distances)
