"""A resolved configuration, checked. conf/config.yaml says what each key means."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ..errors import InputError
from ..models.cap import Cap
from ..models.settings import ModelSettings, StageModels
from ..records import CALIBRATION_SHARE
from ..records.base import Checked

Split = Literal["all", "calibration", "test"]
DEFAULT_CAP = 10  # as in conf/config.yaml
JUDGE = "grade"  # the stage that `judge=` gives a model. MACM has a stage named judge


class TrackingSettings(Checked):
    experiment: str = Field(min_length=1)
    tags: dict[str, str | bool]


class RunnerSettings(Checked):
    backend: Literal["threads", "dask"]
    address: str | None = None


class PromptSettings(Checked):
    path: str | None
    system: str | None = None
    examples: str | None = None
    shots: NonNegativeInt | None = None


class FitSettings(Checked):
    limit: PositiveInt | None
    share: float = Field(CALIBRATION_SHARE, gt=0, lt=1)
    folds: int | None = Field(None, ge=2, le=100)
    penalty: PositiveFloat | None = None


class Budget(Checked):
    validations: NonNegativeInt | None
    corrections: NonNegativeInt | None
    k: NonNegativeInt | None
    turns: NonNegativeInt | None
    refinements: NonNegativeInt | None
    samples: NonNegativeInt | None


class Settings(Checked):
    model: ModelSettings
    stages: dict[str, ModelSettings]
    dataset: dict[str, Any]
    strategy: dict[str, Any]
    voter: dict[str, Any]
    budget: Budget
    protocol: dict[str, Any]
    sandbox: dict[str, Any]
    switch: dict[str, Any]
    prompts: PromptSettings
    fit: FitSettings
    runner: RunnerSettings
    tracking: TrackingSettings
    split: Split | None
    limit: PositiveInt | None
    ids: list[str] | None = Field(min_length=1)
    data_seed: int
    seed: int
    repeats: PositiveInt = Field(strict=True)
    race: bool
    workers: int = Field(ge=1, le=1024)
    max_cost: NonNegativeFloat | None
    cap_is_default: bool = Field(False, exclude=True)
    offline: bool
    round_size: PositiveInt | None
    output_dir: Path
    data_dir: str | None

    @property
    def calibration_data(self) -> str | None:
        """The second file or split that the reader of tables is given. A user's own loader may mean otherwise by it."""
        return self.dataset.get("calibration") if "columns" in self.dataset else None

    def cap_over(
        self,
        models_by_folder: Mapping[Path, StageModels],
        called: Iterable[StageModels] | None = None,
        *,
        is_final: bool = True,
    ) -> Cap | None:
        """The cap on what is paid from these folders, each with its models. None if it is lifted.

        `called` are the models that need a price. By default, all do.
        """
        if self.max_cost is None:
            return None
        cap = Cap(self.max_cost, models_by_folder, self.cap_is_default, is_final)
        cap.check_prices(models_by_folder.values() if called is None else called)
        return cap

    def refuse_repeats_and_race(self, command: str) -> None:
        if self.repeats > 1 or self.race:
            raise InputError(f"{command} takes neither repeats nor race. Leave them out, or use `thinkrun run`.")

    def stage_models(self, stages: Collection[str], *, is_graded: bool = True) -> StageModels:
        """For work that has these stages. The others in a sweep belong to other cells."""
        wanted = {*stages, JUDGE} if is_graded else stages
        return StageModels(self.model, {stage: own for stage, own in self.stages.items() if stage in wanted})
