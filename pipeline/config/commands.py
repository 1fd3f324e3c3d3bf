"""Spells the command that a run records: with its keys as a user would type them, and with no secret."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Override, Quote, QuotedString

from ..models.headers import header_variables
from ..records import Command
from .files import ConfigFiles
from .shorthands import as_typed, expand_shorthand

_PLAIN_TEXT = re.compile(r"[A-Za-z./][\w./-]*")


def command_of(words: Sequence[str], overrides: Sequence[str], files: ConfigFiles) -> Command:
    """Returns the command that begins with `words`, such as `["run"]`, and goes on with the overrides.

    Variables of the environment stay unread. Hydra's own keys are left out, except the one that finds config files:
    they only say where the work is done, and a launcher's may hold secrets.
    """
    typed = []
    for text in overrides:
        override = files.parse(expand_shorthand(text))
        if not override.is_hydra_override() or override.key_or_group == "hydra.searchpath":
            typed.append(_as_typed(override))
    if files.config_dir:
        typed += ["--config-dir", str(files.config_dir)]
    return Command(words=[*words, *typed], folder=str(Path.cwd()))


def _as_typed(override: Override) -> str:
    expanded_key = override.get_key_element()
    spelled = _spelled(override, _without_secrets(override._value, override.key_or_group))
    short_key = as_typed(expanded_key)
    means_the_same = expand_shorthand(f"{short_key}=") == f"{expanded_key}="
    return f"{short_key if means_the_same else expanded_key}={spelled}"


def _spelled(override: Override, value: Any) -> str:
    """Spells a value for Hydra, without the quotes that a call from Python puts around every text."""
    if isinstance(value, QuotedString) and _is_plain(value.text):
        return value.text
    if isinstance(value, bool):
        return str(value).lower()
    return replace(override, _value=value).get_value_element_as_str()


def _is_plain(text: str) -> bool:
    """Tells whether Hydra reads the text as itself, even without quotes."""
    is_keyword = text.lower() in ("null", "true", "false", "inf", "nan")
    return bool(_PLAIN_TEXT.fullmatch(text)) and not is_keyword and not text[1:2].isdigit()


def _without_secrets(value: Any, key: str) -> Any:
    """Puts a variable of the environment in place of each header whose value is given outright."""
    if isinstance(value, dict):
        return {name: _without_secrets(item, f"{key}.{name}") for name, item in value.items()}
    parent, _, name = key.rpartition(".")
    text = value.text if isinstance(value, QuotedString) else str(value)
    if not parent.endswith(".headers") or header_variables(text):
        return value
    variable = re.sub(r"\W", "_", f"HEADER_{name}").upper()
    return QuotedString(f"${{oc.env:{variable}}}", Quote.single)
