"""Refusing a cell that a spreadsheet has changed, or that depends on its language."""

import re

from ...errors import InputError
from ..tables.rows import Row, Suspect

_COMMA_NUMBER = re.compile(r"[-+]?\d[\d.]*,\d+ ?%?")
_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+")
_DECIMAL_OR_PAIR = re.compile(r"[-+]?(?:0|\d{4,}|\d+(?=,(?:\d\d?|\d{4,})\b)),\d+ ?%?")
_FORMULA_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|ERROR!|WERT!|NV|BEZUG!|#+)")
_ROUNDED_BY_SPREADSHEET = re.compile(r"-?\d[.,]\d{4,5}E\+(1[1-9]|[2-9]\d)")


def trusted(row: Row, column: str) -> str:
    if isinstance(cell := row.value(column), Suspect):
        raise InputError(
            f'{row.place} has {cell} in "{column}", which is {cell.cause}. Make the column text and enter it again.'
        )
    return row.text(column)


def check_no_formula_error(answer: str, row: Row) -> None:
    if _FORMULA_ERROR.fullmatch(answer):
        raise InputError(
            f"{row.place} has the answer {answer}, which is how a spreadsheet shows a fault in a cell. "
            "Correct it, or add dataset.extract=whole if that is the answer."
        )


def as_meant(answer: str, row: Row, decimal: str | None) -> str:
    if row.delimiter and _ROUNDED_BY_SPREADSHEET.fullmatch(answer):
        raise InputError(
            f"{row.place} has the answer {answer}, which is how a spreadsheet rounds a long number. "
            f"Format the column as text and enter it again, or write {answer.lower()} if that is meant."
        )
    if decimal == "comma" and (_COMMA_NUMBER.fullmatch(answer) or _GROUPED_NUMBER.fullmatch(answer)):
        return answer.replace(".", "").replace(",", ".")
    # Between semicolons or tabs, which spreadsheets with decimal commas write, even 1,250 may be a decimal.
    ambiguous = _COMMA_NUMBER if row.delimiter in (";", "\t") else _DECIMAL_OR_PAIR
    if decimal is None and row.delimiter is not None and ambiguous.fullmatch(answer):
        raise InputError(
            f'{row.place} has the answer "{answer}". Add dataset.decimal=comma if that is a decimal comma, '
            "or dataset.decimal=point if it separates thousands or items."
        )
    return answer
