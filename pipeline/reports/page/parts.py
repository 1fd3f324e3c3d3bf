"""What the page shows of one question, or of one attempt at it, as a list of parts."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...grouping import grouped
from ...records import Result, StoredCall, StoredProgram, StoredStep, ending_of, steps_to_show
from ...store.stored import StoredRun
from ...text import calls_text, dollars, natural
from .outcomes import outcomes_of_stages
from .typeset import Piece, Typeset, pieces_of, pieces_of_answer, pieces_of_file


class Part(NamedTuple):
    """A labelled text, with any parts within it. instances.js shows it, in the style of its `kind`."""

    kind: str
    label: str
    pieces: Sequence[Piece] = ()
    parts: Sequence["Part"] = ()


def question_parts(row: Result) -> list[Part]:
    """Returns the question, its files, its gold answers and its tags."""
    parts = [Part("question", "", pieces_of(row.question))]
    parts += [Part("file", file.title, pieces_of_file(file)) for file in row.files]
    if row.gold:
        parts.append(Part("fact", "Gold", pieces_of_answer(row.gold)))
    parts += [Part("fact", "Also right", pieces_of_answer(other)) for other in row.alternatives]
    if row.tags:
        parts.append(Part("fact", "Tags", ["; ".join(f"{tag}: {value}" for tag, value in row.tags.items())]))
    return parts


def attempt_parts(run: StoredRun, row: Result) -> list[Part]:
    """Returns the answer, a few facts about the attempt, and then its calls and programs."""
    parts = []
    if row.answer:
        parts.append(Part("fact", "Answer", pieces_of_answer(row.answer)))
    facts = {
        "Failure": row.error or row.failure,
        "Unsure": row.unsure,
        "Judge": row.judgement,
        "Stages": ", ".join(outcomes_of_stages(run, row)),
        "Used": _usage_text(run, row),
    }
    parts += [Part("fact", label, [text]) for label, text in facts.items() if text]
    return parts + _parts_of_steps(steps_to_show(row.steps), depth=0)


def _usage_text(run: StoredRun, row: Result) -> str:
    """Returns a text such as `2 calls, 220 tokens, $0.4000`, without the figures that are zero or unknown."""
    figures = [calls_text(row.calls)]
    if row.input_tokens is not None and row.output_tokens:
        figures.append(f"{row.input_tokens + row.output_tokens:,} tokens")
    if cost := run.state.prices.cost(row.stages):
        figures.append(dollars(cost))
    return ", ".join(figures)


def _parts_of_steps(steps: list[StoredStep], depth: int) -> list[Part]:
    """Returns the steps in order, but each parallel branch by itself. They share their first `depth` branches."""
    parts = []
    for is_parallel, stretch in itertools.groupby(steps, lambda step: len(step.get("branch", [])) > depth):
        if not is_parallel:
            parts += _parts_in_turn(list(stretch))
            continue
        by_branch = grouped(stretch, lambda step: step["branch"][depth])
        branches = [
            Part("branch", f"Branch: {name}", parts=_parts_of_steps(by_branch[name], depth + 1))
            for name in sorted(by_branch, key=natural)
        ]
        parts.append(Part("parallel", "", parts=branches))
    return parts


def _parts_in_turn(steps: list[StoredStep]) -> list[Part]:
    parts = []
    latest_reply = ""
    for step in steps:
        if step["kind"] == "call":
            latest_reply = step["reply"]
            parts += _call_parts(step)
        else:
            parts += _program_parts(step, is_shown=step["code"] in latest_reply)
    return parts


def _call_parts(step: StoredCall) -> list[Part]:
    stage = step["stage"]
    messages = [
        Part("message", message["role"], [message["content"] or ""], _tool_call_parts(message))
        for message in step["messages"]
    ]
    parts = [Part("prompt", f"{stage}: prompt", parts=messages)]
    if step["thinking"]:
        parts.append(Part("thinking", f"{stage}: thinking", [step["thinking"]]))
    parts.append(Part("reply", f"{stage}: reply" + ending_of(step), pieces_of(step["reply"]), _tool_call_parts(step)))
    return parts


def _tool_call_parts(message: Mapping[str, Any]) -> list[Part]:
    functions = [call["function"] for call in message.get("tool_calls") or []]
    return [Part("tool-call", f"Call of {function['name']}", [function["arguments"]]) for function in functions]


def _program_parts(step: StoredProgram, *, is_shown: bool) -> list[Part]:
    """Returns a program and what it gave. Its code is left out if the reply before it has shown it."""
    parts = []
    if step["code"] and not is_shown:
        parts.append(Part("program", "Program", [Typeset("code", step["code"])]))
    outputs = {"Printed output": step["output"], "Error": step["error"] or step["failure"]}
    if (step["value"] or "").strip() != step["output"].strip():
        outputs["Result"] = step["value"]
    return parts + [Part("output", label, [text]) for label, text in outputs.items() if text]
