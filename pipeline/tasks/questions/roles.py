"""Which column is the question, which the answer, and so on: as the user names them, or by their usual names."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from thinkrun.modules.answers.quantities import SCALES
from thinkrun.modules.answers.units import known_unit

from ...errors import InputError
from ...text import natural
from ..tables.rows import Row, bare_name, column_name, missing_column, structured
from .chat import messages_in
from .reading import Reading

# Of several that a file has, the first counts.
QUESTION = """question.stem question problem question_text question_stem problem_text problem_statement instruction
    prompt input query messages conversations conversation sentence goal content ctx""".split()
# Names on one line are equally likely, so a file whose columns of those names disagree must say which it means.
ANSWER = [
    ["answer"],
    """final_answer expected_answer short_answer correct_answer gold_answer reference_answer ground_truth gold target
    answer_key answer_letter correct_option ideal expected expected_output golden gt gt_answer ans""".split(),
    "answers.text answers golden_answers gold_answers correct_answers accepted_answers acceptable_answers".split(),
    ["answer_idx", "answer_index", "cop", "target_scores"],
    ["correct", "label"],
    ["solution", "output", "reference", "completion"],
]
CONTEXT = """context passage passages article story narrative paragraph paragraphs document background body pre_text
    table post_text""".split()
OPTIONS = "options choices answer_choices answer_options endings candidates target_scores".split()
ALTERNATIVES = "aliases answer_aliases alternative_answers other_answers accepted_answers acceptable_answers".split()
SOLUTION = "solution rationale explanation reasoning worked_solution reference_solution cot".split()
LIKELY = frozenset([*QUESTION, *(name for names in ANSWER for name in names)])

_ONE_OPTION = re.compile(r"(option|choice|opt|op|answer|ans|sol|ending|)([a-z]|\d{1,2})")
_ONE_WRONG = re.compile(r"(?:incorrect|wrong|distractor)s?(?:answers?|options?)?\d*")
_UNIT_SIGN = re.compile(r"[\\^$%°²³]|[a-zA-Z]/[a-zA-Z]")
_NO_HEADER = "If that is its first question, name all its columns, as in dataset.header=[id,question,answer]."
_SAMPLED_ROWS, _MAX_DEPTH = 200, 3
_SPLITS = dict.fromkeys(("calibration", "train", "training"), "calibration") | {"test": "test"}
_HELD_OUT = ("dev", "val", "valid", "validation", "eval")


@dataclass(frozen=True)
class Roles:
    """Each is a column's name, or empty. With a chat and no `answer`, the gold is the chat's last message."""

    question: str
    answer: str
    id: str
    image: str
    context: list[str]
    options: list[str]
    wrong: list[str]
    alternatives: str
    answer_format: str
    unit: str
    split: str
    solution: str
    program: str


class Table:
    def __init__(self, name: str, rows: Sequence[Row]) -> None:
        self.name, self.rows = name, rows
        self.header = list(dict.fromkeys(column for row in rows for column in row.values))
        nested = (path for row in rows[:_SAMPLED_ROWS] for path in _paths(row.values) if "." in path)
        self.columns = list(dict.fromkeys([*self.header, *nested]))

    def has(self, column: str) -> bool:
        return column in self.header or self.is_filled(column)

    def require(self, columns: Iterable[str], key: str) -> None:
        for column in columns:
            if not self.has(column_name(column)):
                raise missing_column(self.name, f'column "{column}"', self.columns, f"Correct {key}.")

    def is_filled(self, column: str) -> bool:
        return any(row.value(column) not in (None, "", []) for row in self.rows)

    def usual(self, names: Sequence[str], *, nested: bool = False) -> list[str]:
        """The filled columns that have these names, in the names' order. With `nested`, also within other columns."""
        by_name = {bare_name(c.rpartition(".")[2] if nested else c): c for c in reversed(self.columns)}
        found = (by_name.get(bare_name(name)) for name in names)
        return [column for column in found if column and self.is_filled(column)]


def _paths(values: dict[str, Any], prefix: str = "", depth: int = 1) -> Iterator[str]:
    for name, value in values.items():
        yield (path := prefix + column_name(name))
        if isinstance(value, dict) and depth < _MAX_DEPTH:
            yield from _paths(value, f"{path}.", depth + 1)


def named_columns(reading: Reading) -> dict[str, list[str]]:
    """By role. A role that was switched off has none."""
    given = {role: names for role, names in reading.columns if names is not None and names != ""}
    return {
        role: [column_name(name) for name in (names if isinstance(names, list) else [names]) if name]
        for role, names in given.items()
    }


