"""The tables of scores, with any key or tag as rows and columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..analysis.intervals import in_brackets, score_text
from ..errors import InputError
from ..figures.series import UNITS, Series
from ..grouping import grouped
from ..store.stored import StoredRun
from ..text import natural
from .formats import RANGE_NOTE, Table
from .naming import DIMENSIONS, Names
from .pairing import on_shared
from .panels import placed

_NOT_SET = "-"
_KEYS_THAT_CHANGE_THE_DATA = ("dataset", "data_seed", "split")


@dataclass(frozen=True)
class ScoreCell:
    """One place in a table of scores, and the series that it shows.

    Attributes:
        narrowed: Whether it has results that the compared series lack, which are left out.
    """

    table: str
    row: str
    column: str
    series: Series
    narrowed: bool

    def text(self) -> str:
        """Returns what the table shows: the score, its interval and n, and then any caveats."""
        series = self.series
        if not series.instances:
            return "none shared" if self.narrowed else "missing"
        errors = f", errors {len(series.gaps)}" if series.gaps else ""
        if not series.results:
            return f"{score_text(None, series.range)} n=0{errors}"
        text = score_text(series.score, series.range)
        spread = series.spread
        if spread is not None:
            text += f" ± {spread:.3f}"
        text += f"{in_brackets(series.interval)} n={series.n}"
        if series.eliminated:
            text += f", {series.eliminated}"
        elif series.is_partial:
            text += " partial"
        text += errors
        if series.saw_part:
            text += f", saw only part of the files for {series.saw_part}"
        if series.failed:
            text += f", failed {series.failures_text()}"
        if series.unsure and series.unsure.n:
            text += f", unsure {series.unsure}"
        return text

    def record(self) -> dict[str, Any]:
        """Returns its line of scores.csv."""
        series = self.series
        low, high = series.interval or (None, None)
        score = series.score if series.results and not series.gaps else None
        score_min, score_max = series.range or (score, score)
        return {
            "table": self.table,
            "row": self.row,
            "column": self.column,
            "n": series.n,
            "score": score,
            "low": low,
            "high": high,
            "failed_share": series.failed if series.results else None,
            "failures": series.failures_text(),
            **{f"unsure_{name}": getattr(series.unsure, name, None) for name in ("n", "low", "high", "overruled")},
            "seed_spread": series.spread,
            **{f"{unit}_each": series.use(unit) for unit in UNITS},
            "runs": len(series.runs),
            "complete": series.complete,
            "race": str(series.eliminated or ""),
            "errors": len(series.gaps),
            "score_min": score_min,
            "score_max": score_max,
            "saw_part": series.saw_part,
        }


def score_cells(runs: Sequence[StoredRun], rows: str, columns: str, display: Mapping[str, str]) -> list[ScoreCell]:
    """Returns the cells of all the tables. Each dimension that is neither `rows` nor `columns` splits the tables."""
    if rows == columns:
        raise InputError("--rows and --columns must differ.")
    tags = [axis for axis in (rows, columns) if _is_tag(axis, runs)]
    keys = [axis for axis in (rows, columns) if axis not in tags]
    title_dimensions = [dimension for dimension in DIMENSIONS if dimension not in keys]
    # The cells of one table are compared with each other, unless the table itself sets them on different data.
    data_keys = [key for key in keys if key.startswith(_KEYS_THAT_CHANGE_THE_DATA)]
    equal_if_compared = [*title_dimensions, *data_keys]

    entries = []
    for run, names in placed(runs, keys, display):
        place = {key: run.params.get(key, _NOT_SET) for key in keys} | names
        entries.append((run, place))

    cells = []
    for compared in grouped(entries, lambda entry: tuple(entry[1][key] for key in equal_if_compared)).values():
        for place, series, narrowed in _pooled_on_shared(compared):
            title = ", ".join(place[dimension] for dimension in title_dimensions)
            for tagged_place, part in _split_by_tags(place, series, tags):
                cells.append(ScoreCell(title, tagged_place[rows], tagged_place[columns], part, narrowed))
    return cells


def _pooled_on_shared(compared: Sequence[tuple[StoredRun, Names]]) -> Iterator[tuple[Names, Series, bool]]:
    """Pools the runs of each place. Yields the place, its series on the shared instances, and whether it lost any."""
    by_place = list(grouped(compared, lambda entry: tuple(entry[1].values())).values())
    unfiltered = [Series.of([run for run, _ in entries]) for entries in by_place]
    for entries, before, after in zip(by_place, unfiltered, on_shared(unfiltered), strict=True):
        _, place = entries[0]
        yield place, after, bool(before.instances.keys() - after.instances.keys())


def _is_tag(axis: str, runs: Sequence[StoredRun]) -> bool:
    """Returns whether an axis is a tag of the instances and not a config key. Raises InputError if it is neither."""
    keys = {key for run in runs for key in run.params}
    tags = {tag for run in runs for row in run.rows.values() for tag in row.tags}
    if axis not in keys | tags:
        known = ", ".join(sorted(tags) + sorted(keys))
        remedy = "To keep a column of your file as a tag, name it in dataset.tags."
        if axis.lower() in tags:
            remedy = f"Did you mean {axis.lower()}?"
        raise InputError(f"These runs have no key or tag {axis}. They have: {known}. {remedy}")
    return axis not in keys


def _split_by_tags(place: Names, series: Series, tags: Sequence[str]) -> Iterator[tuple[Names, Series]]:
    """Yields the part of a series for each combination of the tags' values, with those values added to its place."""
    if not tags:
        yield place, series
        return
    tag, *later_tags = tags
    parts = series.tagged(tag)
    untagged = series.where(lambda _, row: tag not in row.tags)
    if untagged.instances or not series.instances:
        parts[_NOT_SET] = untagged
    for value, part in parts.items():
        yield from _split_by_tags(place | {tag: value}, part, later_tags)


