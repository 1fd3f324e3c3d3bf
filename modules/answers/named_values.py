"""Answers that are several named values, as in `@mean[23.45] @median[22.75]`. DABench asks for these."""

import re
from collections.abc import Mapping

from .markup import without_latex_text

# The limit on a value keeps the search quick in a text that never closes its brackets.
_NAMED_VALUE = re.compile(r"@(\w+)\[([^\]\n]{0,5000})\]")


def read_named_values(text: str) -> dict[str, str]:
    """Returns each value by its name. Of several with one name, the last counts."""
    return dict(_NAMED_VALUE.findall(text))


def write_named_values(values: Mapping[str, str]) -> str:
    """Returns the values on one line, in the order of their names, so that equal answers are equal texts."""
    return " ".join(f"@{name}[{values[name]}]" for name in sorted(values))


def find_named_values(text: str, answer_format: str) -> str | None:
    """Gathers the named values from all lines and boxes of a reply or an output, if the format asks for such."""
    if not _NAMED_VALUE.search(answer_format):
        return None
    lines = [without_latex_text(line) for line in text.split("\n") if "@" in line]
    return write_named_values(read_named_values("\n".join(lines))) or None
