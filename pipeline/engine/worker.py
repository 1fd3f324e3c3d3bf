"""Taking one instance from problem to result."""

import itertools
import time
import traceback
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import dspy
from dspy.utils.exceptions import AdapterParseError, ContextWindowExceededError

from thinkrun.modules import Problem, SandboxError, Solution
from thinkrun.modules.answers.symbolic_pool import ComparisonError
from thinkrun.modules.pips.tagging import is_algorithmic
from thinkrun.modules.problem import as_solution
from thinkrun.modules.programs.audit import quality
from thinkrun.modules.stage import TOO_LONG
from thinkrun.modules.steps import Step, recording

from ..errors import Halt, NotCached, ProviderError
from ..grading import Grader
from ..grading.grade import graded
from ..grading.judge import Judge
from ..models.client import ModelClient
from ..records import Instance, Result
from ..records.usage import Usage
from .judging import second_look
from .metering import grading, metered
from .parts import asks_for_code
from .settings import JUDGE, Settings
from .usage import stage_usage

Fields = dict[str, Any]  # of a Result


@dataclass(frozen=True)
class Worker:
    strategy: dspy.Module
    grader: Grader
    settings: Settings
    client: ModelClient

    def __call__(self, position: int, instance: Instance) -> Result | None:
        """None if the run stopped before this instance was finished, or is offline and lacks a reply."""
        if self.client.stop_error:
            return None
        steps: list[Step] = []
        started = time.time()
        try:
            # Outside the recording: the tag is paid for, but is no part of what the strategy costs.
            instance = self._tagged(instance)
            with recording(steps.append):
                solution, provisional = attempt(self.strategy, instance.problem, self.client, self.settings.seed)
            with grading(self.client):
                outcome = self._scored(solution, instance) | {"provisional": provisional}
            result = self._result(position, instance, outcome, steps, started)
            return second_look(result, instance, self.grader, self._judge, self.client)
        except Halt as halt:
            self.client.stop(halt)
            return None
        except NotCached:
            return None
        except Exception as error:
            return self._result(position, instance, not_measured(error), steps, started)

    @cached_property
    def _judge(self) -> Judge | None:
        return Judge.of_doubts(JUDGE) if JUDGE in self.settings.stages else None

    def result_for(self, position: int, instance: Instance, solution: Solution) -> Result:
        """For a solution that was made along with many others."""
        try:
            outcome = self._scored(solution, instance)
        except Exception as error:
            outcome = not_measured(error)
        return self._result(position, instance, outcome, solution.steps, time.time())

    def _tagged(self, instance: Instance) -> Instance:
        if not self.settings.dataset.get("tag_algorithmic"):
            return instance
        try:
            with metered(self.client, 0):
                verdict = is_algorithmic(instance.problem)
        except ContextWindowExceededError:
            verdict = "unknown"
        return replace(instance, tags={**instance.tags, "algorithmic": verdict})

    def _scored(self, solution: Solution, instance: Instance) -> Fields:
        answer, program = solution.answer, solution.program
        grade = graded(self.grader, answer, instance)
        return {
            "answer": answer,
            "score": float(grade.score),
            "failure": grade.failure if answer else solution.failure or "no_answer",
            "metrics": {name: float(value) for name, value in {**solution.metrics, **grade.metrics}.items()},
            "gains": self._gains(solution, instance),
            "program": program.code if program else None,
            "program_quality": quality(program, instance.problem) if program else None,
            "without_code": program.failure == "no_code" if program else self._wanted_code(solution),
        }

    def _wanted_code(self, solution: Solution) -> bool:
        """For a solution that has no program."""
        return solution.failure == "no_code" or (solution.answer is not None and asks_for_code(self.strategy))

    def _gains(self, solution: Solution, instance: Instance) -> dict[str, float]:
        answers = {answer for _, answer in solution.drafts}
        scores = {answer: graded(self.grader, answer, instance).score for answer in answers}
        gains: dict[str, float] = {}
        for (_, before), (kind, after) in itertools.pairwise(solution.drafts):
            gains[kind] = gains.get(kind, 0.0) + scores[after] - scores[before]
        return gains

    def _result(self, position: int, instance: Instance, outcome: Fields, steps: list[Step], started: float) -> Result:
        stages = stage_usage(steps)
        used, problem = Usage.total(stages.values()), instance.problem
        return Result(
            id=instance.id,
            position=position,
            **outcome,
            gold=instance.gold,
            alternatives=list(instance.alternatives),
            is_plan=problem.find_plan is not None,
            tags=instance.stored_tags,
            group=instance.group,
            question_key=problem.key,
            **used.model_dump(include={"calls", "input_tokens", "output_tokens"}),
            cost=self.client.stage_models.prices.cost(stages),
            started=started,
            seconds=time.time() - started,
            stages=stages,
            # A world's rules would be most of the journal of a policy, which is never shown them.
            question=problem.prompt if stages or not problem.world else "",
            steps=[vars(step) for step in sorted(steps, key=lambda step: step.started)],
        )


class Attempt(NamedTuple):
    """It is `provisional` if the model's context cut it short, which a server's settings may yet put right."""

    solution: Solution
    provisional: bool


def attempt(strategy: dspy.Module, problem: Problem, client: ModelClient, seed: int) -> Attempt:
    """The method's own failures become a Solution. An outage is raised."""
    with metered(client, seed, problem.key) as lm:
        try:
            solution = as_solution(strategy(problem=problem))
        except ContextWindowExceededError:
            solution = Solution(None, TOO_LONG)
        except AdapterParseError:
            solution = Solution(None, "no_answer")
    return Attempt(solution, lm.window_was_full.is_set())


def not_measured(error: Exception) -> Fields:
    """Whatever went wrong, it was not the model's doing, so it must not count as a wrong answer."""
    return {"status": "error", "answer": None, "score": None, "failure": "error", "error": describe(error)}


def describe(error: BaseException) -> str:
    """An outage in its own words; a fault in someone's code with its place."""
    if isinstance(error, ProviderError | SandboxError | ComparisonError | ContextWindowExceededError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})"
