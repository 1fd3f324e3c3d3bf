"""The report's plots. Each has a panel for every dataset, or every model on it, that has something to show."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from thinkrun.modules.programs.audit import QUALITIES

from ..engine.settings import Budget
from ..engine.summary import mean_gains, program_shares
from ..grouping import batched, grouped
from .charts import as_svg, chart
from .curves import Curve
from .drawing import (
    LINE_INCHES,
    Line,
    Palette,
    Shares,
    curve_name,
    draw_bars,
    draw_budgets,
    draw_costs,
    draw_curves,
    draw_heatmap,
    draw_levels,
    point_name,
    short,
)
from .panels import Entry, Narrowed, Panel, entries_of
from .pooling import Series, failures_in

_MAX_PANELS_A_PLOT = 6
_PANEL_INCHES = 4.1  # so that its text can be read on a phone
_QUALITY_COLOURS = dict(zip(QUALITIES, ("#4c9f70", "#e9c46a", "#8d99ae", "#f4a261", "#c1443c"), strict=True))


@dataclass(frozen=True)
class Plot:
    """`panels` has the data under each panel's title, and `names` gives the texts that must fit down a panel's side."""

    name: str
    title: str
    panels: dict[str, Any]
    draw: Callable[[Axes, Any], None]
    names: Callable[[Any], Sequence[str]] = list

    def height(self, data: Any) -> float:
        lines = sum(short(name).count("\n") + 1 for name in self.names(data))
        return max(2.9, 0.8 + 1.35 * LINE_INCHES * lines)

    def draw_panel(self, axes: Axes, title: str) -> None:
        axes.set_title(short(title, 34), loc="left")
        self.draw(axes, self.panels[title])


def draw_plots(plots: Sequence[Plot], folder: Path) -> dict[str, list[str]]:
    """Writes each as PNG and PDF. Gives its panels as SVG, under its title."""
    drawn = {}
    for plot in filter(lambda plot: plot.panels, plots):
        for page, titles in enumerate(batched(plot.panels, _MAX_PANELS_A_PLOT), start=1):
            _draw_page(plot, titles, folder / f"{plot.name}{f'_{page}' * (page > 1)}.png")
        drawn[plot.title] = [_draw_alone(plot, title) for title in plot.panels]
    return drawn


def plots_of(panels: Sequence[Panel], narrowed: Narrowed, curves: Sequence[Curve], unit: str) -> list[Plot]:
    def each(gather: Callable[..., Any], *given: Any) -> dict[str, Any]:
        return {panel.title: data for panel in panels if (data := gather(*given, panel))}

    def shares(measure: Callable[[Series], dict[str, float]]) -> dict[str, Shares]:
        found = {name: {one.name: measure(one.series) for one in own} for name, own in cells.items()}
        return {name: own for name in found if (own := {cell: part for cell, part in found[name].items() if part})}

    strategies = Palette()
    cells = {name: [entry for entry in entries_of(own) if entry.series.results] for name, own in narrowed.items()}
    costs = {dataset: own for dataset, own in cells.items() if any(one.series.use(unit) is not None for one in own)}
    repeated = [curve for curve in curves if _can_be_drawn(curve, unit)]
    lines = grouped(((one, name) for one in repeated for name in ("maj", "pass")), lambda line: _place(line[0]))
    return [
        Plot(
            "cost",
            "Score against cost (dotted: the Pareto front)",
            costs,
            partial(draw_costs, unit, strategies),
            partial(_point_names, unit),
        ),
        Plot("curves", "Votes and the best of k", lines, partial(draw_curves, unit, strategies), _curve_names),
        Plot("budget", "Score against loop budget", each(_by_budget), partial(draw_budgets, strategies)),
        Plot("level", "Score by level", each(_by_tag, "level", _score), partial(draw_levels, "score", strategies)),
        Plot(
            "code_use",
            "Code use by level",
            each(_code_use_by_level),
            partial(draw_levels, "share with a program", strategies),
        ),
        Plot("subject", "Score by subject or task", each(_by_subject), draw_heatmap, _longer_side),
        Plot(
            "failures",
            "Kinds of failure",
            shares(_failures),
            partial(draw_bars, "share of instances", Palette()),
        ),
        Plot(
            "code_quality",
            "Quality of final programs",
            shares(_qualities),
            partial(draw_bars, "share of programs", Palette(dict(_QUALITY_COLOURS))),
        ),
        Plot(
            "repairs",
            "Score gained by each kind of repair",
            shares(lambda series: mean_gains(series.rows)),
            partial(draw_bars, "score gained", Palette()),
        ),
    ]


def _draw_page(plot: Plot, titles: Sequence[str], path: Path) -> None:
    across = min(2, len(titles))
    down, height = math.ceil(len(titles) / across), max(plot.height(plot.panels[title]) for title in titles)
    with chart(path, path.with_suffix(".pdf"), size=(1.45 * _PANEL_INCHES * across, 0.4 + height * down)) as figure:
        figure.suptitle(plot.title)
        for number, title in enumerate(titles, start=1):
            plot.draw_panel(figure.add_subplot(down, across, number), title)


def _draw_alone(plot: Plot, title: str) -> str:
    with chart(size=(_PANEL_INCHES, plot.height(plot.panels[title]))) as figure:
        plot.draw_panel(figure.add_subplot(), title)
        return as_svg(figure)


def _can_be_drawn(curve: Curve, unit: str) -> bool:
    return curve.max_samples > 1 and curve.use(unit) is not None and not curve.sides[0].gaps


def _point_names(unit: str, entries: Sequence[Entry]) -> list[str]:
    return [point_name(entry, unit) for entry in entries]


def _place(curve: Curve) -> str:
    return f"{curve.model} on {curve.dataset}"


def _curve_names(lines: Sequence[tuple[Curve, str]]) -> list[str]:
    return [curve_name(*line) for line in lines]


def _longer_side(lines: dict[str, Line]) -> list[str]:
    """With room for the names along the bottom."""
    return [*max(list(lines), [subject for subject, _ in next(iter(lines.values()))], key=len), "", "", ""]


def _by_budget(panel: Panel) -> dict[str, list[tuple[int, Series]]]:
    """A line joins the strategies whose names differ in one budget only."""
    lines: dict[str, list[tuple[int, Series]]] = {}
    for name, series in panel.shared.items():
        for key in (f"budget.{budget}" for budget in Budget.model_fields):
            if (setting := f"{key}={series.runs[0].params.get(key)}") in (words := name.split(" ")):
                label = " ".join(f"by {key}" if word == setting else word for word in words)
                lines.setdefault(label, []).append((int(series.runs[0].params[key]), series))
    return {label: sorted(line, key=lambda point: point[0]) for label, line in lines.items() if len(line) > 1}


def _score(series: Series) -> float:
    return series.score


def _code_use(series: Series) -> float:
    return statistics.fmean(row.metrics.get("used_code", row.program_quality is not None) for row in series.rows)


def _by_tag(tag: str, measure: Callable[[Series], float], panel: Panel) -> dict[str, Line]:
    lines = {
        name: [(value, measure(part)) for value, part in series.tagged(tag).items()]
        for name, series in panel.shared.items()
        if not series.gaps
    }
    return {name: line for name, line in lines.items() if 1 < len(line) <= 40}


def _code_use_by_level(panel: Panel) -> dict[str, Line]:
    lines = _by_tag("level", _code_use, panel)
    return lines if any(share for line in lines.values() for _, share in line) else {}


def _by_subject(panel: Panel) -> dict[str, Line]:
    return next((lines for tag in ("subject", "task", "layout") if (lines := _by_tag(tag, _score, panel))), {})


def _failures(series: Series) -> dict[str, float]:
    return {kind: count / len(series.results) for kind, count in failures_in(series.rows).items()}


def _qualities(series: Series) -> dict[str, float]:
    return {kind: share for kind, share in program_shares(series.rows).items() if kind in QUALITIES}
