"""The gold answers of a table: out of worked solutions, and out of lists."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from thinkrun.modules.answers.asking import asks_for_list, asks_for_several
from thinkrun.modules.answers.extraction import marked_answer
from thinkrun.modules.answers.marks import last_box

from ...errors import InputError
from ..tables.rows import Row, as_text, bare_name, structured
from .cells import as_meant, check_no_formula_error, trusted
from .reading import Reading
from .roles import SOLUTION, Roles

_HASHES = re.compile(r"(?<!#)####[ \t]*([^#\s].*)\Z")
_THOUSANDS = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_WORDS_BETWEEN_BARS = re.compile(r"(?=.*[^\W\d]{3})[\w .,'&-]+(?:\|[\w .,'&-]+)+")
_PROSE_WORDS = 12


class Golds:
    """What a list or a paragraph means depends on the rest of the table."""

    def __init__(self, cells: Sequence[Any], roles: Roles, reading: Reading) -> None:
        self._cells, self._roles, self._reading = cells, roles, reading
        name = bare_name(roles.answer)
        self._is_plural = "answers" in name or name == "ideal"
        # A table that has no lists of its own, such as a CSV file, spells them. Elsewhere, brackets may be an interval.
        spells_lists = all(map(_is_list_of_quoted, cells))
        self._reads_lists = reading.lists == "any" or self._is_plural or spells_lists
        lists = [value for cell in cells if isinstance(value := self._value(cell), list)]
        self._all_single = len(lists) == len(cells) and all(len(items) == 1 for items in lists)

    @cached_property
    def _is_worked(self) -> bool:
        if bare_name(self._roles.answer) in map(bare_name, SOLUTION):
            return True
        return 2 * sum(isinstance(cell, str) and _marked(cell) is not None for cell in self._cells) > len(self._cells)

    def _value(self, cell: Any) -> Any:
        return structured(cell) if self._reads_lists else cell

    def of(self, row: Row, cell: Any, question: str) -> list[str]:
        """Of an open question: the gold, and any others that are accepted."""
        value = self._value(cell)
        golds = self._of_list(row, cell, question) if isinstance(value, list) else self._of_text(row, as_text(cell))
        others = structured(row.value(self._roles.alternatives)) if self._roles.alternatives else None
        others = others if isinstance(others, list) else as_text(others).split("|")
        return list(dict.fromkeys(filter(None, [*golds, *map(as_text, others)])))

    def items(self, row: Row, cell: Any) -> list[str]:
        """Of a question with options: what names each right one."""
        value = structured(cell)
        if isinstance(value, dict):
            value = value.get("labels") or [flag for flag in value.values() if flag is not None]
        if isinstance(value, list) and value and (self._reading.answer_is != "text" or cell is value):
            return list(map(as_text, value))
        return [self._extracted(row, self._unspoilt(row, as_text(cell)))]

    def _of_list(self, row: Row, cell: Any, question: str) -> list[str]:
        items, meaning = self._value(cell), self._reading.lists
        if not any(map(as_text, items)):
            raise InputError(f"{row.place} has no {self._roles.answer}. Fill it in, or remove the row.")
        if meaning == "any" or (meaning is None and (self._is_plural or self._all_single)):
            texts = [as_text(item.get("text", item) if isinstance(item, dict) else item) for item in items]
            return [self._extracted(row, text) for text in texts if text]
        if meaning is None and len(items) == 1 and isinstance(items[0], str) and not asks_for_list(question):
            return self._of_text(row, items[0])
        is_plainly_whole = (
            len(items) == 1
            or any(isinstance(item, list | dict) for item in items)
            or asks_for_several(question)
            or re.search(r"\b(?:list|array)\b", self._reading.answer_format or "")
        )
        if meaning is None and not is_plainly_whole:
            raise _one_or_several(row, as_text(items))
        return [as_text(cell)]

    def _of_text(self, row: Row, text: str) -> list[str]:
        gold, meaning = self._extracted(row, self._unspoilt(row, text)), self._reading.lists
        if meaning is None and (_WORDS_BETWEEN_BARS.fullmatch(gold) or (self._is_plural and re.search("[|;]", gold))):
            raise _one_or_several(row, gold)
        golds = gold.split("|" if "|" in gold else ";") if meaning == "any" else [gold]
        return [as_meant(one.strip(), row, self._reading.decimal) for one in golds]

    def _unspoilt(self, row: Row, text: str) -> str:
        trusted(row, self._roles.answer)
        if self._reading.extract != "whole":
            check_no_formula_error(text, row)
        return text

    def _extracted(self, row: Row, text: str) -> str:
        match how := self._reading.extract:
            case "whole":
                return text
            case None:
                found = _marked(text) or (None if _is_prose(text) and self._is_worked else text)
            case "hashes":
                found = _after_hashes(text) or (None if _is_prose(text) else _without_thousands(text))
            case "box":
                found = last_box(text)[0]
            case _:
                found = next(reversed(re.findall(how, text)), "").strip()
        if not found:
            fault = f"none by dataset.extract={how}" if how else "a worked solution with no #### or \\boxed{}"
            raise InputError(
                f'{row.place} should have an answer in "{self._roles.answer}", but has {fault}. Mark the answer, name '
                "another column with dataset.columns.answer, or add dataset.extract=whole if all of it is the answer."
            )
        return found


def _one_or_several(row: Row, gold: str) -> InputError:
    return InputError(
        f"{row.place} has the answer {gold[:60]}, which is ambiguous. Add dataset.lists=whole if a list is one answer, "
        "or dataset.lists=any if any of its items is right."
    )


def _marked(text: str) -> str | None:
    return _after_hashes(text) or last_box(text)[0] or (marked_answer(text) if _is_prose(text) else None)


def _after_hashes(text: str) -> str | None:
    found = _HASHES.search(text.strip().rpartition("\n")[2])
    return found and _without_thousands(found[1].strip())


def _without_thousands(text: str) -> str:
    return text.replace(",", "") if _THOUSANDS.fullmatch(text) else text


def _is_prose(text: str) -> bool:
    return len(text.split()) >= _PROSE_WORDS and bool(re.search(r"[.:=\n]", text))


def _is_list_of_quoted(cell: Any) -> bool:
    return isinstance(cell, str) and bool(re.match(r"\s*\[['\"]", cell)) and isinstance(structured(cell), list)
