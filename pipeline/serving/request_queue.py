"""The requests in hand: so many are worked on at once, so many wait, and the others are turned away."""

import asyncio
from collections.abc import Callable
from functools import partial

from thinkrun.modules import Problem
from thinkrun.modules.stage import TOO_LONG
from thinkrun.modules.strategy import Background

from ..engine.solver import Solver
from ..errors import Interrupted
from ..notices import warn
from .refusals import Refusal
from .replies import Answer

Outcome = Answer | Refusal


class RequestQueue:
    """Used from the event loop alone."""

    def __init__(self, workers: int, queue: int) -> None:
        self._workers, self._places = workers, workers + queue
        self._free_workers = asyncio.Semaphore(workers)
        self._taken = self.answered = 0
        self._last_fault = ""

    def take_place(self) -> Callable[..., None]:
        """Returns what gives it back."""
        if self._taken == self._places:
            raise Refusal(429, "queue_full", f"The server has {self._places} requests in hand. Try again shortly.")
        self._taken += 1
        return self._give_back

    def _give_back(self, *_: object) -> None:
        self._taken -= 1

    async def answer(self, solver: Solver, problem: Problem) -> Outcome:
        """Once this is cancelled, no further call is made. One in flight is paid for, so it lands and is cached."""
        await self._free_workers.acquire()
        work = asyncio.wrap_future(Background(partial(_outcome, solver, problem)))
        work.add_done_callback(lambda _: self._free_workers.release())
        try:
            outcome = await asyncio.shield(work)
        finally:
            solver.client.stop(Interrupted("The client has left."))
        self.answered += isinstance(outcome, Answer)
        if isinstance(outcome, Refusal) and outcome.status != 400 and outcome.message != self._last_fault:
            self._last_fault = outcome.message
            warn(f"A request got no answer. {outcome.message}")
        return outcome

    async def drain(self) -> None:
        """Wait for the calls of clients who have left."""
        for _ in range(self._workers):
            await self._free_workers.acquire()


def _outcome(solver: Solver, problem: Problem) -> Outcome:
    try:
        solved = solver.solve(problem)
        if solved.solution.answer is None and solved.solution.failure == TOO_LONG:
            return Refusal(400, "context_length_exceeded", "The messages do not fit the model's context.", "messages")
        return Answer.of(problem, solved)
    except BaseException as error:
        # A user's strategy may even call sys.exit, which must end only this request.
        return Refusal.of(error)
