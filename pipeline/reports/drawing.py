"""How each kind of panel is drawn. Points and lines are named beside the axes, so that no legend has to be matched."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from ..text import printable
from .curves import Curve
from .formats import cost_scale
from .panels import Entry
from .pooling import Series

LINE_INCHES = 0.15
_MAX_READABLE_LINES = 8
_MARKERS = "os^Dv*Ph<>"

Shares = dict[str, dict[str, float]]  # by strategy, then by kind
Line = list[tuple[str, float]]


class Label(NamedTuple):
    """Of the point at `x` and `y`, whose colour and marker it repeats."""

    text: str
    x: float
    y: float
    colour: Any
    marker: str = ""


@dataclass
class Palette:
    """A name keeps its colour from panel to panel."""

    colours: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        count = len(self.colours)
        return self.colours.setdefault(name, colormaps["tab20b" if count % 30 >= 10 else "tab10"](_shade(count % 30)))


def _shade(number: int) -> int:
    """tab20b has five hues in four shades each."""
    return number if number < 10 else (number - 10) % 5 * 4 + (number - 10) // 5


def short(text: str, width: int = 22) -> str:
    return textwrap.fill(printable(text)[: 4 * width], width)


def _name(axes: Axes, labels: Sequence[Label]) -> None:
    """In a column at the right, each as near to its point's height as the others allow."""
    (low, high), ordered = axes.get_ylim(), sorted(labels, key=lambda label: (label.y, -label.x))
    line = LINE_INCHES / (axes.get_position().height * axes.figure.bbox.height / axes.figure.dpi)
    halves = [line * (short(text).count("\n") + 1) / 2 for text, *_ in ordered]
    heights, edge = [], 0.0
    for label, half in zip(ordered, halves, strict=True):
        heights.append(max((label.y - low) / (high - low), edge + half))
        edge = heights[-1] + half
    edge = 1.0
    axes.spines["right"].set(visible=True, color="0.85")
    for (text, x, y, colour, marker), half, height in reversed(list(zip(ordered, halves, heights, strict=True))):
        edge = (height := min(height, edge - half)) - half
        leader = {"arrowstyle": "-", "color": "0.75", "linewidth": 0.6}
        axes.annotate("", (x, y), (1.05, height), textcoords="axes fraction", arrowprops=leader)
        axes.plot(1.05, height, marker=marker, color=colour, markersize=5, transform=axes.transAxes, clip_on=False)
        axes.annotate(short(text), (1.05, height), (6, 0), "axes fraction", "offset points", va="center")


def _cost_axis(axes: Axes, unit: str, costs: Sequence[float]) -> None:
    is_log = min(costs) > 0 and max(costs) > 10 * min(costs)
    if is_log:
        axes.set_xscale("log")
        steps = (1,) if max(costs) > 100 * min(costs) else (1, 3)
        axes.xaxis.set(major_locator=LogLocator(subs=steps), minor_formatter=NullFormatter())
    else:
        axes.set_xlim(left=-0.03 * max(costs) or None)
        axes.xaxis.set_major_locator(MaxNLocator(4))
    label, factor = cost_scale(unit)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _brief(factor * x)))
    axes.set_xlabel(f"{label}, {'log' if is_log else 'linear'} scale", loc="left")


def _brief(number: float) -> str:
    return f"{number / 1e6:g}M" if number >= 1e6 else f"{number / 1e3:g}k" if number >= 1e4 else f"{number:g}"


def point_name(entry: Entry, unit: str) -> str:
    series = entry.series
    states = {"dropped": series.beaten, "errors": series.gaps, "cost unknown": series.use(unit) is None}
    remarks = ", ".join(state for state, holds in states.items() if holds)
    return f"{entry.name} ({remarks})" if remarks else entry.name


def curve_name(curve: Curve, figure: str) -> str:
    return f"{curve.strategy} {figure}@{curve.points[-1].k}"


def draw_costs(unit: str, palette: Palette, axes: Axes, entries: Sequence[Entry]) -> None:
    """A colour is a strategy and a shape a model. Marks that fall together are drawn around each other.

    A cell with errors stands at the low end of its range, and one whose cost is unknown is a line across.
    """
    points = [(cost, entry) for entry in entries if (cost := entry.series.use(unit)) is not None]
    front: list[tuple[float, float]] = []
    finished = ((cost, entry.series.least) for cost, entry in points if not entry.series.beaten)
    for cost, score in sorted(finished, key=lambda point: (point[0], -point[1])):
        if not front or score > front[-1][1]:
            front.append((cost, score))
    axes.plot(*zip(*front, strict=True), drawstyle="steps-post", color="grey", linestyle=":")
    labels, models = list[Label](), list(dict.fromkeys(entry.model for _, entry in points))
    for cost, entry in points:
        series, colour = entry.series, palette[entry.strategy]
        marker = "x" if series.beaten else _MARKERS[models.index(entry.model) % len(_MARKERS)]
        under = sum(math.isclose(one.x, cost, rel_tol=0.02) and abs(one.y - series.least) < 0.005 for one in labels)
        mark: dict[str, Any] = {"marker": marker, "markersize": 5 + 4 * under, "fillstyle": "none" if under else "full"}
        axes.errorbar(cost, series.least, _error_bars([series]), elinewidth=0.6, color=colour, **mark)
        labels.append(Label(point_name(entry, unit), cost, series.least, colour, marker))
    _cost_axis(axes, unit, [cost for cost, _ in points])
    for entry in entries:
        if entry.series.use(unit) is None:
            colour = palette[entry.strategy]
            axes.axhline(entry.series.least, color=colour, linestyle="--", linewidth=0.8)
            labels.append(Label(point_name(entry, unit), axes.get_xlim()[1], entry.series.least, colour))
    axes.set_ylabel("score, with 95% interval")
    _name(axes, labels)


