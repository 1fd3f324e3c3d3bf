"""Chooses the user's few-shot examples, and gives them and the system prompt to every stage of a strategy."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import dspy

from thinkrun.modules.answers.marks import last_box
from thinkrun.modules.programs.extraction import fenced

from ..engine.settings import Settings
from ..errors import InputError
from ..records import Instance
from ..tasks.own_file import files_at, read_questions
from ..tasks.questions.reader import Question
from ..tasks.questions.reading import Reading
from ..tasks.selection import split_of

_MAX_EXAMPLES_WITHOUT_SHOTS = 16
# The keys of a dataset that say how its file is laid out, and those that say how its answers are written.
_LAYOUT_KEYS = ("columns", "header", "template", "extract", "shuffle")
_ANSWER_KEYS = ("answer_format", "answer_is", "lists", "decimal")
# The last line of a solution in the style of GSM8K, such as "#### 72".
_FINAL_ANSWER_LINE = re.compile(r"\s*####[^\n]*\Z")
_INTRODUCTION = "Here are solved problems of the same kind. Your own reply must follow the instructions after them."


def chosen_examples(settings: Settings, dataset: Sequence[Instance]) -> tuple[list[Question], bool]:
    """Returns the examples to show, and whether any of them is in the dataset.

    They are the first in the file that are not in the dataset. If there are too few of those, they are the first that
    are not in its test split.
    """
    path = settings.prompts.examples
    shots = settings.prompts.shots
    if path is None and shots:
        raise InputError("prompts.shots needs a file to take them from. Add prompts.examples=FILE.")
    if path is None or shots == 0:
        return [], False
    examples = _read_examples(Path(path).expanduser(), settings)
    if shots is None and len(examples) > _MAX_EXAMPLES_WITHOUT_SHOTS:
        raise InputError(
            f"{path} has {len(examples):,} examples, and each is paid for in every call. Add prompts.shots."
        )
    wanted = shots or len(examples)

    chosen = list(itertools.islice(_examples_not_in(dataset, examples), wanted))
    if len(chosen) == wanted:
        return chosen, False

    scored = [instance for instance in dataset if split_of(instance, settings.data_seed, settings.fit.share) == "test"]
    chosen = list(itertools.islice(_examples_not_in(scored, examples), wanted))
    if len(chosen) == wanted:
        return chosen, True
    raise InputError(
        f"{path} has {len(chosen)} examples that are not among the questions to be scored, and {wanted} are wanted. "
        "Add others, or lower prompts.shots."
    )


def _read_examples(path: Path, settings: Settings) -> list[Question]:
    """Reads the file as the dataset is read or, if it is laid out otherwise, by the usual names of columns."""
    if not path.exists():
        raise InputError(f"There is no file {path}. Check prompts.examples.")
    like_the_dataset = {key: value for key, value in settings.dataset.items() if key in _LAYOUT_KEYS + _ANSWER_KEYS}
    if not settings.has_gold:
        like_the_dataset["columns"] = like_the_dataset["columns"] | {"answer": None}
    with suppress(InputError, ValueError):
        return _read_as(path, Reading(**like_the_dataset, is_copy=True))
    without_layout = {key: settings.dataset.get(key) for key in _ANSWER_KEYS}
    return _read_as(path, Reading.model_validate(without_layout))


def _read_as(path: Path, reading: Reading) -> list[Question]:
    """Reads the questions of a file, or those of a folder's train split."""
    if path.is_dir():
        reading = reading.model_copy(update={"split": "train"})
    _, questions = read_questions(str(path), files_at(path, reading), reading)
    return questions


def _examples_not_in(instances: Sequence[Instance], examples: Sequence[Question]) -> Iterator[Question]:
    """Yields the examples whose question none of the instances asks.

    A question counts as the same under another template, order of options, spacing or case.
    """
    known_keys = {key for instance in instances for key in (instance.cluster, instance.problem.key)}
    problem_texts = [_normalized(instance.problem.text) for instance in instances]
    for example in examples:
        if example.instance.cluster in known_keys or _appears_in_any(example, problem_texts):
            continue
        if example.instance.problem.images:
            raise InputError(f"{example.row.place} has an image, which an example cannot show. Remove that row.")
        if example.instance.problem.files:
            raise InputError(f"{example.row.place} has a file, which an example cannot show. Remove that row.")
        yield example


def _appears_in_any(example: Question, problem_texts: Sequence[str]) -> bool:
    """Returns whether one of the normalized texts holds the example's question and all its passages and options."""
    parts = [_normalized(part) for part in example.parts]
    # Testing the first part by itself is much quicker, and rules out nearly every text.
    return any(parts[0] in text and all(part in text for part in parts) for text in problem_texts)


def _normalized(text: str) -> str:
    """Returns the text in lower case with one space around each word, so that `in` matches only whole words."""
    return f" {' '.join(text.casefold().split())} "


def give_to_stages(strategy: dspy.Module, system: str | None, examples: Sequence[Question]) -> None:
    """Gives the user's system prompt and examples to each stage of the strategy.

    A stage that solves a problem in one reply sees the examples as earlier turns. Any other gets them in its preamble,
    after the system prompt.
    """
    for stage in strategy.predictors():
        paragraphs = [system] if system else []
        demos = _as_turns(examples, stage)
        if demos:
            stage.demos = demos
        else:
            paragraphs += _as_paragraphs(examples)
        if paragraphs:
            stage.preamble = "\n\n".join(paragraphs)


def _as_turns(examples: Sequence[Question], stage: dspy.Predict) -> list[dspy.Example]:
    """Returns the examples as demos for the stage.

    There are none unless the stage turns a problem alone into one output, which every example can show.
    """
    fields = list(stage.signature.fields)
    if fields[:-1] != ["problem"]:
        return []
    output_field = fields[-1]
    demos = []
    for example in examples:
        reply = _example_reply(example, output_field)
        if not reply:
            return []
        demos.append(dspy.Example(problem=example.instance.problem.prompt, **{output_field: reply}))
    return demos


def _as_paragraphs(examples: Sequence[Question]) -> list[str]:
    """Returns an introduction, and a paragraph with the problem and the solution of each example."""
    if not examples:
        return []
    paragraphs = [_INTRODUCTION]
    for number, example in enumerate(examples, start=1):
        solution = _example_reply(example, "solution")
        paragraphs.append(f"Example {number}\nProblem: {example.instance.problem.prompt}\nSolution: {solution}")
    return paragraphs


def _example_reply(example: Question, output_field: str) -> str:
    """Returns what a stage with this output should reply to the example, or "" if the example does not show that."""
    gold = example.instance.gold
    boxed_gold = f"\\boxed{{{gold}}}"
    if output_field == "answer":
        return boxed_gold
    if output_field == "solution":
        steps = _FINAL_ANSWER_LINE.sub("", example.solution)
        last_boxed, _ = last_box(steps)
        return steps if last_boxed == gold else f"{steps}\n{boxed_gold}".strip()
    if output_field == "program" and example.program:
        return example.program if "```" in example.program else fenced(example.program)
    return ""
