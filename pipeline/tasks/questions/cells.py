"""Refusing a cell that a spreadsheet has changed, or that depends on its language."""

import re

from ...errors import InputError
from ..tables.rows import Row, Suspect

_COMMA_NUMBER = re.compile(r"[-+]?\d[\d.]*,\d+ ?%?")
_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+")
_ROUNDED_BY_SPREADSHEET = re.compile(r"-?\d[.,]\d{4,5}E\+(1[1-9]|[2-9]\d)")


def trusted(row: Row, column: str) -> str:
    if isinstance(cell := row.value(column), Suspect):
        raise InputError(
            f'{row.place} has {cell} in "{column}", which is {cell.cause}. Make the column text and enter it again.'
        )
    return row.text(column)


def as_meant(answer: str, row: Row, decimal: str | None) -> str:
    if row.delimiter and _ROUNDED_BY_SPREADSHEET.fullmatch(answer):
        raise InputError(
            f"{row.place} has the answer {answer}, which is how a spreadsheet rounds a long number. "
            f"Format the column as text and enter it again, or write {answer.lower()} if that is meant."
        )
    if decimal == "comma" and (_COMMA_NUMBER.fullmatch(answer) or _GROUPED_NUMBER.fullmatch(answer)):
        return answer.replace(".", "").replace(",", ".")
    # Spreadsheets that write decimal commas separate cells with semicolons, or with tabs.
    if decimal is None and row.delimiter in (";", "\t") and _COMMA_NUMBER.fullmatch(answer):
        raise InputError(
            f'{row.place} has the answer "{answer}". Add dataset.decimal=comma if that is a decimal comma, '
            "or dataset.decimal=point if it separates thousands or items."
        )
    return answer
