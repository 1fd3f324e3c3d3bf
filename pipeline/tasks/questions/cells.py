"""Refuses a cell that a spreadsheet has changed, or whose meaning depends on the spreadsheet's language."""

import re

from ...errors import InputError
from ..tables.rows import Row, SuspectCell

# Any number with a comma: 3,5 or 1,250 or 1.250,75 %
_COMMA_NUMBER = re.compile(r"[-+]?\d[\d.]*,\d+ ?%?")
# A whole number with points between its thousands: 1.250.000
_POINT_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+")
# A number whose comma cannot separate thousands: 0,250 or 1250,500 or 3,5
_DECIMAL_OR_PAIR = re.compile(r"[-+]?(?:0|\d{4,}|\d+(?=,(?:\d\d?|\d{4,})\b)),\d+ ?%?")
_FORMULA_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|ERROR!|WERT!|NV|BEZUG!|#+)")
# A number of twelve or more digits as a spreadsheet exports it: 1.23457E+11
_ROUNDED_BY_SPREADSHEET = re.compile(r"-?\d[.,]\d{4,5}E\+(1[1-9]|[2-9]\d)")


def trusted_text(row: Row, column: str) -> str:
    """Returns a cell's text, and refuses one that a workbook has probably changed."""
    cell = row.value(column)
    if isinstance(cell, SuspectCell):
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


def with_decimal_point(answer: str, row: Row, decimal: str | None) -> str:
    """Returns an answer with a point for its decimal comma, and refuses a number that is rounded or ambiguous.

    `decimal` is the user's `dataset.decimal`.
    """
    if row.delimiter and _ROUNDED_BY_SPREADSHEET.fullmatch(answer):
        raise InputError(
            f"{row.place} has the answer {answer}, which is how a spreadsheet rounds a long number. "
            f"Format the column as text and enter it again, or write {answer.lower()} if that is meant."
        )
    if decimal == "comma" and (_COMMA_NUMBER.fullmatch(answer) or _POINT_GROUPED_NUMBER.fullmatch(answer)):
        return answer.replace(".", "").replace(",", ".")
    # Between semicolons or tabs, which spreadsheets with decimal commas write, even 1,250 may be a decimal.
    ambiguous = _COMMA_NUMBER if row.delimiter in (";", "\t") else _DECIMAL_OR_PAIR
    may_be_from_a_spreadsheet = row.delimiter is not None
    if decimal is None and may_be_from_a_spreadsheet and ambiguous.fullmatch(answer):
        raise InputError(
            f'{row.place} has the answer "{answer}". Add dataset.decimal=comma if that is a decimal comma, '
            "or dataset.decimal=point if it separates thousands or items."
        )
    return answer
