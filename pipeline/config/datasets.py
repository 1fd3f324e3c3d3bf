"""Loading the dataset of each cell, once for all the cells that share it."""

import inspect
from typing import Any

from ..errors import InputError
from ..records import Instance
from ..storage import digest
from ..tasks.selection import kept_where, select
from .checks import checked_instances, warn_of_two_golds
from .compose import CellConfig
from .identity import instances_digest
from .retired import as_loaded
from .targets import instantiate, target_of

NOT_FOR_LOADERS = ("name", "grader", "tolerance", "tag_algorithmic", "margin", "where")
_IF_ASKED_FOR = ("margin", "where")


class Datasets:
    def __init__(self) -> None:
        self._loaded: dict[object, tuple[list[Instance], str] | InputError] = {}
        self._orders: dict[tuple[object, str, int, float], list[Instance]] = {}

    def all_instances(self, config: CellConfig) -> tuple[list[Instance], str]:
        """All its instances, and their digest."""
        given, where = config.objects.get("dataset"), config.settings.dataset.get("where") or {}
        loader = {} if given else _loader(as_loaded(config.settings.dataset))
        if (key := digest([id(given), loader, where])) not in self._loaded:
            try:
                instances = checked_instances(given or instantiate(loader, "dataset"))
                instances = instances if "where" in loader else kept_where(instances, where, _tag)
                warn_of_two_golds(instances)
                self._loaded[key] = instances, instances_digest(instances)
            except InputError as error:
                self._loaded[key] = error
        if isinstance(loaded := self._loaded[key], InputError):
            raise loaded
        return loaded

    def ordered(self, config: CellConfig, split: str) -> list[Instance]:
        instances, seed, share = self.all_instances(config)[0], config.settings.data_seed, config.settings.fit.share
        if (order := (id(instances), split, seed, share)) not in self._orders:
            self._orders[order] = select(instances, split, seed, share)
        return self._orders[order]


def _loader(dataset: dict[str, Any]) -> dict[str, Any]:
    """The reader of tables filters its own rows, since those that are left out need not be readable."""
    given = [name for name in _IF_ASKED_FOR if dataset.get(name) and "_target_" in dataset]
    asked = [name for name in given if name in inspect.signature(target_of(dataset)).parameters]
    return {name: value for name, value in dataset.items() if name not in NOT_FOR_LOADERS or name in asked}


def _tag(instance: Instance, name: str) -> str | None:
    tags = {"id": instance.id} | {tag.casefold(): value for tag, value in instance.tags.items()}
    return tags.get(name)