def find_roles(table: Table, reading: Reading) -> Roles:
    named = named_columns(reading)
    if reading.is_copy and not all(map(table.has, named.get("id", ()))):
        del named["id"]
    for role, names in named.items():
        table.require(names, f"dataset.columns.{role}")
    taken = {name for names in named.values() for name in names}

    def several(role: str, usual: Sequence[str]) -> list[str]:
        found = named.get(role, [name for name in usual if name not in taken])
        taken.update(found)
        return found

    def one(role: str, usual: Sequence[str]) -> str:
        return "".join(several(role, [name for name in usual if name not in taken][:1]))

    question = one("question", _questions(table))
    if not (question or reading.template):
        raise missing_column(table.name, 'column "question"', table.columns, f"{_name_it('question')} {_NO_HEADER}")
    beside = [f"{question.rpartition('.')[0]}.{name}" for name in (*OPTIONS, *CONTEXT)]
    options = table.usual([*OPTIONS, *beside[: len(OPTIONS)]])[:1] or _option_columns(table)
    wrong = several("wrong", [] if options else _wrong_columns(table))
    answer = "".join(named.get("answer", ())) or _answer(table, question, taken)
    options = several("options", [] if wrong else options)
    taken.add(answer)
    passages = table.usual([*CONTEXT, *beside[len(OPTIONS) :], *["input"] * (question == "instruction")])
    return Roles(
        question=question,
        answer=answer,
        id=one("id", table.usual(["id"])),
        image=one("image", table.usual(["image"])),
        context=several("context", passages),
        options=options,
        wrong=wrong,
        alternatives=one("alternatives", table.usual([*ALTERNATIVES, "answer.aliases"])),
        answer_format=one("answer_format", []),
        unit=one("unit", [column for column in table.usual(["unit", "units", "scale"]) if _holds_units(table, column)]),
        split=one("split", [c for c in table.usual(["split"]) if _meanings(table, c)]),
        solution=one("solution", table.usual(SOLUTION)),
        program=one("program", table.usual(["program", "code", "python_solution"])),
    )


def _name_it(role: str) -> str:
    return f"Name yours with dataset.columns.{role}=NAME."


def _questions(table: Table) -> list[str]:
    """A field within another column comes after the columns, and one that holds fields comes last."""
    found = [*table.usual(QUESTION), *table.usual(QUESTION, nested=True)]
    return sorted(found, key=lambda name: any(isinstance(row.value(name), dict) for row in table.rows[:_SAMPLED_ROWS]))


def _answer(table: Table, question: str, taken: set[str]) -> str:
    if table.usual(["answer.aliases"]) and (main := table.usual(["answer.value", "answer.text"])):
        return main[0]
    for nested, names in ((nested, names) for nested in (False, True) for names in ANSWER):
        found = [name for name in table.usual(names, nested=nested) if name not in taken]
        rivals = [name for name in found[1:] if not found[0].startswith(f"{name}.") and name not in SOLUTION]
        for rival in () if found[:1] == ["solution"] else rivals:
            if any(row.text(rival) != row.text(found[0]) for row in table.rows):
                raise InputError(
                    f'In {table.name}, "{found[0]}" and "{rival}" could each be the answer. {_name_it("answer")}'
                )
        if found:
            return found[0]
    if question and (chat := messages_in(table.rows[0].value(question))) and chat[-1].role == "assistant":
        return ""
    if "answer" in table.header:
        return "answer"
    raise missing_column(table.name, 'column "answer"', table.columns, _name_it("answer"))


def _option_columns(table: Table) -> list[str]:
    """Those that count from the start with one prefix, such as A, B, C or option1, option2."""
    series: dict[str, dict[str, str]] = {}
    for column in table.header:
        if found := _ONE_OPTION.fullmatch(bare_name(re.sub(r"[().]", "", column))):
            series.setdefault(found[1], {})[found[2]] = column
    for prefix, columns in series.items():
        marks = sorted(columns, key=natural)
        starts = (string.ascii_lowercase, [str(n) for n in range(27)], [str(n) for n in range(1, 27)])
        # answer1 and answer2 may well be two acceptable answers.
        is_doubtful = prefix in ("answer", "ans", "") and marks[0].isdigit()
        if len(marks) >= 2 and not is_doubtful and any(marks == list(start[: len(marks)]) for start in starts):
            return [columns[mark] for mark in marks]
    return []


def _wrong_columns(table: Table) -> list[str]:
    """Several columns, or one of lists."""
    found = [column for column in table.header if _ONE_WRONG.fullmatch(bare_name(column))]
    return found if found[1:] or all(isinstance(structured(table.rows[0].value(c)), list) for c in found) else []


def _holds_units(table: Table, column: str) -> bool:
    """A column named "unit" may also hold the units of a course."""
    values = {row.text(column) for row in table.rows[:_SAMPLED_ROWS]} - {""}
    units = [value for value in values if _UNIT_SIGN.search(value) or any(map(_names_a_unit, value.split()))]
    return 2 * len(units) >= len(values) > 0 and not any(
        re.search(r"(?i)\b(?:unit|week|day) \d", one) for one in values
    )


def _names_a_unit(word: str) -> bool:
    return bool(known_unit(word)) or word.lower().removesuffix("s") in SCALES


def _meanings(table: Table, column: str) -> dict[str, str | None]:
    """Empty unless the column sets apart two splits. A dev set is the one that the other names leave open."""
    values = {row.text(column).casefold() for row in table.rows}
    held_out = "calibration" if "test" in values else "test"
    meanings = {value: _SPLITS.get(value) or (held_out if value in _HELD_OUT else None) for value in values}
    return meanings if set(meanings.values()) == {"calibration", "test"} else {}


def splits_in(table: Table, column: str) -> dict[str, Any]:
    """The split that each value of the column stands for."""
    if not (meanings := _meanings(table, column)):
        values = ", ".join(sorted({row.text(column)[:20] or "(empty)" for row in table.rows})[:8])
        raise InputError(
            f'The column "{column}" of {table.name} has: {values}. For dataset.columns.split, it must have test in '
            "some rows, and calibration, train, dev or validation in all the others."
        )
    return meanings
