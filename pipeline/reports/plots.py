"""The report's plots. Each has a panel for every model and dataset that has something to show."""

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
from .charts import chart
from .drawing import Line, Shares, draw_bars, draw_budgets, draw_costs, draw_heatmap, draw_levels, short
from .pooling import Panel, Series, failures_in

_MAX_PANELS_A_PLOT = 6
_QUALITY_COLOURS = dict(zip(QUALITIES, ("#4c9f70", "#e9c46a", "#8d99ae", "#f4a261", "#c1443c"), strict=True))


@dataclass(frozen=True)
class Plot:
    """`gather` gives a panel's data, which is empty if there is nothing to draw."""

    name: str
    title: str
    gather: Callable[[Panel], Any]
    draw: Callable[[Axes, Any], None]


def draw_plots(panels: Sequence[Panel], unit: str, folder: Path) -> list[tuple[str, Path]]:
    """Each plot's title and PNG file. A PDF lies beside it."""
    plots = [
        Plot("cost", "Score against cost", partial(_costs, unit), partial(draw_costs, unit)),
        Plot("budget", "Score against loop budget", _by_budget, draw_budgets),
        Plot("level", "Score by level", partial(_by_tag, "level", _score), partial(draw_levels, "score")),
        Plot(
            "code_use",
            "Code use by level",
            partial(_by_tag, "level", _code_use),
            partial(draw_levels, "share with a program"),
        ),
        Plot("subject", "Score by subject or task", _by_subject, draw_heatmap),
        Plot("failures", "Kinds of failure", partial(_shares, _failures), partial(draw_bars, "share of instances", {})),
        Plot(
            "code_quality",
            "Quality of final programs",
            partial(_shares, _qualities),
            partial(draw_bars, "share of programs", _QUALITY_COLOURS),
        ),
        Plot(
            "repairs",
            "Score gained by each kind of repair",
            partial(_shares, lambda series: mean_gains(series.rows)),
            partial(draw_bars, "score gained", {}),
        ),
    ]
    drawn = []
    for plot in plots:
        filled = [(panel, data) for panel in panels if (data := plot.gather(panel))]
        for page, start in enumerate(range(0, len(filled), _MAX_PANELS_A_PLOT), start=1):
            path = folder / f"{plot.name}{f'_{page}' * (page > 1)}.png"
            _draw_page(plot, filled[start : start + _MAX_PANELS_A_PLOT], path)
            drawn.append((plot.title, path))
    return drawn


def _draw_page(plot: Plot, filled: Sequence[tuple[Panel, Any]], path: Path) -> None:
    across = min(2, len(filled))
    down, height = math.ceil(len(filled) / across), max(3.4, 1.6 + 0.2 * max(len(data) for _, data in filled))
    with chart(path, path.with_suffix(".pdf"), size=(7.5 * across, height * down)) as figure:
        figure.suptitle(plot.title)
        for number, (panel, data) in enumerate(filled, start=1):
            axes = figure.add_subplot(down, across, number)
            axes.set_title(short(panel.title, 80))
            plot.draw(axes, data)


def _costs(unit: str, panel: Panel) -> dict[str, tuple[float, Series]]:
    return {name: (use, series) for name, series in panel.shared.items() if (use := series.use(unit)) is not None}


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
    }
    return {name: line for name, line in lines.items() if 1 < len(line) <= 40}


def _by_subject(panel: Panel) -> dict[str, Line]:
    return next((lines for tag in ("subject", "task", "layout") if (lines := _by_tag(tag, _score, panel))), {})


def _shares(measure: Callable[[Series], dict[str, float]], panel: Panel) -> Shares:
    return {name: shares for name, series in panel.shared.items() if (shares := measure(series))}


def _failures(series: Series) -> dict[str, float]:
    return {kind: count / len(series.results) for kind, count in failures_in(series.rows).items()}


def _qualities(series: Series) -> dict[str, float]:
    return {kind: share for kind, share in program_shares(series.rows).items() if kind in QUALITIES}
