"""Makes a `Log` of each model and strategy in a plain table. The instances.csv of a report is such a table too."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..notices import warn
from ..records import RunBrief
from ..records.run import grading_among
from ..records.usage import Charge, Usage
from ..storage import digest
from ..tasks.questions.cells import trusted_text, with_decimal_point
from ..tasks.tables import Row, read_rows
from ..tasks.tables.header import HeaderHints
from ..tasks.tables.rows import as_text, bare_name, missing_column, structured
from ..text import from_spreadsheet, one_line
from .json_logs import damage_explained
from .log import STAGE, Answer, Log, NoAnswers, ReadingOptions, Scoring, call_step
from .questions import answer_in, problem_of

_LABELS = ("model", "dataset", "strategy")
_COLUMNS = (
    *_LABELS,
    *"id answer question gold score sample reply input_tokens output_tokens cost calls error".split(),
)
_COLUMNS_OF_A_REPORT = {"run", "seed", "data_seed"}
_OWN_SCORES = Scoring("the table's own", digest("table")[:16], {"dataset.grader": "table"})

_WORDS_FOR_NO_VALUE = ("", "nan", "na", "n/a", "#n/a", "null", "none")
_SCORE_OF_A_WORD = {"true": 1.0, "yes": 1.0, "correct": 1.0, "false": 0.0, "no": 0.0, "incorrect": 0.0}
_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}(?:[,. \u00a0\u202f']\d{3})+")  # 12,345 or 12 345
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+(?:[eE][-+]?\d+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2},\d{3}")  # 1,234


def table_logs(path: Path, options: ReadingOptions) -> list[Log]:
    rows = read_rows(path, HeaderHints(likely=frozenset(map(bare_name, _COLUMNS))), sheet=options.sheet)
    header = list(dict.fromkeys(name for row in rows for name in row.values))
    usual_names = {bare_name(column): column for column in _COLUMNS}
    renamed = {name: usual_names.get(bare_name(name), name) for name in header}
    columns = set(renamed.values())
    if len(columns) < len(header):
        raise InputError(f"{path} has two columns whose names differ only in spaces or signs. Rename one.")
    if "id" not in columns or not columns & {"answer", "reply"}:
        remedy = "A table of answers needs the columns model, strategy, id and answer."
        raise NoAnswers(str(missing_column(path, f'column "{"answer" if "id" in columns else "id"}"', header, remedy)))

    table = _Table(path, columns, options.decimal)
    for row in rows:
        table.add(replace(row, values={renamed[name]: value for name, value in row.values.items()}))
    return table.logs()


class _Table:
    """Gathers the answers of a table's rows under their model, dataset and strategy."""

    def __init__(self, path: Path, columns: set[str], decimal: str | None) -> None:
        self._path = path
        self._columns = columns
        self._tag_columns = sorted(column for column in columns if column.startswith("tag."))
        self._decimal = decimal
        self._is_of_a_report = columns >= _COLUMNS_OF_A_REPORT
        self._answers: dict[tuple[str, ...], list[Answer]] = {}
        self._without_calls: set[tuple[str, ...]] = set()
        self._briefs: dict[tuple[str, ...], list[RunBrief]] = {}

    def add(self, row: Row) -> None:
        if self._is_of_a_report:
            row = replace(row, values={name: from_spreadsheet(text) for name, text in row.cells.items()})
        labels = tuple(row.required_text(name) if name in self._columns else "" for name in _LABELS)
        answer = self._answer(row)
        if self._is_of_a_report:
            answer = _with_columns_of_a_report(answer, row)
            if settings := row.text("settings"):
                with damage_explained(f"The cell of settings in {row.place}"):
                    self._briefs.setdefault(labels, []).append(RunBrief.model_validate_json(settings))
        if not row.text("calls"):
            self._without_calls.add(labels)
        self._answers.setdefault(labels, []).append(answer)

    def logs(self) -> list[Log]:
        logs = []
        for labels, answers in self._answers.items():
            log = Log(
                path=self._path,
                labels=dict(zip(_LABELS, labels, strict=True)),
                answers=answers,
                params={},
                scoring=_OWN_SCORES if any(answer.score is not None for answer in answers) else None,
                counts_calls=labels not in self._without_calls,
            )
            if labels in self._briefs:
                log = _with_briefs(log, self._briefs[labels])
            elif self._is_of_a_report and "settings" in self._columns:
                warn(f"{self._path} has lost the settings in the first line of {' '.join(labels)}, and so its grader.")
            logs.append(log)
        return logs

    def _answer(self, row: Row) -> Answer:
        problem = problem_of([row.text("question")])
        usage = _usage(row)
        steps = []
        if reply := row.values.get("reply"):
            messages = [{"role": "user", "content": problem.text}] if problem.text else []
            steps = [call_step(messages, reply if isinstance(reply, str) else as_text(reply), usage)]
        gold = trusted_text(row, "gold")
        answer = trusted_text(row, "answer") if "answer" in self._columns else answer_in(steps, problem.text)
        # A gold such as 3,5 must be understood if it is to be graded by.
        if self._decimal or "score" not in self._columns:
            gold = with_decimal_point(gold, row, self._decimal)
        if self._decimal and answer:
            answer = with_decimal_point(answer, row, self._decimal)
        error = row.text("error")
        return Answer(
            id=row.required_text("id"),
            sample=row.text("sample"),
            question=problem.text,
            question_key=problem.key if problem.text else "",
            gold=gold,
            tags=_tags(row, self._tag_columns),
            answer=answer or None,
            score=_score(row),
            error=None if error.lower() in (*_WORDS_FOR_NO_VALUE, "false", "0") else error,
            stages={STAGE: usage} if usage.calls else {},
            steps=steps,
        )


