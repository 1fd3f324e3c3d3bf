"""One instance for each row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from thinkrun.modules import Problem
from thinkrun.modules.answers.sequences import asks_for_order

from ...errors import InputError
from ...records import Instance
from ..images import image_in
from ..selection import kept_where
from ..tables.rows import Row, as_text, bare_name, column_name
from .categories import is_category
from .cells import trusted
from .chat import messages_in, question_and_reply
from .golds import Golds
from .keys import MEANINGS, Key, right_options
from .options import LETTERS, Options, options_in, with_wrong
from .reading import Reading
from .roles import Table, find_roles, splits_in
from .template import Template, as_passage
from .unsent import unsent_columns

MAX_QUESTION_CHARACTERS = 2_000_000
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
    """`folders` says where each row's pictures are, and `held_out` are the rows of a file of calibration questions."""

    def __init__(self, table: Table, reading: Reading, folders: dict[str, Path], held_out: Sequence[Row] = ()) -> None:
        self._reading, self._folders, self._held_out = reading, folders, {row.place for row in held_out}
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
        drafts = list(self._drafts())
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

    def _drafts(self) -> Iterator[_Draft]:
        roles, places = self.roles, dict[str, str]()
        first = 1 if self._reading.first_id is None else self._reading.first_id
        numbered = list(enumerate(self.table.rows, start=first))
        for number, row in kept_where(numbered, self._reading.where, self._value_for_where):
            is_held_out = row.place in self._held_out
            identifier = row.need(roles.id) if roles.id and not is_held_out else str(number)
            identifier = f"calibration-{number - len(self._main.rows)}" if is_held_out else identifier
            if places.setdefault(identifier, row.place) != row.place:
                raise InputError(
                    f'{row.place} repeats the id "{identifier}" of {places[identifier]}. Ids must be unique; '
                    "dataset.columns.id=false numbers the rows instead."
                )
            stem, reply = trusted(row, roles.question), ""
            if chat := messages_in(row.value(roles.question)):
                stem, reply = question_and_reply(chat, row.place)
            if not (stem or self._template):
                raise InputError(f"{row.place} has no {roles.question}. Fill it in, or remove the row.")
            options = options_in(row, roles.options) if roles.options else None
            passages = [as_passage(row.value(column)) for column in roles.context]
            yield _Draft(row, identifier, stem, passages, row.value(roles.answer) if roles.answer else reply, options)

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
        seed, bare, in_order = self._reading.shuffle_seed, self._text(draft, ""), range(len(options.texts))
        if self.roles.wrong:
            seed = seed or 0
        if (is_listed := not self.roles.wrong and options.are_in(bare)) and seed is not None:
            raise InputError(f"{draft.row.place} lists its options within the question. Leave out dataset.shuffle.")
        order = options.order(seed, draft.stem, may_stay=not self.roles.wrong)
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
        images = image_in(row.value(roles.image), self._folders[row.place], row.place) if roles.image else ()
        form = self._reading.answer_format or row.text(roles.answer_format) or usual_format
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
        used = {roles.question, roles.answer, roles.id, roles.image, roles.alternatives}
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
        return list(unsent_columns([c for c in columns if c and c != self.roles.solution], shown))


def _is_ranking(draft: _Draft, right: list[int]) -> bool:
    """Whether the gold puts all the options in an order, and does not just pick some."""
    has_all = draft.options is not None and len(right) == len(draft.options.texts)
    return has_all and (right != sorted(right) or asks_for_order(draft.stem))


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
