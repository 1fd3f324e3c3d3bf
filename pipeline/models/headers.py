"""The values of `model.headers`, which may name variables of the environment in place of secrets."""

import re
from collections.abc import Callable

_VARIABLE = re.compile(
    r"\\?\$\{(?:oc\.env:)?(?P<braced>\w+)\}"  # ${oc.env:MY_KEY} or ${MY_KEY}, perhaps escaped
    r"|\$(?P<bare>[A-Z_][A-Z\d_]*)"  # $MY_KEY
)
_HEADER_NAME = re.compile(r"[\w-]+", re.ASCII)


def check_header(name: str, value: str) -> None:
    """Raises ValueError if the header could not be sent."""
    if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
        raise ValueError("a name takes letters, digits and hyphens, and a value one line of plain ASCII")
    if "${" in _VARIABLE.sub("", value):
        raise ValueError(f"{name} can refer only to the environment, as in ${{oc.env:MY_KEY}}")


def header_variables(value: str) -> list[str]:
    """Returns the names of the variables that a header's value refers to."""
    return [_variable_name(match) for match in _VARIABLE.finditer(value)]


def filled_header(value: str, read_variable: Callable[[str], str]) -> str:
    """Returns a header's value with each variable replaced by what `read_variable` gives for its name."""
    return _VARIABLE.sub(lambda match: read_variable(_variable_name(match)), value).strip()


def _variable_name(match: re.Match[str]) -> str:
    return match["braced"] or match["bare"]
