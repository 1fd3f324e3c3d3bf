"""Draws the held-out frontier of a cascade over the single cells."""

from pathlib import Path

from matplotlib.axes import Axes

from .cascade import Study
from .charts import chart
from .plot_parts import Label, draw_labels, set_cost_axis

FRONTIER_TITLE = "Cascades on held-out questions, over the single cells"
_FRONTIER = "best rule at each cost"
_CHOSEN = "chosen rule"
_CASCADE_COLOUR = "tab:red"
_CELL_COLOUR = "tab:blue"


def draw_frontier(axes: Axes, study: Study) -> None:
    """Plots the best rule within each budget, the chosen one, and each cell. Only the leading cells are named."""
    fit = study.fit
    cell_costs, cell_scores = zip(*fit.cells, strict=True)
    axes.plot(cell_costs, cell_scores, "o", color=_CELL_COLOUR, markersize=4, alpha=0.6)
    labels = [Label(name, cost, score, _CELL_COLOUR, "o") for name, (cost, score) in _leading_cells(study).items()]
    if fit.frontier:
        axes.plot(*zip(*fit.frontier, strict=True), ".-", color=_CASCADE_COLOUR, linewidth=1.2)
        labels.append(Label(_FRONTIER, *fit.frontier[-1], _CASCADE_COLOUR, "."))

    chosen = fit.cascade
    low, high = chosen.interval
    reach = [[max(0, chosen.score - low)], [max(0, high - chosen.score)]]
    axes.errorbar(chosen.cost, chosen.score, reach, marker="*", markersize=11, elinewidth=0.6, color=_CASCADE_COLOUR)
    labels.append(Label(_CHOSEN, chosen.cost, chosen.score, _CASCADE_COLOUR, "*"))
    set_cost_axis(axes, study.unit, [*cell_costs, chosen.cost])
    axes.set_ylabel("agreement with the reference" if study.has_reference else "score")
    draw_labels(axes, labels)


def frontier_names(study: Study) -> list[str]:
    """Returns the texts that stand beside the plot."""
    return [*_leading_cells(study), _FRONTIER, _CHOSEN]


def _leading_cells(study: Study) -> dict[str, tuple[float, float]]:
    """Returns the cost and the score of the best cell, and of the cells that are steps."""
    names = {study.best.name, *(step.name for step in study.steps)}
    return {entry.name: point for entry, point in zip(study.cells, study.fit.cells, strict=True) if entry.name in names}


def write_frontier(study: Study, path: Path) -> None:
    with chart(path, size=(7.2, 4.2)) as figure:
        figure.suptitle(FRONTIER_TITLE)
        draw_frontier(figure.add_subplot(), study)
