"""A stored run's answers, scored again as a run of their own. The original is only read."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from thinkrun.modules import Problem, Strategy

from ..config.identity import define
from ..errors import Halt, InputError
from ..grading import Grade, Grader
from ..grading.answers import IS_A_PLAN
from ..grading.judge import Judge
from ..models.client import Client
from ..models.settings import ModelSettings, Price
from ..storage import digest
from ..store.journal import Row
from ..store.layout import CONFIG_FILE
from ..store.stored import StoredRun
from ..tasks import Instance
from .cell import Cell
from .metering import grading, metered
from .settings import Settings
from .worker import not_measured


class _NoCalls(Strategy):
    uses_model = False


@dataclass(frozen=True)
class Regrading(Cell):
    """Its `cost` stays the strategy's, and its `paid` is the judge's."""

    judge: ModelSettings | None = None
    originals: dict[str, Row] = field(default_factory=dict)
    shown_params: dict[str, str] = field(default_factory=dict)

    @property
    def called_model(self) -> ModelSettings:
        return self.judge or self.settings.model.model_copy(update={"price": Price(input=0, output=0)})

    def folders_of_other_splits(self) -> list[Path]:
        return []

    def params(self) -> dict[str, str]:
        return self.shown_params

    def worker(self, client: Client) -> Callable[[int, Instance], Row | None]:
        return partial(self._regrade, client)

    def _regrade(self, client: Client, position: int, instance: Instance) -> Row | None:
        row = {**self.originals[instance.id], "gains": {}}
        try:
            if row["answer"] is None:
                unanswered = Grade(row["score"]) if self.judge else self.grader.unanswered(instance)
                grade = replace(unanswered, failure=row["failure"])
            elif self.judge:
                with metered(client, 0):
                    golds = [instance.gold, *instance.alternatives]
                    verdict, row["judgement"] = self.strategy(
                        question=row["question"], golds=golds, answer=row["answer"]
                    )
                grade = Grade(
                    row["score"] if verdict is None else verdict, metrics={"judge_unreadable": verdict is None}
                )
            else:
                with grading(client):
                    grade = self.grader.grade(row["answer"], instance)
        except Halt as halt:
            client.stop(halt)
            return None
        except Exception as error:
            return row | not_measured(error)
        metrics = {
            **row["metrics"],
            **grade.metrics,
            "original_score": row["score"],
            "changed": grade.score != row["score"],
        }
        return row | {
            "score": float(grade.score),
            "failure": grade.failure,
            "metrics": {k: float(v) for k, v in metrics.items()},
        }


def stored_config(run: StoredRun) -> dict[str, Any]:
    return dict(yaml.safe_load((run.folder / CONFIG_FILE).read_text(encoding="utf-8")))


def regrading(run: StoredRun, asked: Settings, grader: Grader, judged: bool) -> Regrading:
    """`asked` holds the new grader's settings, and as its model the judge."""
    originals = {row["id"]: row for row in run.whole_rows()}
    strategy = Judge() if judged else _NoCalls()
    settings = asked.model_copy(
        update={"strategy": {}, "dataset": {key: asked.dataset[key] for key in ("grader", "tolerance")}}
    )
    how = define(settings, strategy, grader, "", None)
    name = f"judge:{asked.model.label}" if judged else type(grader).__name__.removesuffix("Grader").lower()
    params = {
        key: value for key, value in run.params.items() if not key.startswith(("dataset.grader", "dataset.tolerance"))
    }
    params |= {"dataset.grader": name, "regraded": "true"}
    params |= {"dataset.tolerance": str(tolerance)} if (tolerance := asked.dataset["tolerance"]) else {}
    stored = stored_config(run)
    kept = {
        "model": ModelSettings.model_validate(stored["model"]),
        "strategy": stored["strategy"],
        "limit": stored["limit"],
    }
    return Regrading(
        asked.model_copy(update=kept | {"dataset": stored["dataset"] | settings.dataset}),
        strategy,
        grader,
        _instances(run, originals, grader),
        {**{key: params[key] for key in ("model", "dataset", "strategy")}, "grader": name},
        {},
        {"regraded": run.about["fingerprint"], "digests": {**run.about["digests"], "grader": digest(how)[:16]}},
        run.about.get("containment"),
        choices=run.about["choices"],
        edition=run.about.get("edition", 1),
        judge=asked.model if judged else None,
        originals=originals,
        shown_params=params,
    )


def _instances(run: StoredRun, originals: dict[str, Row], grader: Grader) -> list[Instance]:
    instances = []
    for row in (originals[identifier] for identifier in run.rows):
        instance = Instance(
            row["id"], Problem(row["question"]), row["gold"], row["tags"], tuple(row["alternatives"]), row["group"]
        )
        if objection := IS_A_PLAN if row["is_plan"] else grader.objection(instance):
            raise InputError(
                f"Cannot regrade instance {row['id']} of {run.folder.name}: {objection}. Leave that run out."
            )
        instances.append(instance)
    return instances
