"""Packs every instance of every run into small blocks, with an index to them.

instances.js and filters.js read what is packed here, so the names of the fields are shared with them.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...figures.instance_keys import Key, key_of
from ...grouping import batched, grouped
from ...records import Result
from ...store.stored import StoredRun
from ...text import natural, shortened
from ..naming import seeds_of
from ..panels import entries_of
from ..report import Content
from ..verdict import Verdict
from .blocks import Block, block_of_json
from .outcomes import outcomes_of
from .parts import attempt_parts, question_parts

_ROWS_PER_BLOCK = 40
_MAX_TAG_VALUES = 60
_LONGEST_LISTED_ANSWER = 40  # characters

Places = dict[str, list[int]]  # the places of the instances that have each tag, or each outcome


class ShownRun(NamedTuple):
    """A run under its name in the page. `cell` is its model and its strategy."""

    run: StoredRun
    name: str
    cell: tuple[str, str]


@dataclass
class _Index:
    """What the list of a dataset's instances needs at once. Instances go by their place in `ids`.

    Attributes:
        pair: The keys of the runs that the page shows first.
        questions: The name of the block that has each instance's question.
        runs: Each run's `key`, `name` and `outcomes`, and what the list shows of its `attempts`.
    """

    dataset: str
    pair: list[str]
    ids: list[str] = field(default_factory=list)
    questions: list[str | None] = field(default_factory=list)
    tags: Places = field(default_factory=dict)
    runs: list[dict[str, Any]] = field(default_factory=list)


def runs_by_dataset(content: Content) -> dict[str, list[ShownRun]]:
    """Returns the runs that have any result, each under the name that the page gives it."""
    shown: dict[str, list[ShownRun]] = {}
    for dataset, panels in grouped([*content.panels, *content.without_gold], lambda panel: panel.dataset).items():
        for entry in entries_of(panels):
            for run in entry.series.runs:
                if run.all_results:
                    name = f"{entry.name} {seeds_of([run], entry.series.runs)}".strip()
                    shown.setdefault(dataset, []).append(ShownRun(run, name, (entry.model, entry.strategy)))
    return shown


def packed(content: Content) -> Iterator[Block]:
    """Yields the blocks of all the datasets, and last the index to them."""
    indexes = []
    block_names = (f"block-{number}" for number in itertools.count())
    for dataset, runs in runs_by_dataset(content).items():
        rows = {key_of(run, row): row for run, *_ in runs for row in run.all_results}
        places = {key: place for place, key in enumerate(rows)}
        index = _Index(dataset, _first_pair(runs, content.verdicts.get(dataset)))
        index.ids = [row.id for row in rows.values()]
        index.questions = [None] * len(rows)
        index.tags = _places_by_tag(rows)
        outcomes = _places_by_outcome(runs, places, content)
        with_question_text: set[int] = set()
        for run, name, _ in runs:
            attempts: list[Any] = [None] * len(places)
            index.runs.append(
                {"key": run.spec.fingerprint, "name": name, "outcomes": outcomes[run], "attempts": attempts}
            )
            placed_rows = ((places[key_of(run, row)], row) for row in run.with_texts(errors=True))
            for batch in batched(placed_rows, _ROWS_PER_BLOCK):
                yield _attempts_block(next(block_names), run, batch, attempts)
                yield from _questions_block(next(block_names), batch, index, with_question_text)
        indexes.append(index)
    yield block_of_json("index", [vars(index) for index in indexes])


def _first_pair(runs: Sequence[ShownRun], verdict: Verdict | None) -> list[str]:
    """Returns the keys of the best run, and of the cheapest that is as good or else the runner-up."""
    cells = [shown.cell for shown in runs]
    ranked = [verdict.best, verdict.cheapest, *verdict.ranking] if verdict else []
    preferred = [runs[cells.index((standing.model, standing.strategy))] for standing in ranked]
    keys = dict.fromkeys(shown.run.spec.fingerprint for shown in (*preferred, *runs))
    return list(keys)[:2]


def _attempts_block(name: str, run: StoredRun, batch: Sequence[tuple[int, Result]], attempts: list[Any]) -> Block:
    """Returns a block of attempts, and notes in `attempts` what the list shows of each before it is opened."""
    for place, row in batch:
        answer = shortened(row.answer or row.failure or "", _LONGEST_LISTED_ANSWER)
        attempts[place] = [name, row.score, answer]
    return block_of_json(name, {place: attempt_parts(run, row) for place, row in batch})


def _questions_block(
    name: str, batch: Sequence[tuple[int, Result]], index: _Index, with_question_text: set[int]
) -> Iterator[Block]:
    """Yields a block of the questions that no earlier block has, if there are any, and notes it in the index."""
    parts = {}
    for place, row in batch:
        # A policy's rows lack the question's text, which a later run may then supply.
        if place not in with_question_text and (row.question or not index.questions[place]):
            parts[place] = question_parts(row)
            index.questions[place] = name
            if row.question:
                with_question_text.add(place)
    if parts:
        yield block_of_json(name, parts)


def _places_by_outcome(
    runs: Sequence[ShownRun], places: Mapping[Key, int], content: Content
) -> dict[StoredRun, Places]:
    by_run: dict[StoredRun, Places] = {run: defaultdict(list) for run, *_ in runs}
    for run, by_outcome in by_run.items():
        for row in run.all_results:
            for outcome in outcomes_of(run, row):
                by_outcome[outcome].append(places[key_of(run, row)])
    for agreements in content.agreements:
        for run, key, other in agreements.disagreements():
            if run in by_run:
                by_run[run][f"disagrees with {other}"].append(places[key])
    return by_run


def _places_by_tag(rows: Mapping[Key, Result]) -> Places:
    """Returns the places of the instances under each `tag: value`, for the tags that are worth filtering by."""
    by_tag: dict[str, Places] = defaultdict(lambda: defaultdict(list))
    for place, row in enumerate(rows.values()):
        for tag, value in row.tags.items():
            by_tag[tag][f"{tag}: {value}"].append(place)
    filters: Places = {}
    for by_value in by_tag.values():
        if 1 < len(by_value) <= _MAX_TAG_VALUES:
            filters |= {name: by_value[name] for name in sorted(by_value, key=natural)}
    return filters
