"""Reads the gold answers of a table, which may be within worked solutions or lists."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from thinkrun.modules.answers.asking import asks_for_list, asks_for_several
from thinkrun.modules.answers.extraction import marked_answer
from thinkrun.modules.answers.marks import last_box

from ...errors import InputError
from ..tables.rows import Row, as_text, bare_name, structured
from . import usual_names
from .cells import check_no_formula_error, trusted_text, with_decimal_point
from .reading import Reading
from .roles import Roles

_HASHES = re.compile(r"(?<!#)####[ \t]*([^#\s].*)\Z")  # GSM8K's last line: #### 72
_THOUSANDS = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?")  # 1,250.5
_WORDS_BETWEEN_BARS = re.compile(r"(?=.*[^\W\d]{3})[\w .,'&-]+(?:\|[\w .,'&-]+)+")  # Paris|City of Light
_MIN_PROSE_WORDS = 12


class Golds:
    """Reads the cells of the answer's column. It is given them all, since what one means depends on the others."""

    def __init__(self, cells: Sequence[Any], roles: Roles, reading: Reading) -> None:
        self._cells = cells
        self._roles = roles
        self._reading = reading
        name = bare_name(roles.answer)
        self._has_plural_name = "answers" in name or name == "ideal"
        # A table that has no lists of its own, such as a CSV file, spells them. Elsewhere, brackets may be an interval.
        spells_lists = all(map(is_list_of_quoted, cells))
        self._parses_lists = reading.lists == "any" or self._has_plural_name or spells_lists
        self._all_are_single_items = all(
            isinstance(value, list) and len(value) == 1 for value in map(self._parse, cells)
        )

    def accepted(self, row: Row, cell: Any, question: str) -> list[str]:
        """Returns the gold answer of an open question, and then any others that are accepted."""
        if not self._reading.has_gold:
            return [""]
        value = self._parse(cell)
        if isinstance(value, list):
            golds = self._from_list(row, cell, value, question)
        else:
            golds = self._from_text(row, as_text(cell))
        answers = filter(None, golds + self._alternatives(row))
        return list(dict.fromkeys(answers))

    def key_items(self, row: Row, cell: Any) -> list[str]:
        """Returns the items of the answer to a question with options, such as letters, texts or flags."""
        value = structured(cell)
        if isinstance(value, dict):
            value = value.get("labels") or [flag for flag in value.values() if flag is not None]
        # A text that only spells a list may be the text of one option.
        may_be_option_text = self._reading.answer_is == "text" and cell is not value
        if isinstance(value, list) and value and not may_be_option_text:
            return list(map(as_text, value))
        text = as_text(cell)
        self._check_unchanged(row, text)
        return [self._extract(row, text)]

    @cached_property
    def _holds_solutions(self) -> bool:
        """Whether the column holds worked solutions: by its name, or because most cells mark an answer."""
        if bare_name(self._roles.answer) in map(bare_name, usual_names.SOLUTION):
            return True
        marked = [cell for cell in self._cells if isinstance(cell, str) and _marked_in(cell) is not None]
        return len(marked) > len(self._cells) / 2

    def _parse(self, cell: Any) -> Any:
        return structured(cell) if self._parses_lists else cell

    def _alternatives(self, row: Row) -> list[str]:
        """Returns the other accepted answers, which their column has as a list or between bars."""
        if not self._roles.alternatives:
            return []
        value = structured(row.value(self._roles.alternatives))
        items = value if isinstance(value, list) else as_text(value).split("|")
        return list(map(as_text, items))

    def _from_list(self, row: Row, cell: Any, items: list[Any], question: str) -> list[str]:
        """Returns a list's items if any of them is right, or the whole cell if the list is one answer."""
        if not any(map(as_text, items)):
            raise InputError(f"{row.place} has no {self._roles.answer}. Fill it in, or remove the row.")
        if self._reading.lists == "whole":
            return [as_text(cell)]
        if self._reading.lists == "any" or self._has_plural_name or self._all_are_single_items:
            return [self._extract(row, text) for text in map(_item_text, items) if text]
        if len(items) == 1 and isinstance(items[0], str) and not asks_for_list(question):
            return self._from_text(row, items[0])
        is_plainly_one_answer = (
            len(items) == 1
            or any(isinstance(item, list | dict) for item in items)
            or asks_for_several(question)
            or re.search(r"\b(?:list|array)\b", self._reading.answer_format or "")
        )
        if not is_plainly_one_answer:
            raise _ambiguous_list(row, as_text(items))
        return [as_text(cell)]

    def _from_text(self, row: Row, text: str) -> list[str]:
        """Returns the answer in a text; or with `dataset.lists=any`, the answers between its bars or semicolons."""
        self._check_unchanged(row, text)
        gold = self._extract(row, text)
        golds = [gold]
        if self._reading.lists == "any":
            golds = gold.split("|" if "|" in gold else ";")
        elif self._reading.lists is None and self._may_be_several(gold):
            raise _ambiguous_list(row, gold)
        return [with_decimal_point(answer.strip(), row, self._reading.decimal) for answer in golds]

    def _may_be_several(self, gold: str) -> bool:
        if _WORDS_BETWEEN_BARS.fullmatch(gold):
            return True
        return self._has_plural_name and ("|" in gold or ";" in gold)

    def _check_unchanged(self, row: Row, text: str) -> None:
        """Refuses an answer that a spreadsheet has changed."""
        trusted_text(row, self._roles.answer)
        if self._reading.extract != "whole":
            check_no_formula_error(text, row)

    def _extract(self, row: Row, text: str) -> str:
        """Returns the part of a text that is the answer, and refuses a text that has none."""
        method = self._reading.extract
        if method == "whole":
            return text
        answer = self._find_answer(text)
        if not answer:
            fault = f"none by dataset.extract={method}" if method else "a worked solution with no #### or \\boxed{}"
            raise InputError(
                f'{row.place} should have an answer in "{self._roles.answer}", but has {fault}. Mark the answer, name '
                "another column with dataset.columns.answer, or add dataset.extract=whole if all of it is the answer."
            )
        return answer

    def _find_answer(self, text: str) -> str | None:
        """Looks for the answer where `dataset.extract` says. By default it is a marked one, or else all the text."""
        match self._reading.extract:
            case None:
                if marked := _marked_in(text):
                    return marked
                return None if _is_prose(text) and self._holds_solutions else text
            case "hashes":
                if marked := after_hashes(text):
                    return marked
                return None if _is_prose(text) else _without_thousands(text)
            case "box":
                return last_box(text)[0]
            case pattern:
                matches: list[str] = re.findall(pattern, text)
                return matches[-1].strip() if matches else None