def _error_bars(scored: Sequence[Series]) -> list[list[float]]:
    bounds = [(series.least, *(series.interval or (series.least, series.least))) for series in scored]
    return [[max(0, score - low) for score, low, _ in bounds], [max(0, high - score) for score, _, high in bounds]]


def draw_curves(unit: str, palette: Palette, axes: Axes, lines: Sequence[tuple[Curve, str]]) -> None:
    """Each is a curve, and which of its figures to draw."""
    labels, every = list[Label](), list[float]()
    for curve, figure in lines:
        costs, colour = [point.use[unit] or 0 for point in curve.points], palette[curve.strategy]
        scores = [(point.vote if figure == "maj" else point.best).score or 0 for point in curve.points]
        axes.plot(costs, scores, "o-" if figure == "maj" else ".--", color=colour, markersize=4, linewidth=1.2)
        labels.append(Label(curve_name(curve, figure), costs[-1], scores[-1], colour))
        every += costs
    _cost_axis(axes, unit, every)
    axes.set_ylabel("score at k = 1, 2, 4 ...")
    _name(axes, labels)


def draw_budgets(palette: Palette, axes: Axes, lines: dict[str, list[tuple[int, Series]]]) -> None:
    for name, line in lines.items():
        budgets, scored = zip(*line, strict=True)
        scores = [series.least for series in scored]
        axes.errorbar(budgets, scores, _error_bars(scored), fmt="o-", elinewidth=0.6, capsize=3, color=palette[name])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="budget", ylabel="score, with 95% interval")
    _name(axes, [Label(name, line[-1][0], line[-1][1].least, palette[name]) for name, line in lines.items()])


def draw_levels(y_label: str, palette: Palette, axes: Axes, lines: dict[str, Line]) -> None:
    axes.set_xlabel("level")
    if len(lines) > _MAX_READABLE_LINES:
        draw_heatmap(axes, lines)
        return
    levels = list(dict.fromkeys(level for line in lines.values() for level, _ in line))
    for name, line in lines.items():
        places = [levels.index(level) for level, _ in line]
        axes.plot(places, [value for _, value in line], "o-", alpha=0.85, markersize=4, color=palette[name])
    axes.set_xticks(range(len(levels)), [short(level, 10) for level in levels])
    axes.set_ylabel(y_label)
    _name(axes, [Label(name, levels.index(line[-1][0]), line[-1][1], palette[name]) for name, line in lines.items()])


def draw_heatmap(axes: Axes, lines: dict[str, Line]) -> None:
    """The longer side runs down, where there is room."""
    across, down = list(lines), list(dict.fromkeys(subject for line in lines.values() for subject, _ in line))
    grid = [[dict(line).get(subject, math.nan) for line in lines.values()] for subject in down]
    if len(across) > len(down):
        across, down, grid = down, across, [list(row) for row in zip(*grid, strict=True)]
    scores = [score for line in lines.values() for _, score in line]
    low, high = min(0, *scores), max(1, *scores)
    axes.pcolormesh(grid, cmap="Blues", vmin=low, vmax=high)
    for y, row in enumerate(grid):
        for x, score in enumerate(row):
            colour, size = "white" if score > low + 0.6 * (high - low) else "black", 9 if len(row) < 8 else 6
            text = "" if math.isnan(score) else f"{score:.2f}"
            axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=colour, fontsize=size)
    axes.set_xticks([x + 0.5 for x in range(len(across))], list(map(short, across)), rotation=35, ha="right")
    axes.set_yticks([y + 0.5 for y in range(len(down))], list(map(short, down)))
    axes.invert_yaxis()


def draw_bars(x_label: str, palette: Palette, axes: Axes, shares: Shares) -> None:
    """Stacked, with losses to the left of zero."""
    ends = {(name, gained): 0.0 for name in shares for gained in (True, False)}
    for kind in dict.fromkeys(kind for kinds in shares.values() for kind in kinds):
        widths = {name: kinds.get(kind, 0) for name, kinds in shares.items()}
        starts = [ends[name, width >= 0] for name, width in widths.items()]
        axes.barh(range(len(shares)), list(widths.values()), left=starts, color=palette[kind], label=short(kind))
        for name, width in widths.items():
            ends[name, width >= 0] += width
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set_yticks(range(len(shares)), list(map(short, shares)))
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set(xlabel=x_label, ylim=(len(shares) - 0.4, -0.6))
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, handlelength=1)
