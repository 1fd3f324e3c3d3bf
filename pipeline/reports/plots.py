"""The report's plots. Each has a panel for every dataset, or every model on it, that has something to show."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from thinkrun.modules.programs.audit import QUALITIES

from ..engine.settings import Budget
from ..figures.breakdowns import mean_gains, program_shares
from ..figures.series import Series, failures_in
from ..grouping import batched
from .cascade_plot import FRONTIER_TITLE, draw_frontier, frontier_names
from .charts import as_svg, chart
from .curves import Curve
from .drawing import (
    BudgetLine,
    CurveLine,
    Line,
    Shares,
    curve_name,
    draw_bars,
    draw_budgets,
    draw_costs,
    draw_curves,
    draw_heatmap,
    draw_levels,
    point_name,
)
from .panels import Entry, Panel, entries_of
from .plot_parts import LINE_INCHES, Palette, line_count, wrapped
from .report import Content

_MAX_PANELS_PER_PAGE = 6
_MAX_TAG_VALUES = 40
_PANEL_INCHES = 4.1  # a panel's width, at which its text can be read on a phone
_MIN_PANEL_HEIGHT = 2.9  # inches
_QUALITY_COLOURS = dict(zip(QUALITIES, ("#4c9f70", "#e9c46a", "#8d99ae", "#f4a261", "#c1443c"), strict=True))


@dataclass(frozen=True)
class Plot:
    """One of the report's plots, ready to be drawn.

    Attributes:
        name: The name of its files.
        panels: The data of each panel, by the panel's title.
        draw: Draws one panel from its data.
        side_texts: Gives, from a panel's data, the texts that must fit down its side.
    """

    name: str
    title: str
    panels: dict[str, Any]
    draw: Callable[[Axes, Any], None]
    side_texts: Callable[[Any], Sequence[str]] = list

    def height(self, title: str) -> float:
        """Returns the inches that a panel needs."""
        lines = sum(map(line_count, self.side_texts(self.panels[title])))
        return max(_MIN_PANEL_HEIGHT, 0.8 + 1.35 * LINE_INCHES * lines)

    def draw_panel(self, axes: Axes, title: str) -> None:
        axes.set_title(wrapped(title, 34), loc="left")
        self.draw(axes, self.panels[title])


class DrawnPanel(NamedTuple):
    """One panel of a plot as SVG. `png` is the file that has it, with a PDF beside it."""

    svg: str
    png: Path


def draw_plots(plots: Sequence[Plot], folder: Path) -> dict[str, list[DrawnPanel]]:
    """Writes each plot that has panels as PNG and PDF. Returns its panels, under the plot's title."""
    drawn: dict[str, list[DrawnPanel]] = {}
    for plot in plots:
        for page, titles in enumerate(batched(plot.panels, _MAX_PANELS_PER_PAGE), start=1):
            name = plot.name if page == 1 else f"{plot.name}_{page}"
            png = folder / f"{name}.png"
            _draw_page(plot, titles, png)
            drawn.setdefault(plot.title, []).extend(DrawnPanel(_panel_as_svg(plot, title), png) for title in titles)
    return drawn


def _draw_page(plot: Plot, titles: Sequence[str], path: Path) -> None:
    """Writes some of a plot's panels, two to a row."""
    columns = min(2, len(titles))
    rows = math.ceil(len(titles) / columns)
    row_height = max(map(plot.height, titles))
    size = (1.45 * _PANEL_INCHES * columns, 0.4 + row_height * rows)
    with chart(path, path.with_suffix(".pdf"), size=size) as figure:
        figure.suptitle(plot.title)
        for number, title in enumerate(titles, start=1):
            plot.draw_panel(figure.add_subplot(rows, columns, number), title)


def _panel_as_svg(plot: Plot, title: str) -> str:
    with chart(size=(_PANEL_INCHES, plot.height(title))) as figure:
        plot.draw_panel(figure.add_subplot(), title)
        return as_svg(figure)


def plots_of(content: Content) -> list[Plot]:
    """Returns all the plots, in the report's order. One that has nothing to show has no panels."""
    palette = Palette()  # of the strategies
    cells = {}
    for dataset, dataset_panels in content.narrowed.items():
        cells[dataset] = [entry for entry in entries_of(dataset_panels) if entry.series.results]
    of_cells, of_votes = _cost_plots(cells, content.curves, content.unit, palette)
    of_cascades = Plot("cascade", FRONTIER_TITLE, content.cascades, draw_frontier, frontier_names)
    return [of_cells, of_cascades, of_votes, *_breakdown_plots(content.panels, palette), *_bar_plots(cells)]


def _cost_plots(cells: dict[str, list[Entry]], curves: Sequence[Curve], unit: str, palette: Palette) -> list[Plot]:
    """Returns the plots of score against cost: one of the cells, and one of their votes."""
    with_a_cost = {}
    for dataset, entries in cells.items():
        if any(entry.series.use(unit) is not None for entry in entries):
            with_a_cost[dataset] = entries
    curve_lines: dict[str, list[CurveLine]] = {}
    for curve in curves:
        if curve.max_samples > 1 and curve.use(unit) is not None and not curve.sides[0].gaps:
            title = f"{curve.model} on {curve.dataset}"
            curve_lines.setdefault(title, []).extend([(curve, "maj"), (curve, "pass")])
    return [
        Plot(
            "cost",
            "Score against cost (dotted: the Pareto front)",
            with_a_cost,
            partial(draw_costs, unit, palette),
            partial(_point_names, unit),
        ),
        Plot("curves", "Votes and the best of k", curve_lines, partial(draw_curves, unit, palette), _curve_names),
    ]


