"""The user's system prompt and few-shot examples, given to every stage of a strategy."""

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

_MOST_UNASKED = 16
_HOW_TO_READ = "columns header template answer_format extract answer_is lists decimal shuffle".split()
_INTRODUCTION = "Here are solved problems of the same kind. Your own reply must follow the instructions after them."


def chosen_examples(settings: Settings, dataset: Sequence[Instance]) -> tuple[list[Question], bool]:
    """The first of the file that are not in the dataset, or else in its test split; and whether any is in it."""
    path, shots = settings.prompts.examples, settings.prompts.shots
    if path is None and shots:
        raise InputError("prompts.shots needs a file to take them from. Add prompts.examples=FILE.")
    if path is None or shots == 0:
        return [], False
    examples = _read(Path(path).expanduser(), settings)
    if shots is None and len(examples) > _MOST_UNASKED:
        raise InputError(
            f"{path} has {len(examples):,} examples, and each is paid for in every call. Add prompts.shots."
        )
    wanted = shots or len(examples)
    scored = [instance for instance in dataset if split_of(instance, settings.data_seed, settings.fit.share) == "test"]
    for barred in (dataset, scored):
        if len(chosen := list(itertools.islice(_apart_from(barred, examples), wanted))) == wanted:
            return chosen, barred is scored
    raise InputError(
        f"{path} has {len(chosen)} examples that are not among the questions to be scored, and {wanted} are wanted. "
        "Add others, or lower prompts.shots."
    )


def _read(path: Path, settings: Settings) -> list[Question]:
    """As the dataset is read; or, if it is laid out otherwise, by the usual names."""
    if not path.exists():
        raise InputError(f"There is no file {path}. Check prompts.examples.")
    like_the_dataset = {key: value for key, value in settings.dataset.items() if key in _HOW_TO_READ}
    with suppress(InputError, ValueError):
        return _read_as(path, Reading(**like_the_dataset, is_copy=True))
    plain = {key: like_the_dataset.get(key) for key in ("answer_format", "answer_is", "lists", "decimal")}
    return _read_as(path, Reading.model_validate(plain))


def _read_as(path: Path, reading: Reading) -> list[Question]:
    reading = reading.model_copy(update={"split": "train"}) if path.is_dir() else reading
    return read_questions(str(path), files_at(path, reading), reading)[1]


def _apart_from(instances: Sequence[Instance], examples: Sequence[Question]) -> Iterator[Question]:
    """A question counts as the same under another template, order of options, spacing or case."""
    known = {key for instance in instances for key in (instance.cluster, instance.problem.key)}
    texts = [_words(instance.problem.text) for instance in instances]
    for example in (example for example in examples if example.instance.cluster not in known):
        parts = list(map(_words, example.parts))
        if not any(parts[0] in text and all(part in text for part in parts) for text in texts):
            if example.instance.problem.images:
                raise InputError(f"{example.row.place} has an image, which an example cannot show. Remove that row.")
            yield example


def _words(text: str) -> str:
    return f" {' '.join(text.casefold().split())} "


def give_to_stages(strategy: dspy.Module, system: str | None, examples: Sequence[Question]) -> None:
    """A stage that solves a problem in one reply sees them as earlier turns. Any other is told of them."""
    for stage in strategy.predictors():
        fields = list(stage.signature.fields)
        replies = [_reply(example, fields[-1]) for example in examples] if fields[:-1] == ["problem"] else []
        if as_turns := bool(replies) and all(replies):
            pairs = zip(examples, replies, strict=True)
            stage.demos = [
                dspy.Example(problem=one.instance.problem.prompt, **{fields[-1]: text}) for one, text in pairs
            ]
        if preamble := "\n\n".join(filter(None, [system, *([] if as_turns else _told(examples))])):
            stage.preamble = preamble


def _reply(example: Question, output: str) -> str:
    """Empty if the example does not show such a reply."""
    gold, program = example.instance.gold, example.program
    match output:
        case "answer":
            return f"\\boxed{{{gold}}}"
        case "solution":
            steps = re.sub(r"\s*####[^\n]*\Z", "", example.solution)
            return steps if last_box(steps)[0] == gold else f"{steps}\n\\boxed{{{gold}}}".strip()
        case "program" if program:
            return program if "```" in program else fenced(program)
    return ""


def _told(examples: Sequence[Question]) -> list[str]:
    solved = [
        f"Example {number}\nProblem: {example.instance.problem.prompt}\nSolution: {_reply(example, 'solution')}"
        for number, example in enumerate(examples, start=1)
    ]
    return [_INTRODUCTION, *solved] if solved else []
