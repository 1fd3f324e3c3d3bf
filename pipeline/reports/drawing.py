"""Draws each kind of panel in the report's plots. `plots` chooses the data."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..figures.series import Series
from .curves import Curve
from .panels import Entry
from .plot_parts import Label, Palette, draw_labels, set_cost_axis, wrapped

_MAX_READABLE_LINES = 8
_MODEL_MARKERS = "os^Dv*Ph<>"
_ELIMINATED_MARKER = "x"

Shares = dict[str, dict[str, float]]  # by strategy, then by kind
Line = list[tuple[str, float]]  # a figure for each value of a tag
BudgetLine = list[tuple[int, Series]]  # a series for each value of a loop budget
CurveLine = tuple[Curve, str]  # a curve, and which of its figures to draw: "maj" or "pass"


def point_name(entry: Entry, unit: str) -> str:
    """Returns a cell's name in the plot of costs, with anything that qualifies its point."""
    remarks = []
    if entry.series.eliminated:
        remarks.append("dropped")
    if entry.series.gaps:
        remarks.append("errors")
    if entry.series.use(unit) is None:
        remarks.append("cost unknown")
    return f"{entry.name} ({', '.join(remarks)})" if remarks else entry.name


def curve_name(curve: Curve, figure: str) -> str:
    """Returns a name such as `cot maj@8`."""
    return f"{curve.strategy} {figure}@{curve.points[-1].k}"


def draw_costs(unit: str, palette: Palette, axes: Axes, entries: Sequence[Entry]) -> None:
    """Plots score against cost. A colour is a strategy and a shape a model.

    A cell with errors stands at the low end of its range, and one whose cost is unknown is a line across.
    """
    priced = []
    unpriced = []
    for entry in entries:
        cost = entry.series.use(unit)
        if cost is None:
            unpriced.append(entry)
        else:
            priced.append((cost, entry))
    front = _pareto_front([(cost, entry.series.least) for cost, entry in priced if not entry.series.eliminated])
    axes.plot(*zip(*front, strict=True), drawstyle="steps-post", color="grey", linestyle=":")
    models = list(dict.fromkeys(entry.model for _, entry in priced))
    labels: list[Label] = []
    for cost, entry in priced:
        marker = _MODEL_MARKERS[models.index(entry.model) % len(_MODEL_MARKERS)]
        if entry.series.eliminated:
            marker = _ELIMINATED_MARKER
        label = Label(point_name(entry, unit), cost, entry.series.least, palette[entry.strategy], marker)
        _draw_point(axes, label, entry.series, drawn=labels)
        labels.append(label)
    set_cost_axis(axes, unit, [cost for cost, _ in priced])
    for entry in unpriced:
        colour = palette[entry.strategy]
        axes.axhline(entry.series.least, color=colour, linestyle="--", linewidth=0.8)
        _, right_edge = axes.get_xlim()
        labels.append(Label(point_name(entry, unit), right_edge, entry.series.least, colour))
    axes.set_ylabel("score, with 95% interval")
    draw_labels(axes, labels)


def _pareto_front(points: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """Returns the points of cost and score that score more than every cheaper one."""
    front: list[tuple[float, float]] = []
    best_score = -math.inf
    for cost, score in sorted(points, key=lambda point: (point[0], -point[1])):
        if score > best_score:
            front.append((cost, score))
            best_score = score
    return front


def _draw_point(axes: Axes, point: Label, series: Series, drawn: Sequence[Label]) -> None:
    """Draws a mark with its interval. One that would hide marks already drawn is a ring around them."""
    covered = sum(math.isclose(other.x, point.x, rel_tol=0.02) and abs(other.y - point.y) < 0.005 for other in drawn)
    style: dict[str, Any] = {
        "marker": point.marker,
        "markersize": 5 + 4 * covered,
        "fillstyle": "none" if covered else "full",
    }
    axes.errorbar(point.x, point.y, _error_bars([series]), elinewidth=0.6, color=point.colour, **style)


def _error_bars(all_series: Sequence[Series]) -> list[list[float]]:
    """Returns how far each interval reaches below its score, and how far above."""
    below = []
    above = []
    for series in all_series:
        score = series.least
        low, high = series.interval or (score, score)
        below.append(max(0, score - low))
        above.append(max(0, high - score))
    return [below, above]


def draw_curves(unit: str, palette: Palette, axes: Axes, lines: Sequence[CurveLine]) -> None:
    """Plots maj@k as solid lines and pass@k as dashed ones, against the cost of k samples."""
    labels = []
    all_costs = []
    for curve, figure in lines:
        colour = palette[curve.strategy]
        costs = [point.use[unit] or 0 for point in curve.points]
        if figure == "maj":
            scores = [point.vote.score or 0 for point in curve.points]
            style = "o-"
        else:
            scores = [point.best.score or 0 for point in curve.points]
            style = ".--"
        axes.plot(costs, scores, style, color=colour, markersize=4, linewidth=1.2)
        labels.append(Label(curve_name(curve, figure), costs[-1], scores[-1], colour))
        all_costs += costs
    set_cost_axis(axes, unit, all_costs)
    axes.set_ylabel("score at k = 1, 2, 4 ...")
    draw_labels(axes, labels)


def draw_budgets(palette: Palette, axes: Axes, lines: dict[str, BudgetLine]) -> None:
    """Plots score against a loop budget."""
    labels = []
    for name, line in lines.items():
        budgets, all_series = zip(*line, strict=True)
        scores = [series.least for series in all_series]
        colour = palette[name]
        axes.errorbar(budgets, scores, _error_bars(all_series), fmt="o-", elinewidth=0.6, capsize=3, color=colour)
        labels.append(Label(name, budgets[-1], scores[-1], colour))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="budget", ylabel="score, with 95% interval")
    draw_labels(axes, labels)


