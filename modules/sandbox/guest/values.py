"""A program's value as exact text, and as plain data."""

import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

# A larger integer becomes text, since the caller's JSON parser refuses those of more than 4,300 digits.
_MAX_INTEGER_BITS = 10_000


def as_text(value: Any, *, nested: bool = False) -> str:
    """Works as `str`, but items read `3/4` and `2.5`, not `Fraction(3, 4)` and `np.float64(2.5)`."""
    if isinstance(value, str):
        return repr(str(value)) if nested else str(value)
    if type(value) is list and all(type(item) is str for item in value):
        # A quicker way to the same text, for plans.
        return repr(value)
    value = _in_plain_types(value)
    if isinstance(value, dict):
        pairs = (f"{as_text(key, nested=True)}: {as_text(item, nested=True)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    for kind, opening, closing in ((list, "[", "]"), (tuple, "(", ")"), (set | frozenset, "{", "}")):
        if isinstance(value, kind):
            return opening + ", ".join(as_text(item, nested=True) for item in value) + closing
    return str(value)


def as_data(value: Any) -> Any:
    """Returns the nearest thing that JSON can hold. What it cannot hold exactly becomes text."""
    if type(value) is str:
        return value
    value = _in_plain_types(value)
    if isinstance(value, dict):
        return {as_text(key): as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [as_data(item) for item in value]
    if value is None or isinstance(value, str | float):
        return value
    if isinstance(value, int) and value.bit_length() < _MAX_INTEGER_BITS:
        return value
    return as_text(value)


def materialized(value: Any) -> Any:
    """Returns a generator or a `map` as a list, since it can be read only once, and any other value as it is."""
    return list(value) if isinstance(value, Iterator) else value


def _in_plain_types(value: Any) -> Any:
    """Returns a value of numpy or pandas as Python's own lists and numbers, and any other value as it is."""
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.ndarray | numpy.generic):
        return value.tolist()
    pandas = sys.modules.get("pandas")
    return _without_pandas(value, pandas) if pandas else value


def _without_pandas(value: Any, pandas: ModuleType) -> Any:
    """Returns a column as a list, or with its labels as a dict, and a date or a number of days without its 00:00:00."""
    if isinstance(value, pandas.DataFrame) and len(value.columns) == 1:
        value = value.iloc[:, 0]
    if isinstance(value, pandas.Series):
        has_labels = value.index.name is not None or not pandas.api.types.is_integer_dtype(value.index)
        return value.to_dict() if has_labels and value.index.is_unique else value.tolist()
    if isinstance(value, pandas.Index | pandas.api.extensions.ExtensionArray):
        return value.tolist()
    if isinstance(value, pandas.Timestamp | pandas.Timedelta):
        return str(value).removesuffix(" 00:00:00")
    return value
