"""What a row of lm-evaluation-harness asked, and which answers it accepts and got."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from thinkrun.modules import Problem

from ..tasks.questions.golds import after_hashes, is_list_of_quoted
from ..tasks.questions.options import LETTERS
from ..tasks.tables.rows import as_text, structured
from .lm_eval_format import Row, Task
from .questions import problem_of

# Where a template or a function names a field: within {{ }} or {% %}, or as doc["name"] or doc.get("name").
_EXPRESSION = re.compile(r"""\{[{%]([^{}]*)[}%]\}|(?:\[|\.get\()["'](\w+)["']""")


def question_of(row: Row, task: Task) -> Problem:
    """Returns the question, made of those fields of the row's document that the task puts in its prompt.

    The prompt itself has examples and wording that differ between runs. It stands in only if no field is found.
    """
    values = [row.doc[name] for name in _names_in(task.doc_to_text or "") if name in row.doc]
    paragraphs = [value for value in values if isinstance(value, str)]
    lists = [value for value in values if isinstance(value, list)]
    if not paragraphs:
        paragraphs = [prompt_of(row)[-1]["content"]]
    choices = lists[0] if lists else []
    if task.output_type == "multiple_choice" and not _are_letters(choices_of(row)):
        choices = choices_of(row)
    return problem_of(paragraphs, choices)


def _names_in(doc_to_text: str) -> list[str]:
    """Returns the words that may name fields, in their order. The text is only searched, and never rendered or run."""
    expressions = " ".join(inner or name for inner, name in _EXPRESSION.findall(doc_to_text))
    return list(dict.fromkeys([doc_to_text, *re.findall(r"\w+", expressions)]))


def _are_letters(choices: Sequence[str]) -> bool:
    return [choice.strip("().") for choice in choices] == list(LETTERS[: len(choices)])


def prompt_of(row: Row) -> list[dict[str, str]]:
    """Returns the messages of the row's first request. A chat is stored as JSON text, in a list of one."""
    prompt = row.arguments[0][0]
    if isinstance(prompt, list):
        with suppress(ValueError, LookupError, TypeError):
            chat = json.loads(prompt[0])
            if messages := [{"role": str(item["role"]), "content": _text(item["content"])} for item in chat]:
                return messages
    return [{"role": "user", "content": _text(prompt)}]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else as_text(value)


def golds_of(row: Row) -> list[str]:
    """Returns the gold of a generated answer, and its alternatives. Of a worked solution, only the answer is kept."""
    target = structured(row.target) if is_list_of_quoted(row.target) else row.target
    texts = [as_text(item) for item in target] if isinstance(target, list) else [as_text(target)]
    return [after_hashes(text) or text for text in texts] or [""]


def choices_of(row: Row) -> list[str]:
    """Returns the texts whose likelihoods were compared: the continuations, or the prompts if only those differ."""
    continuations = [as_text(request[-1]) for request in row.arguments]
    if len(set(continuations)) > 1:
        return continuations
    return [as_text(request[0]) for request in row.arguments]


def likeliest_choice(row: Row, metric: str) -> str | None:
    """Returns the letter of the choice that the metric takes for the model's answer. `acc_norm` allows for length."""
    choices = choices_of(row)
    if metric not in ("acc", "acc_norm") or len(choices) > len(LETTERS):
        return None
    likelihoods = [float(response[0]) for response in row.filtered_resps]
    if metric == "acc_norm":
        likelihoods = [total / max(1, len(choice)) for total, choice in zip(likelihoods, choices, strict=True)]
    return LETTERS[likelihoods.index(max(likelihoods))]


def possible_right_choices(row: Row) -> tuple[str, str]:
    """Returns the letter of the right choice if the target is an index, and if it is a text. Either may be empty."""
    choices = choices_of(row)[: len(LETTERS)]
    target = as_text(row.target)
    letters_by_index = {str(index): LETTERS[index] for index in range(len(choices))}
    letters_by_text = dict(reversed(list(zip(choices, LETTERS, strict=False))))
    return letters_by_index.get(target, ""), letters_by_text.get(target, "")
