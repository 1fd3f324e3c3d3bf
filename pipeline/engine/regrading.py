"""A stored run's answers, scored again as a run of their own. The original is only read."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from ..errors import Halt, NotCached
from ..grading.grade import Grade, graded
from ..grading.judge import Judge
from ..models.client import ModelClient
from ..models.settings import StageModels
from ..records import Instance, Result
from ..records.usage import Price, Prices
from .cell import Cell, Work
from .judging import second_look
from .metering import grading, metered
from .worker import not_measured


@dataclass(frozen=True)
class Regrading(Cell):
    """Its `cost` stays the strategy's, and its `paid` is the judge's. If `judged`, the judge sees every answer."""

    judged: bool = False
    original_prices: Prices = field(default_factory=lambda: Prices(Price()))
    originals: dict[str, Result] = field(default_factory=dict)

    @cached_property
    def stage_models(self) -> StageModels:
        if isinstance(self.strategy, Judge):
            return StageModels(self.settings.stages["judge"], {"judge": self.settings.stages["judge"]})
        return StageModels(self.settings.model.model_copy(update={"price": Price(input=0, output=0)}))

    @property
    def prices(self) -> Prices:
        return self.original_prices

    def folders_of_other_splits(self) -> list[Path]:
        return []

    def worker(self, client: ModelClient) -> Work:
        return partial(self._regrade, client)

    def _regrade(self, client: ModelClient, position: int, instance: Instance) -> Result | None:
        golds = {"gold": instance.gold, "alternatives": list(instance.alternatives), "gains": {}}
        old = self.originals[instance.id].model_copy(update=golds)
        try:
            new = self._scored(client, old, instance)
        except Halt:
            raise
        except NotCached:
            return None
        except Exception as error:
            return old.model_copy(update=not_measured(error))
        changes = {"original_score": old.points, "changed": float(new.score != old.score)}
        return new.model_copy(update={"metrics": new.metrics | changes})

    def _scored(self, client: ModelClient, old: Result, instance: Instance) -> Result:
        judgement = None
        if old.answer is None:
            unanswered = Grade(old.points) if self.judged else graded(self.grader, None, instance)
            grade = replace(unanswered, failure=old.failure or (None if self.judged else "no_answer"))
        elif self.judged:
            with metered(client, 0):
                verdict, judgement = self.strategy(question=old.question, golds=list(instance.golds), answer=old.answer)
            grade = Grade(old.points if verdict is None else verdict, metrics={"judge_unreadable": verdict is None})
        else:
            with grading(client):
                grade = graded(self.grader, old.answer, instance)
        metrics = {name: float(value) for name, value in {**old.metrics, **grade.metrics}.items()}
        scored = {"score": float(grade.score), "failure": grade.failure, "metrics": metrics, "judgement": judgement}
        new = old.model_copy(update=scored | {"unsure": None, "overruled": None})
        judge = self.strategy if isinstance(self.strategy, Judge) else None
        return new if self.judged else second_look(new, instance, self.grader, judge, client)
