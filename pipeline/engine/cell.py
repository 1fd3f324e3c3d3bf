"""One cell of a sweep: everything needed to run it, built and checked."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import get_args

import dspy

from ..grading import Grader
from ..grouping import grouped
from ..models.client import ModelClient
from ..models.settings import StageModels
from ..records import EDITION, Instance, Result, Summary
from ..records.usage import Prices
from ..storage import digest
from .parts import stages_of, uses_model
from .run_id import RunId
from .settings import JUDGE, Settings, Split
from .worker import Worker

Work = Callable[[int, Instance], Result | None]


@dataclass(frozen=True)
class Cell:
    """A run to be made or resumed.

    Attributes:
        by_position: The instances to score, after `limit` or `ids`, each under its place in the split's order.
        swept: The values that tell this cell from the others of its sweep.
        containment: The sandbox's level, if the strategy runs programs.
        fit_instances: Those that the strategy learns from first, if it learns.
        choices: The names of the config files that were chosen.
        twins: The other cells of the sweep that are the same run.
        sample: Which of the `repeats` of its line it is, from 0.
        began: When the command began. A provisional result from before then is tried again.
    """

    id: RunId
    settings: Settings
    strategy: dspy.Module
    grader: Grader
    by_position: dict[int, Instance]
    swept: dict[str, str]
    containment: str | None
    fit_instances: list[Instance] = field(default_factory=list)
    config_dir: Path | None = None
    choices: dict[str, str | None] = field(default_factory=dict)
    twins: Sequence["Cell"] = ()
    sample: int = 0
    began: float = field(default_factory=time.time)
    edition: int = EDITION

    def worker(self, client: ModelClient) -> Work:
        return Worker(self.strategy, self.grader, self.settings, client)

    @cached_property
    def stage_models(self) -> StageModels:
        """The models that it calls."""
        return self.settings.stage_models(stages_of(self.strategy, self.settings.dataset))

    @property
    def models_called(self) -> StageModels | None:
        """Its stage_models, less the run's model if nothing calls that. A strategy without a model may have a judge."""
        if uses_model(self.strategy) or stages_of(self.strategy, self.settings.dataset):
            return self.stage_models
        judge = self.stage_models.stages.get(JUDGE)
        return StageModels(judge, {JUDGE: judge}) if judge else None

    @property
    def prices(self) -> Prices:
        """Those of its `cost`."""
        return self.stage_models.prices

    @property
    def instances(self) -> list[Instance]:
        return list(self.by_position.values())

    @cached_property
    def folder(self) -> Path:
        return self.settings.output_dir / "runs" / self.id.name

    def folders_of_other_splits(self) -> list[Path]:
        """Of the runs that differ in nothing else. What learns is scored on one split only."""
        others = [split for split in get_args(Split) if split != self.settings.split and not self.fit_instances]
        ids = [RunId(self.id.labels, self.id.definition | {"split": split}) for split in others]
        return [self.folder.with_name(other.name) for other in ids]

    @property
    def title(self) -> str:
        shown = [value if key in self.id.labels else f"{key}={value}" for key, value in self.swept.items()]
        return " ".join(shown or self.id.labels.values())

    @property
    def first_seed(self) -> int:
        """Of its repeats."""
        return self.settings.seed - self.sample

    @cached_property
    def line(self) -> str:
        """The same for the repeats of a cell, which have one line in a table and one run in MLflow."""
        if self.settings.repeats == 1:
            return self.id.fingerprint
        return digest([self.id.unseeded, self.first_seed, self.settings.repeats])[:12]

    def about(self) -> Summary:
        """The part of its summary that is known before it starts."""
        return Summary(
            expected=len(self.by_position),
            ids=self.settings.ids and [instance.id for instance in self.instances],
            fingerprint=self.id.fingerprint,
            edition=self.edition,
            params=self.id.params,
            choices={group: choice for group, choice in self.choices.items() if group != "experiment"},
            experiment=self.settings.tracking.experiment,
            digests=self.id.definition["digests"],
            price=self.prices.model,
            stage_prices=dict(self.prices.stages),
            containment=self.containment,
        )


def merged(cells: Sequence[Cell]) -> list[Cell]:
    """Cells that differ only in `limit`, or in a setting that they do not use, are one run with all their instances."""
    by_run = grouped(cells, lambda cell: cell.folder)
    return [_as_one(twins) if twins[1:] else twins[0] for twins in by_run.values()]


def _as_one(twins: list[Cell]) -> Cell:
    widest, *others = sorted(twins, key=lambda cell: (bool(cell.settings.ids), -len(cell.by_position)))
    instances = {place: one for cell in twins for place, one in cell.by_position.items()}
    common = {key: value for key, value in widest.swept.items() if all(cell.swept.get(key) == value for cell in others)}
    chosen = dict(sorted(instances.items())) if widest.settings.ids else widest.by_position
    return replace(widest, by_position=chosen, swept=common, twins=others)
