"""Writing out a strategy's wording, to be edited."""

from pathlib import Path

from thinkrun.modules.user_files import is_yaml

from ..config.components import build_strategy
from ..config.compose import Composer
from ..config.keys import Keys
from ..config.prompts import editable_yaml
from ..errors import InputError
from ..storage import write_atomically


def write_prompts(keys: Keys, path: Path | None) -> Path:
    """Writes the strategy's prompts as YAML, to `path` or else to a file named after it, and returns that file."""
    [config, *others] = Composer(keys).cells()
    if others:
        raise InputError("prompts takes one strategy. Give each key one value.")
    if config.settings.steps:
        raise InputError("The steps of a cascade have their own prompts. Name the strategy of one, as in strategy=pot.")
    name = str(config.choices["strategy"])
    path = (path or Path(f"{name}-prompts.yaml")).expanduser()
    text = editable_yaml(build_strategy(config), name)
    if not is_yaml(path):
        raise InputError("The file is YAML. Give --output a name that ends in .yaml.")
    if path.exists() and path.read_bytes() != text.encode():
        raise InputError(f"{path} exists, and may hold your edits. Remove it, or give --output another name.")
    write_atomically(path, text)
    return path
