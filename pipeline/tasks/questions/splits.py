"""Reads a column that says which rows are for calibration and which for the test."""

from typing import Literal

from ...errors import InputError
from .table import Table

Split = Literal["calibration", "test"]

_CALIBRATION_NAMES = ("calibration", "train", "training")
_DEV_NAMES = ("dev", "val", "valid", "validation", "eval")


def find_splits(table: Table, column: str) -> dict[str, Split]:
    """Returns the split that each value of the column stands for. It is empty unless the column sets apart both splits.

    A dev set is the split that the other names leave open.
    """
    values = {row.text(column).casefold() for row in table.rows}
    splits: dict[str, Split] = {}
    for value in values:
        if value == "test":
            splits[value] = "test"
        elif value in _CALIBRATION_NAMES:
            splits[value] = "calibration"
        elif value in _DEV_NAMES:
            splits[value] = "calibration" if "test" in values else "test"
        else:
            return {}
    if set(splits.values()) != {"calibration", "test"}:
        return {}
    return splits


def require_splits(table: Table, column: str) -> dict[str, Split]:
    """Returns what `find_splits` does, but refuses a column that does not give the splits."""
    splits = find_splits(table, column)
    if not splits:
        values = sorted({row.text(column)[:20] or "(empty)" for row in table.rows})
        raise InputError(
            f'The column "{column}" of {table.name} has: {", ".join(values[:8])}. For dataset.columns.split, it must '
            "have test in some rows, and calibration, train, dev or validation in all the others."
        )
    return splits
