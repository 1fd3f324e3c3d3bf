"""Settings that come from the environment. Any may be a secret, so they are kept by name and read when needed."""

import os
import re
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ..errors import InputError
from ..storage import Concealed

_OPENING = "${oc.env:"
# After an odd number of backslashes, a reference is only text.
_REFERENCE = re.compile(r"(?<!\\)(?:\\\\)*\$\{oc\.env:\s*(\w+)")
_ANY_OPENING = re.compile(r"(\\*)\$\{(oc\.env:|oc\.decode:)?")


def left_for_later(text: str) -> str:
    """Escape a text so that Hydra resolves its references to other keys, and leaves the rest to `filled`."""

    def escaped(found: re.Match[str]) -> str:
        backslashes, resolver = found.groups()
        is_to_another_key = len(backslashes) % 2 == 0 and not resolver
        return found[0] if is_to_another_key else f"{backslashes}\\{found[0]}"

    return _ANY_OPENING.sub(escaped, text) if _OPENING in text else text


def variables_in(setting: Any) -> list[str]:
    """The names of the variables that a text, a list or a mapping refers to."""
    if isinstance(setting, dict | list):
        items = setting.values() if isinstance(setting, dict) else setting
        return [name for item in items for name in variables_in(item)]
    return _REFERENCE.findall(setting) if isinstance(setting, str) else []


def filled(setting: Any) -> Any:
    """A copy in which each reference, such as `${oc.env:MY_KEY}`, is replaced by its value."""
    if isinstance(setting, dict):
        return {key: filled(value) for key, value in setting.items()}
    if isinstance(setting, list):
        return [filled(item) for item in setting]
    if not (isinstance(setting, str) and _OPENING in setting):
        return setting
    try:
        resolved: Any = OmegaConf.to_container(OmegaConf.create([setting]), resolve=True)
    except OmegaConfBaseException:
        # Its message may repeat the value.
        if unset := [name for name in variables_in(setting) if name not in os.environ]:
            raise InputError(f"The model's settings need {unset[0]}. Set it with: export {unset[0]}=...") from None
        raise InputError(f"Cannot read {setting} from the environment. Check the variable's value.") from None
    return resolved[0]


def concealed(options: dict[str, Any]) -> dict[str, Any]:
    """A copy for a fingerprint, in which what comes from the environment counts, but is shown only by name."""
    copy: dict[str, Any] = filled(options)
    for key, value in options.items():
        if isinstance(value, dict):
            copy[key] = concealed(value)
        elif variables_in(value):
            copy[key] = Concealed(str(value), copy[key])
    return copy
