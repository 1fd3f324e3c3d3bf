"""Composes one resolved configuration for each cell that a command's keys ask for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hydra.types import RunMode

from ..engine.settings import DEFAULT_CAP, Settings
from ..errors import InputError
from ..grouping import grouped
from ..records import Command
from .cascade_steps import check_cascade_is_used, with_steps
from .commands import as_resolved, command_of
from .explanations import errors_explained
from .files import ConfigFiles
from .grid import Axes, Point, axes_of, check_sweep_size, points_of
from .groups import GROUPS
from .keys import Keys, NamedObject
from .objects import as_settings
from .own_files import is_file
from .shorthands import VOTER, as_typed, expand_shorthand
from .stages import stage_models


@dataclass(frozen=True)
class CellConfig:
    """All that a job on any machine needs to build one cell.

    Attributes:
        choices: The name of the config file, or of the object, that was chosen in each group.
        swept: The values that tell this cell from the others of its sweep, as they are shown to the user.
        point: The value of each key that the command or its experiment sets, spelled for Hydra.
        overrides: The overrides from which Hydra composes this cell.
        command: A command that runs this cell alone, with its repeats. None if an object was given.
        config_dir: The user's own folder of config files, if any.
        objects: The strategy, dataset or grader that was given as an object, under its key.
        sample: Which of the `repeats` it is, from 0.
    """

    settings: Settings
    choices: dict[str, str | None]
    swept: dict[str, str]
    point: Point
    overrides: list[str]
    command: Command | None
    config_dir: Path | None
    objects: dict[str, Any] = field(default_factory=dict)
    sample: int = 0


class Composer:
    """Makes the configuration of each cell from the keys of one command.

    Attributes:
        files: The config files, ours and the user's.
        master: Hydra's configuration of the whole command, which names the launcher and an experiment's axes.
    """

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self.files = ConfigFiles(keys.config_dir)
        overrides = [expand_shorthand(override) for override in keys.overrides]
        with errors_explained(self.files):
            for_hydra = [override for override in overrides if self.files.parse(override).is_hydra_override()]
            for_cells = [override for override in overrides if override not in for_hydra]
            self._command_axes = self._axes(for_cells)
            master_overrides = for_hydra + self._overrides(_master_point(self._command_axes))
            self.master = self.files.loader.load_configuration("config", master_overrides, RunMode.MULTIRUN)
            self.files.extend_search_path(for_hydra)
        self._for_hydra = for_hydra

    def cells(self, model: dict[str, Any] | None = None) -> list[CellConfig]:
        """Returns the configuration of each cell of the sweep. `model` is a stored one, which is used as it is."""
        hydra = self.master.hydra
        if not hydra.sweeper._target_.endswith(".BasicSweeper"):
            raise InputError("thinkrun checks every cell before it spends, so it takes only Hydra's basic sweeper.")
        is_multirun = self._keys.multirun or hydra.mode == RunMode.MULTIRUN
        with errors_explained(self.files):
            experiment_params = hydra.sweeper.params or {}
            experiment_overrides = [expand_shorthand(f"{key}={value}") for key, value in experiment_params.items()]
            axes = self._command_axes
            if is_multirun:
                # The command line replaces an experiment's axis of the same name.
                axes = self._axes(experiment_overrides) | axes
            swept = [key for key, values in axes.items() if len(values) > 1]
            if swept and not is_multirun:
                key = as_typed(swept[0])
                raise InputError(
                    f"{key} has several values. Add -m to sweep over them, or quote one value: \"{key}='a,b'\"."
                )
            cells = [self.cell(point, swept, model) for point in points_of(axes)]
        _check_each_file_is_one_benchmark(cells)
        check_cascade_is_used([cell.settings for cell in cells], axes)
        return cells

    def repeated_cells(self) -> list[CellConfig]:
        """Returns each cell under `repeats` seeds. Repeats are composed anew, since other keys may follow the seed."""
        cells = self.cells()
        repeats = cells[0].settings.repeats
        first_seed = cells[0].settings.seed
        if any(cell.settings.repeats != repeats for cell in cells):
            raise InputError("repeats holds for the whole command and cannot be swept. Give it one value.")
        if repeats > 1 and any(cell.settings.seed != first_seed for cell in cells):
            raise InputError("repeats runs each cell under several seeds already. Give seed one value, the first.")
        check_sweep_size(len(cells) * repeats)
        repeated = []
        for cell in cells:
            repeated.append(cell)
            for sample in range(1, repeats):
                reseeded = self.cell(cell.point | {"seed": str(first_seed + sample)})
                repeated.append(replace(reseeded, swept=cell.swept, command=cell.command, sample=sample))
        return repeated

    def cell(self, point: Point, swept: Sequence[str] = (), model: dict[str, Any] | None = None) -> CellConfig:
        """Returns the configuration at one point of the grid. `swept` has the keys that vary over the sweep."""
        if point.get(VOTER) == "self_consistency":
            raise InputError("voter is the strategy that self_consistency samples. Choose another, such as voter=pot.")
        objects = self._objects_at(point)
        overrides = self._overrides(point)
        with errors_explained(self.files):
            config, hydra_choices = self.files.compose(overrides)
            if model:
                config["model"] = model
            if hydra_choices.get("strategy") == "cascade" and config["cascade"]["path"]:
                config = with_steps(config, self.files)
            else:
                config["stages"] = stage_models(config["stages"], config["model"], self.files.model_of_preset)
            is_cap_given = any(key.lstrip("+") == "max_cost" for key in point)
            config["cap_is_default"] = config["max_cost"] == DEFAULT_CAP and not is_cap_given
            settings = _validated_settings(config, objects)
        return CellConfig(
            settings=settings,
            choices=_choice_names(hydra_choices, objects),
            swept={as_typed(key): self._shown_value(key, point[key]) for key in swept if key in point},
            point=point,
            overrides=overrides,
            command=None if objects else self._command_of_cell(overrides, config),
            config_dir=self._keys.config_dir,
            objects={key: named.value for key, named in objects.items()},
        )

    def _command_of_cell(self, overrides: Sequence[str], config: dict[str, Any]) -> Command:
        resolved = [as_resolved(override, config) for override in overrides]
        # Alone, a cell has nothing to race; and elsewhere, its replies are not cached.
        return command_of(["run"], [*resolved, *self._for_hydra], self.files).without(["race", "offline"])

    def _axes(self, overrides: Sequence[str]) -> Axes:
        return axes_of(map(self.files.parse, overrides))

    def _objects_at(self, point: Point) -> dict[str, NamedObject]:
        """Returns the object of each key whose value is the placeholder for one."""
        return {key: self._keys.objects[value] for key, value in point.items() if value in self._keys.objects}

    def _overrides(self, point: Point) -> list[str]:
        """Returns the overrides that compose a point. An object takes the place of its group's file."""
        objects = self._objects_at(point)
        deletions = [f"~{key}" for key in objects if key in GROUPS]
        assignments = [f"{key}={value}" for key, value in point.items() if key not in objects]
        return deletions + assignments

    def _shown_value(self, key: str, spelled: str) -> str:
        """Returns a swept value as a run's params show it: without Hydra's quotes, escapes and capitals."""
        if spelled in self._keys.objects:
            return self._keys.objects[spelled].name
        value = self.files.parse(f"{key}={spelled}").value()
        if isinstance(value, str):
            return value
        if isinstance(value, bool):
            return spelled.lower()
        return spelled


