"""The work of `thinkrun solve`. The question never passes through Hydra."""

import json
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from rich.rule import Rule
from rich.syntax import Syntax
from rich.text import Text

from thinkrun.modules import Execution, Learner, Problem
from thinkrun.modules.programs.extraction import python_spans
from thinkrun.modules.steps import Call, Step, recording
from thinkrun.modules.strategy import QUESTIONS

from ..cli.console import dollars, note, out, printable
from ..config.build import build_strategy, containment
from ..config.compose import Composer
from ..engine.parts import part_of, takes
from ..engine.usage import stage_usage, total
from ..engine.worker import attempt, describe
from ..errors import COMPLETE, INCOMPLETE, Halt, InputError
from ..models.client import Client
from ..models.ledger import Account, Cap
from ..tasks.own_file import read_image
from .launch import check_model, warn_of_containment

_printing = threading.Lock()


def solve(
    question: str, images: Sequence[Path], overrides: Sequence[str], config_dir: Path | None, as_json: bool
) -> int:
    [config, *others] = Composer(overrides, False, config_dir).cells()
    settings, strategy = config.settings, build_strategy(config)
    if others or QUESTIONS not in takes(strategy) or part_of(strategy, Learner):
        raise InputError("solve takes one strategy that answers questions and learns nothing first, such as iipc.")
    if images and settings.model.engine == "local":
        raise InputError("A local model reads only text. Choose a hosted model, or serve it and use model=endpoint.")
    problem = Problem(question, images=tuple(read_image(path, "--image") for path in images))
    check_model(settings.model)
    warn_of_containment(containment(strategy))
    folder, price = settings.output_dir / "solved" / problem.key, settings.model.price
    cap = None if settings.max_cost is None else Cap.over(settings.max_cost, {folder: settings.model})
    paid_before, steps = Account(folder, price).refresh().paid, list[Step]()
    try:
        with recording(steps.append), nullcontext() if as_json else recording(_show):
            solution, _ = attempt(
                strategy, problem, Client(settings.model, settings.output_dir, folder, cap), settings.seed
            )
    except Halt:
        raise
    except Exception as error:
        raise Halt(describe(error)) from error
    used, paid = total(stage_usage(steps).values()), Account(folder, price).refresh().paid
    figures = {
        **{name: used[name] for name in ("calls", "input_tokens", "output_tokens")},
        "cost": price.of(used["input_tokens"], used["output_tokens"]),
        "paid": None if paid is None or paid_before is None else paid - paid_before,
    }
    if as_json:
        print(
            json.dumps(
                {
                    "answer": solution.answer,
                    "failure": solution.failure,
                    **figures,
                    "steps": [vars(step) for step in steps],
                }
            )
        )
    else:
        out.print(Rule())
        out.print(
            printable(f"Answer: {solution.answer}" if solution.answer else f"No answer: {solution.failure}"),
            style="bold",
            soft_wrap=True,
        )
        note(f"{figures['calls']} calls, cost {dollars(figures['cost'])}, paid {dollars(figures['paid'])}")
    return COMPLETE if solution.answer else INCOMPLETE


def _show(step: Step) -> None:
    with _printing:
        if not isinstance(step, Call):
            out.print(Rule("program run", align="left"))
            outcome = Execution(step.value, output=step.output, failure=step.failure, error=step.error)
            out.print(printable(outcome.report()), style="dim", soft_wrap=True)
            return
        out.print(Rule(Text(printable(step.stage + " (truncated)" * step.truncated)), align="left"))
        for is_code, text in python_spans(printable(step.reply)):
            out.print(
                Syntax(text, "python", theme="ansi_dark", word_wrap=True) if is_code else text, soft_wrap=not is_code
            )
