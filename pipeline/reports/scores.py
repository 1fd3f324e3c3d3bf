"""The tables of scores, with any key or tag as rows and columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..analysis.intervals import in_brackets, score_text
from ..errors import InputError
from ..grouping import grouped
from ..store.stored import StoredRun
from ..text import natural
from .formats import RANGE_NOTE, Table
from .naming import DIMENSIONS, Names
from .pairing import on_shared
from .panels import placed
from .pooling import UNITS, Series

_NOT_SET = "-"


@dataclass(frozen=True)
class ScoreCell:
    """`narrowed` is whether it has results that its rivals lack, which are left out."""

    table: str
    row: str
    column: str
    series: Series
    narrowed: bool

    def text(self) -> str:
        series = self.series
        if not series.instances:
            return "none shared" if self.narrowed else "missing"
        errors = f", errors {len(series.gaps)}" if series.gaps else ""
        if not series.results:
            return f"{score_text(None, series.range)} n=0{errors}"
        spread = "" if series.spread is None else f" ± {series.spread:.3f}"
        interval = in_brackets(series.interval)
        failures = f", failed {series.failures_text()}" * bool(series.failed)
        failures += f", unsure {series.unsure}" * bool(series.unsure and series.unsure.n)
        state = f", {series.beaten}" if series.beaten else " partial" * series.is_partial
        return f"{score_text(series.score, series.range)}{spread}{interval} n={series.n}{state}{errors}{failures}"

    def record(self) -> dict[str, Any]:
        series = self.series
        low, high = series.interval or (None, None)
        score = series.score if series.results and not series.gaps else None
        least, most = series.range or (score, score)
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
            **{f"{unit}_each": series.use(unit) if series.results else None for unit in UNITS},
            "runs": len(series.runs),
            "complete": series.complete,
            "race": str(series.beaten or ""),
            "errors": len(series.gaps),
            "score_min": least,
            "score_max": most,
        }


def score_cells(runs: Sequence[StoredRun], rows: str, columns: str, display: Mapping[str, str]) -> list[ScoreCell]:
    if rows == columns:
        raise InputError("--rows and --columns must differ.")
    tags = [axis for axis in (rows, columns) if _is_tag(axis, runs)]
    keys = [axis for axis in (rows, columns) if axis not in tags]
    facets = [dimension for dimension in DIMENSIONS if dimension not in keys]
    entries = [
        (run, {key: run.params.get(key, _NOT_SET) for key in keys} | names)
        for run, names in placed(runs, keys, display)
    ]

    def rivalry(entry: tuple[StoredRun, Names]) -> tuple[str, ...]:
        """Cells of one table are rivals unless the table itself sets them on different data."""
        apart = [key for key in keys if key.startswith(("dataset", "data_seed", "split"))]
        return tuple(entry[1][key] for key in (*facets, *apart))

    cells = []
    for rivals in grouped(entries, rivalry).values():
        pooled = list(grouped(rivals, lambda entry: tuple(entry[1].values())).values())
        whole = [Series.of([run for run, _ in members]) for members in pooled]
        for members, before, series in zip(pooled, whole, on_shared(whole), strict=True):
            _, names = members[0]
            title = ", ".join(names[facet] for facet in facets)
            narrowed = bool(before.instances.keys() - series.instances.keys())
            for place, part in _by_tags(names, series, tags):
                cells.append(ScoreCell(title, place[rows], place[columns], part, narrowed))
    return cells


def _is_tag(axis: str, runs: Sequence[StoredRun]) -> bool:
    keys = {key for run in runs for key in run.params}
    tags = {tag for run in runs for row in run.rows.values() for tag in row.tags}
    if axis not in keys | tags:
        known = ", ".join(sorted(tags) + sorted(keys))
        remedy = "To keep a column of your file as a tag, name it in dataset.tags."
        raise InputError(f"These runs have no key or tag {axis}. They have: {known}. {remedy}")
    return axis not in keys


def _by_tags(place: Names, series: Series, tags: Sequence[str]) -> Iterator[tuple[Names, Series]]:
    if not tags:
        yield place, series
        return
    untagged = series.where(lambda _, row: tags[0] not in row.tags)
    parts = series.tagged(tags[0]) | ({_NOT_SET: untagged} if untagged.instances or not series.instances else {})
    for value, part in parts.items():
        yield from _by_tags(place | {tags[0]: value}, part, tags[1:])


def score_tables(cells: Sequence[ScoreCell], rows: str, columns: str) -> list[Table]:
    tables = []
    for title, members in grouped(cells, lambda cell: cell.table).items():
        texts = {(cell.row, cell.column): cell.text() for cell in members}
        down, across = (_ordered(axis, [place[side] for place in texts]) for side, axis in enumerate((rows, columns)))
        notes = [
            "Mean score, with its 95% interval and the number of different questions.",
            *["A failed attempt gave no usable answer."] * any(c.series.failures_text() for c in members),
            *["Unsure counts the verdicts that rules cannot settle, with the scores if all were wrong and all right."]
            * any(cell.series.unsure and cell.series.unsure.n for cell in members),
            *[RANGE_NOTE] * any(cell.series.gaps for cell in members),
            *["± is the standard deviation over seeds."] * any(cell.series.spread is not None for cell in members),
            *["Instances that only one cell has are left out."] * any(cell.narrowed for cell in members),
            *["A partial run has not scored all its instances."] * any(c.series.is_partial for c in members),
            *["A cell that a race dropped has fewer instances, and was stopped while behind."]
            * any(cell.series.beaten for cell in members),
        ]
        header = [rows, *(value if columns in DIMENSIONS else f"{columns}={value}" for value in across)]
        body = [[row, *(texts.get((row, column), "missing") for column in across)] for row in down]
        tables.append(Table(f"Scores: {title}", header, body, notes))
    return tables


def _ordered(axis: str, values: list[str]) -> list[str]:
    return list(dict.fromkeys(values)) if axis in DIMENSIONS else sorted(set(values), key=natural)
