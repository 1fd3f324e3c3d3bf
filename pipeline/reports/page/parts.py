"""What the page shows of one question, or of one attempt at it, as a list of parts."""

from collections.abc import Sequence
from typing import NamedTuple

from ...records import Result, StoredCall, StoredProgram, ending_of
from ...store.stored import StoredRun
from ...text import dollars
from .data_files import as_table
from .typeset import as_answer, as_code, as_prose


class Part(NamedTuple):
    """One labelled piece of text. The page shows `html` if there is any, and else, or on request, the `text`."""

    kind: str
    label: str
    text: str
    html: str | None = None


def question_parts(row: Result) -> list[Part]:
    """Returns the question, its files, its gold answers and its tags."""
    gold = " or ".join([row.gold, *row.alternatives])
    parts = [Part("question", "", row.question, as_prose(row.question))]
    parts += [Part("file", file.title, file.text, as_table(file)) for file in row.files]
    if gold:
        parts.append(Part("fact", "Gold", gold, as_answer(gold)))
    if row.tags:
        parts.append(Part("fact", "Tags", "; ".join(f"{tag}: {value}" for tag, value in row.tags.items())))
    return parts


def attempt_parts(run: StoredRun, row: Result) -> list[Part]:
    """Returns the answer, a few facts about the attempt, and then its calls and programs in order."""
    parts = []
    if row.answer:
        parts.append(Part("fact", "Answer", row.answer, as_answer(row.answer)))
    facts = {
        "Failure": row.error or row.failure,
        "Unsure": row.unsure,
        "Judge": row.judgement,
        "Used": _usage_text(run, row),
    }
    parts += [Part("fact", label, text) for label, text in facts.items() if text]
    for step in row.steps:
        if step["kind"] == "call":
            parts += _call_parts(step)
        else:
            parts += _program_parts(step, earlier=parts)
    return parts


def _usage_text(run: StoredRun, row: Result) -> str:
    """Returns a text such as `2 calls, 220 tokens, $0.4000`, without the figures that are zero or unknown."""
    usage = run.state.prices.total(row.stages)
    figures = ["1 call" if usage.calls == 1 else f"{usage.calls} calls"]
    if usage.tokens:
        figures.append(f"{usage.tokens:,} tokens")
    if usage.cost:
        figures.append(dollars(usage.cost))
    return ", ".join(figures)


def _call_parts(step: StoredCall) -> list[Part]:
    stage = step["stage"]
    prompt = "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in step["messages"])
    parts = [Part("prompt", f"{stage}: prompt", prompt)]
    if step["thinking"]:
        parts.append(Part("thinking", f"{stage}: thinking", step["thinking"]))
    parts.append(Part("reply", f"{stage}: reply" + ending_of(step), step["reply"], as_prose(step["reply"])))
    return parts


def _program_parts(step: StoredProgram, earlier: Sequence[Part]) -> list[Part]:
    """Returns a program and what it gave. Its code is left out where a reply has already shown it."""
    parts = []
    code = step["code"].strip()
    replies = (part.text for part in earlier if part.kind == "reply")
    is_shown = any(_without_spaces(code) in _without_spaces(reply) for reply in replies)
    if code and not is_shown:
        parts.append(Part("reply", "Program", code, as_code(code)))
    outputs = {"Printed output": step["output"], "Error": step["error"] or step["failure"]}
    if (step["value"] or "").strip() != step["output"].strip():
        outputs["Result"] = step["value"]
    return parts + [Part("output", label, text) for label, text in outputs.items() if text]


def _without_spaces(text: str) -> str:
    return "".join(text.split())
