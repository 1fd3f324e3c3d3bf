"""One cell of a sweep: everything needed to run it, built and checked."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import dspy

from thinkrun.modules.strategy import most_rounds_of

from ..grading import Grader
from ..grouping import grouped
from ..models.client import ModelClient
from ..models.settings import StageModels
from ..records import Command, Instance, RunSpec, RunState
from ..records.usage import Price, Prices
from ..storage import digest
from ..store.stored import StoredRun
from ..text import version
from .parts import stages_of, uses_model
from .scorer import Scorer
from .settings import Settings
from .sources import AnswerSource
from .worker import Worker


@dataclass(frozen=True, kw_only=True)
class Cell:
    """A run to be made or resumed. `config/build.py` builds it.

    Attributes:
        by_position: The instances to score, after `limit` or `ids`, each under its place in the split's order.
        stage_models: The models that it may call, its judge among them.
        prices: The prices at which its cost is counted.
        containment: The sandbox's level, if the strategy runs programs.
        command: A command that makes its run, if any can.
        lost: The errors of an imported file, by their instances' ids. No command can mend those.
        swept: The values that tell this cell from the others of its sweep.
        fit_instances: The instances that the strategy learns from first, if it learns.
        other_splits: The folders of the runs that differ from this one only in `split`.
        experiment_file: The choice in the config group `experiment`.
        duplicates: The other cells of the sweep that are the same run.
        sample: Which of its `repeats` it is, from 0.
        began: When the command began. A provisional result from before then is tried again.
    """

    spec: RunSpec
    settings: Settings
    source: AnswerSource
    scorer: Scorer
    by_position: dict[int, Instance]
    stage_models: StageModels
    prices: Prices
    containment: str | None
    command: Command | None
    lost: dict[str, str] = field(default_factory=dict)
    swept: dict[str, str] = field(default_factory=dict)
    fit_instances: list[Instance] = field(default_factory=list)
    other_splits: Sequence[Path] = ()
    config_dir: Path | None = None
    experiment_file: str | None = None
    duplicates: Sequence["Cell"] = ()
    sample: int = 0
    began: float = field(default_factory=time.time)

    @property
    def strategy(self) -> dspy.Module:
        return self.source.strategy

    @property
    def grader(self) -> Grader:
        return self.scorer.grader

    @property
    def instances(self) -> list[Instance]:
        return list(self.by_position.values())

    @cached_property
    def folder(self) -> Path:
        return self.settings.output_dir / "runs" / self.spec.name

    @property
    def title(self) -> str:
        """What the user is shown in place of its folder's name, such as `pot budget.k=2`."""
        labels = self.spec.labels
        shown = [value if key in labels else f"{key}={value}" for key, value in self.swept.items()]
        return " ".join(shown or labels.values())

    @property
    def models_called(self) -> StageModels | None:
        """The models that it does call. If its strategy calls none, that is at most a judge."""
        if uses_model(self.strategy) or stages_of(self.strategy, self.settings.dataset):
            return self.stage_models
        judges = self.stage_models.stages
        if not judges:
            return None
        [judge] = judges.values()
        return StageModels(judge, judges)

    @property
    def uses_batches(self) -> bool:
        called = self.models_called
        return called is not None and any(model.batch for model in called.by_key.values())

    @property
    def most_rounds(self) -> int | None:
        """The most calls that an instance makes one after another, its tag and its judge included. None is unknown."""
        rounds = most_rounds_of(self.strategy)
        if rounds is None:
            return None
        if self.settings.dataset.get("tag_algorithmic"):
            rounds += 1
        if self.scorer.judge:
            rounds += self.scorer.judge.most_rounds()
        return rounds

    @cached_property
    def unseeded_key(self) -> str:
        """A key that is the same for cells which differ only in the seed of their sampling."""
        return digest([self.spec.unseeded_params, self.spec.digests.as_dict()])

    @property
    def first_seed(self) -> int:
        """The seed of the first of its repeats."""
        return self.settings.seed - self.sample

    @cached_property
    def repeat_group(self) -> str:
        """A key that is the same for the repeats of a cell, which share a line in a table and a run in MLflow."""
        if self.settings.repeats == 1:
            return self.spec.fingerprint
        return digest([self.unseeded_key, self.first_seed, self.settings.repeats])[:12]

    def worker(self, client: ModelClient) -> Worker:
        return Worker(self.source, self.scorer, client)

    def requested_run(self) -> StoredRun:
        """Returns its run with only what this command asks for. The folder need not exist yet."""
        state = RunState(
            expected=len(self.by_position),
            ids=[instance.id for instance in self.instances] if self.settings.ids else None,
            price=self.prices.model,
            stage_prices=dict(self.prices.stages),
            judge_price=self.stage_models.model.price if self.spec.derived_from else Price(),
            containment=self.containment,
            experiment=self.settings.tracking.experiment,
            command=self.command,
            thinkrun_version=version(),
        )
        return StoredRun(self.folder, self.spec, state, only_expected=True, swept=self.swept)


def merged(cells: Sequence[Cell]) -> list[Cell]:
    """Returns one cell for each run. Cells that differ only in `limit`, or in a key that they ignore, are one run."""
    by_folder = grouped(cells, lambda cell: cell.folder)
    return [_as_one(duplicates) for duplicates in by_folder.values()]


def _as_one(duplicates: list[Cell]) -> Cell:
    """Returns the widest of them. One that has a `limit` comes before any that picks its instances by `ids`."""
    widest, *others = sorted(duplicates, key=lambda cell: (bool(cell.settings.ids), -len(cell.by_position)))
    if not others:
        return widest
    by_position = widest.by_position
    command = widest.command
    if widest.settings.ids:
        picked = {position: instance for cell in duplicates for position, instance in cell.by_position.items()}
        by_position = dict(sorted(picked.items()))
        if command:
            command = command.covering(len(picked), [instance.id for instance in by_position.values()])
    common = {key: value for key, value in widest.swept.items() if all(cell.swept.get(key) == value for cell in others)}
    return replace(widest, by_position=by_position, command=command, swept=common, duplicates=others)
