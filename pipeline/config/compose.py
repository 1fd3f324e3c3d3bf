"""From the command line to one resolved configuration for each cell, with Hydra."""

import difflib
import itertools
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic
import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from ..cli.list import GROUPS, choices
from ..cli.options import checked_config_dir
from ..engine.cell import flatten
from ..engine.settings import Settings
from ..errors import InputError

MAX_CELLS = 10_000
_VOTER = "strategy@voter"
_GIVEN = "_given_"  # the keys that the command sets, for resolvers to read
# Their keys are the user's to invent, so they need no leading plus.
_OPEN_MAPPINGS = re.compile(r"^\+*(?=(?:model\.extra_body|tracking\.tags)[.=])")


@dataclass(frozen=True)
class CellConfig:
    """Plain data, from which a job on any machine can build the cell."""

    settings: Settings
    choices: dict[str, str]
    swept: dict[str, str]
    overrides: list[str]
    config_dir: Path | None


class Composer:
    def __init__(self, overrides: Sequence[str], multirun: bool, config_dir: Path | None) -> None:
        self._config_dir = checked_config_dir(config_dir)
        prepare_process(self._config_dir)
        search_path = create_config_search_path("pkg://thinkrun.conf")
        if self._config_dir:
            search_path.prepend("command-line", f"file://{self._config_dir}", SearchPathQuery(provider="schema"))
        self.loader = ConfigLoaderImpl(search_path)
        given = [_as_hydra_wants(override) for override in overrides]
        with self._explained():
            self._parser = OverridesParser.create(self.loader)
            self.master = self.loader.load_configuration(
                "config", given, RunMode.MULTIRUN, validate_sweep_overrides=False
            )
        self._multirun = multirun or self.master.hydra.mode == RunMode.MULTIRUN

    def cells(self) -> list[CellConfig]:
        with self._explained():
            axes = self._axes()
            grid = list(itertools.islice(itertools.product(*axes.values()), MAX_CELLS + 1))
            if len(grid) > MAX_CELLS:
                raise InputError(f"This sweep has more than {MAX_CELLS:,} cells. Split it into several commands.")
            return [self._cell(axes, dict(zip(axes, point, strict=True))) for point in grid]

    def _axes(self) -> dict[str, list[str]]:
        """Each key with its values. The command line replaces an experiment's axis of the same name."""
        if not self.master.hydra.sweeper._target_.endswith(".BasicSweeper"):
            raise InputError("thinkrun checks every cell before it spends, so it takes only Hydra's basic sweeper.")
        declared = [f"{key}={value}" for key, value in (self.master.hydra.sweeper.params or {}).items()]
        axes = {}
        for override in self._parser.parse_overrides([*declared * self._multirun, *self.master.hydra.overrides.task]):
            key = override.get_key_element()
            if not override.is_sweep_override():
                axes[key] = [override.get_value_element_as_str()]
            elif self._multirun:
                axes[key] = list(itertools.islice(override.sweep_string_iterator(), MAX_CELLS + 1))
            else:
                raise InputError(
                    f"{key} has several values. Add -m to sweep over them, or quote one value: \"{key}='a,b'\"."
                )
        return axes

    def _cell(self, axes: dict[str, list[str]], point: dict[str, str]) -> CellConfig:
        overrides = [f"{key}={value}" for key, value in point.items()]
        config = self.loader.load_sweep_config(self.master, overrides)
        chosen = {group: config.hydra.runtime.choices.get(group) for group in ("model", "dataset", "strategy", _VOTER)}
        chosen["voter"] = chosen.pop(_VOTER)
        if chosen["voter"] == "self_consistency":
            raise InputError("voter is the strategy that self_consistency samples. Choose another, such as voter=pot.")
        swept = {key.lstrip("+").replace(_VOTER, "voter"): value for key, value in point.items() if len(axes[key]) > 1}
        return CellConfig(_settings(config), chosen, swept, overrides, self._config_dir)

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
                return (
                    'hydra/launcher takes joblib, submitit_slurm or submitit_local, after pip install ".[launchers]".'
                )
            if group in GROUPS:
                hint = _suggest(name, choices(group, self._config_dir))
                return f"There is no {group} {name}.{hint} See `thinkrun list {group}`."
        if unknown := re.match(r"Could not override '([^']+)'", str(error)):
            # Only the key is repeated: the value might be a secret.
            defaults = self.loader.load_configuration("config", [], RunMode.RUN)
            keys = flatten(_plain(defaults, resolve=False))
            hint = _suggest(unknown[1], [*keys, *GROUPS])
            return f"There is no key {unknown[1]} here.{hint} `thinkrun run --cfg` shows all keys."
        cause = str(error).partition("full_key:")[0].rpartition("while resolving interpolation: ")[2]
        return " ".join(cause.split())[:400]


def _as_hydra_wants(override: str) -> str:
    override = re.sub(r"^voter(?==)", _VOTER, re.sub(r"^\+(?=experiment=)", "", override))
    return _OPEN_MAPPINGS.sub("++", override)


def prepare_process(config_dir: Path | None) -> None:
    """Make the configs' own interpolations resolve, and a user's `_target_` importable."""
    setup_globals()
    OmegaConf.register_new_resolver("budget", _budget, replace=True)
    OmegaConf.register_new_resolver("unless_model_temperature", _unless_model_temperature, replace=True)
    OmegaConf.register_new_resolver("in_data_dir", _in_data_dir, replace=True)
    sys.path.extend(str(folder) for folder in (config_dir, Path.cwd()) if folder and str(folder) not in sys.path)


def _budget(name: str, default: int, *, _root_: DictConfig) -> Any:
    return default if _root_.budget[name] is None else _root_.budget[name]


def _unless_model_temperature(default: float, *, _root_: DictConfig) -> float | None:
    """A strategy that samples has a temperature of its own only because the model's default is 0."""
    return None if "model.temperature" in _root_[_GIVEN] or _root_.model.temperature != 0 else default


def _in_data_dir(name: str, *, _root_: DictConfig) -> str | None:
    if _root_.data_dir is None:
        return None
    if not (folder := Path(str(_root_.data_dir)).expanduser()).is_dir():
        raise ValueError(f"data_dir={folder} is not a folder. It should hold folders such as math500.")
    return str(folder / name) if (folder / name).is_dir() else None


def _plain(config: DictConfig, *, resolve: bool) -> dict[str, Any]:
    cell = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    with open_dict(cell):
        cell[_GIVEN] = [override.partition("=")[0].lstrip("+") for override in config.hydra.overrides.task]
    plain: Any = OmegaConf.to_container(cell, resolve=resolve, throw_on_missing=resolve)
    return {key: value for key, value in plain.items() if key != _GIVEN}


def _settings(config: DictConfig) -> Settings:
    plain = _plain(config, resolve=True)
    if isinstance(grader := plain["dataset"]["grader"], str) and "." in grader:
        plain["dataset"]["grader"] = {"_target_": grader}
    return Settings.model_validate({**plain, "output_dir": Path(str(plain["output_dir"])).expanduser().absolute()})


def explain_invalid(error: pydantic.ValidationError, prefix: str = "") -> str:
    first = error.errors()[0]
    key = ".".join(filter(None, [prefix, *(str(part) for part in first["loc"] if re.fullmatch(r"\w+", str(part)))]))
    if first["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"There is no key {key}. `thinkrun run --cfg` shows all keys."
    return f"{key}: {first['msg'].removeprefix('Value error, ')}."


def _suggest(name: str, known: Any) -> str:
    close = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""
