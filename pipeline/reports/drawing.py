"""How each kind of panel is drawn."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from ..text import printable
from .pooling import Series

_MARKERS = "osD^vP"
_MAX_READABLE_LINES = 8

Shares = dict[str, dict[str, float]]  # by strategy, then by kind
Line = list[tuple[str, float]]


def short(text: str, width: int = 32) -> str:
    return textwrap.fill(printable(text)[: 3 * width], width)


def _style(index: int) -> dict[str, Any]:
    return {"color": colormaps["tab10"](index % 10), "marker": _MARKERS[index // 10 % len(_MARKERS)]}


def _legend(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=8)


def draw_costs(unit: str, axes: Axes, points: dict[str, tuple[float, Series]]) -> None:
    front: list[tuple[float, float]] = []
    for cost, score in sorted(((cost, series.score) for cost, series in points.values()), key=lambda p: (p[0], -p[1])):
        if not front or score > front[-1][1]:
            front.append((cost, score))
    axes.plot(*zip(*front, strict=True), drawstyle="steps-post", color="grey", linestyle=":", label="Pareto front")
    axes.plot(*zip(*front, strict=True), "o", markersize=13, fillstyle="none", color="grey")
    for index, (name, (cost, series)) in enumerate(points.items()):
        errors = _error_bars([series])
        axes.errorbar(cost, series.score, errors, linestyle="", elinewidth=0.8, label=short(name), **_style(index))
    costs = [cost for cost, _ in points.values()]
    if min(costs) > 0 and max(costs) > 10 * min(costs):
        axes.set_xscale("log")
        axes.xaxis.set(
            major_locator=LogLocator(subs=(1, 3)),
            major_formatter=FuncFormatter(lambda x, _: f"{x:g}"),
            minor_formatter=NullFormatter(),
        )
    else:
        axes.set_xlim(left=-0.03 * max(costs) or None)
    axes.set(xlabel=f"{unit} for one instance", ylabel="score, with 95% interval")
    _legend(axes)


def _error_bars(scored: Sequence[Series]) -> list[list[float]]:
    bounds = [(series.score, *(series.interval or (series.score, series.score))) for series in scored]
    return [[max(0, score - low) for score, low, _ in bounds], [max(0, high - score) for score, _, high in bounds]]


def draw_budgets(axes: Axes, lines: dict[str, list[tuple[int, Series]]]) -> None:
    for index, (name, line) in enumerate(lines.items()):
        budgets, scored = zip(*line, strict=True)
        scores = [series.score for series in scored]
        axes.errorbar(
            budgets, scores, _error_bars(scored), elinewidth=0.6, capsize=3, label=short(name), **_style(index)
        )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="budget", ylabel="score, with 95% interval")
    _legend(axes)


def draw_levels(y_label: str, axes: Axes, lines: dict[str, Line]) -> None:
    axes.set_xlabel("level")
    if len(lines) > _MAX_READABLE_LINES:
        draw_heatmap(axes, lines)
        return
    for index, (name, line) in enumerate(lines.items()):
        levels, values = zip(*line, strict=True)
        axes.plot([short(level, 10) for level in levels], values, alpha=0.85, label=short(name), **_style(index))
    axes.set_ylabel(y_label)
    _legend(axes)


def draw_heatmap(axes: Axes, lines: dict[str, Line]) -> None:
    subjects = [subject for subject, _ in next(iter(lines.values()))]
    grid = [[dict(line).get(subject, math.nan) for subject in subjects] for line in lines.values()]
    scores = [score for line in lines.values() for _, score in line]
    low, high = min(0, *scores), max(1, *scores)
    axes.imshow(grid, cmap="Blues", vmin=low, vmax=high, aspect="auto")
    for y, row in enumerate(grid):
        for x, score in enumerate(row):
            colour = "white" if score > low + 0.6 * (high - low) else "black"
            axes.text(x, y, f"{score:.2f}", ha="center", va="center", color=colour, fontsize=8 if len(row) < 12 else 5)
    axes.set_xticks(range(len(subjects)), [short(subject, 26) for subject in subjects], rotation=35, ha="right")
    axes.set_yticks(range(len(lines)), list(map(short, lines)))


def draw_bars(x_label: str, colours: dict[str, str], axes: Axes, shares: Shares) -> None:
    """Stacked, with losses to the left of zero."""
    ends = {(name, gained): 0.0 for name in shares for gained in (True, False)}
    for index, kind in enumerate(dict.fromkeys(kind for kinds in shares.values() for kind in kinds)):
        widths = {name: kinds.get(kind, 0) for name, kinds in shares.items()}
        starts = [ends[name, width >= 0] for name, width in widths.items()]
        colour = colours.get(kind) or colormaps["tab20"](2 * index % 20 + index // 10 % 2)
        axes.barh(range(len(shares)), list(widths.values()), left=starts, color=colour, label=short(kind))
        for name, width in widths.items():
            ends[name, width >= 0] += width
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set_yticks(range(len(shares)), list(map(short, shares)))
    axes.set(xlabel=x_label, ylim=(len(shares) - 0.4, -0.6))
    _legend(axes)
