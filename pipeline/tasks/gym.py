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

_ANSWER_FORMAT = "plain text with no LaTeX, written exactly as the problem asks"
_ANY_VALID = "(any valid solution)"
# Problem n has the seed plus n, so near seeds would share problems.
_SEED_STEP = 1_000_003
_SEED_LIMIT = 2**31
# The start or end of a LaTeX environment, such as \begin{array}{cc}.
_LATEX_ENVIRONMENT = re.compile(r"\\(?:begin|end)\{\w+\}(?:\{[lcr|]+\})?")
_SCORING_PROGRAM = """
import base64, contextlib, importlib, importlib.util, pickle, sys

def best_reward(scoring, answers):
    # Its own __init__ would load all its tasks.
    sys.modules["reasoning_gym"] = importlib.util.module_from_spec(importlib.util.find_spec("reasoning_gym"))
    importlib.import_module(scoring["module"])
    dataset = importlib.import_module("reasoning_gym.factory").create_dataset(scoring["task"], **scoring["config"])
    entry = pickle.loads(base64.b64decode(scoring["entry"]))
    rewards = [0.0]
    print("scoring", flush=True)
    for answer in answers:
        with contextlib.suppress(Exception):
            rewards.append(float(dataset.score_answer(answer, entry)))
    return max(rewards)
"""


@dataclass(frozen=True)
class GymInstance(Instance):
    """A problem of Reasoning Gym.

    Attributes:
        scoring: What its scorer needs, the solution included. It is None where the scorer only compares texts.
    """

    scoring: dict[str, Any] | None = None


@validate_call
def reasoning_gym(
    tasks: str | list[str], size: PositiveInt, data_seed: int, config: dict[str, Any] | None = None
) -> list[Instance]:
    """Returns `size` problems of each task. `config` has settings for their generators."""
    if not importlib.util.find_spec("reasoning_gym"):
        raise InputError('dataset=reasoning_gym needs an extra. Run pip install "thinkrun[gym]".')
    settings = (config or {}) | {"size": size, "seed": data_seed * _SEED_STEP % _SEED_LIMIT}
    task_names = [tasks] if isinstance(tasks, str) else tasks
    instances: list[Instance] = []
    for task, problems in _generate(dict.fromkeys(task_names, settings)).items():
        for number, generated in enumerate(problems):
            problem = Problem(generated["question"].strip(), _ANSWER_FORMAT)
            gold = _ANY_VALID if generated["answer"] is None else str(generated["answer"])
            tags = {"task": task}
            instances.append(GymInstance(f"{task}/{number}", problem, gold, tags, scoring=generated["scoring"]))
    return instances


def _generate(settings_by_task: dict[str, dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    """Returns each task's problems, which gym_generator.py makes in a process with a fixed hash seed."""
    generator = subprocess.run(
        [sys.executable, "-P", "-m", f"{__package__}.gym_generator"],
        input=json.dumps(settings_by_task),
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONHASHSEED": "0"},
    )
    if generator.returncode:
        last_line = generator.stderr.strip().rpartition("\n")[2]
        raise InputError(last_line)
    lines = generator.stdout.splitlines()
    return {task: json.loads(line) for task, line in zip(settings_by_task, lines, strict=True)}


class GymGrader(Grader):
    """Grades an answer with its task's own scorer.

    Only a full reward scores, since the scorers give some to wrong answers too. Several scorers pass the answer to
    `eval`, so they run in the sandbox.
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
        execution = self._sandbox.run(_SCORING_PROGRAM, "best_reward", [instance.scoring, spellings])
        if execution.failure and "scoring" not in execution.whole_output:
            raise SandboxError(f"Reasoning Gym's scorer did not start. {execution.error}")
        has_full_reward = execution.value_type == "float" and float(execution.value or 0) >= 1
        return Grade(float(has_full_reward))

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
    """Returns the ways of writing an answer that a scorer is tried on.

    The scorers expect bare text, but a box draws LaTeX from a model, and a program returns lists.
    """
    plain_text = _without_latex(answer)
    grid = "\n".join(" ".join(row) for row in read_grid(answer) or ())
    spellings = [answer.strip(), plain_text, grid, _with_ascii_operators(plain_text)]
    return list(dict.fromkeys(filter(None, spellings)))


def _without_latex(answer: str) -> str:
    """Returns an answer as plain lines, with one for each row of a LaTeX array."""
    lines = []
    for line in re.split(r"\n|\\\\", _LATEX_ENVIRONMENT.sub("", answer)):
        words = as_words(line).replace("&", " ").split()
        if words:
            lines.append(" ".join(words))
    return "\n".join(lines)


def _with_ascii_operators(text: str) -> str:
    text = re.sub(r"\\div|÷", "/", text)
    text = re.sub(r"\\times|\\cdot|×", "*", text)
    return re.sub(r"\\left|\\right", "", text)
