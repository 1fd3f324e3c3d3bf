"""Hydra's composition of the config files, made quick enough to do for each of a thousand cells.

Hydra's own call reads every file again and builds its own large configuration each time, which takes 0.1 s.
"""

import copy
import datetime
import itertools
import operator
import pickle
import re
import sys
from collections import ChainMap
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.default_element import GroupDefault, ResultDefault
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.utils import setup_globals
from hydra.errors import ConfigCompositionException
from omegaconf import DictConfig, ListConfig, OmegaConf, open_dict

from ..engine.settings import Settings
from ..errors import InputError
from ..models.environment import left_for_later

PRESET = "preset"  # the key of a stage under which `stages.STAGE=PRESET` stands
_GIVEN = "_given_"  # the keys that the command sets, for resolvers to read

Chosen = tuple[list[bytes], dict[str, Any]]  # the files to merge, and the choice of each group


class ConfigFiles:
    def __init__(self, config_dir: Path | None) -> None:
        prepare_process(config_dir)
        search_path = create_config_search_path("pkg://thinkrun.conf")
        if config_dir:
            _refuse_own_defaults(config_dir / "config.yaml")
            search_path.prepend("command-line", f"file://{config_dir}", SearchPathQuery(provider="schema"))
        self.loader = ConfigLoaderImpl(search_path)
        parser = OverridesParser.create(self.loader)
        self.parse = cache(lambda override: parser.parse_overrides([override])[0])
        self._repository: Any = CachingConfigRepository(self.loader.repository)
        for question in ("config_exists", "group_exists"):
            setattr(self._repository, question, cache(getattr(self._repository, question)))
        self._parts: dict[tuple[str | None, str | None], bytes] = {}
        self._first: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._chosen = cache(self._choose)

    def also_search(self, hydra_overrides: Sequence[str]) -> None:
        self.loader._process_config_searchpath("config", list(map(self.parse, hydra_overrides)), self._repository)

    def _is_choice(self, override: str) -> bool:
        parsed = self.parse(override)
        return self._repository.group_exists(parsed.key_or_group) and not isinstance(parsed.value(), dict)

    def compose(self, overrides: Sequence[str], *, whole: bool = True) -> tuple[dict[str, Any], dict[str, Any]]:
        """The configuration without Hydra's part, and the choice of each group. Unless `whole`, it may hold `???`."""
        parts, choices = self._chosen(tuple(filter(self._is_choice, overrides)))
        config: Any = OmegaConf.unsafe_merge(*map(pickle.loads, parts))
        OmegaConf.set_struct(config, True)
        values = [self.parse(override) for override in overrides if not self._is_choice(override)]
        for stage, own in list(config.stages.items_ex(resolve=False)):
            # A file may name a stage's preset, and the command add keys to it.
            config.stages[stage] = {PRESET: own} if isinstance(own, str) else own
        self.loader._apply_overrides_to_config(values, config)
        with open_dict(config):
            config[_GIVEN] = " ".join(override.key_or_group for override in values)
            for model in (config.get("model"), *config.stages.values()):
                _keep_variables_by_name(model)
        plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=whole)
        del plain[_GIVEN]
        return plain, choices

    def _choose(self, choices: tuple[str, ...]) -> Chosen:
        """Where each choice only swaps its own files, as most do, Hydra need not list every combination of them."""
        first = self._first.setdefault(tuple(choice.partition("=")[0] for choice in choices), choices)
        alone = [(*first[:n], choice, *first[n + 1 :]) for n, choice in enumerate(choices) if choice != first[n]]
        if len(alone) < 2:
            return self._list(choices)
        (base, known), others = self._chosen(first), list(map(self._chosen, alone))
        changes = [dict(named.items() - known.items()) for _, named in others]
        swaps = sorted(_swap(base, parts) for parts, _ in others)
        if any(len(change) != 1 for change in changes) or any(
            start == later or end > later for (start, end, _), (later, *_) in itertools.pairwise(swaps)
        ):
            return self._list(choices)
        parts = list(base)
        for start, end, new in reversed(swaps):
            parts[start:end] = new
        return parts, dict(ChainMap(*changes, known))

    def _list(self, choices: tuple[str, ...]) -> Chosen:
        listing = partial(create_defaults_list, self._repository, "config", skip_missing=False)
        try:
            listed = listing(list(map(self.parse, choices)), prepend_hydra=False)
        except ConfigCompositionException:
            # A file may choose among Hydra's own groups, as an experiment that names its launcher does.
            listed = listing(list(map(self.parse, choices)), prepend_hydra=True)
        lists = {
            one.config_path: self._repository.load_config(one.config_path).defaults_list for one in listed.defaults
        }
        # A file that makes choices of its own may reach beyond its group, so swapping one counts as a second change.
        choosers = tuple(path for path in lists if any(isinstance(one, GroupDefault) for one in lists[path] or ()))
        return list(filter(None, map(self._part, listed.defaults))), listed.overrides.known_choices | {"": choosers}

    def _part(self, default: ResultDefault) -> bytes:
        """Pickled, since that is the quickest way to copy it. An empty one is no bytes."""
        if (key := (default.config_path, default.package)) not in self._parts:
            is_hydras = str(default.package).partition(".")[0] == "hydra" or default.config_path == "hydra/config"
            # Composing takes nodes from the files that it is given, so each part gets its own copy.
            fresh = copy.copy(self._repository)
            fresh.cache = {}
            part = self.loader._compose_config_from_defaults_list([] if is_hydras else [default], fresh)
            part.pop("hydra", None)
            self._parts[key] = pickle.dumps(part) if part else b""
        return self._parts[key]


