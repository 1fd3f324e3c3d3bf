"""What running a program gives back."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

_SHOWN_CHARACTERS = 6_000
# Words with no other number in them on either side of a value, as in "The total is 42 dollars."
_WORDS_BEFORE = re.compile(r"(?:\D*[ $:=])?")
_WORDS_AFTER = re.compile(r"(?:[. ][^\d\n]*)?")
# The address in "<object at 0x7f3a5c2b1e50>".
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]{6,}")
# The start of a library's path, such as "/usr/lib/python3.12/" or "/home/me/venv/lib/python3.12/site-packages/".
_LIBRARY_PATH = re.compile(r"/[^\s'\"()]*/(?:(?:site|dist)-packages|python3\.\d+)/")


class SandboxError(Exception):
    """The sandbox itself failed or is unavailable, which says nothing about the program."""


@dataclass(frozen=True)
class Execution:
    """The outcome of one program.

    Attributes:
        value: The result as exact text: what the requested function returned, else the variable `answer`, else the
            last line printed. None if there is none or the program failed.
        data: The result as lists, dicts, numbers and strings.
        value_type: The name of the result's Python type; None if it was only printed.
        output: What the program printed, with the middle left out when long.
        failure: `syntax_error`, `crash`, `timeout`, `memory_limit`, `output_limit` or `disk_limit`.
        error: The traceback, or which limit was passed.
        whole_output: What the program printed, with nothing left out.
        stated: The answer that its printed words state, once `Problem.result_of` has read them.
    """

    value: str | None = None
    data: Any = None
    value_type: str | None = None
    output: str = ""
    failure: str | None = None
    error: str | None = None
    whole_output: str = field(default="", repr=False)
    stated: str | None = field(default=None, repr=False)

    def as_printed(self) -> "Execution":
        """Returns a copy whose result is the last line printed, unless that line only puts its `answer` in words."""
        if self.value is None:
            return self
        line = last_line(self.whole_output)
        if not line or _ends_by_stating(self.whole_output, self.value):
            return self
        return replace(self, value=line, data=line, value_type=None)

    def report(self) -> str:
        """Returns the outcome in words for a model."""
        printed = f"Printed:\n{self.output.rstrip()}" if self.output.strip() else "Printed nothing."
        if self.failure:
            return f"{printed}\nFailed:\n{self.error}"
        result = "none" if self.value is None else clip(self.value)
        return f"{printed}\nResult: {result}"


def last_line(output: str) -> str | None:
    """Returns the last line that is not blank, or None."""
    return output.strip().rpartition("\n")[2].strip() or None


def clip(text: str) -> str:
    """Returns the text, with its middle left out if it is too long to show a model."""
    if len(text) <= _SHOWN_CHARACTERS:
        return text
    half = _SHOWN_CHARACTERS // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters left out ...]\n{text[-half:]}"


def repeatable(text: str, scratch: str) -> str:
    """Removes what differs between two runs of one program, since it would defeat the reply cache."""
    # Lone surrogates could be neither stored nor sent.
    text = text.encode(errors="replace").decode()
    text = text.replace(scratch, ".")
    text = _ADDRESS.sub("0x...", text)
    # The pattern is slow on long output, so it is tried only where it can match.
    if "/python3." in text or "-packages/" in text:
        text = _LIBRARY_PATH.sub("", text)
    return text


def _ends_by_stating(output: str, value: str) -> bool:
    """Returns whether the output ends on the value, with at most some words round it."""
    before, separator, after = output.rstrip().rpartition(value)
    if not separator:
        return False
    start_of_line = before.rpartition("\n")[2]
    return bool(_WORDS_BEFORE.fullmatch(start_of_line) and _WORDS_AFTER.fullmatch(after))
