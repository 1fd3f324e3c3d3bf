"""Limits the requests in hand: so many are worked on at once, so many wait, and the others are turned away."""

import asyncio
from functools import partial

from thinkrun.modules.stage import TOO_LONG
from thinkrun.modules.strategy import Background

from ..engine.solver import Solver
from ..errors import Interrupted
from ..notices import warn
from .refusals import Refusal
from .replies import Answer
from .requests import ChatRequest
from .uploads import with_uploads

Outcome = Answer | Refusal


class RequestQueue:
    """Answers up to `workers` requests at once, each in a thread, while up to `max_waiting` more wait.

    It is used from the event loop alone, so it needs no lock.

    Attributes:
        answered: The number of requests that have got an answer.
    """

    def __init__(self, workers: int, max_waiting: int) -> None:
        self.answered = 0
        self._workers = workers
        self._free_workers = asyncio.Semaphore(workers)
        self._places = workers + max_waiting
        self._places_taken = 0
        self._last_warning = ""

    def take_place(self) -> None:
        """Counts a request in, or refuses it if the queue is full. The caller must `release_place` afterwards."""
        if self._places_taken == self._places:
            raise Refusal(429, "queue_full", f"The server has {self._places} requests in hand. Try again shortly.")
        self._places_taken += 1

    def release_place(self) -> None:
        self._places_taken -= 1

    async def answer(self, solver: Solver, chat: ChatRequest) -> Outcome:
        """Waits for a free worker, and has it solve the request's problem.

        Once this is cancelled, no further call is made. One in flight is paid for, so it finishes and is cached.
        """
        await self._free_workers.acquire()
        work = asyncio.wrap_future(Background(partial(_solve, solver, chat)))
        work.add_done_callback(lambda _: self._free_workers.release())
        try:
            outcome = await asyncio.shield(work)
        finally:
            solver.client.stop(Interrupted("The client has left."))
        if isinstance(outcome, Answer):
            self.answered += 1
        else:
            self._warn_of(outcome)
        return outcome

    async def drain(self) -> None:
        """Waits for the calls of clients who have left."""
        for _ in range(self._workers):
            await self._free_workers.acquire()

    def _warn_of(self, refusal: Refusal) -> None:
        """Shows a failure on the server's console, unless it is the client's fault or the same as the last."""
        if refusal.status != 400 and refusal.message != self._last_warning:
            self._last_warning = refusal.message
            warn(f"A request got no answer. {refusal.message}")


def _solve(solver: Solver, chat: ChatRequest) -> Outcome:
    """Returns the answer to a request, or the refusal for whatever went wrong. It never raises."""
    try:
        with with_uploads(chat.problem, chat.uploads) as problem:
            solved = solver.solve(problem)
        if solved.solution.answer is None and solved.solution.failure == TOO_LONG:
            return Refusal(400, "context_length_exceeded", "The messages do not fit the model's context.", "messages")
        return Answer.of(problem, solved)
    except BaseException as error:
        # A user's strategy may even call sys.exit, which must end only this request.
        return Refusal.of(error)