def _master_point(axes: Axes) -> Point:
    """Returns the values from which Hydra's configuration of the whole command is composed: mostly each key's first."""
    point = {key: values[0] for key, values in axes.items()}
    if len(axes.get("experiment", ())) > 1:
        # No one of several experiments speaks for the whole command.
        del point["experiment"]
    if "file" in axes.get("dataset", ()):
        # The other choices may lack its keys.
        point["dataset"] = "file"
    # A launcher writes this configuration to a file, and a header may be a secret.
    return {key: value for key, value in point.items() if "headers" not in key + value}


def _validated_settings(config: dict[str, Any], objects: dict[str, NamedObject]) -> Settings:
    """Makes Settings of a composed configuration, after filling in the objects and the keys that have a short form."""
    if "strategy" in objects:
        config["strategy"] = as_settings(objects["strategy"].value)
    dataset = config["dataset"]
    if "dataset.grader" in objects:
        dataset["grader"] = as_settings(objects["dataset.grader"].value)
    elif isinstance(dataset["grader"], str) and "." in dataset["grader"]:
        # A name with a dot is the path of a class.
        dataset["grader"] = {"_target_": dataset["grader"]}
    if isinstance(config["ids"], str | int):
        config["ids"] = [config["ids"]]
    config["output_dir"] = Path(str(config["output_dir"])).expanduser().absolute()
    return Settings.model_validate(config)


def _choice_names(hydra_choices: dict[str, str | None], objects: dict[str, NamedObject]) -> dict[str, str | None]:
    """Returns the name of the file, or else of the object, that was chosen in each group that a run records."""
    names = {group: hydra_choices.get(group) for group in ("model", "dataset", "strategy", "experiment")}
    names["voter"] = hydra_choices.get(VOTER)
    for key, named in objects.items():
        if key in GROUPS:
            names[key] = named.name
    return names


def _check_each_file_is_one_benchmark(cells: Sequence[CellConfig]) -> None:
    """Refuses a sweep in which several built-in datasets would each take the same `dataset.path` for their copy."""
    cells_with_path = [cell for cell in cells if "dataset.path" in cell.point and "dataset" in cell.swept]
    for path, sharing in grouped(cells_with_path, lambda cell: cell.settings.dataset["path"]).items():
        datasets = [cell.settings.dataset for cell in sharing]
        origins = {(dataset.get("_target_"), dataset.get("source"), dataset.get("repo")) for dataset in datasets}
        are_built_in = all(str(dataset.get("_target_")).startswith("thinkrun.") for dataset in datasets)
        if len(origins) > 1 and are_built_in and is_file(path):
            names = " and ".join(dict.fromkeys(cell.swept["dataset"] for cell in sharing))
            raise InputError(f"{path} cannot be a copy of {names} at once. Put each in a folder of data_dir=DIR.")
