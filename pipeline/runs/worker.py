"""Taking one instance from problem to journal row."""

import math
import time
import traceback
from dataclasses import dataclass
from typing import Any

import dspy
from dspy.utils.exceptions import AdapterParseError, ContextWindowExceededError

from thinkrun.modules import SandboxError, Solution
from thinkrun.modules.adapter import PlainAdapter
from thinkrun.modules.answers.symbolic_pool import ComparisonError
from thinkrun.modules.steps import Step, recording

from ..errors import Halt, ProviderError
from ..grading import Grade, Grader
from ..models.client import Client
from ..models.lm import MeteredLM
from ..tasks import Instance
from .journal import Row
from .usage import stage_usage, total


@dataclass(frozen=True)
class Worker:
    strategy: dspy.Module
    grader: Grader
    client: Client
    seed: int

    def __call__(self, position: int, instance: Instance) -> Row | None:
        """None if the run stopped before this instance was finished."""
        if self.client.halt:
            return None
        steps: list[Step] = []
        started = time.time()
        try:
            with recording(steps.append):
                solution = self._solve(instance)
            outcome = _scored(solution, self._grade(solution, instance))
        except Halt as halt:
            self.client.stop(halt)
            return None
        except Exception as error:
            # Whatever it is, it was not the model's doing, so it must not count as a wrong answer.
            outcome = {"status": "error", "answer": None, "score": None, "failure": "error", "error": describe(error)}
        return self._row(position, instance, outcome, sorted(steps, key=lambda step: step.started), started)

    def _solve(self, instance: Instance) -> Solution:
        lm = MeteredLM(self.client, self.seed)
        try:
            # DSPy's context does not reach worker threads, so it is entered here.
            with dspy.context(lm=lm, adapter=PlainAdapter(), trace=None):
                return _as_solution(self.strategy(problem=instance.problem))
        except ContextWindowExceededError:
            return Solution(None, "prompt_too_long")
        except AdapterParseError:
            return Solution(None, "no_answer")
        finally:
            if lm.outages:
                raise lm.outages[0]

    def _grade(self, solution: Solution, instance: Instance) -> Grade:
        if solution.answer is None:
            return self.grader.unanswered(instance)
        return self.grader.grade(solution.answer, instance)

    def _row(self, position: int, instance: Instance, outcome: Row, steps: list[Step], started: float) -> Row:
        stages = stage_usage(steps)
        used = total(stages.values())
        return {
            "id": instance.id,
            "position": position,
            **outcome,
            "gold": instance.gold,
            "tags": dict(instance.tags),
            "group": instance.group,
            **{name: used[name] for name in ("calls", "input_tokens", "output_tokens")},
            "cost": self.client.settings.price.of(used["input_tokens"], used["output_tokens"]),
            "started": started,
            "seconds": time.time() - started,
            "stages": stages,
            "question": instance.problem.prompt,
            "steps": [vars(step) for step in steps],
        }


def _as_solution(result: Any) -> Solution:
    """A user's module may return a `dspy.Prediction` with an `answer`."""
    if not hasattr(result, "answer"):
        raise TypeError(f"The strategy returned a {type(result).__name__}; return a Solution.")
    solution = result if isinstance(result, Solution) else Solution(result.answer)
    solution.answer = None if solution.answer is None else str(solution.answer).strip() or None
    return solution


def _scored(solution: Solution, grade: Grade) -> Row:
    if not math.isfinite(grade.score):
        raise ValueError(f"The grader gave the score {grade.score}.")
    return {
        "status": "ok",
        "answer": solution.answer,
        "score": float(grade.score),
        "failure": grade.failure if solution.answer else solution.failure or "no_answer",
        "metrics": {name: float(value) for name, value in {**solution.metrics, **grade.metrics}.items()},
        "program": solution.program.code if solution.program else None,
    }


def describe(error: Exception) -> str:
    """An outage in its own words; a fault in someone's code with its place."""
    if isinstance(error, ProviderError | SandboxError | ComparisonError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})"
