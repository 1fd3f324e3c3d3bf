"""Running a DSPy optimizer over a strategy's stages, with every call metered, cached and capped."""

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any

import dspy
from dspy.teleprompt.gepa.instruction_proposal import InstructionProposer

from thinkrun.modules.adapter import PlainAdapter

from ..errors import Halt
from ..grading.grade import graded
from ..models.client import ModelClient
from ..records import Instance
from .cell import Cell
from .metering import grading, metered
from .worker import attempt, describe

Trial = Callable[[dspy.Module, int], dspy.Prediction]
REFLECTION = "reflection"  # the stage in which GEPA rewrites a prompt


class _Stopped(BaseException):
    """Optimizers take an Exception for a wrong answer and carry on. This passes through them."""


class _Graded(dspy.Module):
    """The strategy as an optimizer sees it: from an instance's number to its score, with feedback."""

    def __init__(self, strategy: dspy.Module, trial: Trial) -> None:
        super().__init__()
        self.strategy, self.trial = strategy, trial

    def forward(self, number: int) -> dspy.Prediction:
        return self.trial(self.strategy, number)


def optimize(
    cell: Cell, instances: Sequence[Instance], client: ModelClient, optimizer: str, effort: int
) -> dspy.Module:
    """A copy of the cell's strategy with new prompts. Raises Halt if any call could not be made."""

    def trial(strategy: dspy.Module, number: int) -> dspy.Prediction:
        instance = instances[number]
        try:
            solution, _ = attempt(strategy, instance.problem, client, cell.settings.seed)
            with grading(client):
                score = graded(cell.grader, solution.answer, instance).score
        except Exception as error:
            client.stop(error if isinstance(error, Halt) else Halt(f"Optimizing failed: {describe(error)}"))
            raise _Stopped from error
        given = (
            f"The final answer was {solution.answer}"
            if solution.answer
            else f"There was no answer ({solution.failure})"
        )
        return dspy.Prediction(
            score=score, feedback=f"{given}, which scores {score:g}. A right answer is {instance.gold}."
        )

    examples = [dspy.Example(number=number).with_inputs("number") for number in range(len(instances))]
    logging.getLogger("dspy").setLevel(logging.CRITICAL)
    try:
        with metered(client, cell.settings.seed), redirect_stdout(sys.stderr):
            method = _bootstrap if optimizer == "bootstrap" else _gepa
            tuned = method(_Graded(cell.strategy, trial), examples, effort, cell.settings.workers)
    except _Stopped:
        assert client.stop_error is not None
        raise client.stop_error from None
    except Halt:
        raise
    except Exception as error:
        raise Halt(f"Optimizing failed: {describe(error)}") from error
    return tuned.strategy


def _metric(gold: Any, pred: Any, trace: Any = None, pred_name: Any = None, pred_trace: Any = None) -> Any:
    return pred


def _bootstrap(student: _Graded, examples: list[dspy.Example], most_examples: int, _: int) -> Any:
    optimizer = dspy.BootstrapFewShot(
        lambda _, pred, trace: pred.score == 1, max_bootstrapped_demos=most_examples, max_labeled_demos=0
    )
    tuned = optimizer.compile(student, trainset=examples)
    # A stage that no solved instance reached keeps the examples that it had.
    for before, after in zip(student.predictors(), tuned.predictors(), strict=True):
        after.demos = after.demos or before.demos
    return tuned


def _gepa(student: _Graded, examples: list[dspy.Example], passes: int, workers: int) -> Any:
    reflecting = dspy.settings.lm.copy(stage=REFLECTION)
    optimizer = dspy.GEPA(
        _metric,
        max_full_evals=passes,
        reflection_lm=reflecting,
        instruction_proposer=InstructionProposer(adapter=PlainAdapter()),
        num_threads=workers,
    )
    # Candidates are written from one half and chosen on the other.
    return optimizer.compile(student, trainset=examples[::2], valset=examples[1::2] or examples)
