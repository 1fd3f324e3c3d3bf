"""A model call or a program's run, on the console."""

import threading

from rich.rule import Rule
from rich.syntax import Syntax
from rich.text import Text

from thinkrun.modules import Execution
from thinkrun.modules.programs.extraction import python_spans

from ..records import StoredStep, ending_of
from ..text import printable
from .console import out, say

_printing = threading.Lock()


def heading(title: str) -> None:
    out.print(Rule(Text(printable(title)), align="left"))


def print_step(step: StoredStep, *, whole: bool) -> None:
    """Unless `whole`, without its prompt, its thinking and its program's code, which the replies show."""
    with _printing:
        if step["kind"] == "program":
            heading("program run")
            if whole and step["code"]:
                _print_code(step["code"])
                heading("its output")
            outcome = Execution(step["value"], output=step["output"], failure=step["failure"], error=step["error"])
            say(step["output"] * whole * (step["output"].strip() not in outcome.report()) + outcome.report(), "dim")
            return
        prompt = [(message["role"], message["content"]) for message in step["messages"]]
        for part, text in [*prompt, ("thinking", step["thinking"])] * whole:
            if text:
                heading(f"{step['stage']}: {part}")
                say(text, "dim")
        heading(step["stage"] + ": reply" * whole + ending_of(step))
        for is_code, text in python_spans(step["reply"]):
            (_print_code if is_code else say)(text)


def _print_code(code: str) -> None:
    if out.is_terminal:
        out.print(Syntax(printable(code), "python", theme="ansi_dark", word_wrap=True))
    else:
        say(code)
