"""Turns the errors of Hydra, OmegaConf and pydantic into messages that say what to change in the command."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pydantic
import yaml
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from ..errors import InputError
from ..text import flatten, one_line
from .files import ConfigFiles
from .groups import GROUPS, choices

_MAX_KEY_CHARACTERS = 60
_MAX_CAUSE_CHARACTERS = 400


@contextmanager
def errors_explained(files: ConfigFiles) -> Iterator[None]:
    """Raises an InputError in place of any error in reading, composing or validating a configuration."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        raise InputError(_explain(error, files)) from error


def explain_invalid(error: pydantic.ValidationError, prefix: str = "") -> str:
    """Returns a message about the first invalid setting. `prefix` is the key under which the settings stand."""
    first = error.errors()[0]
    key_parts = [prefix] if prefix else []
    for part in map(str, first["loc"]):
        # The place of an error in a union ends with the type that was tried, such as "bool" or "list[str]".
        is_type = part in ("bool", "str") or not re.fullmatch(r"\w+", part)
        if not is_type:
            key_parts.append(part)
    key = ".".join(key_parts)
    if first["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"There is no key {key}. `thinkrun run --cfg` shows all keys."
    return f"{key}: {first['msg'].removeprefix('Value error, ')}."


def _explain(error: Exception, files: ConfigFiles) -> str:
    """Returns the message for an error. Of an override it repeats only the key, since the value might be a secret."""
    if isinstance(error, pydantic.ValidationError):
        return explain_invalid(error)
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key} needs a value. Add {error.full_key}=... to the command."
    if isinstance(error, OverrideParseException):
        key = error.override.partition("=")[0][:_MAX_KEY_CHARACTERS]
        return f"Cannot read {key}. Write KEY=VALUE with no spaces, and quote unusual text twice: \"KEY='a, b'\"."
    if isinstance(error, MissingConfigException):
        message = _explain_missing_file(error.missing_cfg_file or "", files.config_dir)
        if message:
            return message
    if unknown_key := re.match(r"Could not override '([^']+)'", str(error)):
        return _explain_unknown_key(unknown_key[1], files)
    return _cause_of(error)


def _explain_missing_file(config_path: str, config_dir: Path | None) -> str | None:
    """Returns the message for a missing file such as `model/gpt`, or None if it is no launcher and in no group."""
    if config_path.startswith("hydra/launcher"):
        install = 'pip install "thinkrun[launchers]"'
        return f"hydra/launcher takes joblib, submitit_slurm or submitit_local, after {install}."
    group, _, name = config_path.partition("/")
    if group not in GROUPS:
        return None
    if group == "dataset" and Path(name).is_file():
        return f"For a file of your own, write dataset=file dataset.path={name}"
    hint = _did_you_mean(name, choices(group, config_dir))
    return f"There is no {group} {name}.{hint} See `thinkrun list {group}`."


def _explain_unknown_key(key: str, files: ConfigFiles) -> str:
    if key == "dataset.path":
        return "There is no key dataset.path here. For a file of your own, add dataset=file."
    defaults, _ = files.compose([], allow_missing=True)
    hint = _did_you_mean(key, [*flatten(defaults), *GROUPS])
    return f"There is no key {key} here.{hint} `thinkrun run --cfg` shows all keys."


def _cause_of(error: Exception) -> str:
    """Returns the error's own message on one line, without the context that OmegaConf puts before and after it."""
    message = str(error).partition("full_key:")[0]
    cause = message.rpartition("while resolving interpolation: ")[2]
    return one_line(cause, _MAX_CAUSE_CHARACTERS)


def _did_you_mean(name: str, known_names: Iterable[str]) -> str:
    """Returns a sentence that suggests the closest known name, with a space before it, or "" if none is close."""
    matches = difflib.get_close_matches(name, list(known_names), n=1)
    return f" Did you mean {matches[0]}?" if matches else ""
