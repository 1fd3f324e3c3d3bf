"""Hydra's composition of the config files, made quick enough to do for each of a thousand cells.

Hydra's own call reads every file again and builds its own large configuration each time, which takes 0.1 s.
"""

import sys
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.default_element import ResultDefault
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.utils import setup_globals
from hydra.errors import ConfigCompositionException
from omegaconf import DictConfig, OmegaConf, open_dict

_GIVEN = "_given_"  # the keys that the command sets, for resolvers to read


class ConfigFiles:
    def __init__(self, config_dir: Path | None) -> None:
        prepare_process(config_dir)
        search_path = create_config_search_path("pkg://thinkrun.conf")
        if config_dir:
            search_path.prepend("command-line", f"file://{config_dir}", SearchPathQuery(provider="schema"))
        self.loader = ConfigLoaderImpl(search_path)
        parser = OverridesParser.create(self.loader)
        self.parse = cache(lambda override: parser.parse_overrides([override])[0])
        self._repository: Any = CachingConfigRepository(self.loader.repository)
        for question in ("config_exists", "group_exists"):
            setattr(self._repository, question, cache(getattr(self._repository, question)))
        self._parts: dict[tuple[str | None, str | None], DictConfig] = {}
        self._chosen = cache(self._choose)

    def also_search(self, hydra_overrides: Sequence[str]) -> None:
        self.loader._process_config_searchpath("config", list(map(self.parse, hydra_overrides)), self._repository)

    def _is_choice(self, override: str) -> bool:
        parsed = self.parse(override)
        return self._repository.group_exists(parsed.key_or_group) and not isinstance(parsed.value(), dict)

    def compose(self, overrides: Sequence[str], *, resolve: bool = True) -> tuple[dict[str, Any], dict[str, Any]]:
        """The configuration without Hydra's part, and the choice of each group."""
        parts, choices = self._chosen(tuple(filter(self._is_choice, overrides)))
        config: Any = OmegaConf.merge(*parts)
        OmegaConf.set_struct(config, True)
        values = [self.parse(override) for override in overrides if not self._is_choice(override)]
        self.loader._apply_overrides_to_config(values, config)
        with open_dict(config):
            config[_GIVEN] = " ".join(override.key_or_group for override in values)
        plain: Any = OmegaConf.to_container(config, resolve=resolve, throw_on_missing=resolve)
        del plain[_GIVEN]
        return plain, choices

    def _choose(self, choices: tuple[str, ...]) -> tuple[list[DictConfig], dict[str, Any]]:
        listing = partial(create_defaults_list, self._repository, "config", skip_missing=False)
        try:
            listed = listing(list(map(self.parse, choices)), prepend_hydra=False)
        except ConfigCompositionException:
            # A file may choose among Hydra's own groups, as an experiment that names its launcher does.
            listed = listing(list(map(self.parse, choices)), prepend_hydra=True)
        return list(filter(None, map(self._part, listed.defaults))), listed.overrides.known_choices

    def _part(self, default: ResultDefault) -> DictConfig:
        if (key := (default.config_path, default.package)) not in self._parts:
            is_hydras = str(default.package).partition(".")[0] == "hydra" or default.config_path == "hydra/config"
            # Composing takes nodes from the files that it is given, so each part gets its own copy.
            fresh = CachingConfigRepository(self._repository.delegate)
            part = self.loader._compose_config_from_defaults_list([] if is_hydras else [default], fresh)
            part.pop("hydra", None)
            self._parts[key] = part
        return self._parts[key]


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
    return None if "model.temperature" in _root_[_GIVEN].split() or _root_.model.temperature != 0 else default


def _in_data_dir(name: str, *, _root_: DictConfig) -> str | None:
    if _root_.data_dir is None:
        return None
    if not (folder := Path(str(_root_.data_dir)).expanduser()).is_dir():
        raise ValueError(f"data_dir={folder} is not a folder. It should hold folders such as math500.")
    return str(folder / name) if (folder / name).is_dir() else None
