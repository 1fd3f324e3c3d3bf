"""The base of every strategy."""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import nullcontext
from typing import Any, ClassVar, TypeVar

import dspy
from dspy.primitives.module import ProgramMeta

from .packages import name_packages
from .problem import Problem, Solution
from .sandbox.given_files import giving
from .steps import Step, in_branch, recording

T = TypeVar("T")

# The kinds of dataset that a strategy can take.
QUESTIONS = "questions"
WORLDS = "worlds"

# Grades an answer, or the lack of one, to one of the problems being learned from.
Score = Callable[[Problem, str | None], float]

LOOP_BUDGETS = ("validations", "corrections", "k", "turns", "refinements", "samples")


class _NamingPackages(ProgramMeta):
    """A metaclass that lists the sandbox's further packages in a new strategy's prompts.

    Only once the subclass's constructor has returned are its sandbox and all its stages there.
    """

    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        strategy = super().__call__(*arguments, **keywords)
        name_packages(strategy)
        return strategy


class Strategy(dspy.Module, metaclass=_NamingPackages):
    """A way to answer a problem, as a `dspy.Module`. Subclasses declare their stages and write `forward`.

    Call it with a question or a `Problem`, or await its `acall`. One object serves many threads.

    Attributes:
        version: Raise this when behaviour changes in a way that the prompts and settings do not show, so that runs
            start afresh.
        takes: The kinds of dataset that it can answer: `questions`, `worlds` or both.
        uses_model: False if it never calls a model.
    """

    version: ClassVar[int] = 1
    takes: tuple[str, ...] = (QUESTIONS,)
    uses_model: ClassVar[bool] = True
    # A run's params have these even at their defaults. See pipeline/config/deciding_keys.py.
    main_settings: ClassVar[tuple[str, ...]] = (*LOOP_BUDGETS, "examples")

    def forward(self, problem: Problem) -> Solution:
        """Answers one problem, without changing the strategy. An exception is an error, never a wrong answer."""
        raise NotImplementedError

    def most_rounds(self) -> int | None:
        """Returns the most calls that one problem takes one after another, or None if that is not known.

        In batches, each of those takes a round.
        """
        return None

    def __call__(self, problem: Problem | str) -> Solution:
        """Runs `forward`, and puts every model call and program that it made into the solution's `steps`."""
        if isinstance(problem, str):
            problem = Problem(problem)
        steps: list[Step] = []
        with recording(steps.append), giving(problem.files):
            solution: Solution = super().__call__(problem=problem)
        solution.steps = sorted(steps, key=lambda step: step.started)
        return solution

    async def aforward(self, problem: Problem | str) -> Solution:
        """Serves `await strategy.acall(problem)`. Each call has a thread of its own, so any number can overlap."""
        return await asyncio.wrap_future(Background(lambda: self(problem)))


class Learner(Strategy):
    """A `Strategy` that learns from the calibration split, once, before any instance is scored.

    Attributes:
        fit_limit: How many instances it learns from when `fit.limit` is not set. None is all of them.
        learns_in_batches: True if `fit` makes so few calls in turn that each can wait a round. Else it calls live.
    """

    fit_limit: ClassVar[int | None] = None
    learns_in_batches: ClassVar[bool] = False

    def fit(self, problems: Sequence[Problem], score: Score) -> dict[str, Any]:
        """Returns what was learned, as JSON data. `score(problem, answer)` grades an answer to one of `problems`."""
        raise NotImplementedError

    def restore(self, learned: dict[str, Any]) -> None:
        """Takes up what `fit` returned, in this run or in an earlier one that saved it."""
        raise NotImplementedError


def most_rounds_of(strategy: dspy.Module) -> int | None:
    """Returns a strategy's `most_rounds`. A plain DSPy module does not say."""
    return strategy.most_rounds() if hasattr(strategy, "most_rounds") else None


def check_budgets(**budgets: int) -> None:
    """Raises ValueError, naming the setting, unless each is a whole number of 0 or more."""
    for name, value in budgets.items():
        if type(value) is not int or value < 0:
            raise ValueError(f"{name} must be a whole number, 0 or more, not {value!r}")


def check_flags(**flags: bool) -> None:
    """Raises ValueError, naming the setting, unless each is True or False."""
    for name, value in flags.items():
        if not isinstance(value, bool):
            raise ValueError(f"{name} must be true or false, not {value!r}")


class Background(Future[T]):
    """A future whose work starts at once, in a thread of its own.

    Leaving its `with` block waits for the work, so that no call goes unrecorded. Its steps are marked as those of the
    `branch`, if one is named.
    """

    def __init__(self, work: Callable[[], T], branch: str | None = None) -> None:
        super().__init__()
        self.set_running_or_notify_cancel()
        # The copied context carries DSPy's model and the recorders. A daemon does not hold up an interrupted run.
        with in_branch(branch) if branch else nullcontext():
            context = contextvars.copy_context()
        self._thread = threading.Thread(target=context.run, args=(self._run, work), daemon=True)
        self._thread.start()

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self.set_result(work())
        except BaseException as error:
            self.set_exception(error)

    def __enter__(self) -> "Background[T]":
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.join()
