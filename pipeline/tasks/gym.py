"""Reasoning Gym (arXiv 2505.24760): generated problems, marked by its own scorers."""

import importlib.util
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

from pydantic import PositiveInt, validate_call

from thinkrun.modules import Problem, Sandbox, SandboxError
from thinkrun.modules.answers.markup import as_words
from thinkrun.modules.answers.sequences import read_grid

from ..errors import InputError
from ..grading import Grade, Grader
from ..records import Instance

_FORM = "plain text with no LaTeX, written exactly as the problem asks"
_ANY_VALID = "(any valid solution)"
# Problem n has the seed plus n, so near seeds would share problems.
_SEED_STEP, _SEEDS = 1_000_003, 2**31
_SCORING = """
import base64, contextlib, importlib, importlib.util, pickle, sys

def best_reward(scoring, answers):
    # Its own __init__ would load all its tasks.
    sys.modules["reasoning_gym"] = importlib.util.module_from_spec(importlib.util.find_spec("reasoning_gym"))
    importlib.import_module(scoring["module"])
    dataset = importlib.import_module("reasoning_gym.factory").create_dataset(scoring["task"], **scoring["config"])
    entry, rewards = pickle.loads(base64.b64decode(scoring["entry"])), [0.0]
    print("scoring", flush=True)
    for answer in answers:
        with contextlib.suppress(Exception):
            rewards.append(float(dataset.score_answer(answer, entry)))
    return max(rewards)
"""


@dataclass(frozen=True)
class GymInstance(Instance):
    """`scoring` is what its scorer needs, the solution included. It is None where the scorer only compares texts."""

    scoring: dict[str, Any] | None = None


@validate_call
def reasoning_gym(
    tasks: str | list[str], size: PositiveInt, data_seed: int, config: dict[str, Any] | None = None
) -> list[Instance]:
    """`size` problems of each task. `config` has settings for their generators."""
    if not importlib.util.find_spec("reasoning_gym"):
        raise InputError('dataset=reasoning_gym needs an extra. Run pip install "thinkrun[gym]".')
    settings = (config or {}) | {"size": size, "seed": data_seed * _SEED_STEP % _SEEDS}
    asked = dict.fromkeys([tasks] if isinstance(tasks, str) else tasks, settings)
    generator = subprocess.run(
        [sys.executable, "-P", "-m", f"{__package__}.gym_generator"],
        input=json.dumps(asked),
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONHASHSEED": "0"},
    )
    if generator.returncode:
        raise InputError(generator.stderr.strip().rpartition("\n")[2])
    return [
        GymInstance(
            f"{task}/{number}",
            Problem(made["question"].strip(), _FORM),
            _ANY_VALID if made["answer"] is None else str(made["answer"]),
            {"task": task},
            scoring=made["scoring"],
        )
        for task, line in zip(asked, generator.stdout.splitlines(), strict=True)
        for number, made in enumerate(json.loads(line))
    ]


class GymGrader(Grader):
    """Only a full reward scores, since the scorers give some to wrong answers too.

    Several scorers pass the answer to `eval`, so they run in the sandbox.
    """

    def __init__(self, allow_unconfined: bool = False) -> None:
        self._sandbox = Sandbox(allow_unconfined=allow_unconfined, packages=("reasoning_gym",))

    def grade(self, answer: str, instance: Instance) -> Grade:
        assert isinstance(instance, GymInstance)
        spellings = _spellings(answer)
        if instance.gold != _ANY_VALID and instance.gold.strip() in spellings:
            return Grade(1.0)
        if instance.scoring is None:
            return Grade(0.0)
        execution = self._sandbox.run(_SCORING, "best_reward", [instance.scoring, spellings])
        if execution.failure and "scoring" not in execution.whole_output:
            raise SandboxError(f"Reasoning Gym's scorer did not start. {execution.error}")
        return Grade(float(execution.value_type == "float" and float(execution.value or 0) >= 1))

    def objection(self, instance: Instance) -> str | None:
        if not isinstance(instance, GymInstance):
            return "this grader needs the problem as Reasoning Gym made it"
        try:
            if instance.scoring:
                self._sandbox.containment()
        except SandboxError as error:
            raise InputError(str(error)) from error
        return None


def _spellings(answer: str) -> list[str]:
    """The scorers expect bare text, but a box draws LaTeX from a model, and a program returns lists."""
    lines = re.split(r"\n|\\\\", re.sub(r"\\(?:begin|end)\{\w+\}(?:\{[lcr|]+\})?", "", answer))
    plain = "\n".join(filter(None, (" ".join(as_words(line).replace("&", " ").split()) for line in lines)))
    grid = "\n".join(map(" ".join, read_grid(answer) or ()))
    operators = re.sub(r"\\left|\\right", "", re.sub(r"\\times|\\cdot|×", "*", re.sub(r"\\div|÷", "/", plain)))
    return list(dict.fromkeys(filter(None, [answer.strip(), plain, grid, operators])))
