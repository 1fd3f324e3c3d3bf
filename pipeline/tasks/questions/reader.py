"""One instance for each row."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from thinkrun.modules import Problem
from thinkrun.modules.answers.asking import asks_for_order

from ...errors import InputError
from ...records import Instance
from ...text import MAX_QUESTION_CHARACTERS
from ..images import image_in
from ..selection import kept_where
from ..tables.rows import Row, as_text, bare_name, column_name
from .categories import is_category
from .cells import trusted
from .chat import messages_in, question_and_reply
from .gaps import Gap, leave_out
from .golds import Golds
from .keys import MEANINGS, Key, right_options
from .options import LETTERS, Options, options_in, with_wrong
from .passages import as_passage, context_of
from .reading import Reading
from .roles import Table, find_roles, splits_in
from .template import Template
from .unsent import unsent_columns

_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|average|mean):?", re.IGNORECASE)
_SAMPLED_ROWS = 50
_ONE = "the letter of the right option"
_SEVERAL = "the letters of all the right options, which may be one or more, in any order"
_RANKED = "the letters of the options, in that order"


@dataclass(frozen=True)
class Question:
    """`parts` are its question, passages and options, however they are put together. The rest make it an example."""

    instance: Instance
    row: Row
    parts: list[str]
    solution: str = ""
    program: str = ""


@dataclass(frozen=True)
class _Draft:
    row: Row
    id: str
    stem: str
    passages: list[str]
    gold: Any
    options: Options | None


class Reader:
    """Makes a question of each row of a table.

    `sources` gives each row's file by its place, and `held_out` are the rows of a file of calibration questions.
    """

    def __init__(self, table: Table, reading: Reading, sources: dict[str, Path], held_out: Sequence[Row] = ()) -> None:
        self._reading = reading
        self._sources = sources
        self._held_out = {row.place for row in held_out}
        self._main, self.table = table, Table(table.name, [*table.rows, *held_out])
        self.roles = find_roles(table, reading)
        if self._has_false_options():
            self.roles = replace(self.roles, options=[])
        self._splits = splits_in(table, self.roles.split) if self.roles.split and not held_out else {}
        self._template = Template(reading.template, table, self.roles) if reading.template else None
        self._tag_columns = self._find_tags()
        self._unstored = self._find_unstored()
        self._by_bare_name = {bare_name(column): column for column in self.table.header}

    def _has_false_options(self) -> bool:
        """Columns named a and b may be a problem's own numbers."""
        if self._reading.columns.options or not self.roles.options or len(self.roles.options[0]) > 1:
            return False
        rows = self.table.rows[:_SAMPLED_ROWS]
        keys = [
            Key(row.place, [row.text(self.roles.answer)], Options(list(map(row.text, self.roles.options))))
            for row in rows
        ]
        return not any(2 * sum(bool(key.read_as(kind)) for key in keys) > len(keys) for kind in MEANINGS)

    def questions(self) -> list[Question]:
        drafts = self._drafts()
        golds = Golds([draft.gold for draft in drafts], self.roles, self._reading)
        keys = [Key(one.row.place, golds.items(one.row, one.gold), one.options) for one in drafts if one.options]
        right = dict(zip((key.place for key in keys), right_options(keys, self._reading.answer_is), strict=True))
        ranked = {one.row.place for one in drafts if one.options and _is_ranking(one, right[one.row.place])}
        several = self._reading.lists != "any" and any(right[place][1:] for place in right.keys() - ranked)
        questions = []
        for draft in drafts:
            if draft.options:
                form = _RANKED if draft.row.place in ranked else _SEVERAL if several else _ONE
                instance = self._with_options(draft, draft.options, right[draft.row.place], form)
            else:
                gold, *others = golds.of(draft.row, draft.gold, draft.stem)
                instance = replace(self._instance(draft, self._text(draft, ""), gold), alternatives=tuple(others))
                if self.roles.wrong:
                    instance = self._with_options(draft, with_wrong(draft.row, gold, self.roles.wrong), [0], _ONE)
            parts = [
                draft.stem or instance.problem.text,
                *draft.passages,
                *(draft.options.texts if draft.options else ()),
            ]
            questions.append(Question(instance, draft.row, list(filter(None, parts)), *self._worked(draft, instance)))
        return questions

    def _drafts(self) -> list[_Draft]:
        first = 1 if self._reading.first_id is None else self._reading.first_id
        numbered = list(enumerate(self.table.rows, start=first))
        kept = kept_where(numbered, self._reading.where, self._value_for_where)
        drafts: dict[str, _Draft] = {}
        gaps = []
        for number, row in kept:
            stem, gold = self._stem_and_gold(row)
            if lacking := self._lacking(row, stem, gold):
                gaps.append(Gap(row, lacking))
                continue
            identifier = self._identifier(row, number)
            if identifier in drafts:
                raise InputError(
                    f'{row.place} repeats the id "{identifier}" of {drafts[identifier].row.place}. Ids must be unique; '
                    "dataset.columns.id=false numbers the rows instead."
                )
            options = options_in(row, self.roles.options) if self.roles.options else None
            passages = [context_of(row, column, self._sources[row.place]) for column in self.roles.context]
            drafts[identifier] = _Draft(row, identifier, stem, passages, gold, options)
        leave_out(gaps, len(kept))
        return list(drafts.values())

    def _stem_and_gold(self, row: Row) -> tuple[str, Any]:
        stem = trusted(row, self.roles.question)
        reply = ""
        if chat := messages_in(row.value(self.roles.question)):
            stem, reply = question_and_reply(chat, row.place)
        return stem, row.value(self.roles.answer) if self.roles.answer else reply

    def _lacking(self, row: Row, stem: str, gold: Any) -> str | None:
        """The column whose empty cell makes the row of no use. A spreadsheet's closing total is no question either."""
        is_a_total = row is self._main.rows[-1] and _TOTAL.fullmatch(stem)
        if is_a_total or not (stem or self._template):
            return self.roles.question
        items = gold if isinstance(gold, list) else [gold]
        return None if any(map(as_text, items)) else self.roles.answer or "answer"

    def _identifier(self, row: Row, number: int) -> str:
        if row.place in self._held_out:
            return f"calibration-{number - len(self._main.rows)}"
        return row.need(self.roles.id) if self.roles.id else str(number)

    def _value_for_where(self, numbered: tuple[int, Row], name: str) -> str | None:
        number, row = numbered
        if name == "id":
            return row.text(self.roles.id) if self.roles.id else str(number)
        column = self._tag_columns.get(name) or self._by_bare_name.get(bare_name(name), name)
        return None if row.value(column) is None and column not in row.values else row.text(column)

    def _text(self, draft: _Draft, listed: str) -> str:
        if template := self._template:
            parts = {"question": draft.stem, "context": _joined(*draft.passages), "options": listed}
            return _joined(template.fill(draft.row, parts), "" if "options" in template.parts else listed)
        return _joined(*(passage for passage in draft.passages if passage not in draft.stem), draft.stem, listed)

    def _with_options(self, draft: _Draft, options: Options, right: list[int], form: str) -> Instance:
        seed = self._reading.shuffle_seed
        bare = self._text(draft, "")
        in_order = range(len(options.texts))
        is_listed = not self.roles.wrong and options.are_in(bare)
        if is_listed and seed is not None:
            raise InputError(f"{draft.row.place} lists its options within the question. Leave out dataset.shuffle.")
        order = options.dealt(seed or 0, draft.stem) if self.roles.wrong else options.order(seed, draft.stem)
        letters = {n: LETTERS[place] for place, n in enumerate(order)}
        # Two options with one text are both right.
        alike = [n for n in in_order if n not in right and options.texts[n] in {options.texts[m] for m in right}]
        named = [letters[n] for n in right]
        golds = (
            [*named, *(letters[n] for n in alike)]
            if form == _ONE
            else [", ".join(named if form == _RANKED else sorted(named))]
        )
        # A question that lists its own options is sent as it stands.
        text = bare if is_listed else self._text(draft, options.listed(order))
        instance = self._instance(draft, text, golds[0], "" if is_listed and form == _ONE else form)
        # No shuffle moves a question to another split.
        group = Problem(bare if is_listed else self._text(draft, options.listed(in_order)), "", instance.problem.images)
        return replace(instance, alternatives=tuple(golds[1:]), group=None if is_listed else group.key)

    def _instance(self, draft: _Draft, text: str, gold: str, usual_format: str = "") -> Instance:
        row, roles = draft.row, self.roles
        if len(text) > MAX_QUESTION_CHARACTERS:
            raise InputError(f"{row.place} has a question of over {MAX_QUESTION_CHARACTERS:,} characters. Shorten it.")
        images = image_in(row.value(roles.image), self._sources[row.place].parent, row.place) if roles.image else ()
        form = self._reading.answer_format or row.text(roles.answer_format) or usual_format
        unit = "" if draft.options else row.text(roles.unit)
        if unit:
            form = f"{form or 'a value'} in {unit}"
        tags = {tag: value for tag, column in self._tag_columns.items() if (value := row.text(column))}
        split = self._splits.get(row.text(roles.split).casefold())
        if self._held_out:
            split = "calibration" if row.place in self._held_out else "test"
        return Instance(draft.id, Problem(text, form, images), gold, tags, split=split, unstored=self._unstored)

    def _worked(self, draft: _Draft, instance: Instance) -> tuple[str, str]:
        """A solution speaks of options by their letters, so it is of no use once they have moved."""
        if self.roles.wrong or (draft.options and self._reading.shuffle_seed is not None):
            return "", ""
        whole = as_text(draft.gold) if isinstance(draft.gold, str) and len(draft.gold) > len(instance.gold) + 10 else ""
        return as_passage(draft.row.value(self.roles.solution)) or whole, draft.row.text(self.roles.program)

    def _find_tags(self) -> dict[str, str]:
        """Each tag with its column."""
        if (given := self._reading.tags) is not None:
            named = {name.rpartition(" as ")[2]: name.rpartition(" as ")[0] or name for name in given}
            if not self._reading.is_copy:
                self.table.require(named.values(), "dataset.tags")
            return {column_name(tag): column_name(column) for tag, column in named.items()}
        roles = self.roles
        used = {roles.question, roles.answer, roles.id, roles.image, roles.alternatives, roles.unit}
        used |= {*roles.context, *roles.options, *roles.wrong}
        opened = {name.rsplit(".", depth)[0] for name in used for depth in range(1, name.count(".") + 1)}
        within = (c for c in self.table.columns if c in self.table.header or c.rpartition(".")[0] in opened)
        return {column: column for column in within if column not in used | opened}

    def _find_unstored(self) -> frozenset[str]:
        """Unless the user has named the tags, a column that is no category may hold what should not spread."""
        if self._reading.tags is not None:
            return frozenset()
        rows = self.table.rows
        return frozenset(tag for tag in self._tag_columns if not is_category(tag, [row.text(tag) for row in rows]))

    def unsent(self, questions: Sequence[Question]) -> list[str]:
        """A column that the user has named as a tag is known not to be sent."""
        tags = () if self._reading.tags is not None else tuple(f"{column}." for column in self._tag_columns)
        parents = {column.rpartition(".")[0] for column in self.table.columns}
        columns = [column for column in self.table.columns if f"{column}.".startswith(tags) and column not in parents]
        if self._template:
            columns = [
                c for c in (self.roles.question, *self.roles.context, *columns) if c not in self._template.columns
            ]
        shown = [(question.row, question.instance.problem.prompt) for question in questions]
        after_the_gold = list(itertools.dropwhile(lambda column: column != self.roles.answer, self.table.header))
        return list(unsent_columns([c for c in columns if c and c != self.roles.solution], shown, after_the_gold))


def _is_ranking(draft: _Draft, right: list[int]) -> bool:
    """Whether the gold puts all the options in an order, and does not just pick some."""
    has_all = draft.options is not None and len(right) == len(draft.options.texts)
    return has_all and (right != sorted(right) or asks_for_order(draft.stem))


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
