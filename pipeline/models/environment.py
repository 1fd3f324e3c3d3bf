"""Settings that come from the environment. Any may be a secret, so they are kept by name and read when needed."""

import os
import re
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ..errors import InputError
from ..storage import Concealed

_REFERENCE_START = "${oc.env:"
# The MY_KEY in `${oc.env:MY_KEY}`. After an odd number of backslashes, a reference is only text.
_REFERENCE = re.compile(r"(?<!\\)(?:\\\\)*\$\{oc\.env:\s*(\w+)")
# Any `${`, with the backslashes before it.
_INTERPOLATION_START = re.compile(r"(?P<backslashes>\\*)\$\{(?P<resolver>oc\.env:|oc\.decode:)?")
# The name of an option that holds a secret, such as api_key, but not such as prompt_cache_key or eos_token.
_NAME_OF_A_SECRET = re.compile(r"(?i)(?:api|access|auth|secret)[_-]?(?:key|token)$|secret$|password$|authorization$")


def left_for_later(text: str) -> str:
    """Escapes a text so that Hydra resolves its references to other keys, and leaves the rest to `filled`."""
    if _REFERENCE_START not in text:
        return text
    return _INTERPOLATION_START.sub(_escape_unless_to_another_key, text)


def _escape_unless_to_another_key(match: re.Match[str]) -> str:
    backslashes = match["backslashes"]
    is_escaped = len(backslashes) % 2 == 1
    if is_escaped or match["resolver"]:
        return f"{backslashes}\\{match[0]}"
    return match[0]


def variables_in(setting: Any) -> list[str]:
    """Returns the names of the variables that a text, a list or a mapping refers to."""
    if isinstance(setting, str):
        return _REFERENCE.findall(setting)
    if isinstance(setting, dict):
        return variables_in(list(setting.values()))
    if isinstance(setting, list):
        return [name for item in setting for name in variables_in(item)]
    return []


def filled(setting: Any) -> Any:
    """Returns a copy in which each reference, such as `${oc.env:MY_KEY}`, is replaced by its value."""
    if isinstance(setting, dict):
        return {key: filled(value) for key, value in setting.items()}
    if isinstance(setting, list):
        return [filled(item) for item in setting]
    if isinstance(setting, str) and _REFERENCE_START in setting:
        return _resolve(setting)
    return setting


def _resolve(text: str) -> Any:
    try:
        resolved: Any = OmegaConf.to_container(OmegaConf.create([text]), resolve=True)
    except OmegaConfBaseException:
        # OmegaConf's own message is dropped, since it may repeat the value.
        if unset := [name for name in variables_in(text) if name not in os.environ]:
            raise InputError(f"The model's settings need {unset[0]}. Set it with: export {unset[0]}=...") from None
        raise InputError(f"Cannot read {text} from the environment. Check the variable's value.") from None
    return resolved[0]


def concealed(options: dict[str, Any]) -> dict[str, Any]:
    """Returns a copy for a fingerprint, in which what comes from the environment counts, but is shown only by name."""
    copy: dict[str, Any] = filled(options)
    for key, value in options.items():
        if isinstance(value, dict):
            copy[key] = concealed(value)
        elif variables_in(value):
            copy[key] = Concealed(str(value), copy[key])
        elif is_secret_option(key, value):
            copy[key] = Concealed(reference_for("option", key), value)
    return copy


def is_secret_option(name: str, value: Any) -> bool:
    """Tells whether an option of `extra_body` is a secret that was given outright, as far as its name shows."""
    return isinstance(value, str) and bool(_NAME_OF_A_SECRET.search(str(name))) and not variables_in(value)


def reference_for(kind: str, name: str) -> str:
    """Returns what is stored in place of a secret, such as `${oc.env:HEADER_API_KEY}` for the header api-key."""
    variable = re.sub(r"\W", "_", f"{kind}_{name}").upper()
    return f"{_REFERENCE_START}{variable}}}"


def without_secret_options(options: dict[str, Any]) -> dict[str, Any]:
    """Returns a copy of `extra_body` with a variable of the environment in place of each secret."""
    copy = dict(options)
    for key, value in options.items():
        if isinstance(value, dict):
            copy[key] = without_secret_options(value)
        elif is_secret_option(key, value):
            copy[key] = reference_for("option", key)
    return copy
