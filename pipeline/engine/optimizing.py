"""Runs a DSPy optimizer over a strategy's stages, with every call metered, cached and capped."""

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any

import dspy
from dspy.teleprompt.gepa.instruction_proposal import InstructionProposer

from thinkrun.modules.adapter import PlainAdapter

from ..errors import Halt
from ..grading.grade import grade_answer
from ..models.client import ModelClient
from ..records import Instance
from .calling import run_strategy
from .cell import Cell
from .metering import grading, metered
from .solver import describe

REFLECTION = "reflection"  # the stage in which GEPA rewrites a prompt

# Runs a candidate strategy on the instance with this number, and returns its `score` and `feedback`.
Trial = Callable[[dspy.Module, int], dspy.Prediction]


class _Stopped(BaseException):
    """Ends the optimizing after a trial could not be run.

    It is no Exception, since optimizers take an Exception for a wrong answer and carry on.
    """


class _GradedStrategy(dspy.Module):
    """The strategy as an optimizer sees it: from an instance's number to its score, with feedback."""

    def __init__(self, strategy: dspy.Module, trial: Trial) -> None:
        super().__init__()
        self.strategy = strategy
        self.trial = trial

    def forward(self, number: int) -> dspy.Prediction:
        return self.trial(self.strategy, number)


def optimize(
    cell: Cell, instances: Sequence[Instance], client: ModelClient, optimizer: str, effort: int
) -> dspy.Module:
    """Returns a copy of the cell's strategy with new prompts. Raises Halt if any call could not be made.

    Args:
        optimizer: "bootstrap", which adds examples, or "gepa", which rewrites instructions.
        effort: The most examples for a stage under bootstrap, and the passes over the instances under GEPA.
    """

    def trial(strategy: dspy.Module, number: int) -> dspy.Prediction:
        return _run_trial(strategy, instances[number], cell, client)

    examples = [dspy.Example(number=number).with_inputs("number") for number in range(len(instances))]
    logging.getLogger("dspy").setLevel(logging.CRITICAL)
    try:
        with metered(client, cell.settings.seed), redirect_stdout(sys.stderr):
            student = _GradedStrategy(cell.strategy, trial)
            if optimizer == "bootstrap":
                tuned = _bootstrap(student, examples, max_demos=effort)
            else:
                tuned = _gepa(student, examples, passes=effort, workers=cell.settings.workers)
    except _Stopped:
        assert client.stop_error is not None
        raise client.stop_error from None
    except Halt:
        raise
    except Exception as error:
        raise Halt(f"Optimizing failed: {describe(error)}") from error
    return tuned.strategy


def _run_trial(strategy: dspy.Module, instance: Instance, cell: Cell, client: ModelClient) -> dspy.Prediction:
    """Solves and grades one instance, and returns the score with feedback in words. Any error stops the client."""
    try:
        solution, _ = run_strategy(strategy, instance.problem, client, cell.settings.seed)
        with grading(client):
            score = grade_answer(cell.grader, solution.answer, instance).score
    except Exception as error:
        client.stop(error if isinstance(error, Halt) else Halt(f"Optimizing failed: {describe(error)}"))
        raise _Stopped from error
    if solution.answer:
        outcome = f"The final answer was {solution.answer}"
    else:
        outcome = f"There was no answer ({solution.failure})"
    feedback = f"{outcome}, which scores {score:g}. A right answer is {instance.gold}."
    return dspy.Prediction(score=score, feedback=feedback)


def _bootstrap(student: _GradedStrategy, examples: list[dspy.Example], max_demos: int) -> Any:
    """Returns a copy of the student whose stages show, as examples, their own calls on instances that it solved."""
    optimizer = dspy.BootstrapFewShot(_is_solved, max_bootstrapped_demos=max_demos, max_labeled_demos=0)
    tuned = optimizer.compile(student, trainset=examples)
    # A stage that no solved instance reached keeps the examples that it had.
    for before, after in zip(student.predictors(), tuned.predictors(), strict=True):
        after.demos = after.demos or before.demos
    return tuned


def _is_solved(example: dspy.Example, prediction: dspy.Prediction, trace: Any) -> bool:
    return bool(prediction.score == 1)


def _gepa(student: _GradedStrategy, examples: list[dspy.Example], passes: int, workers: int) -> Any:
    """Returns a copy of the student whose instructions the model has rewritten after reading the feedback."""
    optimizer = dspy.GEPA(
        _gepa_metric,
        max_full_evals=passes,
        reflection_lm=dspy.settings.lm.copy(stage=REFLECTION),
        instruction_proposer=InstructionProposer(adapter=PlainAdapter()),
        num_threads=workers,
    )
    # Candidates are written from one half and chosen on the other. A lone example serves as both.
    training = examples[::2]
    validation = examples[1::2] or examples
    return optimizer.compile(student, trainset=training, valset=validation)


def _gepa_metric(gold: Any, pred: Any, trace: Any = None, pred_name: Any = None, pred_trace: Any = None) -> Any:
    """Returns the prediction, which has its score and feedback already. GEPA requires all five parameters."""
    return pred
