"""A run, read back from its folder."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError, damaged
from ..records import Elimination, Fit, Result, RunSpec, RunState
from ..records.base import Record
from ..records.usage import PricedUsage
from . import migrate
from .journal import Journal, read_results
from .layout import CONFIG_FILE, read_fit
from .run_files import read_run


class _Tracking(Record):
    tags: dict[str, Any]


class _Config(Record):
    """The parts that config.yaml must have."""

    model: dict[str, Any]
    dataset: dict[str, Any]
    strategy: dict[str, Any]
    tracking: _Tracking
    output_dir: str


@dataclass(frozen=True, eq=False)
class StoredRun:
    """A run and its results. Its journal is read when it is first needed.

    Attributes:
        only_expected: Whether it shows only the instances that `state` names, even if the journal has more scores.
        swept: The values that told it from the other cells of its sweep.
        journal: The run's journal, if that is in memory already.
        shared_ids: For an imported run that is paired with others, the id that each of its instances has in those.
    """

    folder: Path
    spec: RunSpec
    state: RunState
    only_expected: bool = False
    swept: dict[str, str] = field(default_factory=dict)
    journal: Journal | None = None
    shared_ids: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "StoredRun":
        spec, state = read_run(folder)
        return cls(folder, spec, state)

    @classmethod
    def if_any(cls, folder: Path) -> "StoredRun | None":
        """Reads the run, or returns None if the folder holds none that can be read."""
        with suppress(InputError):
            return cls.read(folder)
        return None

    def with_state(self, **changes: object) -> "StoredRun":
        """Returns the same run with some fields of its state changed. Nothing is written."""
        return replace(self, state=self.state.model_copy(update=changes))

    @property
    def params(self) -> dict[str, str]:
        return self.spec.params

    @cached_property
    def config(self) -> dict[str, Any]:
        """All the settings of its latest command."""
        path = self.folder / CONFIG_FILE
        try:
            config = yaml.safe_load(path.read_bytes())
            _Config.model_validate(config or {})
        except (yaml.YAMLError, ValueError) as error:
            raise damaged(path, error, "The command that made the run writes it again") from error
        return migrate.config(config)

    @cached_property
    def all_results(self) -> list[Result]:
        """The latest result of each instance, in order, errors included, without their texts."""
        journal = self.journal or Journal(self.folder)
        count = self.state.expected if self.only_expected else max(self.state.expected, journal.extent)
        return journal.covering(count, self.state.ids)

    @cached_property
    def rows(self) -> dict[str, Result]:
        """The results that have a score, by their ids."""
        return {result.id: result for result in self.all_results if result.status == "ok"}

    @cached_property
    def expected(self) -> int:
        """How many instances it has when it is complete: `state.expected`, or more if its scores reach further."""
        if self.state.ids:
            return self.state.expected
        reach = max((row.position + 1 for row in self.rows.values()), default=0)
        return max(self.state.expected, reach)

    @property
    def complete(self) -> bool:
        return len(self.rows) == self.expected

    @property
    def eliminated(self) -> Elimination | None:
        """How a race dropped it, unless it has been completed since."""
        if self.state.eliminated and not self.complete:
            return self.state.eliminated
        return None

    @cached_property
    def fit(self) -> Fit | None:
        """What its strategy learned from the calibration split, without the steps."""
        fit = read_fit(self.folder)
        return fit.model_copy(update={"steps": []}) if fit else None

    @property
    def learning(self) -> PricedUsage | None:
        """What that learning used and cost."""
        return self.state.prices.total(self.fit.stages) if self.fit else None

    def with_texts(self, *, errors: bool = False) -> Iterator[Result]:
        """Yields the rows, or with `errors` all the results, with their texts, in the journal's order."""
        results = self.all_results if errors else self.rows.values()
        wanted = {(result.id, result.status, result.started) for result in results}
        for result in read_results(self.folder):
            if (result.id, result.status, result.started) in wanted:
                yield result

    @cached_property
    def questions(self) -> dict[str, str]:
        """The text of each scored question, by its id."""
        return {result.id: result.question for result in self.with_texts()}

    def values_of(self, key: str) -> Sequence[str]:
        """Returns the values by which `KEY=VALUE` selects this run."""
        tagged = self.state.tracking_tags.get(key, [])
        if key in ("experiment", "tracking.experiment"):
            return [*self.state.experiments, *tagged]
        if key.startswith("tracking.tags."):
            return tagged
        if key in ("regraded", "imported"):
            return [self.params.get(key, "false")]
        return [value for value in (self.params.get(key), self.spec.choices.get(key)) if value]


def all_runs(output_dir: Path) -> list[StoredRun]:
    """Returns every run in the output folder that can be read."""
    runs = [StoredRun.if_any(folder) for folder in output_dir.glob("runs/*")]
    return [run for run in runs if run]
