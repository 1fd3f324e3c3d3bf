"""Answer one question, showing each stage as it ends. Takes the keys of `run`, such as model= and strategy=."""

import argparse
import json
import re
import sys
from contextlib import nullcontext
from pathlib import Path

from ..errors import InputError
from ..text import MAX_QUESTION_CHARACTERS, dollars
from .console import COMPLETE, INCOMPLETE, note, out, say
from .options import add_config_dir, keys_from

# "x=3, so what is 2x?" is a question.
_OVERRIDE = re.compile(r"[+~]*[a-z_]{4,}[\w./@]*=(?:\S*|['\"\[{].*)", re.DOTALL)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="QUESTION|KEY=VALUE", help="without a question, it is read from standard input"
    )
    parser.add_argument("--file", type=Path, help="read the question from a file")
    parser.add_argument(
        "--image", type=Path, action="append", default=[], help="a picture that goes with it; may be repeated"
    )
    parser.add_argument(
        "--json", action="store_true", help="print only one JSON object, with the answer and every step"
    )
    add_config_dir(parser)


def execute(arguments: argparse.Namespace) -> int:
    overrides = [word for word in arguments.words if _OVERRIDE.fullmatch(word)]
    question = _question([word for word in arguments.words if word not in overrides], arguments.file)
    from ..workflows.solve import solve
    from .progress import showing_progress
    from .steps import print_step

    with showing_progress():
        solved, paid = solve(
            question,
            arguments.image,
            keys_from(arguments, overrides),
            lambda step: None if arguments.json else print_step(vars(step), whole=False),
        )
    answer, failure, used = solved.solution.answer, solved.solution.failure, solved.used
    if arguments.json:
        figures = used.model_dump(include={"calls", "input_tokens", "output_tokens", "cost"}) | {"paid": paid}
        say(json.dumps({"answer": answer, "failure": failure, **figures, "steps": list(map(vars, solved.steps))}))
    else:
        out.rule()
        say(f"Answer: {answer}" if answer else f"No answer: {failure}", "bold")
        note(f"{used.calls} calls, cost {dollars(used.cost)}, paid {dollars(paid)}")
    return COMPLETE if answer else INCOMPLETE


def _question(given: list[str], file: Path | None) -> str:
    if len(given) + bool(file) > 1 or not (given or file or not sys.stdin.isatty()):
        raise InputError('Give one question: in quotes, as in thinkrun solve "What is 6 * 7?", or by --file, or piped.')
    if given and given != ["-"]:
        text = given[0]
    else:
        try:
            with file.open(encoding="utf-8-sig") if file else nullcontext(sys.stdin) as source:
                text = source.read(MAX_QUESTION_CHARACTERS + 1)
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}. Check --file.") from error
        except UnicodeDecodeError as error:
            raise InputError("The question is not UTF-8 text. Save it again as UTF-8.") from error
    if not 0 < len(text := text.lstrip("\ufeff").strip()) <= MAX_QUESTION_CHARACTERS:
        raise InputError(f"The question must have between 1 and {MAX_QUESTION_CHARACTERS:,} characters.")
    return text
