"""Draws a learned policy's worst plans on their grids, and its learning curve."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from thinkrun.modules.problem import world_and_state

from ..engine.cell import Cell
from ..records import PolicyVersion
from ..store.layout import VERSIONS_FOLDER, read_fit, read_versions
from .charts import chart

_MAX_PLANS_SHOWN = 6
_FILLS = {"#": "#555555", "A": "#b9d7f5", "AGENT": "#b9d7f5", "": "white"}  # by a square's label
_OTHER_FILL = "#fdeeb3"

Sketch = dict[str, Any]  # what `World.sketch` returns: a grid, a path on it, and marks


def draw_versions(cell: Cell) -> None:
    """Draws the worst plans of each version of a run's policy, and the scores of all the versions."""
    folder = cell.folder / VERSIONS_FOLDER
    fit = read_fit(cell.folder)
    versions = fit.learned["versions"] if fit else []
    for number, version in enumerate(versions):
        if sketches := _sketches(cell, version["worst"]):
            _draw_plans(sketches, folder / f"v{number}_worst.png")
    _draw_learning_curve(read_versions(cell.folder), folder / "learning_curve.png")


def _sketches(cell: Cell, trials: list[dict[str, Any]]) -> list[tuple[str, Sketch]]:
    """Returns a title and a sketch for each of the first few trials, if their world can be sketched."""
    sketches = []
    for trial in trials[:_MAX_PLANS_SHOWN]:
        instance = cell.fit_instances[trial["index"]]
        world, state = world_and_state(instance.problem)
        if sketch := world.sketch(state, json.loads(trial["plan"] or "[]")):
            outcome = "the policy failed" if trial["error"] else f"score {trial['score']:.3g}"
            sketches.append((f"{instance.id}\n{outcome}", sketch))
    return sketches


def _draw_plans(sketches: Sequence[tuple[str, Sketch]], path: Path) -> None:
    """Writes the sketches side by side, each under its title."""
    with chart(path, size=(4 * len(sketches), 4.4)) as figure:
        [row_of_axes] = figure.subplots(1, len(sketches), squeeze=False)
        for axes, (title, sketch) in zip(row_of_axes, sketches, strict=True):
            _draw_plan(axes, sketch)
            axes.set_title(title)


def _draw_plan(axes: Axes, sketch: Sketch) -> None:
    grid = sketch["grid"]
    _draw_grid(axes, grid)
    _draw_path(axes, sketch["path"])
    _draw_marks(axes, sketch["marks"])
    axes.set(xlim=(-0.5, len(grid[0]) - 0.5), ylim=(len(grid) - 0.5, -0.5), aspect="equal")


def _draw_grid(axes: Axes, grid: Sequence[Sequence[str]]) -> None:
    for row, labels in enumerate(grid):
        for column, label in enumerate(labels):
            fill = _FILLS.get(label, _OTHER_FILL)
            axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, facecolor=fill, edgecolor="#cccccc"))
            axes.text(column - 0.45, row - 0.45, label.strip("#"), va="top", fontsize=6, color="#666666")


def _draw_path(axes: Axes, path: Sequence[tuple[int, int]]) -> None:
    """Draws an arrow for each move. Later steps are shifted a little, so that a way back does not hide the way out."""
    points = []
    for step, (row, column) in enumerate(path):
        shift = 0.3 * step / len(path)
        points.append((column + shift - 0.1, row + shift - 0.1))
    for step in range(1, len(path)):
        if path[step] != path[step - 1]:
            arrow = {"arrowstyle": "->", "color": "#c0392b", "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", points[step], points[step - 1], arrowprops=arrow)


def _draw_marks(axes: Axes, marks: Sequence[tuple[int, int, str]]) -> None:
    """Writes in each square the start of the marks that fall on it."""
    by_square: dict[tuple[int, int], str] = defaultdict(str)
    for row, column, text in marks:
        by_square[row, column] += text
    for (row, column), text in by_square.items():
        axes.text(column - 0.45, row + 0.45, text[:4], va="bottom", fontsize=7, weight="bold", color="#1a5276")


def _draw_learning_curve(versions: Sequence[PolicyVersion], path: Path) -> None:
    with chart(path) as figure:
        axes = figure.subplots()
        numbers = range(len(versions))
        axes.plot(numbers, [version.train_score for version in versions], "o-", label="training")
        scores = [version.test_score for version in versions]
        intervals = [version.test_interval or (0, 0) for version in versions]
        margins = [(high - low) / 2 for low, high in intervals]
        axes.errorbar(numbers, scores, margins, fmt="s--", capsize=3, color="C1", label="test, with 95% interval")
        axes.set_xticks(numbers, [f"{n} (kept)" if version.kept else str(n) for n, version in enumerate(versions)])
        axes.set(xlabel="version", ylabel="mean score")
        axes.legend()
