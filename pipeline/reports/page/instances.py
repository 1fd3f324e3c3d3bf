"""Packs every instance of every run into small compressed blocks, which the page opens only when it needs them.

page.js reads what is packed here, so the names of the fields and the order of the lists are shared with it.
"""

import base64
import gzip
import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...figures.instance_keys import Key, key_of
from ...grouping import batched, grouped
from ...records import Result
from ...store.stored import StoredRun
from ...text import natural, one_line
from ..naming import seeds_of
from ..panels import Panel, entries_of
from ..verdict import Verdict
from .parts import attempt_parts, question_parts

_ROWS_PER_BLOCK = 40
_MAX_TAG_VALUES = 60
_LONGEST_TAG = 80  # characters
_LONGEST_LISTED_ANSWER = 40  # characters
_NO_RUN = -1

Block = tuple[str, str]  # its name in the page, and its content


@dataclass
class _Index:
    """What the list of a dataset's instances needs at once. Instances go by their place in `ids`.

    Attributes:
        pair: The numbers of the two runs that the page shows first.
        questions: The name of the block that has each instance's question.
        tags: The places of the instances that have each value of a tag.
        runs: Each run's name, and its outcome on each instance.
    """

    dataset: str
    pair: list[int]
    ids: list[str] = field(default_factory=list)
    questions: list[str | None] = field(default_factory=list)
    tags: dict[str, list[int]] = field(default_factory=dict)
    runs: list[dict[str, Any]] = field(default_factory=list)


def packed(panels: Sequence[Panel], verdicts: Mapping[str, Verdict]) -> Iterator[Block]:
    """Yields the blocks of all the datasets, and last the index to them."""
    indexes = []
    block_names = (f"block-{number}" for number in itertools.count())
    for dataset, dataset_panels in grouped(panels, lambda panel: panel.dataset).items():
        entries = {run: entry for entry in entries_of(dataset_panels) for run in entry.series.runs if run.all_results}
        if not entries:
            continue
        cells = [(entry.model, entry.strategy) for entry in entries.values()]
        titles = {run: f"{entry.name} {seeds_of([run], entry.series.runs)}".strip() for run, entry in entries.items()}
        index = _Index(dataset, _first_pair(cells, verdicts.get(dataset)))
        indexes.append(index)
        yield from _blocks(index, titles, block_names)
    yield "index", _pack([vars(index) for index in indexes])


def _first_pair(cells: list[tuple[str, str]], verdict: Verdict | None) -> list[int]:
    """Returns the numbers of the best run, and of the cheapest that is as good or else the runner-up.

    `cells` has each run's model and strategy.
    """
    ranked = [verdict.best, verdict.cheapest, *verdict.ranking] if verdict else []
    preferred = [cells.index((standing.model, standing.strategy)) for standing in ranked]
    candidates = dict.fromkeys([*preferred, *range(len(cells)), _NO_RUN])
    return list(candidates)[:2]


def _blocks(index: _Index, titles: Mapping[StoredRun, str], block_names: Iterator[str]) -> Iterator[Block]:
    """Yields the attempts and the questions of one dataset, and fills in its index on the way."""
    rows = {key_of(run, row): row for run in titles for row in run.all_results}
    places = {key: place for place, key in enumerate(rows)}
    index.ids = [row.id for row in rows.values()]
    index.questions = [None] * len(rows)
    index.tags = _places_by_tag(rows)
    with_question_text: set[int] = set()
    for run, title in titles.items():
        outcomes: list[Any] = [None] * len(places)
        index.runs.append({"name": title, "outcomes": outcomes})
        for batch in batched(((places[key_of(run, row)], row) for row in run.with_texts(errors=True)), _ROWS_PER_BLOCK):
            attempts_block = next(block_names)
            yield attempts_block, _pack({place: attempt_parts(run, row) for place, row in batch})
            new_questions = {}
            for place, row in batch:
                outcomes[place] = _outcome(row, attempts_block)
                # A policy's rows lack the question's text, which a later run may then supply.
                if place not in with_question_text and (row.question or not index.questions[place]):
                    new_questions[place] = row
            if not new_questions:
                continue
            questions_block = next(block_names)
            yield questions_block, _pack({place: question_parts(row) for place, row in new_questions.items()})
            for place, row in new_questions.items():
                index.questions[place] = questions_block
                if row.question:
                    with_question_text.add(place)


def _outcome(row: Result, block_name: str) -> list[Any]:
    """Returns what the list shows of an attempt before it is opened."""
    answer = (row.answer or row.failure or "")[:_LONGEST_LISTED_ANSWER]
    is_unsure = bool(row.unsure) and row.overruled is None
    return [block_name, row.score, answer, bool(row.failure), is_unsure, row.status == "error"]


def _places_by_tag(rows: Mapping[Key, Result]) -> dict[str, list[int]]:
    """Returns the places of the instances under each `tag: value`, for the tags that are worth filtering by."""
    by_tag: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, row in enumerate(rows.values()):
        for tag, value in row.tags.items():
            by_tag[tag][one_line(f"{tag}: {value}", _LONGEST_TAG)].append(place)
    filters: dict[str, list[int]] = {}
    for by_value in by_tag.values():
        if 1 < len(by_value) <= _MAX_TAG_VALUES:
            filters |= {name: by_value[name] for name in sorted(by_value, key=natural)}
    return filters


def _pack(data: object) -> str:
    """Returns the data as JSON, gzipped and in base64. The same data always gives the same text."""
    text = json.dumps(data, separators=(",", ":"))
    compressed = gzip.compress(text.encode(), compresslevel=6, mtime=0)
    return base64.b64encode(compressed).decode()
