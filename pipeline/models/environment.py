"""Settings that come from the environment. Any may be a secret, so they are kept by name and read when needed."""

import os
import re
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ..errors import InputError
from ..storage import Concealed

_REFERENCE = re.compile(r"\$\{oc\.env:\s*(\w+)")


def variables_in(setting: Any) -> list[str]:
    """The names of the variables that a text, a list or a mapping refers to."""
    return _REFERENCE.findall(str(setting))


def filled(setting: Any) -> Any:
    """A copy in which each reference, such as `${oc.env:MY_KEY}`, is replaced by its value."""
    if isinstance(setting, dict):
        return {key: filled(value) for key, value in setting.items()}
    if isinstance(setting, list):
        return [filled(item) for item in setting]
    if not (names := variables_in(setting)):
        return setting
    try:
        resolved: Any = OmegaConf.to_container(OmegaConf.create([setting]), resolve=True)
    except OmegaConfBaseException:
        # Its message may repeat the value.
        name = next((name for name in names if name not in os.environ), names[0])
        raise InputError(f"The model's settings need {name}. Set it with: export {name}=...") from None
    return resolved[0]


def concealed(options: dict[str, Any]) -> dict[str, Any]:
    """A copy for a fingerprint, in which what comes from the environment counts, but is shown only by name."""
    copy = dict(options)
    for key, value in options.items():
        if isinstance(value, dict):
            copy[key] = concealed(value)
        elif variables_in(value):
            copy[key] = Concealed(str(value), filled(value))
    return copy
