"""From keys to one resolved configuration for each cell."""

import difflib
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import pydantic
import yaml
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from ..engine.settings import DEFAULT_CAP, JUDGE, Settings
from ..errors import InputError
from ..grouping import grouped
from ..text import flatten, one_line
from .files import PRESET, ConfigFiles
from .groups import GROUPS, choices
from .keys import Keys, NamedObject
from .objects import as_settings
from .own_files import is_file
from .stages import stage_models

MAX_CELLS = 10_000
_VOTER = "strategy@voter"
# Their keys are the user's to invent, so they need no leading plus.
_OPEN_MAPPINGS = re.compile(
    r"^\+*(?=(?:model\.(?:extra_body|headers)|stages|tracking\.tags|dataset\.(?:where|config))[.=])"
)
_STAGES_PRESET = re.compile(r"^(\+*stages\.[^.=]+)=(?!\{)")


@dataclass(frozen=True)
class CellConfig:
    """All that a job on any machine needs to build the cell. `live` has the objects that stand for some keys."""

    settings: Settings
    choices: dict[str, str | None]
    swept: dict[str, str]
    point: dict[str, str]
    overrides: list[str]
    config_dir: Path | None
    objects: dict[str, Any] = field(default_factory=dict)
    sample: int = 0


class Composer:
    def __init__(self, keys: Keys) -> None:
        self._keys, self.files = keys, ConfigFiles(keys.config_dir)
        self._preset = cache(self._model_of_preset)
        given = [_as_hydra_wants(override) for override in keys.overrides]
        with self._explained():
            own = [override for override in given if self.files.parse(override).is_hydra_override()]
            self._given = self._axes([override for override in given if override not in own])
            first = {key: axis[0] for key, axis in self._given.items() if key != "experiment" or not axis[1:]}
            if "file" in self._given.get("dataset", ()):
                # The other choices may lack its keys.
                first["dataset"] = "file"
            # A launcher writes this configuration to a file, and a header may be a secret.
            first = {key: value for key, value in first.items() if "headers" not in key + value}
            self.master = self.files.loader.load_configuration("config", own + self._overrides(first), RunMode.MULTIRUN)
            self.files.also_search(own)

    def cells(self, model: dict[str, Any] | None = None) -> list[CellConfig]:
        """The command line replaces an experiment's axis of the same name. `model` is a stored one, used as it is."""
        hydra = self.master.hydra
        if not hydra.sweeper._target_.endswith(".BasicSweeper"):
            raise InputError("thinkrun checks every cell before it spends, so it takes only Hydra's basic sweeper.")
        multirun = self._keys.multirun or hydra.mode == RunMode.MULTIRUN
        with self._explained():
            declared = [
                _as_hydra_wants(f"{key}={value}") for key, value in (hydra.sweeper.params or {}).items() if multirun
            ]
            axes = self._axes(declared) | self._given
            if not multirun and (key := next((key for key in axes if axes[key][1:]), None)):
                raise InputError(
                    f"{(key := _as_typed(key))} has several values. "
                    f"Add -m to sweep over them, or quote one value: \"{key}='a,b'\"."
                )
            swept = [key for key in axes if axes[key][1:]]
            cells = [self.cell(point, swept, model) for point in _points(axes)]
        _check_one_benchmark_a_file(cells)
        return cells

    def repeated_cells(self) -> list[CellConfig]:
        """Each cell under `repeats` seeds. They are composed anew, since other keys may follow the seed."""
        cells = self.cells()
        repeats, seed = cells[0].settings.repeats, cells[0].settings.seed
        if repeats > 1 and any(cell.settings.seed != seed for cell in cells):
            raise InputError("repeats runs each cell under several seeds already. Give seed one value, the first.")
        _check_size(len(cells) * repeats)
        return [
            replace(self.cell(cell.point | {"seed": str(seed + n)}), swept=cell.swept, sample=n) if n else cell
            for cell in cells
            for n in range(repeats)
        ]

    def _axes(self, overrides: Sequence[str]) -> dict[str, list[str]]:
        return {
            parsed.get_key_element(): list(itertools.islice(parsed.sweep_string_iterator(), MAX_CELLS + 1))
            if parsed.is_sweep_override()
            else [parsed.get_value_element_as_str()]
            for parsed in map(self.files.parse, overrides)
        }

    def _overrides(self, point: dict[str, str]) -> list[str]:
        """An object takes the place of its group's file."""
        objects = [key for key, value in point.items() if value in self._keys.objects]
        spelled = [f"{key}={value}" for key, value in point.items() if key not in objects]
        return [f"~{key}" for key in objects if key in GROUPS] + spelled

    def cell(self, point: dict[str, str], swept: Sequence[str] = (), model: dict[str, Any] | None = None) -> CellConfig:
        if point.get(_VOTER) == "self_consistency":
            raise InputError("voter is the strategy that self_consistency samples. Choose another, such as voter=pot.")
        live = {key: self._keys.objects[value] for key, value in point.items() if value in self._keys.objects}
        with self._explained():
            plain, known = self.files.compose(overrides := self._overrides(point))
            plain["model"] = model or plain["model"]
            plain["stages"] = stage_models(plain["stages"], plain["model"], self._preset)
            is_cap_given = any(key.lstrip("+") == "max_cost" for key in point)
            plain["cap_is_default"] = plain["max_cost"] == DEFAULT_CAP and not is_cap_given
            settings = _settings(plain, live)
        chosen = {group: known.get(group) for group in ("model", "dataset", "strategy", "experiment")}
        chosen |= {"voter": known.get(_VOTER)} | {key: live[key].name for key in live if key in GROUPS}
        shown = {_as_typed(key): self._shown(key, point[key]) for key in swept if key in point}
        objects = {key: given.value for key, given in live.items()}
        return CellConfig(settings, chosen, shown, point, overrides, self._keys.config_dir, objects)

    def _model_of_preset(self, name: str) -> dict[str, Any]:
        return dict(self.files.compose([f"model={name}"], whole=False)[0]["model"])

    def _shown(self, key: str, spelled: str) -> str:
        """As in a run's params: without Hydra's quotes, escapes and capitals."""
        if spelled in self._keys.objects:
            return self._keys.objects[spelled].name
        value = self.files.parse(f"{key}={spelled}").value()
        return value if isinstance(value, str) else spelled.lower() if isinstance(value, bool) else spelled

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
            raise InputError(self._explain(error)) from error

    def _explain(self, error: Exception) -> str:
        if isinstance(error, pydantic.ValidationError):
            return explain_invalid(error)
        if isinstance(error, MissingMandatoryValue):
            return f"{error.full_key} needs a value. Add {error.full_key}=... to the command."
        if isinstance(error, OverrideParseException):
            key = error.override.partition("=")[0]
            return f"Cannot read {key[:60]}. Write KEY=VALUE, and quote unusual text twice: \"KEY='a, b'\"."
        if isinstance(error, MissingConfigException):
            group, _, name = (error.missing_cfg_file or "").partition("/")
            if (error.missing_cfg_file or "").startswith("hydra/launcher"):
                install = 'pip install "thinkrun[launchers]"'
                return f"hydra/launcher takes joblib, submitit_slurm or submitit_local, after {install}."
            if group in GROUPS:
                hint = _suggest(name, choices(group, self._keys.config_dir))
                return f"There is no {group} {name}.{hint} See `thinkrun list {group}`."
        if unknown := re.match(r"Could not override '([^']+)'", str(error)):
            # Only the key is repeated: the value might be a secret.
            keys = flatten(self.files.compose([], whole=False)[0])
            hint = _suggest(unknown[1], [*keys, *GROUPS])
            return f"There is no key {unknown[1]} here.{hint} `thinkrun run --cfg` shows all keys."
        cause = str(error).partition("full_key:")[0].rpartition("while resolving interpolation: ")[2]
        return one_line(cause, 400)


