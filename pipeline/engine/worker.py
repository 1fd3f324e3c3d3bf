"""Taking one instance from problem to result. Every result of every run is made here."""

from collections.abc import Callable
from dataclasses import dataclass

from ..errors import Halt, NotCached
from ..models.client import ModelClient
from ..records import Instance, Result
from .scorer import Scorer
from .solver import describe
from .sources import AnswerSource, Attempt

Work = Callable[[int, Instance], Result | None]  # a `Worker`, here or on another machine


@dataclass(frozen=True)
class Worker:
    """Gets each answer from the source, and its score from the scorer. One object serves many threads."""

    source: AnswerSource
    scorer: Scorer
    client: ModelClient

    def __call__(self, position: int, instance: Instance) -> Result | None:
        """Returns the result, or None if the run stopped first, or is offline and lacks a reply."""
        if self.client.stop_error:
            return None
        try:
            attempt = self.source.answer(position, instance, self.client)
            return self.scored(attempt, instance)
        except Halt as stop_error:
            self.client.stop(stop_error)
            return None
        except NotCached:
            return None

    def scored(self, attempt: Attempt, instance: Instance) -> Result:
        """Returns the attempt's result with its score. A fault in grading makes it an error, never a wrong answer."""
        if attempt.result.status == "error":
            return attempt.result
        try:
            result = self.scorer.score(attempt, instance, self.client)
            # A user's strategy or grader may have given a value of the wrong type, which would spoil the journal.
            return Result.model_validate(vars(result))
        except (Halt, NotCached):
            raise
        except Exception as error:
            return attempt.result.as_error(describe(error))
