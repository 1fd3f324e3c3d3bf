"""Finds which column is the question, which the answer, and so on: as the user names them, or by their usual names."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from thinkrun.modules.answers.quantities import SCALES
from thinkrun.modules.answers.units import known_unit

from ...errors import InputError
from ...text import natural
from ..tables.rows import bare_name, column_name, missing_column, structured
from . import usual_names
from .attachments import file_columns
from .chat import messages_in
from .keys import NOTATIONS, AnswerKey
from .options import Options
from .reading import Reading
from .splits import find_splits
from .table import Table, parent_of

# The bare name of a column with one option, such as "b", "option2" or "ending0".
_OPTION_COLUMN = re.compile(r"(?P<prefix>option|choice|opt|op|answer|ans|sol|ending|)(?P<label>[a-z]|\d{1,2})")
_LABEL_SEQUENCES = (list(string.ascii_lowercase), [str(n) for n in range(27)], [str(n) for n in range(1, 27)])
# The bare name of a column with wrong options, such as "distractors" or "incorrectanswer1".
_WRONG_COLUMN = re.compile(r"(?:incorrect|wrong|distractor)s?(?:answers?|options?)?\d*")
_UNIT_SIGN = re.compile(r"[\\^$%°²³]|[a-zA-Z]/[a-zA-Z]")  # as in "$", "m^2" or "km/h"
_COURSE_UNIT = re.compile(r"(?i)\b(?:unit|week|day) \d")
_NO_HEADER = "If that is its first question, name all its columns, as in dataset.header=[id,question,answer]."
_NO_GOLD = "If there are none, add dataset.columns.answer=false."
_SAMPLED_KEYS = 50


@dataclass(frozen=True)
class Roles:
    """The column or columns of each role, which are empty if it has none. conf/dataset/file.yaml explains the roles.

    With a chat and no `answer`, the gold is the chat's last message.
    """

    question: str
    answer: str
    id: str
    image: str
    files: list[str]
    context: list[str]
    options: list[str]
    wrong: list[str]
    alternatives: str
    answer_format: str
    unit: str
    split: str
    solution: str
    program: str


class _Assignment:
    """Gives columns to roles in turn. The user's choice comes first, and a column that has a role is not guessed again.

    Attributes:
        named: The columns that the user has named, by role.
        taken: The columns that have a role so far.
    """

    def __init__(self, named: dict[str, list[str]]) -> None:
        self.named = named
        self.taken = {column for columns in named.values() for column in columns}

    def take_all(self, role: str, candidates: Sequence[str]) -> list[str]:
        """Returns the user's columns for the role, or else all the free candidates."""
        columns = self.named.get(role, self._free(candidates))
        self.taken.update(columns)
        return columns

    def take_first(self, role: str, candidates: Sequence[str]) -> str:
        """Returns the user's column for the role, or else the first free candidate, or else an empty text."""
        columns = self.take_all(role, self._free(candidates)[:1])
        return columns[0] if columns else ""

    def _free(self, candidates: Sequence[str]) -> list[str]:
        return [column for column in candidates if column not in self.taken]


def named_columns(reading: Reading) -> dict[str, list[str]]:
    """Returns the columns that the user has named, by role. A role that was switched off has an empty list."""
    named = {}
    for role, setting in reading.columns:
        if setting is None or setting == "":
            continue
        names = setting if isinstance(setting, list) else [setting]
        named[role] = [column_name(name) for name in names if name]
    return named


def find_roles(table: Table, reading: Reading, data_files: dict[str, Path]) -> Roles:
    """Returns the columns of all roles. Their order here matters, since an earlier role has the first pick."""
    assignment = _Assignment(_checked_named_columns(table, reading))
    question = assignment.take_first("question", _question_columns(table))
    if not (question or reading.template):
        remedy = f"{_how_to_name('question')} {_NO_HEADER}"
        raise missing_column(table.name, 'column "question"', table.columns, remedy)

    option_columns = _option_columns(table, question)
    wrong = assignment.take_all("wrong", [] if option_columns else _wrong_columns(table))
    if wrong and not reading.has_gold:
        raise InputError(
            f"{table.name} has only the wrong options apart from its answers, so it needs those. Leave out "
            "dataset.columns.answer=false, or add dataset.columns.wrong=false."
        )
    named_answer = assignment.named.get("answer")
    answer = named_answer[0] if named_answer else ""
    if not answer and reading.has_gold:
        answer = _answer_column(table, question, assignment.taken)
    options = assignment.take_all("options", [] if wrong else option_columns)
    assignment.taken.add(answer)

    unit_columns = [column for column in table.find_columns(usual_names.UNIT) if _holds_units(table, column)]
    split_columns = [column for column in table.find_columns(["split"]) if find_splits(table, column)]
    alternative_columns = table.find_columns([*usual_names.ALTERNATIVES, "answer.aliases"])
    return Roles(
        question=question,
        answer=answer,
        id=assignment.take_first("id", table.find_columns(["id"])),
        image=assignment.take_first("image", table.find_columns(["image"])),
        files=assignment.take_all("files", file_columns(table, data_files)),
        context=assignment.take_all("context", _context_columns(table, question)),
        options=options,
        wrong=wrong,
        alternatives=assignment.take_first("alternatives", alternative_columns),
        answer_format=assignment.take_first("answer_format", []),
        unit=assignment.take_first("unit", unit_columns),
        split=assignment.take_first("split", split_columns),
        solution=assignment.take_first("solution", table.find_columns(usual_names.SOLUTION)),
        program=assignment.take_first("program", table.find_columns(usual_names.PROGRAM)),
    )


