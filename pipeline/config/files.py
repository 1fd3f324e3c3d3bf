"""Hydra's composition of the config files, made quick enough to do for each of a thousand cells.

Hydra's own call reads every file again and builds its own large configuration each time, which takes 0.1 s. So this
module calls the steps inside it, and keeps what does not change from cell to cell.
"""

import pickle
import re
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.utils import setup_globals
from omegaconf import DictConfig, ListConfig, OmegaConf, open_dict

from ..engine.settings import Settings
from ..errors import InputError
from ..models.environment import left_for_later
from .file_lists import FileLister
from .resolvers import GIVEN_KEYS, register_resolvers
from .shorthands import PRESET


def prepare_process(config_dir: Path | None) -> None:
    """Makes the interpolations in our config files resolve, and a user's `_target_` importable."""
    setup_globals()
    register_resolvers()
    for folder in (config_dir, Path.cwd()):
        if folder and str(folder) not in sys.path:
            sys.path.append(str(folder))


class ConfigFiles:
    """The packaged config files and the user's, from which it composes a configuration for any overrides.

    Attributes:
        config_dir: The user's own folder of config files, if any.
        loader: Hydra's loader of the same files.
        parse: Parses one override. It is cached, since the cells of a sweep share most of theirs.
        model_of_preset: Returns the settings of a model preset. It is cached, so the result must not be changed.
    """

    def __init__(self, config_dir: Path | None) -> None:
        prepare_process(config_dir)
        self.config_dir = config_dir
        search_path = create_config_search_path("pkg://thinkrun.conf")
        if config_dir:
            _refuse_hidden_root_config(config_dir / "config.yaml")
            search_path.prepend("command-line", f"file://{config_dir}", SearchPathQuery(provider="schema"))
        self.loader = ConfigLoaderImpl(search_path)

        parser = OverridesParser.create(self.loader)
        self.parse = cache(lambda override: parser.parse_overrides([override])[0])

        self._repository = _caching_repository(self.loader)
        self._lister = FileLister(self.loader, self._repository, self.parse)
        self.model_of_preset = cache(self._compose_preset)

    def extend_search_path(self, hydra_overrides: Sequence[str]) -> None:
        """Also looks for files in the places that a `hydra.searchpath` among these overrides names."""
        parsed = [self.parse(override) for override in hydra_overrides]
        self.loader._process_config_searchpath("config", parsed, self._repository)

    def compose(
        self, overrides: Sequence[str], *, allow_missing: bool = False
    ) -> tuple[dict[str, Any], dict[str, str | None]]:
        """Returns the resolved configuration without Hydra's part, and the choice in each group.

        With `allow_missing`, a key that still needs a value comes back as `???`, and is no error.
        """
        choices = []
        value_overrides = []
        for override in overrides:
            parsed = self.parse(override)
            if self._chooses_file(parsed):
                choices.append(override)
            else:
                value_overrides.append(parsed)

        file_list = self._lister.files_for(tuple(choices))
        config: Any = OmegaConf.unsafe_merge(*map(pickle.loads, file_list.pickles))
        OmegaConf.set_struct(config, True)
        _expand_stage_presets(config.stages)
        self.loader._apply_overrides_to_config(value_overrides, config)
        with open_dict(config):
            config[GIVEN_KEYS] = " ".join(override.key_or_group for override in value_overrides)
            for model in (config.get("model"), *config.stages.values()):
                _keep_variables_by_name(model)
        resolved: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=not allow_missing)
        del resolved[GIVEN_KEYS]
        return resolved, file_list.choices

    def _compose_preset(self, name: str) -> dict[str, Any]:
        """Returns the settings of a model preset, in which a stage may have yet to fill in a `???`."""
        config, _ = self.compose([f"model={name}"], allow_missing=True)
        return dict(config["model"])

    def _chooses_file(self, override: Override) -> bool:
        """Returns whether the override is like `model=tiny`, and not like `limit=5` or `model={name:a}`."""
        return self._repository.group_exists(override.key_or_group) and not isinstance(override.value(), dict)


def _caching_repository(loader: ConfigLoaderImpl) -> Any:
    """Returns Hydra's cache of what the files hold, made to remember also which files and folders exist."""
    repository: Any = CachingConfigRepository(loader.repository)
    repository.config_exists = cache(repository.config_exists)
    repository.group_exists = cache(repository.group_exists)
    return repository


def _refuse_hidden_root_config(path: Path) -> None:
    """Refuses a user's config.yaml, since ours would hide it and its settings would be ignored.

    A file that has none of our keys is not meant for us.
    """
    try:
        content = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError):
        return
    our_keys = {"defaults", *Settings.model_fields}
    if isinstance(content, dict) and content.keys() & our_keys:
        raise InputError(
            f"{path} would not be read. Move it to {path.parent / 'experiment' / 'NAME.yaml'}, make its first "
            'line "# @package _global_", and add experiment=NAME to the command.'
        )


def _expand_stage_presets(stages: Any) -> None:
    """Turns each stage that a file sets to the name of a preset into a mapping, so that the command can add keys."""
    for stage, setting in list(stages.items_ex(resolve=False)):
        stages[stage] = {PRESET: setting} if isinstance(setting, str) else setting


def _keep_variables_by_name(model: object) -> None:
    """Escapes a model's references to environment variables, so that resolving leaves them as they are.

    They are read when a call is made, so that no configuration holds a secret.
    """
    if isinstance(model, DictConfig):
        _rewrite_interpolations(model, "headers", _escape_all_interpolations)
        _rewrite_interpolations(model, "base_url", left_for_later)
        _rewrite_interpolations(model, "extra_body", left_for_later)


def _escape_all_interpolations(text: str) -> str:
    """Returns the text with exactly one backslash before each `${`."""
    return re.sub(r"\\*\$\{", r"\\${", text)


def _rewrite_interpolations(parent: Any, key: str | int, rewrite: Callable[[str], str]) -> None:
    """Applies `rewrite` to each text that has an interpolation, at any depth below the key."""
    node = parent._get_node(key)
    if OmegaConf.is_interpolation(parent, key):
        parent[key] = rewrite(str(node))
    elif isinstance(node, DictConfig):
        child_keys: list[Any] = list(node)
        for child_key in child_keys:
            _rewrite_interpolations(node, child_key, rewrite)
    elif isinstance(node, ListConfig):
        for index in range(len(node)):
            _rewrite_interpolations(node, index, rewrite)