def draw_levels(y_label: str, palette: Palette, axes: Axes, lines: dict[str, Line]) -> None:
    """Plots a figure against the level of the instances, or a heatmap if there are too many lines to follow."""
    axes.set_xlabel("level")
    if len(lines) > _MAX_READABLE_LINES:
        draw_heatmap(axes, lines)
        return
    levels = list(dict.fromkeys(level for line in lines.values() for level, _ in line))
    labels = []
    for name, line in lines.items():
        positions = [levels.index(level) for level, _ in line]
        values = [value for _, value in line]
        axes.plot(positions, values, "o-", alpha=0.85, markersize=4, color=palette[name])
        labels.append(Label(name, positions[-1], values[-1], palette[name]))
    axes.set_xticks(range(len(levels)), [wrapped(level, 10) for level in levels])
    axes.set_ylabel(y_label)
    draw_labels(axes, labels)


def draw_heatmap(axes: Axes, lines: dict[str, Line]) -> None:
    """Draws a grid of strategies and a tag's values. The longer side runs down, where there is room."""
    strategies = list(lines)
    subjects = list(dict.fromkeys(subject for line in lines.values() for subject, _ in line))
    grid = [[dict(line).get(subject, math.nan) for line in lines.values()] for subject in subjects]
    if len(strategies) > len(subjects):
        down = strategies
        across = subjects
        grid = [list(row) for row in zip(*grid, strict=True)]
    else:
        down = subjects
        across = strategies
    scores = [score for line in lines.values() for _, score in line]
    low = min(0, *scores)
    high = max(1, *scores)
    axes.pcolormesh(grid, cmap="Blues", vmin=low, vmax=high)
    dark_from = low + 0.6 * (high - low)
    font_size = 9 if len(across) < 8 else 6
    for y, row in enumerate(grid):
        for x, score in enumerate(row):
            colour = "white" if score > dark_from else "black"
            text = "" if math.isnan(score) else f"{score:.2f}"
            axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=colour, fontsize=font_size)
    axes.set_xticks([x + 0.5 for x in range(len(across))], list(map(wrapped, across)), rotation=35, ha="right")
    axes.set_yticks([y + 0.5 for y in range(len(down))], list(map(wrapped, down)))
    axes.invert_yaxis()


def draw_bars(x_label: str, palette: Palette, axes: Axes, shares: Shares) -> None:
    """Draws a stacked bar for each strategy, with gains to the right of zero and losses to the left."""
    right_ends = dict.fromkeys(shares, 0.0)
    left_ends = dict.fromkeys(shares, 0.0)
    for kind in dict.fromkeys(kind for kinds in shares.values() for kind in kinds):
        widths = []
        starts = []
        for name, kinds in shares.items():
            width = kinds.get(kind, 0)
            ends = right_ends if width >= 0 else left_ends
            widths.append(width)
            starts.append(ends[name])
            ends[name] += width
        axes.barh(range(len(shares)), widths, left=starts, color=palette[kind], label=wrapped(kind))
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set_yticks(range(len(shares)), list(map(wrapped, shares)))
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set(xlabel=x_label, ylim=(len(shares) - 0.4, -0.6))
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, handlelength=1)
