"""Rows that lack a question or a gold answer. A few are left out, and more show that the file is misread."""

from collections.abc import Sequence
from typing import NamedTuple

from ...errors import InputError
from ...notices import warn
from ..tables.rows import Row

_ALWAYS_FEW = 5
_FEW_SHARE = 0.1
_NAMED_ROWS = 10


class Gap(NamedTuple):
    """A row, and the column that it lacks."""

    row: Row
    column: str

    def __str__(self) -> str:
        return f"{self.row.place} has no {self.column}"


def leave_out(gaps: Sequence[Gap], total: int) -> None:
    """Name the rows that are left out, or refuse the file if they are more than a few of its `total`."""
    if not gaps:
        return
    is_from_a_workbook = gaps[0].row.delimiter == ""
    formulas = " A formula has a value only once Excel has saved it." if is_from_a_workbook else ""
    are_few = len(gaps) <= max(_ALWAYS_FEW, _FEW_SHARE * total) and 2 * len(gaps) < total
    if not are_few:
        raise InputError(
            f"{gaps[0]}, and {len(gaps):,} of the {total:,} rows lack a question or an answer. Fill them in, remove "
            f"them, or name the right columns with dataset.columns.{formulas}"
        )
    named = "; ".join(map(str, gaps[:_NAMED_ROWS]))
    more = f"; and {len(gaps) - _NAMED_ROWS:,} more" if len(gaps) > _NAMED_ROWS else ""
    warn(f"Left out {len(gaps):,} of {total:,} rows: {named}{more}.{formulas}")