def _breakdown_plots(panels: Sequence[Panel], palette: Palette) -> list[Plot]:
    """Returns the plots that break a model's results down by a loop budget or by a tag."""

    def per_panel(lines_of: Callable[[Panel], dict[str, Any]]) -> dict[str, Any]:
        by_title = {}
        for panel in panels:
            if lines := lines_of(panel):
                by_title[panel.title] = lines
        return by_title

    return [
        Plot("budget", "Score against loop budget", per_panel(_by_budget), partial(draw_budgets, palette)),
        Plot("level", "Score by level", per_panel(_score_by_level), partial(draw_levels, "score", palette)),
        Plot(
            "code_use",
            "Code use by level",
            per_panel(_code_use_by_level),
            partial(draw_levels, "share with a program", palette),
        ),
        Plot("subject", "Score by subject or task", per_panel(_score_by_subject), draw_heatmap, _heatmap_side_texts),
    ]


def _bar_plots(cells: dict[str, list[Entry]]) -> list[Plot]:
    """Returns the plots that have a stacked bar for each cell."""
    return [
        Plot(
            "failures",
            "Kinds of failure",
            _shares_by_dataset(cells, _failure_shares),
            partial(draw_bars, "share of instances", Palette()),
        ),
        Plot(
            "code_quality",
            "Quality of final programs",
            _shares_by_dataset(cells, _quality_shares),
            partial(draw_bars, "share of programs", Palette(dict(_QUALITY_COLOURS))),
        ),
        Plot(
            "repairs",
            "Score gained by each kind of repair",
            _shares_by_dataset(cells, lambda series: mean_gains(series.rows)),
            partial(draw_bars, "score gained", Palette()),
        ),
    ]


def _point_names(unit: str, entries: Sequence[Entry]) -> list[str]:
    return [point_name(entry, unit) for entry in entries]


def _curve_names(lines: Sequence[CurveLine]) -> list[str]:
    return [curve_name(curve, figure) for curve, figure in lines]


def _heatmap_side_texts(lines: dict[str, Line]) -> list[str]:
    """Returns the names of a heatmap's longer side, and three blank lines as room for those along the bottom."""
    strategies = list(lines)
    subjects = [subject for subject, _ in lines[strategies[0]]]
    return [*max(strategies, subjects, key=len), "", "", ""]


def _by_budget(panel: Panel) -> dict[str, BudgetLine]:
    """Joins into a line the strategies whose names differ in one budget only, such as `budget.k=1`."""
    lines: dict[str, BudgetLine] = {}
    for name, series in panel.shared.items():
        words = name.split(" ")
        params = series.runs[0].params
        for budget in Budget.model_fields:
            key = f"budget.{budget}"
            setting = f"{key}={params.get(key)}"
            if setting in words:
                label = " ".join(f"by {key}" if word == setting else word for word in words)
                lines.setdefault(label, []).append((int(params[key]), series))
    return {label: sorted(line, key=lambda point: point[0]) for label, line in lines.items() if len(line) > 1}


def _by_tag(panel: Panel, tag: str, measure: Callable[[Series], float]) -> dict[str, Line]:
    """Measures each strategy that has no gaps at each value of a tag, if the tag has a few values."""
    lines = {}
    for name, series in panel.shared.items():
        if not series.gaps:
            lines[name] = [(value, measure(part)) for value, part in series.tagged(tag).items()]
    return {name: line for name, line in lines.items() if 1 < len(line) <= _MAX_TAG_VALUES}


def _score_by_level(panel: Panel) -> dict[str, Line]:
    return _by_tag(panel, "level", lambda series: series.score)


def _score_by_subject(panel: Panel) -> dict[str, Line]:
    for tag in ("subject", "task", "layout"):
        if lines := _by_tag(panel, tag, lambda series: series.score):
            return lines
    return {}


def _code_use_by_level(panel: Panel) -> dict[str, Line]:
    lines = _by_tag(panel, "level", _code_use)
    uses_any_code = any(share for line in lines.values() for _, share in line)
    return lines if uses_any_code else {}


def _code_use(series: Series) -> float:
    """Returns the share of attempts that used a program, by the strategy's own count if it keeps one."""
    return statistics.fmean(row.metrics.get("used_code", row.program_quality is not None) for row in series.rows)


def _shares_by_dataset(
    cells: dict[str, list[Entry]], shares_of: Callable[[Series], dict[str, float]]
) -> dict[str, Shares]:
    """Returns the shares of each cell that has any, for each dataset that has such a cell."""
    by_dataset: dict[str, Shares] = {}
    for dataset, entries in cells.items():
        for entry in entries:
            if shares := shares_of(entry.series):
                by_dataset.setdefault(dataset, {})[entry.name] = shares
    return by_dataset


def _failure_shares(series: Series) -> dict[str, float]:
    return {kind: count / len(series.results) for kind, count in failures_in(series.rows).items()}


def _quality_shares(series: Series) -> dict[str, float]:
    return {kind: share for kind, share in program_shares(series.rows).items() if kind in QUALITIES}
