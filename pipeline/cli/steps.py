"""Prints the steps of an attempt: model calls, and runs of programs."""

import threading

from rich.rule import Rule
from rich.syntax import Syntax
from rich.text import Text

from thinkrun.modules import Execution
from thinkrun.modules.programs.extraction import python_spans

from ..records import StoredCall, StoredProgram, StoredStep, ending_of
from ..text import printable
from .console import out, say

_printing = threading.Lock()


def heading(title: str) -> None:
    """Prints a rule across the console, with the title at its left."""
    out.print(Rule(Text(printable(title)), align="left"))


def print_step(step: StoredStep, *, in_full: bool) -> None:
    """Prints a model's reply, or what a program gave.

    `in_full` adds the prompt, the thinking, and the program's code and all its output.
    """
    with _printing:
        if step["kind"] == "program":
            _print_program_run(step, in_full=in_full)
        else:
            _print_call(step, in_full=in_full)


def _print_program_run(step: StoredProgram, *, in_full: bool) -> None:
    heading("program run")
    if in_full and step["code"]:
        _print_code(step["code"])
        heading("its output")
    execution = Execution(step["value"], output=step["output"], failure=step["failure"], error=step["error"])
    text = execution.report()
    if in_full and step["output"].strip() not in text:
        text = step["output"] + text
    say(text, "dim")


def _print_call(step: StoredCall, *, in_full: bool) -> None:
    title = step["stage"]
    if in_full:
        parts = [(message["role"], message["content"]) for message in step["messages"]]
        parts.append(("thinking", step["thinking"]))
        for name, text in parts:
            if text:
                heading(f"{step['stage']}: {name}")
                say(text, "dim")
        title += ": reply"
    heading(title + ending_of(step))
    for is_code, text in python_spans(step["reply"]):
        if is_code:
            _print_code(text)
        else:
            say(text)


def _print_code(code: str) -> None:
    if out.is_terminal:
        out.print(Syntax(printable(code), "python", theme="ansi_dark", word_wrap=True))
    else:
        say(code)
