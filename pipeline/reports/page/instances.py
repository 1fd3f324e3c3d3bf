"""Every instance of every run, as small compressed blocks that the page opens only when it needs them."""

import base64
import gzip
import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...grouping import batched, grouped
from ...records import Result, StoredStep, ending_of
from ...store.stored import StoredRun
from ...text import dollars, natural, one_line
from ..instance_keys import Key, key_of
from ..naming import seeds_of
from ..panels import Panel, entries_of
from ..verdict import Verdict
from .typeset import as_answer, as_code, as_prose

_ROWS_A_BLOCK, _MAX_TAG_VALUES, _ANSWER_IN_A_LIST = 40, 60, 40

Block = tuple[str, str]  # its name in the page, and its content


class Part(NamedTuple):
    """Of an attempt. The page shows `html` if there is any, and else, or on request, the `text`."""

    kind: str
    label: str
    text: str
    html: str | None = None


@dataclass
class _Index:
    """What the list of a dataset's instances needs at once. Instances go by their place in `ids`."""

    dataset: str
    pair: list[int]
    ids: list[str] = field(default_factory=list)
    questions: list[str | None] = field(default_factory=list)  # the block of each
    tags: dict[str, list[int]] = field(default_factory=dict)
    runs: list[dict[str, Any]] = field(default_factory=list)


def packed(panels: Sequence[Panel], verdicts: Mapping[str, Verdict]) -> Iterator[Block]:
    """The last is the index."""
    indexes, names = [], (f"block-{number}" for number in itertools.count())
    for dataset, own in grouped(panels, lambda panel: panel.dataset).items():
        entries = {run: entry for entry in entries_of(own) for run in entry.series.runs if run.attempts}
        if entries:
            cells = [(entry.model, entry.strategy) for entry in entries.values()]
            titles = {run: f"{one.name} {seeds_of([run], one.series.runs)}".strip() for run, one in entries.items()}
            indexes.append(_Index(dataset, _first_pair(cells, verdicts.get(dataset))))
            yield from _blocks(indexes[-1], titles, names)
    yield "index", _pack(list(map(vars, indexes)))


def _first_pair(cells: list[tuple[str, str]], verdict: Verdict | None) -> list[int]:
    """The best, beside the cheapest as good or else the runner-up. `cells` are each run's model and strategy."""
    ranked = [verdict.best, verdict.cheapest, *verdict.ranking] if verdict else []
    places = [cells.index((one.model, one.strategy)) for one in ranked]
    return list(dict.fromkeys([*places, *range(len(cells)), -1]))[:2]


def _blocks(index: _Index, runs: Mapping[StoredRun, str], names: Iterator[str]) -> Iterator[Block]:
    rows = {key_of(run, row): row for run in runs for row in run.attempts}
    places = {key: place for place, key in enumerate(rows)}
    index.ids, index.questions, index.tags = [row.id for row in rows.values()], [None] * len(rows), _by_tag(rows)
    # A policy's rows lack the question, which a later run may then supply.
    asked = set[int]()
    for run, title in runs.items():
        outcomes: list[Any] = [None] * len(places)
        index.runs.append({"name": title, "outcomes": outcomes})
        for batch in batched(((places[key_of(run, row)], row) for row in run.whole(errors=True)), _ROWS_A_BLOCK):
            yield (name := next(names)), _pack({place: _attempt(run, row) for place, row in batch})
            for place, row in batch:
                is_unsure = bool(row.unsure) and row.overruled is None
                answer = (row.answer or row.failure or "")[:_ANSWER_IN_A_LIST]
                outcomes[place] = [name, row.score, answer, bool(row.failure), is_unsure]
            if new := {n: row for n, row in batch if n not in asked and (row.question or not index.questions[n])}:
                yield (name := next(names)), _pack({place: _question(row) for place, row in new.items()})
                asked |= {place for place, row in new.items() if row.question}
                for place in new:
                    index.questions[place] = name


def _by_tag(rows: Mapping[Key, Result]) -> dict[str, list[int]]:
    places: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, row in enumerate(rows.values()):
        for tag, value in row.tags.items():
            places[tag][one_line(f"{tag}: {value}", 80)].append(place)
    few = (values for values in places.values() if 1 < len(values) <= _MAX_TAG_VALUES)
    return {name: values[name] for values in few for name in sorted(values, key=natural)}


def _question(row: Result) -> list[Part]:
    gold, tags = " or ".join([row.gold, *row.alternatives]), "; ".join(f"{tag}: {row.tags[tag]}" for tag in row.tags)
    parts = [Part("question", "", row.question, as_prose(row.question)), Part("fact", "Gold", gold, as_answer(gold))]
    return [*parts, *[Part("fact", "Tags", tags)] * bool(tags)]


def _attempt(run: StoredRun, row: Result) -> list[Part]:
    used = run.about.prices.total(row.stages)
    use = [f"{used.calls} call{'s' * (used.calls != 1)}", f"{used.tokens or 0:,} tokens", dollars(used.cost)]
    facts = {"Failure": row.error or row.failure, "Unsure": row.unsure, "Judge": row.judgement}
    facts["Used"] = ", ".join(text for text, known in zip(use, (1, used.tokens, used.cost), strict=True) if known)
    parts = [Part("fact", "Answer", row.answer, as_answer(row.answer))] if row.answer else []
    parts += [Part("fact", label, text) for label, text in facts.items() if text]
    for step in row.steps:
        parts += _call(step) if step["kind"] == "call" else _program(step, parts)
    return parts


def _call(step: StoredStep) -> list[Part]:
    stage, prompt = step["stage"], "\n\n".join(f"[{one['role']}]\n{one['content']}" for one in step["messages"])
    return [
        Part("prompt", f"{stage}: prompt", prompt),
        *[Part("thinking", f"{stage}: thinking", step["thinking"])] * bool(step["thinking"]),
        Part("reply", f"{stage}: reply" + ending_of(step), step["reply"], as_prose(step["reply"])),
    ]


def _program(step: StoredStep, before: Sequence[Part]) -> list[Part]:
    """Its code is left out where a reply has just shown it."""
    code = step["code"].strip()
    is_shown = any("".join(code.split()) in "".join(part.text.split()) for part in before if part.kind == "reply")
    outcome = {"Printed output": step["output"], "Error": step["error"] or step["failure"]}
    outcome["Result"] = None if (step["value"] or "").strip() == step["output"].strip() else step["value"]
    parts = [] if is_shown or not code else [Part("reply", "Program", code, as_code(code))]
    return parts + [Part("output", label, text) for label, text in outcome.items() if text]


def _pack(data: object) -> str:
    return base64.b64encode(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)).decode()