def _with_columns_of_a_report(answer: Answer, row: Row) -> Answer:
    alternatives = structured(row.text("alternatives"))
    return replace(
        answer,
        sample=row.text("seed"),
        data_seed=_count(row, "data_seed") or 0,
        question_key=row.text("question_key"),
        alternatives=tuple(map(as_text, alternatives)) if isinstance(alternatives, list) else (),
        group=row.text("group") or None,
        failure=row.text("failure") or None,
        unsure=row.text("unsure") or None,
        overruled={"true": True, "false": False}.get(row.text("overruled").lower()),
        seconds=_number(row, "seconds") or 0,
    )


def _with_briefs(log: Log, briefs: Sequence[RunBrief]) -> Log:
    """Gives the log the settings and the grader of the runs that it was written from, which differ only in seeds."""
    params = briefs[0].params
    labels = dict(log.labels)
    for name, shown in log.labels.items():
        # A report adds settings to a name, as in `pot budget.k=2`, and will add them again.
        if name in params and shown.startswith(f"{params[name]} "):
            labels[name] = params[name]
    missing = sum(brief.missing for brief in briefs)
    return replace(
        log,
        labels=labels,
        params=params,
        prompts=briefs[0].prompts,
        scoring=Scoring("the report's own", briefs[0].grader, grading_among(params)),
        # Only a run that stopped early tells how many rows there were to be.
        stated_count=len(log.answers) + missing if missing else None,
    )


def _tags(row: Row, columns: Iterable[str]) -> dict[str, str]:
    """Returns the cells of the columns that are named `tag.NAME`. Other columns may be private, and are not stored."""
    cells = {column.removeprefix("tag."): row.text(column) for column in columns}
    return {name: value for name, value in cells.items() if value}


def _usage(row: Row) -> Usage:
    calls = _count(row, "calls")
    cost = _number(row, "cost")
    if cost is not None and cost < 0:
        raise _unreadable(row, "cost", "an amount of dollars")
    return Usage(
        calls=1 if calls is None else calls,
        input_tokens=_count(row, "input_tokens"),
        output_tokens=_count(row, "output_tokens"),
        reasoning_tokens=None,
        charge=None if cost is None else Charge(dollars=cost),
    )


def _score(row: Row) -> float | None:
    word = row.text("score").lower()
    return _SCORE_OF_A_WORD[word] if word in _SCORE_OF_A_WORD else _number(row, "score")


def _count(row: Row, column: str) -> int | None:
    """Returns a cell's whole number, or None if it is empty. Its digits may be in groups of three."""
    text = row.text(column)
    decimal_sign = "," if row.delimiter == ";" else "."
    if _GROUPED_DIGITS.fullmatch(text) and decimal_sign not in text:
        return int(re.sub(r"\D", "", text))
    number = _number(row, column)
    if number is None:
        return None
    if number < 0 or not number.is_integer():
        raise _unreadable(row, column, "a whole number")
    return int(number)


def _number(row: Row, column: str) -> float | None:
    """Returns a cell's number, or None if it is empty. It may have a dollar sign, or a decimal comma."""
    text = row.text(column).replace("\u2212", "-").strip("$ \u00a0")
    if text.lower() in _WORDS_FOR_NO_VALUE:
        return None
    is_ambiguous = row.delimiter != ";" and _THOUSANDS_OR_DECIMALS.fullmatch(text)
    if _DECIMAL_COMMA.fullmatch(text) and not is_ambiguous:
        text = text.replace(",", ".")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise _unreadable(row, column, "a plain number such as 0.5")
    return number


def _unreadable(row: Row, column: str, wanted: str) -> InputError:
    text = one_line(row.text(column), 40)
    return InputError(f'{row.place} has "{text}" for {column}. Give {wanted}, or leave it empty if it is unknown.')
