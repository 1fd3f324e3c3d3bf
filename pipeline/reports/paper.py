"""The table for a paper: every model and strategy on every dataset, with the average and the cost."""

import statistics
from collections.abc import Sequence

from ..analysis.paired import LEVEL
from ..grouping import grouped
from ..records import NO_MODEL, known_sum
from .comparisons import Comparison
from .formats import Places, Table, cost_scale, shown_cost
from .panels import Narrowed, entries_of, model_of
from .pooling import Series

_BETTER, _WORSE, _FEWER = "*", "†", "‡"

Row = tuple[str, str]  # a model and a strategy
Column = dict[Row, tuple[str, float | None]]  # each text, with its figure if that may be compared with the others


def paper_table(by_dataset: Narrowed, comparisons: Sequence[Comparison], unit: str) -> Table:
    """Its `comparisons` must be of the same instances as the panels."""
    columns = {
        dataset: {(entry.model, entry.strategy): entry.series for entry in entries_of(panels)}
        for dataset, panels in by_dataset.items()
    }
    by_model = grouped(dict.fromkeys(row for column in columns.values() for row in column), lambda row: row[0])
    rows, labels = [row for own in by_model.values() for row in own], 1 + (len(by_model) > 1)
    shares = [name for name, column in columns.items() if all(series.is_share for series in column.values())]
    figures = [_scores(column, name in shares, _marks(name, comparisons)) for name, column in columns.items()]
    header = [*["Model"] * (labels - 1), "Strategy", *columns]
    if averages := _averages(rows, list(columns.values())) if len(shares) == len(columns) > 1 else {}:
        header, figures = [*header, "Average"], [*figures, averages]
    body = [
        [
            *[row[0] if row == by_model[row[0]][0] else ""] * (labels - 1),
            row[1],
            *(column[row][0] if row in column else "–" for column in figures),
            _cost([column[row] for column in columns.values() if row in column], unit),
        ]
        for row in rows
    ]
    bold, underlined = _emphasis(figures, rows, labels)
    model = "".join(f" of {name}" for name in by_model if labels == 1 and name != NO_MODEL)
    used = "".join(text for column in figures for text, _ in column.values())
    sizes = ", ".join(f"{max(one.n for one in column.values()):,} of {name}" for name, column in columns.items())
    baselines = " or ".join(dict.fromkeys(comparison.baseline for comparison in comparisons))
    notes = [
        f"Instances: {sizes}.",
        "The best is in bold" + ", and the best of each other model is underlined" * bool(underlined) + ".",
        *[f"{_BETTER} is better and {_WORSE} worse than {baselines} (paired test, Holm's correction, p ≤ {LEVEL})."]
        * bool(comparisons),
        *[f"{_FEWER} is on fewer instances, since a race dropped it."] * (_FEWER in used),
        *["The average is the plain mean over datasets."] * bool(averages),
        f"The last column has the {cost_scale(unit)[0]}"
        + ", averaged over the row's datasets" * (len(columns) > 1)
        + ".",
    ]
    title = f"Scores{model}" + " (%)" * (len(shares) == len(columns))
    return Table(
        title, [*header, "Cost ($)" if unit == "dollars" else unit.title()], body, notes, labels, bold, underlined
    )


def _emphasis(figures: Sequence[Column], rows: list[Row], labels: int) -> tuple[Places, Places]:
    """The best of each column, and then the best of each other model that has several rows."""
    models = [own for own in grouped(rows, lambda row: row[0]).values() if own[1:]]
    bold, underlined = (
        {(rows.index(row), x) for x, one in enumerate(figures, labels) for own in rivals for row in _leaders(one, own)}
        for rivals in ([rows], models)
    )
    return bold, underlined - bold


def _marks(dataset: str, comparisons: Sequence[Comparison]) -> dict[Row, str]:
    found = ((one.ours, one.paired.difference) for one in comparisons if one.dataset == dataset and one.significant)
    return {(model_of(one.series, one.model), one.strategy): _BETTER if gap > 0 else _WORSE for one, gap in found}


def _scores(column: dict[Row, Series], is_share: bool, marks: dict[Row, str]) -> Column:
    return {
        row: (
            (f"{100 * series.score:.1f}" if is_share else f"{series.score:.2f}")
            + marks.get(row, "")
            + _FEWER * bool(series.beaten),
            None if series.beaten else series.score,
        )
        for row, series in column.items()
    }


def _averages(rows: Sequence[Row], columns: Sequence[dict[Row, Series]]) -> Column:
    whole = [row for row in rows if all(row in column and not column[row].beaten for column in columns)]
    means = {row: statistics.fmean(column[row].score for column in columns) for row in whole}
    return {row: (f"{100 * mean:.1f}", mean) for row, mean in means.items()}


def _leaders(column: Column, rows: Sequence[Row]) -> list[Row]:
    known = {row: round(figure, 12) for row in rows if (figure := column.get(row, ("", None))[1]) is not None}
    return [row for row, figure in known.items() if figure == max(known.values())]


def _cost(row: Sequence[Series], unit: str) -> str:
    total = known_sum(series.use(unit) for series in row)
    return "–" if total is None else shown_cost(total / len(row), unit)
