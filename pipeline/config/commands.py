"""Spells the command that a run records: with its keys as a user would type them, and with no secret."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Override, Quote, QuotedString

from ..models.environment import is_secret_option, reference_for
from ..models.headers import header_variables
from ..records import Command
from .files import ConfigFiles
from .keys import spell_value
from .shorthands import as_typed, expand_shorthand

_PLAIN_TEXT = re.compile(r"(?:[A-Za-z/]|\.+/)[\w./:-]*", re.ASCII)  # a name, a path or an address


def command_of(words: Sequence[str], overrides: Sequence[str], files: ConfigFiles) -> Command:
    """Returns the command that begins with `words`, such as `["run"]`, and goes on with the overrides.

    Hydra's own keys are left out, except the one that finds config files. They only say where the work is done, and a
    launcher's may hold secrets.
    """
    typed = []
    for text in overrides:
        override = files.parse(expand_shorthand(text))
        if not override.is_hydra_override() or override.key_or_group == "hydra.searchpath":
            typed.append(_as_typed(override))
    if files.config_dir:
        typed += ["--config-dir", str(files.config_dir)]
    return Command(words=[*words, *typed], folder=str(Path.cwd()))


def as_resolved(override: str, config: dict[str, Any]) -> str:
    """Returns an override such as `seed=${oc.env:SEED}` with the value that it took, which may differ next time.

    The keys that may hold a secret keep their variables in the configuration too, and so stay as they are.
    """
    key, _, spelled = override.partition("=")
    if "$" not in spelled:
        return override
    value: Any = config
    for part in key.lstrip("+").split("."):
        if not isinstance(value, dict) or part not in value:
            return override
        value = value[part]
    is_resolved = isinstance(value, str | int | float) and "${" not in str(value)
    return f"{key}={spell_value(key, value)}" if is_resolved else override


def _as_typed(override: Override) -> str:
    key = override.get_key_element()
    if expand_shorthand(f"{as_typed(key)}=") == f"{key}=":
        key = as_typed(key)
    value = _as_recorded(override._value, override.key_or_group)
    if isinstance(value, QuotedString) and _is_plain(value.text):
        return f"{key}={value.text}"
    if isinstance(value, bool):
        return f"{key}={str(value).lower()}"
    return f"{key}={replace(override, _value=value).get_value_element_as_str()}"


def _is_plain(text: str) -> bool:
    """Tells whether Hydra reads the text as itself, even without quotes."""
    return bool(_PLAIN_TEXT.fullmatch(text)) and text.lower() not in ("null", "true", "false", "inf", "nan")


def _as_recorded(value: Any, key: str) -> Any:
    """Puts a variable in place of each secret that is given outright, and quotes each text rather than escape it."""
    if isinstance(value, dict):
        return {name: _as_recorded(item, f"{key}.{name}") for name, item in value.items()}
    parent, _, name = key.rpartition(".")
    text = value.text if isinstance(value, QuotedString) else str(value)
    if parent.endswith(".headers") and not header_variables(text):
        return QuotedString(reference_for("header", name), Quote.double)
    if not isinstance(value, str | QuotedString):
        return value
    if ".extra_body." in key and is_secret_option(name, text):
        text = reference_for("option", name)
    return QuotedString(text, Quote.double)