def _ambiguous_list(row: Row, gold: str) -> InputError:
    return InputError(
        f"{row.place} has the answer {gold[:60]}, which is ambiguous. Add dataset.lists=whole if a list is one answer, "
        "or dataset.lists=any if any of its items is right."
    )


def _item_text(item: Any) -> str:
    """Returns one accepted answer as text. An object may keep it in a field named text."""
    if isinstance(item, dict) and "text" in item:
        return as_text(item["text"])
    return as_text(item)


def _marked_in(text: str) -> str | None:
    """Returns the answer that a text marks with ####, with a box, or in prose with words such as "The answer is"."""
    if answer := after_hashes(text) or last_box(text)[0]:
        return answer
    return marked_answer(text) if _is_prose(text) else None


def after_hashes(text: str) -> str | None:
    last_line = text.strip().rpartition("\n")[2]
    match = _HASHES.search(last_line)
    return _without_thousands(match[1].strip()) if match else None


def _without_thousands(text: str) -> str:
    return text.replace(",", "") if _THOUSANDS.fullmatch(text) else text


def _is_prose(text: str) -> bool:
    return len(text.split()) >= _MIN_PROSE_WORDS and bool(re.search(r"[.:=\n]", text))


def is_list_of_quoted(cell: Any) -> bool:
    """Returns whether a cell is a text such as ['Paris', 'City of Light']."""
    return isinstance(cell, str) and bool(re.match(r"\s*\[['\"]", cell)) and isinstance(structured(cell), list)
