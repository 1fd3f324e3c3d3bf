"""A plan drawn on its grid, and a policy's learning curve."""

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

_FILLS = {"#": "#555555", "A": "#b9d7f5", "AGENT": "#b9d7f5", "": "white"}


def draw_versions(cell: Cell) -> None:
    folder, fit = cell.folder / VERSIONS_FOLDER, read_fit(cell.folder)
    for number, version in enumerate(fit.learned["versions"] if fit else ()):
        if sketches := _sketches(cell, version["worst"]):
            _draw_plans(sketches, folder / f"v{number}_worst.png")
    _draw_learning_curve(read_versions(cell.folder), folder / "learning_curve.png")


def _sketches(cell: Cell, trials: list[dict[str, Any]]) -> list[tuple[str, dict[str, Any]]]:
    sketches = []
    for trial in trials[:6]:
        instance = cell.fit_instances[trial["index"]]
        world, state = world_and_state(instance.problem)
        if sketch := world.sketch(state, json.loads(trial["plan"] or "[]")):
            outcome = "the policy failed" if trial["error"] else f"score {trial['score']:.3g}"
            sketches.append((f"{instance.id}\n{outcome}", sketch))
    return sketches


def _draw_plans(sketches: Sequence[tuple[str, dict[str, Any]]], path: Path) -> None:
    """Each is a title and a World's sketch."""
    with chart(path, size=(4 * len(sketches), 4.4)) as figure:
        for axes, (title, sketch) in zip(figure.subplots(1, len(sketches), squeeze=False)[0], sketches, strict=True):
            _draw_plan(axes, sketch)
            axes.set_title(title)


def _draw_plan(axes: Axes, sketch: dict[str, Any]) -> None:
    grid, path = sketch["grid"], sketch["path"]
    for row, labels in enumerate(grid):
        for column, label in enumerate(labels):
            fill = _FILLS.get(label, "#fdeeb3")
            axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, facecolor=fill, edgecolor="#cccccc"))
            axes.text(column - 0.45, row - 0.45, label.strip("#"), va="top", fontsize=6, color="#666666")
    # Later steps are shifted a little, so that a way back does not hide the way out.
    points = [
        (column + 0.3 * step / len(path) - 0.1, row + 0.3 * step / len(path) - 0.1)
        for step, (row, column) in enumerate(path)
    ]
    for step in range(1, len(path)):
        if path[step] != path[step - 1]:
            axes.annotate(
                "",
                points[step],
                points[step - 1],
                arrowprops={"arrowstyle": "->", "color": "#c0392b", "shrinkA": 0, "shrinkB": 0},
            )
    marks: dict[tuple[int, int], str] = defaultdict(str)
    for row, column, text in sketch["marks"]:
        marks[row, column] += text
    for (row, column), text in marks.items():
        axes.text(column - 0.45, row + 0.45, text[:4], va="bottom", fontsize=7, weight="bold", color="#1a5276")
    axes.set(xlim=(-0.5, len(grid[0]) - 0.5), ylim=(len(grid) - 0.5, -0.5), aspect="equal")


def _draw_learning_curve(versions: Sequence[PolicyVersion], path: Path) -> None:
    with chart(path) as figure:
        axes, numbers = figure.subplots(), range(len(versions))
        axes.plot(numbers, [version.train_score for version in versions], "o-", label="training")
        scores = [version.test_score for version in versions]
        margins = [(v.test_interval[1] - v.test_interval[0]) / 2 if v.test_interval else 0 for v in versions]
        axes.errorbar(numbers, scores, margins, fmt="s--", capsize=3, color="C1", label="test, with 95% interval")
        axes.set_xticks(numbers, [f"{n} (kept)" if version.kept else str(n) for n, version in enumerate(versions)])
        axes.set(xlabel="version", ylabel="mean score")
        axes.legend()
