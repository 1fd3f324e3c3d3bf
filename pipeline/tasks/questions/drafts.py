"""The first pass over a table: picks the usable rows, and takes the parts of a question out of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..selection import kept_where
from ..tables.rows import Row, as_text, bare_name
from .cells import trusted_text
from .chat import messages_in, question_and_reply
from .gaps import Gap, report_gaps
from .options import Options, options_in
from .passages import context_of
from .reading import Reading
from .roles import Roles
from .table import Table

# The label of a spreadsheet's closing row, such as "Total:" or "Average".
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|average|mean):?", re.IGNORECASE)


@dataclass(frozen=True)
class Draft:
    """The parts of one row's question, before they are put together.

    Attributes:
        row: The row that it comes from.
        id: The id of its instance.
        stem: The question itself, without passages or options.
        passages: The text of each context column.
        gold: The answer's cell as it is, since what it means depends on the other rows.
        options: Its options, or None for an open question.
    """

    row: Row
    id: str
    stem: str
    passages: list[str]
    gold: Any
    options: Options | None


@dataclass
class Drafter:
    """Makes a draft of each row that `dataset.where` keeps, and that has a question and an answer.

    Attributes:
        table: All the rows, with those of a file of calibration questions last.
        calibration_rows: The rows of that file.
        roles: The column of each role.
        reading: The user's settings.
        tag_columns: The column of each tag.
        files: Each row's file, by the row's place.
    """

    table: Table
    calibration_rows: Sequence[Row]
    roles: Roles
    reading: Reading
    tag_columns: dict[str, str]
    files: dict[str, Path]

    def __post_init__(self) -> None:
        self._main_row_count = len(self.table.rows) - len(self.calibration_rows)
        self._calibration_places = {row.place for row in self.calibration_rows}
        self._column_by_bare_name = {bare_name(column): column for column in self.table.header}

    def drafts(self) -> list[Draft]:
        """Returns the drafts in the order of their rows."""
        first_id = 1 if self.reading.first_id is None else self.reading.first_id
        numbered_rows = list(enumerate(self.table.rows, start=first_id))
        kept_rows = kept_where(numbered_rows, self.reading.where, self._value_for_where)
        drafts: dict[str, Draft] = {}
        gaps = []
        for number, row in kept_rows:
            stem, gold = self._stem_and_gold(row)
            if column := self._missing_column(row, stem, gold):
                gaps.append(Gap(row, column))
                continue
            identifier = self._identifier(row, number)
            if identifier in drafts:
                raise InputError(
                    f'{row.place} repeats the id "{identifier}" of {drafts[identifier].row.place}. Ids must be unique; '
                    "dataset.columns.id=false numbers the rows instead."
                )
            options = options_in(row, self.roles.options) if self.roles.options else None
            passages = [context_of(row, column, self.files[row.place]) for column in self.roles.context]
            drafts[identifier] = Draft(row, identifier, stem, passages, gold, options)
        report_gaps(gaps, len(kept_rows))
        return list(drafts.values())

    def _stem_and_gold(self, row: Row) -> tuple[str, Any]:
        stem = trusted_text(row, self.roles.question)
        chat_reply = ""
        if chat := messages_in(row.value(self.roles.question)):
            stem, chat_reply = question_and_reply(chat, row.place)
        if not self.reading.has_gold:
            return stem, ""
        gold = row.value(self.roles.answer) if self.roles.answer else chat_reply
        return stem, gold

    def _missing_column(self, row: Row, stem: str, gold: Any) -> str | None:
        """Returns the column whose empty cell makes the row of no use. A spreadsheet's closing total is no question."""
        is_total = row is self.table.rows[self._main_row_count - 1] and _TOTAL.fullmatch(stem)
        if is_total or not (stem or self.reading.template):
            return self.roles.question
        gold_items = gold if isinstance(gold, list) else [gold]
        if self.reading.has_gold and not any(map(as_text, gold_items)):
            return self.roles.answer or "answer"
        return None

    def _identifier(self, row: Row, number: int) -> str:
        if row.place in self._calibration_places:
            return f"calibration-{number - self._main_row_count}"
        return row.required_text(self.roles.id) if self.roles.id else str(number)

    def _value_for_where(self, numbered_row: tuple[int, Row], name: str) -> str | None:
        """Returns the row's id, tag or cell of this name, or None if it has none."""
        number, row = numbered_row
        if name == "id":
            return row.text(self.roles.id) if self.roles.id else str(number)
        column = self.tag_columns.get(name) or self._column_by_bare_name.get(bare_name(name), name)
        if row.value(column) is None and column not in row.values:
            return None
        return row.text(column)
