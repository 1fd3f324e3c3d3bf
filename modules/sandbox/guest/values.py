"""A program's value as exact text, and as plain data."""

import sys
from collections.abc import Iterator
from typing import Any


def as_text(value: Any, *, nested: bool = False) -> str:
    """Like `str`, but items read `3/4` and `2.5`, not `Fraction(3, 4)` and `np.float64(2.5)`."""
    if isinstance(value, str):
        return repr(str(value)) if nested else str(value)
    if type(value) is list and all(type(item) is str for item in value):
        return repr(value)
    value = _native(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_text(k, nested=True)}: {as_text(v, nested=True)}" for k, v in value.items()) + "}"
    for kind, form in ((list, "[{}]"), (tuple, "({})"), (set | frozenset, "{{{}}}")):
        if isinstance(value, kind):
            return form.format(", ".join(as_text(item, nested=True) for item in value))
    return str(value)


def as_data(value: Any) -> Any:
    """The nearest thing that JSON can hold. What it cannot hold exactly becomes text."""
    if type(value) is str:
        return value
    value = _native(value)
    if isinstance(value, dict):
        return {as_text(key): as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [as_data(item) for item in value]
    if value is None or isinstance(value, str | float) or (isinstance(value, int) and value.bit_length() < 10_000):
        return value
    return as_text(value)


def settled(value: Any) -> Any:
    """Run a generator or a `map` to its end, since it can be read only once."""
    return list(value) if isinstance(value, Iterator) else value


def _native(value: Any) -> Any:
    numpy = sys.modules.get("numpy")
    return value.tolist() if numpy and isinstance(value, numpy.ndarray | numpy.generic) else value
