"""The grid of a sweep: the values of each key, and every combination of them."""

import itertools
from collections.abc import Iterable

from hydra.core.override_parser.types import Override

from ..errors import InputError
from .groups import choices

MAX_CELLS = 10_000

Axes = dict[str, list[str]]  # the values of each key, spelled as in an override
Point = dict[str, str]  # one value for each key, which makes one cell


def axes_of(overrides: Iterable[Override]) -> Axes:
    """Returns the values that the overrides give each key. The last override of a key wins."""
    axes: Axes = {}
    for override in overrides:
        if override.is_sweep_override():
            # A range may be huge, and one value too many is enough for the sweep to be refused.
            values = list(itertools.islice(override.sweep_string_iterator(), MAX_CELLS + 1))
        else:
            values = [override.get_value_element_as_str()]
        axes[override.get_key_element()] = values
    return axes


def points_of(axes: Axes) -> list[Point]:
    """Returns each combination of the axes' values."""
    combinations = list(itertools.islice(itertools.product(*axes.values()), MAX_CELLS + 1))
    check_sweep_size(len(combinations))
    points = [dict(zip(axes, values, strict=True)) for values in combinations]
    if "file" in axes.get("dataset", ()):
        return _without_path_for_benchmarks(points)
    return points


def _without_path_for_benchmarks(points: list[Point]) -> list[Point]:
    """Takes `dataset.path` from the points of built-in datasets, and drops the duplicates that this makes.

    In a sweep that has `dataset=file`, a path is the user's own file, and no copy of a benchmark.
    """
    benchmarks = choices("dataset", None).keys() - {"file"}
    for point in points:
        if point["dataset"] in benchmarks:
            point.pop("dataset.path", None)
    distinct = {tuple(point.items()): point for point in points}
    return list(distinct.values())


def check_sweep_size(cell_count: int) -> None:
    if cell_count > MAX_CELLS:
        raise InputError(
            f"This sweep has more than {MAX_CELLS:,} cells, counting each repeat. Split it into several commands."
        )
