"""All the cells of one command, with what holds for them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..grouping import grouped
from ..models.cap import Cap
from ..models.settings import StageModels
from ..store.migrate import key_across_versions
from ..store.stored import all_runs
from .cell import Cell, merged
from .settings import Settings, shared_by_all


@dataclass(frozen=True)
class Sweep:
    """The cells of one command, which run under one cap.

    Attributes:
        cells: One cell for each run.
        all_cells: Every cell that the command named. Several of them may be the same run.
        other_models: The models of any other work that the command pays for, such as optimizing.
    """

    cells: Sequence[Cell]
    all_cells: Sequence[Cell]
    cap: Cap | None
    output_dir: Path
    offline: bool
    race: bool
    other_models: Sequence[StageModels] = ()

    @classmethod
    def of(cls, all_cells: Sequence[Cell], other_work: Mapping[Path, StageModels] | None = None) -> "Sweep":
        """Makes the sweep. `other_work` has the folder and the models of anything else that counts towards the cap."""
        settings = shared_by_all([cell.settings for cell in all_cells])
        cells = merged(all_cells)
        other_work = other_work or {}
        return cls(
            cells=cells,
            all_cells=all_cells,
            cap=_cap(settings, cells, other_work),
            output_dir=settings.output_dir,
            offline=settings.offline,
            race=settings.race,
            other_models=list(other_work.values()),
        )

    @property
    def has_repeats(self) -> bool:
        return any(cell.settings.repeats > 1 for cell in self.cells)

    @property
    def repeat_groups(self) -> list[list[Cell]]:
        """Its cells, with the repeats of each together."""
        return list(grouped(self.cells, lambda cell: cell.repeat_group).values())

    @property
    def models_called(self) -> list[StageModels]:
        return _models_called(self.cells, self.other_models)


def _cap(settings: Settings, cells: Sequence[Cell], other_work: Mapping[Path, StageModels]) -> Cap | None:
    """An upgrade gives a command new folders, and must not renew its cap, so the earlier folders count too."""
    outdated = [run for run in all_runs(settings.output_dir) if run.spec.is_outdated]
    earlier_runs = grouped(outdated, lambda run: key_across_versions(run.spec))
    models_by_folder = dict(other_work)
    for cell in cells:
        models_by_folder[cell.folder] = cell.stage_models
        if earlier_runs:
            for run in earlier_runs.get(key_across_versions(cell.spec), []):
                models_by_folder[run.folder] = cell.stage_models
    return settings.cap_over(models_by_folder, _models_called(cells, list(other_work.values())))


def _models_called(cells: Sequence[Cell], other_models: Sequence[StageModels]) -> list[StageModels]:
    of_cells = [cell.models_called for cell in cells]
    return [*filter(None, of_cells), *other_models]
