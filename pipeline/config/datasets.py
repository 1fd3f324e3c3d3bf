"""Loading the dataset of each cell, once for all the cells that share it."""

import inspect
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..records import Instance
from ..storage import digest
from ..tasks.selection import kept_where, select
from .checks import checked_instances, warn_of_conflicting_golds
from .compose import CellConfig
from .identity import instances_digest
from .targets import instantiate, target_of

# The keys under `dataset` that thinkrun itself uses, and does not pass to the dataset's `_target_`.
NOT_FOR_LOADERS = ("name", "grader", "tolerance", "tag_algorithmic", "margin", "where")
# A loader that has a parameter of one of these names is given it after all. The reader of tables applies `where`
# itself, so that a row which is filtered out need not be readable.
_FOR_LOADERS_THAT_TAKE_THEM = ("margin", "where")


class Datasets:
    """The datasets of one command. Each is loaded once, and a fault in one is raised for each cell that has it."""

    def __init__(self) -> None:
        self._loaded: dict[str, tuple[list[Instance], str] | InputError] = {}
        self._orders: dict[tuple[int, str, int, float], list[Instance]] = {}

    def all_instances(self, config: CellConfig) -> tuple[list[Instance], str]:
        """Returns the instances of both splits, and their digest."""
        given = config.objects.get("dataset")
        loader = {} if given else _loader(config.settings.dataset)
        where = config.settings.dataset.get("where") or {}
        key = digest([id(given), loader, where])
        if key not in self._loaded:
            try:
                self._loaded[key] = _load(given, loader, where)
            except InputError as error:
                self._loaded[key] = error
        loaded = self._loaded[key]
        if isinstance(loaded, InputError):
            raise loaded
        return loaded

    def ordered(self, config: CellConfig, split: str) -> list[Instance]:
        """Returns the instances of a split, in the order that `data_seed` gives them."""
        instances, _ = self.all_instances(config)
        seed = config.settings.data_seed
        share = config.settings.fit.share
        key = (id(instances), split, seed, share)
        if key not in self._orders:
            self._orders[key] = select(instances, split, seed, share)
        return self._orders[key]


def dataset_named_after(path: str | Path) -> str:
    """Returns the name that a file or folder gives its dataset, such as `sums` for data/sums.csv.gz."""
    return Path(str(path).removesuffix(".gz")).absolute().stem


def _load(given: Any, loader: dict[str, Any], where: dict[str, Any]) -> tuple[list[Instance], str]:
    """`given` is the list of instances or the world that was passed from Python, if any. Else the loader is called."""
    instances = checked_instances(given or instantiate(loader, "dataset"))
    if "where" not in loader:
        instances = kept_where(instances, where, _tag)
    warn_of_conflicting_golds(instances)
    return instances, instances_digest(instances)


def _loader(dataset: dict[str, Any]) -> dict[str, Any]:
    """Returns the dataset's `_target_`, with the keys that it is called with."""
    loader = {name: value for name, value in dataset.items() if name not in NOT_FOR_LOADERS}
    for name in _FOR_LOADERS_THAT_TAKE_THEM:
        if dataset.get(name) and "_target_" in dataset and name in inspect.signature(target_of(dataset)).parameters:
            loader[name] = dataset[name]
    return loader


def _tag(instance: Instance, name: str) -> str | None:
    tags = {"id": instance.id} | {tag.casefold(): value for tag, value in instance.tags.items()}
    return tags.get(name)