def score_tables(cells: Sequence[ScoreCell], rows: str, columns: str) -> list[Table]:
    """Lays out the cells as tables."""
    tables = []
    for title, table_cells in grouped(cells, lambda cell: cell.table).items():
        texts = {(cell.row, cell.column): cell.text() for cell in table_cells}
        row_values = _ordered(rows, [row for row, _ in texts])
        column_values = _ordered(columns, [column for _, column in texts])
        headings = column_values if columns in DIMENSIONS else [f"{columns}={value}" for value in column_values]
        body = []
        for row in row_values:
            body.append([row, *(texts.get((row, column), "missing") for column in column_values)])
        tables.append(Table(f"Scores: {title}", [rows, *headings], body, _notes(table_cells)))
    return tables


def _ordered(axis: str, values: list[str]) -> list[str]:
    """Returns each value once. Models, datasets and strategies keep their order, and other values are sorted."""
    return list(dict.fromkeys(values)) if axis in DIMENSIONS else sorted(set(values), key=natural)


def _notes(cells: Sequence[ScoreCell]) -> list[str]:
    """Returns a note on each kind of figure or caveat that the cells show."""
    notes = ["Mean score, with its 95% interval and the number of different questions."]
    if any(cell.series.failures_text() for cell in cells):
        notes.append("A failed attempt gave no usable answer.")
    if any(cell.series.unsure and cell.series.unsure.n for cell in cells):
        notes.append(
            "Unsure counts the grades that rules cannot settle, with the scores if all were wrong and all right."
        )
    if any(cell.series.saw_part for cell in cells):
        notes.append("In text, a model is shown only the start of a long file, and none of a binary one.")
    if any(cell.series.gaps for cell in cells):
        notes.append(RANGE_NOTE)
    if any(cell.series.spread is not None for cell in cells):
        notes.append("± is the standard deviation over seeds.")
    if any(cell.narrowed for cell in cells):
        notes.append("Instances that only one cell has are left out.")
    if any(cell.series.is_partial for cell in cells):
        notes.append("A partial run has not scored all its instances.")
    if any(cell.series.eliminated for cell in cells):
        notes.append("A cell that a race dropped has fewer instances, and was stopped while behind.")
    return notes
