"""What a command or a Python call asks for, as Hydra's overrides and the objects that no override can spell."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import dspy
from hydra.core.override_parser.types import Quote, QuotedString

from ..errors import InputError
from ..grading import Grader
from ..records import Instance
from ..tasks import World
from .groups import GROUPS, checked_config_dir

_KEYS_THAT_TAKE_OBJECTS = ("strategy", "dataset", "dataset.grader")
_KEYS_THAT_CHOOSE_FILES = (*GROUPS, "voter")


@dataclass(frozen=True)
class NamedObject:
    """A strategy, a dataset or a grader that was given as an object, with the name that tables show for it."""

    name: str
    value: Any


@dataclass(frozen=True)
class Keys:
    """The keys of one command or Python call.

    Attributes:
        overrides: Texts such as `strategy=cot,pot`. An object appears in them as a placeholder.
        multirun: Whether a key may have several values, as with `-m`.
        config_dir: The user's own folder of config files, if any.
        objects: The object that each placeholder stands for.
    """

    overrides: list[str]
    multirun: bool = True
    config_dir: Path | None = None
    objects: dict[str, NamedObject] = field(default_factory=dict)

    @classmethod
    def of(cls, config: "Config", keys: Mapping[str, Any], config_dir: str | Path | None = None) -> "Keys":
        """Reads the arguments of a Python call such as `sweep`. `keys` are its keyword arguments, which come last."""
        if isinstance(config, Keys):
            return config
        overrides: list[str] = []
        if isinstance(config, Mapping):
            keys = {**config, **keys}
        elif isinstance(config, str):
            overrides = [config]
        else:
            overrides = list(config)
        if not all(isinstance(override, str) for override in overrides):
            raise InputError('Give keys as a list such as ["limit=100"], or as a mapping such as {"limit": 100}.')
        result = cls(overrides, multirun=True, config_dir=checked_config_dir(config_dir))
        for key, value in _dotted_items(keys):
            result._add_override(key, value)
        return result

    def _add_override(self, key: str, value: Any) -> None:
        values = _values_to_sweep(key, value)
        if not values:
            raise InputError(f"{key} is an empty list. Give it a value, or leave it out.")
        spellings = []
        for item in values:
            if key in _KEYS_THAT_TAKE_OBJECTS and (isinstance(item, NamedObject) or _is_object(item)):
                spellings.append(self._add_object(item))
            elif key in _KEYS_THAT_CHOOSE_FILES and isinstance(item, str):
                spellings.append(item)
            else:
                spellings.append(spell_value(key, item))
        self.overrides.append(f"{key}={','.join(spellings)}")

    def _add_object(self, value: Any) -> str:
        """Keeps an object, and returns the placeholder that stands for it in an override."""
        if not isinstance(value, NamedObject):
            name = "instances" if isinstance(value, Sequence) else type(value).__name__
            value = NamedObject(name, value)
        placeholder = f"_object_{len(self.objects)}"
        self.objects[placeholder] = value
        return placeholder


Config = Sequence[str] | Mapping[str, Any] | Keys


def _is_object(value: Any) -> bool:
    """Returns whether the value is a strategy, a grader, a world or a list of instances."""
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], Instance)
    return isinstance(value, dspy.Module | Grader | World)


def _dotted_items(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yields the values of nested mappings under keys such as `model.name`.

    A mapping that holds an object is one value: its keys are the names of the objects.
    """
    for key, value in tree.items():
        if isinstance(value, Mapping) and not any(map(_is_object, value.values())):
            yield from _dotted_items(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _values_to_sweep(key: str, value: Any) -> list[Any]:
    """Returns the items of a list, a range, an array or a mapping of named objects. Anything else is one value."""
    if isinstance(value, Mapping):
        return [NamedObject(str(name), item) if _is_object(item) else item for name, item in value.items()]
    value = _from_array(value)
    if not isinstance(value, list | range):
        return [value]
    is_one_dataset = _is_object(value)
    is_one_set_of_ids = key == "ids" and bool(value)
    if is_one_dataset or is_one_set_of_ids:
        return [value]
    return list(value)


def _from_array(value: Any) -> Any:
    """Returns a value of NumPy or pandas as a Python list or scalar, and any other value as it is."""
    return value.tolist() if hasattr(value, "tolist") else value


def spell_value(key: str, value: Any) -> str:
    """Returns a value in Hydra's override syntax. Text stays text: Hydra neither splits nor interpolates it."""
    match _from_array(value):
        case None:
            return "null"
        case bool() | int() | float() as scalar:
            return str(scalar).lower()
        case str() | Path():
            # Puts a backslash before each `${`, and doubles the backslashes that were there.
            escaped = re.sub(r"(\\*)\$\{", r"\1\1\\${", str(value))
            return QuotedString(escaped, Quote.single).with_quotes()
        case list() | tuple() | range() as items:
            return f"[{','.join(spell_value(key, item) for item in items)}]"
    raise InputError(
        f"{key} cannot be a {type(value).__name__}. Only these take objects: strategy, a dspy.Module such as CoT(); "
        "dataset, a list of Instance; and dataset.grader, a Grader."
    )