def without_false_options(roles: Roles, table: Table, reading: Reading) -> Roles:
    """Drops guessed option columns such as a and b unless most answers name one. They may be a problem's numbers."""
    if reading.columns.options or not roles.options or len(roles.options[0]) > 1:
        return roles
    if not reading.has_gold:
        raise InputError(
            f"With no answers, it is unclear whether {', '.join(roles.options)} of {table.name} are options. Add "
            f"dataset.columns.options=[{','.join(roles.options)}], or dataset.columns.options=false."
        )
    keys = []
    for row in table.rows[:_SAMPLED_KEYS]:
        options = Options([row.text(column) for column in roles.options])
        keys.append(AnswerKey(row.place, [row.text(roles.answer)], options))
    for notation in NOTATIONS:
        readable = [key for key in keys if key.read_as(notation)]
        if len(readable) > len(keys) / 2:
            return roles
    return replace(roles, options=[])


def _checked_named_columns(table: Table, reading: Reading) -> dict[str, list[str]]:
    """Returns the columns that the user has named, and refuses any that the table lacks. A copy may lack the ids."""
    named = named_columns(reading)
    if reading.is_copy and not all(map(table.has, named.get("id", ()))):
        del named["id"]
    for role, columns in named.items():
        table.require(columns, f"dataset.columns.{role}")
    return named


def _how_to_name(role: str) -> str:
    return f"Name yours with dataset.columns.{role}=NAME."


def _beside(question: str, names: Sequence[str]) -> list[str]:
    """Returns the names as fields of the object that holds the question, such as `question.choices`."""
    return [f"{parent_of(question)}.{name}" for name in names]


def _question_columns(table: Table) -> list[str]:
    """Returns the candidates for the question, best first.

    A field within another column comes after the columns, and one that holds fields comes last.
    """

    def holds_fields(column: str) -> bool:
        return any(isinstance(row.value(column), dict) for row in table.sample)

    columns = table.find_columns(usual_names.QUESTION)
    nested_columns = table.find_columns(usual_names.QUESTION, nested=True)
    return sorted(columns + nested_columns, key=holds_fields)


def _context_columns(table: Table, question: str) -> list[str]:
    names = usual_names.CONTEXT + _beside(question, usual_names.CONTEXT)
    if question == "instruction":
        names.append("input")
    return table.find_columns(names)


def _answer_column(table: Table, question: str, taken: set[str]) -> str:
    """Returns the column of the gold answers. It is empty if they are the last messages of chats."""
    if table.find_columns(["answer.aliases"]):
        main_answers = table.find_columns(["answer.value", "answer.text"])
        if main_answers:
            return main_answers[0]
    for nested in (False, True):
        for tier in usual_names.ANSWER_TIERS:
            candidates = [column for column in table.find_columns(tier, nested=nested) if column not in taken]
            if candidates:
                _check_answers_agree(table, candidates)
                return candidates[0]
    if question:
        chat = messages_in(table.rows[0].value(question))
        if chat and chat[-1].role == "assistant":
            return ""
    if "answer" in table.header:
        return "answer"
    raise missing_column(table.name, 'column "answer"', table.columns, f"{_how_to_name('answer')} {_NO_GOLD}")


def _check_answers_agree(table: Table, candidates: list[str]) -> None:
    """Refuses a table in which another column could as well be the answer as the first, yet differs from it."""
    chosen, *others = candidates
    if chosen == "solution":
        return
    for other in others:
        if chosen.startswith(f"{other}.") or other in usual_names.SOLUTION:
            continue
        if any(row.text(other) != row.text(chosen) for row in table.rows):
            raise InputError(
                f'In {table.name}, "{chosen}" and "{other}" could each be the answer. {_how_to_name("answer")}'
            )


def _option_columns(table: Table, question: str) -> list[str]:
    """Returns the one column that holds all the options, or else a column for each."""
    columns = table.find_columns(usual_names.OPTIONS + _beside(question, usual_names.OPTIONS))
    return columns[:1] or _option_series(table)


def _option_series(table: Table) -> list[str]:
    """Returns the columns that count from the start with one prefix, such as A, B, C or option1, option2."""
    series: dict[str, dict[str, str]] = {}
    for column in table.header:
        name = bare_name(re.sub(r"[().]", "", column))
        if match := _OPTION_COLUMN.fullmatch(name):
            series.setdefault(match["prefix"], {})[match["label"]] = column
    for prefix, column_by_label in series.items():
        labels = sorted(column_by_label, key=natural)
        counts_from_start = any(labels == sequence[: len(labels)] for sequence in _LABEL_SEQUENCES)
        # answer1 and answer2 may well be two acceptable answers.
        may_be_answers = prefix in ("answer", "ans", "") and labels[0].isdigit()
        if len(labels) > 1 and counts_from_start and not may_be_answers:
            return [column_by_label[label] for label in labels]
    return []


def _wrong_columns(table: Table) -> list[str]:
    """Returns the columns of wrong options: several, or one that holds lists."""
    columns = [column for column in table.header if _WRONG_COLUMN.fullmatch(bare_name(column))]
    if len(columns) == 1 and not isinstance(structured(table.rows[0].value(columns[0])), list):
        return []
    return columns


def _holds_units(table: Table, column: str) -> bool:
    """Returns whether the column holds units of measure. One named "unit" may also hold the units of a course."""
    values = {row.text(column) for row in table.sample} - {""}
    if not values or any(map(_COURSE_UNIT.search, values)):
        return False
    units = [value for value in values if _UNIT_SIGN.search(value) or any(map(_names_a_unit, value.split()))]
    return len(units) >= len(values) / 2


def _names_a_unit(word: str) -> bool:
    return bool(known_unit(word)) or word.lower().removesuffix("s") in SCALES
