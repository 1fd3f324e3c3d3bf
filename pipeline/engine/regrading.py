"""A stored run's answers, scored again as a run of their own. The original is only read."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ..errors import Halt, NotCached
from ..grading import Grade
from ..models.meter import Meter
from ..models.settings import ModelSettings
from ..records import Instance, Price, Result
from .cell import Cell, Work
from .metering import grading, metered
from .worker import not_measured


@dataclass(frozen=True)
class Regrading(Cell):
    """Its `cost` stays the strategy's, and its `paid` is the judge's."""

    judge: ModelSettings | None = None
    originals: dict[str, Result] = field(default_factory=dict)

    @property
    def called_model(self) -> ModelSettings:
        return self.judge or self.settings.model.model_copy(update={"price": Price(input=0, output=0)})

    def folders_of_other_splits(self) -> list[Path]:
        return []

    def worker(self, meter: Meter) -> Work:
        return partial(self._regrade, meter)

    def _regrade(self, meter: Meter, position: int, instance: Instance) -> Result | None:
        golds = {"gold": instance.gold, "alternatives": list(instance.alternatives), "gains": {}}
        old = self.originals[instance.id].model_copy(update=golds)
        judgement = None
        try:
            if old.answer is None:
                unanswered = Grade(old.points) if self.judge else self.grader.unanswered(instance)
                grade = replace(unanswered, failure=old.failure)
            elif self.judge:
                with metered(meter, 0):
                    verdict, judgement = self.strategy(
                        question=old.question, golds=[old.gold, *old.alternatives], answer=old.answer
                    )
                grade = Grade(old.points if verdict is None else verdict, metrics={"judge_unreadable": verdict is None})
            else:
                with grading(meter):
                    grade = self.grader.grade(old.answer, instance)
        except Halt:
            raise
        except NotCached:
            return None
        except Exception as error:
            return old.model_copy(update=not_measured(error))
        metrics = {**old.metrics, **grade.metrics, "original_score": old.points, "changed": grade.score != old.score}
        figures = {name: float(value) for name, value in metrics.items()}
        new = {"score": float(grade.score), "failure": grade.failure, "metrics": figures, "judgement": judgement}
        return old.model_copy(update=new)
