"""The table for a paper: every model and strategy on every dataset, with the average and the cost."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ..analysis.intervals import score_text
from ..analysis.paired import LEVEL
from ..grouping import grouped
from ..records import NO_MODEL, Interval
from ..records.usage import known_sum
from .comparisons import Comparison
from .formats import RANGE_NOTE, Places, Table, cost_scale, shown_cost
from .pairing import has_most_instances
from .panels import Entry, Narrowed, entries_of, model_of
from .pooling import Series
from .ranking import Ranking

_BETTER, _WORSE, _FEWER = "*", "†", "‡"

Row = tuple[str, str]  # a model and a strategy
Cells = dict[Row, Entry]  # of one dataset


@dataclass(frozen=True)
class Column:
    """`leaders` picks the best of some rows."""

    title: str
    texts: dict[Row, str]
    leaders: Callable[[Sequence[Row]], list[Row]]


def paper_table(by_dataset: Narrowed, comparisons: Sequence[Comparison], unit: str) -> Table:
    """Its `comparisons` must be of the same instances as the panels."""
    datasets = {
        dataset: {(entry.model, entry.strategy): entry for entry in entries_of(panels)}
        for dataset, panels in by_dataset.items()
    }
    by_model = grouped(dict.fromkeys(row for cells in datasets.values() for row in cells), lambda row: row[0])
    rows = [row for own in by_model.values() for row in own]
    columns = [_scores(name, cells, _marks(name, comparisons), unit) for name, cells in datasets.items()]
    are_shares = all(map(_are_shares, datasets.values()))
    averages = _averages(rows, list(datasets.values())) if are_shares and len(datasets) > 1 else None
    if averages:
        columns.append(averages)
    labels = ["Model", "Strategy"] if len(by_model) > 1 else ["Strategy"]
    body = []
    for row in rows:
        model = row[0] if row == by_model[row[0]][0] else ""
        names = [model, row[1]] if len(by_model) > 1 else [row[1]]
        cost = _cost([cells[row].series for cells in datasets.values() if row in cells], unit)
        body.append([*names, *(column.texts.get(row, "–") for column in columns), cost])
    bold, underlined = _emphasis(columns, rows, len(labels))
    header = [*labels, *(column.title for column in columns), "Cost ($)" if unit == "dollars" else unit.title()]
    notes = list(_notes(datasets, comparisons, unit, has_underlined=bool(underlined), has_averages=bool(averages)))
    title = "Scores"
    if len(by_model) == 1 and NO_MODEL not in by_model:
        title += f" of {rows[0][0]}"
    return Table(f"{title} (%)" if are_shares else title, header, body, notes, len(labels), bold, underlined)


def _notes(
    datasets: dict[str, Cells],
    comparisons: Sequence[Comparison],
    unit: str,
    *,
    has_underlined: bool,
    has_averages: bool,
) -> Iterator[str]:
    sizes = [f"{max(one.series.n for one in cells.values()):,} of {name}" for name, cells in datasets.items()]
    yield f"Instances: {', '.join(sizes)}."
    if has_underlined:
        yield "The best is in bold, and the best of each other model is underlined."
    else:
        yield "The best is in bold."
    if comparisons:
        baselines = " or ".join(dict.fromkeys(comparison.baseline for comparison in comparisons))
        yield f"{_BETTER} is better and {_WORSE} worse than {baselines} (paired test, Holm's correction, p ≤ {LEVEL})."
    if any(entry.series.gaps for cells in datasets.values() for entry in cells.values()):
        yield RANGE_NOTE
    if any(_has_fewer(entry.series, cells) for cells in datasets.values() for entry in cells.values()):
        yield f"{_FEWER} is on fewer instances, as when a race dropped it."
    if has_averages:
        yield "The average is the plain mean over datasets."
    averaged = ", averaged over the row's datasets" if len(datasets) > 1 else ""
    yield f"The last column has the {cost_scale(unit)[0]}{averaged}."


def _emphasis(columns: Sequence[Column], rows: list[Row], labels: int) -> tuple[Places, Places]:
    """The best of each column, and then the best of each other model that has several rows."""

    def best_among(rivals: list[Row]) -> Places:
        return {(rows.index(row), x) for x, column in enumerate(columns, labels) for row in column.leaders(rivals)}

    bold = best_among(rows)
    models = [own for own in grouped(rows, lambda row: row[0]).values() if 1 < len(own) < len(rows)]
    return bold, set().union(*map(best_among, models)) - bold


def _marks(dataset: str, comparisons: Sequence[Comparison]) -> dict[Row, str]:
    found = ((one.ours, one.paired.difference) for one in comparisons if one.dataset == dataset and one.significant)
    return {(model_of(one.series, one.model), one.strategy): _BETTER if gap > 0 else _WORSE for one, gap in found}


def _are_shares(cells: Cells) -> bool:
    return all(entry.series.is_share for entry in cells.values())


def _has_fewer(series: Series, cells: Cells) -> bool:
    return bool(series.beaten) or any(len(series.instances) < len(one.series.instances) for one in cells.values())


def _ends(series: Series) -> Interval:
    return series.range or (series.score, series.score)


def _text(ends: Interval, is_share: bool) -> str:
    low, high = (100 * end if is_share else end for end in ends)
    return score_text(low, None if low == high else (low, high), ".1f" if is_share else ".2f")


def _scores(dataset: str, cells: Cells, marks: dict[Row, str], unit: str) -> Column:
    texts = {}
    for row, entry in cells.items():
        texts[row] = _text(_ends(entry.series), _are_shares(cells)) + marks.get(row, "")
        if _has_fewer(entry.series, cells):
            texts[row] += _FEWER
    return Column(dataset, texts, partial(_best_cells, cells, unit))


def _best_cells(cells: Cells, unit: str, rows: Sequence[Row]) -> list[Row]:
    """The one that a verdict on these rows would name, with any that have the same score."""
    entries = [cells[row] for row in rows if row in cells and cells[row].series.results]
    ranking = Ranking(entries, unit, len(cells))
    if not (entries and ranking.has_a_best):
        return []
    others = [entry for entry in ranking.order[1:] if ranking.is_measured_enough(entry)]
    equal = [entry for entry in others if ranking.against_best[entry.name].lead_range == (0, 0)]
    return [(entry.model, entry.strategy) for entry in (ranking.best, *equal)]


def _averages(rows: Sequence[Row], datasets: Sequence[Cells]) -> Column | None:
    ends = {}
    for row in rows:
        if all(row in cells and _is_in_the_average(cells[row].series, cells) for cells in datasets):
            lows, highs = zip(*(_ends(cells[row].series) for cells in datasets), strict=True)
            ends[row] = (round(statistics.fmean(lows), 12), round(statistics.fmean(highs), 12))
    texts = {row: _text(own, is_share=True) for row, own in ends.items()}
    return Column("Average", texts, partial(_best_averages, ends)) if ends else None


def _is_in_the_average(series: Series, cells: Cells) -> bool:
    return not series.beaten and has_most_instances(series, [entry.series for entry in cells.values()])


def _best_averages(ends: dict[Row, Interval], rows: Sequence[Row]) -> list[Row]:
    """One that has a range leads only if it does so across it."""
    rivals = {row: ends[row] for row in rows if row in ends}
    top = max((low for low, _ in rivals.values()), default=0)
    return [
        row
        for row, (low, high) in rivals.items()
        if low == top and (low == high or all(low >= rivals[other][1] for other in rivals if other != row))
    ]


def _cost(row: Sequence[Series], unit: str) -> str:
    total = known_sum(series.use(unit) for series in row)
    return "unknown" if total is None else shown_cost(total / len(row), unit)