def _refuse_own_defaults(path: Path) -> None:
    """Ours would hide it, and so its settings would be ignored. One that has none of our keys is not meant for us."""
    with suppress(OSError, yaml.YAMLError):
        content = yaml.safe_load(path.read_bytes())
        if isinstance(content, dict) and content.keys() & {"defaults", *Settings.model_fields}:
            raise InputError(
                f"{path} would not be read. Move it to {path.parent / 'experiment' / 'NAME.yaml'}, make its first "
                'line "# @package _global_", and add experiment=NAME to the command.'
            )


def _keep_variables_by_name(model: object) -> None:
    """They are read when a call is made, so that no configuration holds a secret."""
    if isinstance(model, DictConfig):
        _rewrite_references(model, "headers", lambda text: re.sub(r"\\*\$\{", r"\\${", text))
        _rewrite_references(model, "base_url", left_for_later)
        _rewrite_references(model, "extra_body", left_for_later)


def _rewrite_references(parent: Any, key: str | int, rewrite: Callable[[str], str]) -> None:
    """In each text that has any, at any depth below the key."""
    node = parent._get_node(key)
    if OmegaConf.is_interpolation(parent, key):
        parent[key] = rewrite(str(node))
    elif isinstance(node, DictConfig | ListConfig):
        for inner in list(node) if isinstance(node, DictConfig) else range(len(node)):
            _rewrite_references(node, inner, rewrite)


def _swap(old: list[bytes], new: list[bytes]) -> tuple[int, int, list[bytes]]:
    """The slice of `old` that differs, and what takes its place."""
    head = sum(itertools.takewhile(bool, map(operator.eq, old, new)))
    tail = sum(itertools.takewhile(bool, map(operator.eq, old[head:][::-1], new[head:][::-1])))
    return head, len(old) - tail, new[head : len(new) - tail]


def prepare_process(config_dir: Path | None) -> None:
    """Make the configs' own interpolations resolve, and a user's `_target_` importable."""
    setup_globals()
    OmegaConf.register_new_resolver("budget", _budget, replace=True)
    OmegaConf.register_new_resolver("unless_model_temperature", _unless_model_temperature, replace=True)
    OmegaConf.register_new_resolver("until", _until, replace=True)
    OmegaConf.register_new_resolver("in_data_dir", _in_data_dir, replace=True)
    sys.path.extend(str(folder) for folder in (config_dir, Path.cwd()) if folder and str(folder) not in sys.path)


def _budget(name: str, default: int, *, _root_: DictConfig) -> Any:
    return default if _root_.budget[name] is None else _root_.budget[name]


def _unless_model_temperature(default: float, *, _root_: DictConfig) -> float | None:
    """A strategy that samples has a temperature of its own only because the model's default is 0."""
    return None if "model.temperature" in _root_[_GIVEN].split() or _root_.model.temperature != 0 else default


def _until(date: str, before: Any, after: Any) -> Any:
    return before if datetime.date.today() < datetime.date.fromisoformat(date) else after


def _in_data_dir(name: str, *, _root_: DictConfig) -> str | None:
    if _root_.data_dir is None:
        return None
    if not (folder := Path(str(_root_.data_dir)).expanduser()).is_dir():
        raise ValueError(f"data_dir={folder} is not a folder. It should hold folders such as math500.")
    return str(folder / name) if (folder / name).is_dir() else None
