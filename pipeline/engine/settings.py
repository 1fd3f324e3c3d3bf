"""A resolved configuration, checked. conf/config.yaml says what each key means."""

from collections.abc import Collection, Iterable, Mapping, Sequence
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
FITTED_CASCADE = "thinkrun.pipeline.engine.cascade.FittedCascade"  # the `_target_` that `cascade.path` gives
_OF_THE_WHOLE_COMMAND = ("max_cost", "output_dir", "offline", "race", "stragglers")


class TrackingSettings(Checked):
    """The keys under `tracking`: the MLflow experiment and tags."""

    experiment: str = Field(min_length=1)
    tags: dict[str, str | bool]


class RunnerSettings(Checked):
    """The keys under `runner`: where the instances are worked on."""

    backend: Literal["threads", "dask"]
    address: str | None = None


class PromptSettings(Checked):
    """The keys under `prompts`: a user's own wording and examples."""

    path: str | None
    system: str | None = None
    examples: str | None = None
    shots: NonNegativeInt | None = None


class CascadeSettings(Checked):
    """The key under `cascade`: the file that has its steps."""

    path: str | None = None


class FitSettings(Checked):
    """The keys under `fit`: how the calibration split is made and learned from."""

    limit: PositiveInt | None
    share: float = Field(CALIBRATION_SHARE, gt=0, lt=1)
    folds: int | None = Field(None, ge=2, le=100)
    penalty: PositiveFloat | None = None


class Budget(Checked):
    """The keys under `budget`: the most rounds of each kind of loop. None leaves it to the strategy."""

    validations: NonNegativeInt | None
    corrections: NonNegativeInt | None
    k: NonNegativeInt | None
    turns: NonNegativeInt | None
    refinements: NonNegativeInt | None
    samples: NonNegativeInt | None


class Settings(Checked):
    """All the keys of one cell. Those of the dataset and the strategy are checked when these are built."""

    model: ModelSettings
    stages: dict[str, ModelSettings]
    dataset: dict[str, Any]
    strategy: dict[str, Any]
    voter: dict[str, Any]
    budget: Budget
    protocol: dict[str, Any]
    sandbox: dict[str, Any]
    switch: dict[str, Any]
    cascade: CascadeSettings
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
    stragglers: float = Field(ge=0, le=1)
    workers: int = Field(ge=1, le=1024)
    max_cost: NonNegativeFloat | None
    cap_is_default: bool = Field(False, exclude=True)
    offline: bool
    output_dir: Path
    data_dir: str | None

    @property
    def calibration_data(self) -> str | None:
        """The second file or split that the reader of tables is given. A user's own loader may mean otherwise by it."""
        return self.dataset.get("calibration") if "columns" in self.dataset else None

    @property
    def has_gold(self) -> bool:
        """Whether the dataset has gold answers, as any has unless `dataset.columns.answer` is false."""
        columns = self.dataset.get("columns")
        return not (isinstance(columns, dict) and columns.get("answer") is False)

    @property
    def steps(self) -> dict[str, Any]:
        """The settings of each step, by its name, if the strategy is a cascade from a file. Else it is empty."""
        return self.strategy["steps"] if self.strategy.get("_target_") == FITTED_CASCADE else {}

    @property
    def model_label(self) -> str:
        """What tables call its model. For a cascade from a file, that is those of its steps, as in `small+large`."""
        labels = dict.fromkeys(self.stages[step].label for step in self.steps)
        return "+".join(labels) or self.model.label

    def cap_over(
        self,
        models_by_folder: Mapping[Path, StageModels],
        called: Iterable[StageModels] | None = None,
        *,
        is_final: bool = True,
    ) -> Cap | None:
        """Returns the cap on what is paid from these folders, each with its models; or None if it is lifted.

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

    def refuse_batches(self, command: str) -> None:
        if any(model.batch for model in (self.model, *self.stages.values())):
            raise InputError(f"{command} answers at once, and a batch can take a day. Leave out model.batch.")

    def stage_models(self, stages: Collection[str], *, is_graded: bool = True) -> StageModels:
        """Returns the models for work that has these stages. In a sweep, any other stages belong to other cells."""
        wanted = {*stages, JUDGE} if is_graded else stages
        return StageModels(self.model, {stage: model for stage, model in self.stages.items() if stage in wanted})


def shared_by_all(cells: Sequence[Settings]) -> Settings:
    """Returns the first cell's settings, after checking that all agree on the keys that hold for the whole command."""
    first = cells[0]
    for key in _OF_THE_WHOLE_COMMAND:
        if any(getattr(settings, key) != getattr(first, key) for settings in cells):
            raise InputError(f"{key} holds for the whole command and cannot be swept. Give it one value.")
    return first
