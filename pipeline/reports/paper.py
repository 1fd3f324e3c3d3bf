"""The table for a paper: every model and strategy on every dataset, with the average and the cost."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ..analysis.intervals import score_text
from ..analysis.paired import LEVEL
from ..figures.series import Series
from ..grouping import grouped
from ..records import NO_MODEL, Interval
from ..records.usage import known_sum
from .comparisons import Comparison
from .formats import RANGE_NOTE, Places, Table, cost_scale, shown_cost
from .pairing import DECIMALS, has_most_instances
from .panels import Entry, Narrowed, entries_of, model_of
from .ranking import Ranking

_BETTER = "*"
_WORSE = "†"
_FEWER_INSTANCES = "‡"

Row = tuple[str, str]  # a model and a strategy
Cells = dict[Row, Entry]  # the cells on one dataset


@dataclass(frozen=True)
class Column:
    """A column of scores.

    Attributes:
        best_among: Picks the best of some rows. That may be several, or none.
    """

    title: str
    texts: dict[Row, str]
    best_among: Callable[[Sequence[Row]], list[Row]]


def paper_table(by_dataset: Narrowed, comparisons: Sequence[Comparison], unit: str) -> Table:
    """Returns the table. The `comparisons`, from which its marks come, must be of the same instances as the panels."""
    datasets = {}
    for dataset, panels in by_dataset.items():
        datasets[dataset] = {(entry.model, entry.strategy): entry for entry in entries_of(panels)}
    distinct_rows = dict.fromkeys(row for cells in datasets.values() for row in cells)
    rows_by_model = grouped(distinct_rows, lambda row: row[0])
    rows = [row for model_rows in rows_by_model.values() for row in model_rows]

    columns = [_score_column(name, cells, _marks(name, comparisons), unit) for name, cells in datasets.items()]
    are_shares = all(map(_are_shares, datasets.values()))
    averages = _average_column(rows, list(datasets.values())) if are_shares and len(datasets) > 1 else None
    if averages:
        columns.append(averages)

    has_several_models = len(rows_by_model) > 1
    labels = ["Model", "Strategy"] if has_several_models else ["Strategy"]
    header = [*labels, *(column.title for column in columns), "Cost ($)" if unit == "dollars" else unit.title()]
    body = []
    for row in rows:
        model, strategy = row
        names = [strategy]
        if has_several_models:
            names.insert(0, model if row == rows_by_model[model][0] else "")
        cost = _mean_cost([cells[row].series for cells in datasets.values() if row in cells], unit)
        body.append([*names, *(column.texts.get(row, "–") for column in columns), cost])

    bold, underlined = _emphasis(columns, rows, len(labels))
    notes = list(_notes(datasets, comparisons, unit, has_underlined=bool(underlined), has_averages=bool(averages)))
    return Table(_title(list(rows_by_model), are_shares=are_shares), header, body, notes, len(labels), bold, underlined)


def _title(models: Sequence[str], *, are_shares: bool) -> str:
    title = "Scores"
    if len(models) == 1 and models[0] != NO_MODEL:
        title += f" of {models[0]}"
    if are_shares:
        title += " (%)"
    return title


def _notes(
    datasets: dict[str, Cells],
    comparisons: Sequence[Comparison],
    unit: str,
    *,
    has_underlined: bool,
    has_averages: bool,
) -> Iterator[str]:
    sizes = [f"{max(entry.series.n for entry in cells.values()):,} of {name}" for name, cells in datasets.items()]
    yield f"Instances: {', '.join(sizes)}."
    if has_underlined:
        yield "The best is in bold, and the best of each other model is underlined."
    else:
        yield "The best is in bold."
    if comparisons:
        baselines = " or ".join(dict.fromkeys(comparison.baseline_name for comparison in comparisons))
        yield f"{_BETTER} is better and {_WORSE} worse than {baselines} (paired test, Holm's correction, p ≤ {LEVEL})."
    if any(entry.series.gaps for cells in datasets.values() for entry in cells.values()):
        yield RANGE_NOTE
    if any(_has_fewer_instances(entry.series, cells) for cells in datasets.values() for entry in cells.values()):
        yield f"{_FEWER_INSTANCES} is on fewer instances, as when a race dropped it."
    if has_averages:
        yield "The average is the plain mean over datasets."
    cost_label, _ = cost_scale(unit)
    averaged = ", averaged over the row's datasets" if len(datasets) > 1 else ""
    yield f"The last column has the {cost_label}{averaged}."


def _emphasis(columns: Sequence[Column], rows: list[Row], label_count: int) -> tuple[Places, Places]:
    """Returns the places to put in bold, and those to underline.

    The best of each column is in bold. The best of each other model that has several rows is underlined.
    """

    def best_places(compared: list[Row]) -> Places:
        places = set()
        for column_number, column in enumerate(columns, start=label_count):
            for row in column.best_among(compared):
                places.add((rows.index(row), column_number))
        return places

    bold = best_places(rows)
    underlined: Places = set()
    for model_rows in grouped(rows, lambda row: row[0]).values():
        if 1 < len(model_rows) < len(rows):
            underlined |= best_places(model_rows)
    return bold, underlined - bold


def _marks(dataset: str, comparisons: Sequence[Comparison]) -> dict[Row, str]:
    """Returns a mark for each row that is significantly better or worse than its baseline."""
    marks = {}
    for comparison in comparisons:
        if comparison.dataset == dataset and comparison.significant:
            cell = comparison.cell
            row = (model_of(cell.series, cell.model), cell.strategy)
            marks[row] = _BETTER if comparison.paired.difference > 0 else _WORSE
    return marks


def _are_shares(cells: Cells) -> bool:
    return all(entry.series.is_share for entry in cells.values())


def _has_fewer_instances(series: Series, cells: Cells) -> bool:
    if series.eliminated:
        return True
    return any(len(series.instances) < len(entry.series.instances) for entry in cells.values())


def _score_range(series: Series) -> Interval:
    """Returns the lowest and the highest that the score can be, which are equal unless there are errors."""
    return series.range or (series.score, series.score)


def _range_text(score_range: Interval, is_share: bool) -> str:
    low, high = (100 * end if is_share else end for end in score_range)
    return score_text(low, None if low == high else (low, high), ".1f" if is_share else ".2f")


def _score_column(dataset: str, cells: Cells, marks: dict[Row, str], unit: str) -> Column:
    texts = {}
    for row, entry in cells.items():
        texts[row] = _range_text(_score_range(entry.series), _are_shares(cells)) + marks.get(row, "")
        if _has_fewer_instances(entry.series, cells):
            texts[row] += _FEWER_INSTANCES
    return Column(dataset, texts, partial(_best_cells, cells, unit))


def _best_cells(cells: Cells, unit: str, rows: Sequence[Row]) -> list[Row]:
    """Returns the row that a verdict on these rows would name, with any that have the same score."""
    entries = [cells[row] for row in rows if row in cells and cells[row].series.results]
    ranking = Ranking(entries, unit, len(cells))
    if not (entries and ranking.has_a_best):
        return []
    others = [entry for entry in ranking.order[1:] if ranking.is_measured_enough(entry)]
    equal = [entry for entry in others if ranking.against_best[entry.name].lead_range == (0, 0)]
    return [(entry.model, entry.strategy) for entry in (ranking.best, *equal)]


def _average_column(rows: Sequence[Row], datasets: Sequence[Cells]) -> Column | None:
    """Returns the averages of the rows that count on every dataset, or None if there are none."""
    ranges = {}
    for row in rows:
        if all(row in cells and _counts_in_the_average(cells[row].series, cells) for cells in datasets):
            lows, highs = zip(*(_score_range(cells[row].series) for cells in datasets), strict=True)
            ranges[row] = (round(statistics.fmean(lows), DECIMALS), round(statistics.fmean(highs), DECIMALS))
    if not ranges:
        return None
    texts = {row: _range_text(score_range, is_share=True) for row, score_range in ranges.items()}
    return Column("Average", texts, partial(_best_averages, ranges))


def _counts_in_the_average(series: Series, cells: Cells) -> bool:
    return not series.eliminated and has_most_instances(series, [entry.series for entry in cells.values()])


def _best_averages(ranges: dict[Row, Interval], rows: Sequence[Row]) -> list[Row]:
    """Returns the rows with the highest average. One that has a range leads only if it does so across it."""
    compared = {row: ranges[row] for row in rows if row in ranges}
    top = max((low for low, _ in compared.values()), default=0)
    best = []
    for row, (low, high) in compared.items():
        other_highs = (other_high for other, (_, other_high) in compared.items() if other != row)
        if low == top and (low == high or all(low >= other_high for other_high in other_highs)):
            best.append(row)
    return best


def _mean_cost(row_series: Sequence[Series], unit: str) -> str:
    total = known_sum(series.use(unit) for series in row_series)
    return "unknown" if total is None else shown_cost(total / len(row_series), unit)
