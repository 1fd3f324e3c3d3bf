"""What running a program gives back."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

_SHOWN_CHARACTERS = 6_000
_WORDS_BEFORE, _WORDS_AFTER = re.compile(r"(?:\D*[ $:=])?"), re.compile(r"(?:[. ][^\d\n]*)?")
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]{6,}")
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
        """Return it with the last line printed as its result, unless that line only puts its `answer` in words."""
        if self.value is None or not (line := last_line(self.whole_output)):
            return self
        before, found, after = self.whole_output.rstrip().rpartition(self.value)
        if found and _WORDS_BEFORE.fullmatch(before.rpartition("\n")[2]) and _WORDS_AFTER.fullmatch(after):
            return self
        return replace(self, value=line, data=line, value_type=None)

    def report(self) -> str:
        """Return the outcome in words for a model."""
        printed = f"Printed:\n{self.output.rstrip()}" if self.output.strip() else "Printed nothing."
        if self.failure:
            return f"{printed}\nFailed:\n{self.error}"
        return f"{printed}\nResult: {'none' if self.value is None else clip(self.value)}"


def last_line(output: str) -> str | None:
    return output.strip().rpartition("\n")[2].strip() or None


def clip(text: str) -> str:
    if len(text) <= _SHOWN_CHARACTERS:
        return text
    half = _SHOWN_CHARACTERS // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters left out ...]\n{text[-half:]}"


def repeatable(text: str, scratch: str) -> str:
    """Remove what differs between two runs of one program, since it would defeat the reply cache."""
    text = _ADDRESS.sub("0x...", text.encode(errors="replace").decode().replace(scratch, "."))
    return _LIBRARY_PATH.sub("", text) if "/python3." in text or "-packages/" in text else text
