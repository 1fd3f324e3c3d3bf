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

_LIVE_KEYS = ("strategy", "dataset", "dataset.grader")


@dataclass(frozen=True)
class NamedObject:
    """A strategy, a dataset or a grader that was given as an object."""

    name: str
    value: Any


@dataclass(frozen=True)
class Keys:
    """In `overrides`, each object stands under its name in `live`."""

    overrides: list[str]
    multirun: bool = True
    config_dir: Path | None = None
    objects: dict[str, NamedObject] = field(default_factory=dict)

    @classmethod
    def of(cls, config: "Config", keys: Mapping[str, Any], config_dir: str | Path | None = None) -> "Keys":
        if isinstance(config, Keys):
            return config
        given = [] if isinstance(config, Mapping) else [config] if isinstance(config, str) else list(config)
        if not all(isinstance(override, str) for override in given):
            raise InputError('Give keys as a list such as ["limit=100"], or as a mapping such as {"limit": 100}.')
        made = cls(given, True, checked_config_dir(config_dir))
        for key, value in _flat({**config, **keys} if isinstance(config, Mapping) else keys):
            if not (axis := _axis(key, value)):
                raise InputError(f"{key} is an empty list. Give it a value, or leave it out.")
            made.overrides.append(f"{key}={','.join(made._spelled(key, item) for item in axis)}")
        return made

    def _spelled(self, key: str, value: Any) -> str:
        if key in _LIVE_KEYS and (isinstance(value, NamedObject) or _is_object(value)):
            name = "instances" if isinstance(value, Sequence) else type(value).__name__
            self.objects[stand_in := f"_live_{len(self.objects)}"] = (
                value if isinstance(value, NamedObject) else NamedObject(name, value)
            )
            return stand_in
        return value if isinstance(value, str) and key in (*GROUPS, "voter") else _spelled(key, value)


Config = Sequence[str] | Mapping[str, Any] | Keys


def _is_object(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], Instance)
    return isinstance(value, dspy.Module | Grader | World)


def _flat(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping) and not any(map(_is_object, value.values())):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _axis(key: str, value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [NamedObject(str(name), item) if _is_object(item) else item for name, item in value.items()]
    value = value.tolist() if hasattr(value, "tolist") else value
    is_axis = isinstance(value, list | range) and not _is_object(value) and (key != "ids" or not value)
    return list(value) if is_axis else [value]


def _spelled(key: str, value: Any) -> str:
    """Text stays text: Hydra neither splits nor interpolates it."""
    match value.tolist() if hasattr(value, "tolist") else value:
        case None:
            return "null"
        case bool() | int() | float() as plain:
            return str(plain).lower()
        case str() | Path():
            text = re.sub(r"(\\*)\$\{", r"\1\1\\${", str(value))
            return QuotedString(text, Quote.single).with_quotes()
        case list() | tuple() | range() as items:
            return f"[{','.join(_spelled(key, item) for item in items)}]"
    raise InputError(
        f"{key} cannot be a {type(value).__name__}. Only these take objects: strategy, a dspy.Module such as CoT(); "
        "dataset, a list of Instance; and dataset.grader, a Grader."
    )