def _points(axes: dict[str, list[str]]) -> list[dict[str, str]]:
    """Each combination of values. Beside `dataset=file`, a path is the user's file, and no copy of a benchmark."""
    grid = list(itertools.islice(itertools.product(*axes.values()), MAX_CELLS + 1))
    _check_size(len(grid))
    points = [dict(zip(axes, values, strict=True)) for values in grid]
    if "file" not in axes.get("dataset", ()):
        return points
    built_in = choices("dataset", None).keys() - {"file"}
    for point in points:
        if point["dataset"] in built_in:
            point.pop("dataset.path", None)
    return list({tuple(point.items()): point for point in points}.values())


def _check_one_benchmark_a_file(cells: Sequence[CellConfig]) -> None:
    with_path = [cell for cell in cells if "dataset.path" in cell.point and "dataset" in cell.swept]
    for path, readers in grouped(with_path, lambda cell: cell.settings.dataset["path"]).items():
        origins = {tuple(map(cell.settings.dataset.get, ("_target_", "source", "repo"))) for cell in readers}
        are_ours = all(str(target).startswith("thinkrun.") for target, *_ in origins)
        if len(origins) > 1 and are_ours and is_file(path):
            names = " and ".join(dict.fromkeys(cell.swept["dataset"] for cell in readers))
            raise InputError(f"{path} cannot be a copy of {names} at once. Put each in a folder of data_dir=DIR.")


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"This sweep has more than {MAX_CELLS:,} cells, counting each repeat. Split it into several commands."
        )


def _as_hydra_wants(override: str) -> str:
    override = re.sub(r"^\+*judge(?=[.=])", f"stages.{JUDGE}", override)
    override = re.sub(r"^voter(?==)", _VOTER, re.sub(r"^\+(?=experiment=)", "", override))
    return _OPEN_MAPPINGS.sub("++", _STAGES_PRESET.sub(rf"\1.{PRESET}=", override))


def _as_typed(key: str) -> str:
    key = key.lstrip("+").replace(_VOTER, "voter")
    key = key.removesuffix(f".{PRESET}") if key.startswith("stages.") else key
    return re.sub(rf"^stages\.{JUDGE}\b", "judge", key)


def _settings(plain: dict[str, Any], live: dict[str, NamedObject]) -> Settings:
    dataset = plain["dataset"]
    if "strategy" in live:
        plain["strategy"] = as_settings(live["strategy"].value)
    if "dataset.grader" in live:
        dataset["grader"] = as_settings(live["dataset.grader"].value)
    elif isinstance(dataset["grader"], str) and "." in dataset["grader"]:
        dataset["grader"] = {"_target_": dataset["grader"]}
    if isinstance(plain["ids"], str | int):
        plain["ids"] = [plain["ids"]]
    return Settings.model_validate({**plain, "output_dir": Path(str(plain["output_dir"])).expanduser().absolute()})


def explain_invalid(error: pydantic.ValidationError, prefix: str = "") -> str:
    first = error.errors()[0]
    # The place of an error in a union ends with the type that was tried.
    parts = [part for part in map(str, first["loc"]) if re.fullmatch(r"\w+", part) and part not in ("bool", "str")]
    key = ".".join(filter(None, [prefix, *parts]))
    if first["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"There is no key {key}. `thinkrun run --cfg` shows all keys."
    return f"{key}: {first['msg'].removeprefix('Value error, ')}."


def _suggest(name: str, known: Any) -> str:
    close = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""
