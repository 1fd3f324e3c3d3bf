"""Reports rows that lack a question or a gold answer. A few are left out, and more show that the file is misread."""

from collections.abc import Sequence
from typing import NamedTuple

from ...errors import InputError
from ...notices import warn
from ..tables.rows import Row

# Gaps are few up to this number or this share of the rows, whichever is more, but only while they are under half.
_FEW_ROWS = 5
_FEW_SHARE = 0.1
_NAMED_ROWS = 10


class Gap(NamedTuple):
    """A row, and the column that it lacks."""

    row: Row
    column: str

    def __str__(self) -> str:
        return f"{self.row.place} has no {self.column}"


def report_gaps(gaps: Sequence[Gap], total: int) -> None:
    """Warns of the rows that are left out, or refuses the file if they are more than a few of its `total` rows."""
    if not gaps:
        return
    is_from_a_workbook = gaps[0].row.delimiter == ""
    formula_hint = " A formula has a value only once Excel has saved it." if is_from_a_workbook else ""
    are_few = len(gaps) <= max(_FEW_ROWS, _FEW_SHARE * total) and len(gaps) < total / 2
    if not are_few:
        raise InputError(
            f"{gaps[0]}, and {len(gaps):,} of the {total:,} rows lack a question or an answer. Fill them in, remove "
            f"them, or name the right columns with dataset.columns.{formula_hint}"
        )
    named = "; ".join(map(str, gaps[:_NAMED_ROWS]))
    more = f"; and {len(gaps) - _NAMED_ROWS:,} more" if len(gaps) > _NAMED_ROWS else ""
    warn(f"Left out {len(gaps):,} of {total:,} rows: {named}{more}.{formula_hint}")
