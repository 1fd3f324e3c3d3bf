"""Where a run's answers come from: a strategy that is called, results that are stored, or another tool's log."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import dspy
from dspy.utils.exceptions import ContextWindowExceededError

from thinkrun.modules import Solution, Strategy
from thinkrun.modules.pips.tagging import is_algorithmic
from thinkrun.modules.programs.audit import quality
from thinkrun.modules.steps import Step, recording

from ..errors import Halt, NotCached
from ..logs.log import Answer
from ..models.client import ModelClient
from ..records import Instance, Result
from ..records.usage import Prices, Usage
from .calling import run_strategy
from .files import saw_only_a_part, stored_files
from .metering import metered
from .parts import asks_for_code
from .solver import describe
from .usage import stage_usage, stored_steps


@dataclass(frozen=True)
class Attempt:
    """An answer to one instance, before it is graded.

    Attributes:
        result: The result so far. It has no score, or the score under which it was stored.
        drafts: The answers on the way, each with the kind of repair that led to it.
    """

    result: Result
    drafts: Sequence[tuple[str, str | None]] = ()


class AnswerSource(Protocol):
    """Gives the answers of one run. One object serves many threads."""

    @property
    def strategy(self) -> dspy.Module:
        """The module that it calls."""

    def answer(self, position: int, instance: Instance, client: ModelClient) -> Attempt:
        """Returns the attempt at an instance. Raises Halt if the run must stop, and NotCached if it is offline."""


@dataclass(frozen=True)
class StrategyAnswers:
    """Answers each instance by calling a strategy, which is shown only the problem.

    Attributes:
        tags_algorithmic: Whether the model is first asked if the question is algorithmic, for a tag.
    """

    strategy: dspy.Module
    seed: int
    prices: Prices
    tags_algorithmic: bool = False

    def answer(self, position: int, instance: Instance, client: ModelClient) -> Attempt:
        steps: list[Step] = []
        started = time.time()
        try:
            # Outside the recording: the tag is paid for, but is no part of what the strategy costs.
            if self.tags_algorithmic:
                instance = _with_algorithmic_tag(instance, client)
            with recording(steps.append):
                solution, is_provisional = run_strategy(self.strategy, instance.problem, client, self.seed)
            unanswered = self._unanswered(position, instance, steps, started)
            return self._answered(unanswered, instance, solution, is_provisional=is_provisional)
        except (Halt, NotCached):
            raise
        except Exception as error:
            return Attempt(self._unanswered(position, instance, steps, started).as_error(describe(error)))

    def attempt_of(self, position: int, instance: Instance, solution: Solution) -> Attempt:
        """Returns the attempt for a solution that a planner has made along with many others."""
        unanswered = self._unanswered(position, instance, solution.steps, time.time())
        return self._answered(unanswered, instance, solution, is_provisional=False)

    def _unanswered(self, position: int, instance: Instance, steps: Sequence[Step], started: float) -> Result:
        """Returns a result that has the instance and what its steps used, but no answer yet."""
        problem = instance.problem
        stages = stage_usage(steps)
        result = _begun_result(position, instance, stages, self.prices, started)
        # A world's rules would be most of the journal of a policy, which is never shown them.
        was_shown = bool(stages) or not problem.world
        shown = {
            "question": problem.question if was_shown else "",
            "files": stored_files(problem.files),
            "saw_part": bool(problem.files) and saw_only_a_part(steps),
            "steps": stored_steps(steps),
        }
        return result.model_copy(update=shown)

    def _answered(self, result: Result, instance: Instance, solution: Solution, *, is_provisional: bool) -> Attempt:
        program = solution.program
        answered = {
            "answer": solution.answer,
            "failure": solution.failure,
            "provisional": is_provisional,
            "metrics": {name: float(value) for name, value in solution.metrics.items()},
            "program": program.code if program else None,
            "program_quality": quality(program, instance.problem) if program else None,
            "without_code": self._lacks_code(solution),
        }
        return Attempt(result.model_copy(update=answered), solution.drafts)

    def _lacks_code(self, solution: Solution) -> bool:
        """Whether a program was asked for, and none came."""
        if solution.program:
            return solution.program.failure == "no_code"
        if solution.failure == "no_code":
            return True
        return solution.answer is not None and asks_for_code(self.strategy)


class NoStrategy(Strategy):
    """Stands for the strategy of a run whose answers are stored. It has no stage, and is never called."""

    uses_model = False


@dataclass(frozen=True)
class StoredAnswers:
    """Gives results that were stored earlier, by their ids, with today's gold answers and without their review."""

    results: Mapping[str, Result]
    strategy: dspy.Module = field(default_factory=NoStrategy)

    def answer(self, position: int, instance: Instance, client: ModelClient) -> Attempt:
        golds = {"gold": instance.gold, "alternatives": list(instance.alternatives)}
        unreviewed: dict[str, object] = {"unsure": None, "judgement": None, "overruled": None, "gains": {}}
        return Attempt(self.results[instance.id].model_copy(update=golds | unreviewed))


@dataclass(frozen=True)
class ImportedAnswers:
    """Gives the answers of a log, by their ids, with any scores that it has."""

    answers: Mapping[str, Answer]
    prices: Prices
    strategy: dspy.Module = field(default_factory=NoStrategy)

    def answer(self, position: int, instance: Instance, client: ModelClient) -> Attempt:
        answer = self.answers[instance.id]
        # Without a gold, the log may be of a task that has no answers, only likelihoods.
        lacks_answer = answer.answer is None and answer.score == 0 and bool(answer.gold)
        from_the_log = {
            "answer": answer.answer,
            "score": answer.score,
            "failure": answer.failure or ("no_answer" if lacks_answer else None),
            "unsure": answer.unsure,
            "overruled": answer.overruled,
            "question_key": answer.question_key,
            "seconds": answer.seconds,
            "question": answer.question,
            "steps": list(answer.steps),
        }
        result = _begun_result(position, answer.instance, answer.stages, self.prices, answer.started)
        result = result.model_copy(update=from_the_log)
        return Attempt(result.as_error(answer.error) if answer.error else result)


def _begun_result(
    position: int, instance: Instance, stages: dict[str, Usage], prices: Prices, started: float
) -> Result:
    """Returns a result that has the instance and what its calls used, but no answer and no texts."""
    used = Usage.total(stages.values())
    return Result(
        id=instance.id,
        position=position,
        gold=instance.gold,
        alternatives=list(instance.alternatives),
        is_plan=instance.problem.find_plan is not None,
        tags=instance.stored_tags,
        group=instance.group,
        question_key=instance.problem.key,
        calls=used.calls,
        input_tokens=used.input_tokens,
        output_tokens=used.output_tokens,
        cost=prices.cost(stages),
        started=started,
        seconds=time.time() - started,
        stages=stages,
    )


def _with_algorithmic_tag(instance: Instance, client: ModelClient) -> Instance:
    try:
        with metered(client, 0):
            tag = is_algorithmic(instance.problem)
    except ContextWindowExceededError:
        tag = "unknown"
    return replace(instance, tags={**instance.tags, "algorithmic": tag})
