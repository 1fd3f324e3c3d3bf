"""Hydra spends a quarter of a second on each command, on the same files, and the tests give thousands of commands.

Only steps of Hydra's and OmegaConf's own are remembered, each by all that it depends on. Errors never are, and a
command that runs as a process of its own remembers nothing.
"""

import pickle
from io import TextIOBase

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf


def install():
    OmegaConf.load = staticmethod(_remembered(OmegaConf.load, _text))
    OverridesParser.parse_rule = _remembered(OverridesParser.parse_rule, lambda _, text, rule: (text, rule))
    ConfigStore.load = _remembered(ConfigStore.load, lambda _, config_path: config_path)
    merge = ConfigLoaderImpl._compose_config_from_defaults_list
    ConfigLoaderImpl._compose_config_from_defaults_list = _remembered(merge, _packaged_files)


def _remembered(function, key_of):
    """Callers change what they get, so each gets a copy. Where the key is None, nothing is remembered."""
    results = {}

    def recall(*arguments, **named):
        if (key := key_of(*arguments, **named)) is None:
            return function(*arguments, **named)
        if key not in results:
            results[key] = pickle.dumps(function(*arguments, **named))
        return pickle.loads(results[key])

    return recall


def _text(file):
    if not isinstance(file, TextIOBase):
        return None
    text = file.read()
    file.seek(0)
    return text


def _packaged_files(_, defaults, repo):
    """Those of a whole configuration, unless a user's folder is searched too. Single files are thinkrun's to merge."""
    sources = tuple(source.full_path() for source in repo.get_sources())
    if len(defaults) < 2 or not all(
        path.startswith(("pkg://hydra", "pkg://thinkrun.", "structured:")) for path in sources
    ):
        return None
    return sources, tuple((one.config_path, one.package, one.primary) for one in defaults)
