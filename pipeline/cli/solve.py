"""Answer one question, showing each stage as it ends. Takes the keys of `run`, such as model= and strategy=."""

import argparse
import json
import re
import sys
from contextlib import nullcontext
from pathlib import Path

from ..errors import InputError
from ..text import MAX_QUESTION_CHARACTERS, calls_text, dollars
from .console import COMPLETE, INCOMPLETE, note, out, say
from .options import add_config_dir, keys_from

# Matches strategy=cot, +model.seed=1 or stages.plan="a b". But "x=3, so what is 2x?" is a question.
_OVERRIDE = re.compile(
    r"""
    [+~]*                   # Hydra's signs for adding or removing a key
    [a-z_]{4,}[\w./@]*      # a key, which is longer than a variable in a formula
    =
    (?:\S*|['"\[{].*)       # a value with no spaces, or one that opens with a quote or a bracket
    """,
    re.DOTALL | re.VERBOSE,
)
_BYTE_ORDER_MARK = "\ufeff"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="QUESTION|KEY=VALUE", help="without a question, it is read from standard input"
    )
    parser.add_argument(
        "--file",
        type=Path,
        action="append",
        default=[],
        help="a data file that goes with it; may be repeated. With no question given, a first text file holds that",
    )
    parser.add_argument(
        "--image", type=Path, action="append", default=[], help="a picture that goes with it; may be repeated"
    )
    parser.add_argument(
        "--json", action="store_true", help="print only one JSON object, with the answer and every step"
    )
    add_config_dir(parser)


def execute(arguments: argparse.Namespace) -> int:
    overrides = [word for word in arguments.words if _OVERRIDE.fullmatch(word)]
    other_words = [word for word in arguments.words if word not in overrides]
    files = list(arguments.file)
    question_file = None
    if files and not other_words and _may_hold_a_question(files[0]):
        question_file = files.pop(0)
    question = _question(other_words, question_file)
    from thinkrun.modules.steps import Step

    from ..engine.usage import as_stored
    from ..workflows.solve import solve
    from .progress import showing_progress
    from .steps import print_step

    def show_step(step: Step) -> None:
        if not arguments.json:
            print_step(as_stored(step), in_full=False)

    with showing_progress():
        solved, paid = solve(question, arguments.image, files, keys_from(arguments, overrides), show_step)
    answer = solved.solution.answer
    failure = solved.solution.failure
    usage = solved.used
    if arguments.json:
        figures = usage.model_dump(include={"calls", "input_tokens", "output_tokens", "cost"})
        steps = [as_stored(step) for step in solved.steps]
        say(json.dumps({"answer": answer, "failure": failure, **figures, "paid": paid, "steps": steps}))
    else:
        out.rule()
        say(f"Answer: {answer}" if answer else f"No answer: {failure}", "bold")
        note(f"{calls_text(usage.calls)}, cost {dollars(usage.cost)}, paid {dollars(paid)}")
    return COMPLETE if answer else INCOMPLETE


def _may_hold_a_question(file: Path) -> bool:
    from thinkrun.modules.files.excerpts import DATA_SUFFIXES, format_of

    return format_of(file.name) not in DATA_SUFFIXES


def _question(words: list[str], file: Path | None) -> str:
    """Returns the question from its one source: a word of the command, a file, or standard input."""
    has_no_source = not words and not file and sys.stdin.isatty()
    if len(words) > 1 or has_no_source:
        raise InputError(
            'Give one question: in quotes, as in thinkrun solve "What is 6 * 7?", or piped. '
            "Each file needs a --file of its own."
        )
    is_given_as_word = words not in ([], ["-"])
    text = words[0] if is_given_as_word else _read_question(file)
    text = text.lstrip(_BYTE_ORDER_MARK).strip()
    if not 0 < len(text) <= MAX_QUESTION_CHARACTERS:
        raise InputError(f"Give a question, of between 1 and {MAX_QUESTION_CHARACTERS:,} characters.")
    return text


def _read_question(file: Path | None) -> str:
    """Reads the file, or else standard input, up to one character more than a question may have."""
    try:
        with file.open(encoding="utf-8-sig") if file else nullcontext(sys.stdin) as source:
            return source.read(MAX_QUESTION_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check --file.") from error
    except UnicodeDecodeError as error:
        raise InputError("The question is not UTF-8 text. Save it again as UTF-8.") from error
