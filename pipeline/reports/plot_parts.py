"""The parts that the report's plots share: colours, the cost axis, and names beside the axes in place of a legend."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from ..text import printable
from .formats import cost_scale

LINE_INCHES = 0.15  # the height of a line of text
_LABEL_X = 1.05  # where the column of labels starts, as a share of the axes' width
_TAB10_COLOURS = 10
_TAB20B_HUES = 5
_TAB20B_SHADES = 4


class Label(NamedTuple):
    """The name of the point at `x` and `y`, whose colour and marker it repeats."""

    text: str
    x: float
    y: float
    colour: Any
    marker: str = ""


@dataclass
class Palette:
    """Gives each name a colour, which it keeps from panel to panel."""

    colours: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        if name not in self.colours:
            self.colours[name] = _nth_colour(len(self.colours))
        return self.colours[name]


def _nth_colour(number: int) -> Any:
    """Goes through tab10, then through the hues of tab20b one shade at a time, and then starts again."""
    number %= _TAB10_COLOURS + _TAB20B_HUES * _TAB20B_SHADES
    if number < _TAB10_COLOURS:
        return colormaps["tab10"](number)
    shade, hue = divmod(number - _TAB10_COLOURS, _TAB20B_HUES)
    return colormaps["tab20b"](hue * _TAB20B_SHADES + shade)


def wrapped(text: str, width: int = 22) -> str:
    """Breaks a name into lines, and cuts it after about four of them."""
    return textwrap.fill(printable(text)[: 4 * width], width)


def line_count(text: str) -> int:
    """Returns how many lines a name takes once it is wrapped."""
    return wrapped(text).count("\n") + 1


def draw_labels(axes: Axes, labels: Sequence[Label]) -> None:
    """Writes the labels in a column at the right, each with a line to its point."""
    bottom_first = sorted(labels, key=lambda label: (label.y, -label.x))
    heights = _label_heights(axes, bottom_first)
    axes.spines["right"].set(visible=True, color="0.85")
    for label, height in zip(reversed(bottom_first), reversed(heights), strict=True):
        place = (_LABEL_X, height)
        leader = {"arrowstyle": "-", "color": "0.75", "linewidth": 0.6}
        axes.annotate("", (label.x, label.y), place, textcoords="axes fraction", arrowprops=leader)
        axes.plot(
            *place, marker=label.marker, color=label.colour, markersize=5, transform=axes.transAxes, clip_on=False
        )
        axes.annotate(wrapped(label.text), place, (6, 0), "axes fraction", "offset points", va="center")


def _label_heights(axes: Axes, bottom_first: Sequence[Label]) -> list[float]:
    """Returns where each label's middle goes, as a share of the axes' height: as near its point as the others allow."""
    low, high = axes.get_ylim()
    axes_inches = axes.get_position().height * axes.figure.bbox.height / axes.figure.dpi
    line_height = LINE_INCHES / axes_inches
    half_heights = [line_height * line_count(label.text) / 2 for label in bottom_first]
    # From the bottom, each label is pushed up clear of the one below it.
    heights = []
    floor = 0.0
    for label, half in zip(bottom_first, half_heights, strict=True):
        height = max((label.y - low) / (high - low), floor + half)
        heights.append(height)
        floor = height + half
    # From the top, those that this has pushed out of the axes are pushed back down.
    ceiling = 1.0
    for index in reversed(range(len(heights))):
        heights[index] = min(heights[index], ceiling - half_heights[index])
        ceiling = heights[index] - half_heights[index]
    return heights


def set_cost_axis(axes: Axes, unit: str, costs: Sequence[float]) -> None:
    """Sets up the x axis for these costs. It is logarithmic if they span more than a factor of ten."""
    is_log = min(costs) > 0 and max(costs) > 10 * min(costs)
    if is_log:
        axes.set_xscale("log")
        ticks_in_a_decade = (1,) if max(costs) > 100 * min(costs) else (1, 3)
        axes.xaxis.set(major_locator=LogLocator(subs=ticks_in_a_decade), minor_formatter=NullFormatter())
    else:
        margin = 0.03 * max(costs)
        axes.set_xlim(left=-margin if margin else None)
        axes.xaxis.set_major_locator(MaxNLocator(4))
    label, factor = cost_scale(unit)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda cost, _: _tick_text(factor * cost)))
    axes.set_xlabel(f"{label}, {'log' if is_log else 'linear'} scale", loc="left")


def _tick_text(number: float) -> str:
    if number >= 1e6:
        return f"{number / 1e6:g}M"
    if number >= 1e4:
        return f"{number / 1e3:g}k"
    return f"{number:g}"
