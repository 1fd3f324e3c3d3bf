"""Finds the config files to merge for a set of choices, such as `model=tiny` and `strategy=pot`.

Hydra calls this the defaults list, and is slow to make one. A sweep has far more combinations of choices than it has
choices, so Hydra is asked about each choice alone, and its answers are combined wherever that gives the same list.
"""

import copy
import itertools
import pickle
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.defaults_list import DefaultsList, create_defaults_list
from hydra.core.default_element import GroupDefault, ResultDefault
from hydra.core.override_parser.types import Override
from hydra.errors import ConfigCompositionException

Choices = tuple[str, ...]  # overrides that each choose a file, such as ("model=tiny", "strategy=pot")


class FileList(NamedTuple):
    """The config files that a set of choices selects.

    Attributes:
        pickles: The content of each file, in the order of merging. Unpickling is the quickest way to get a copy.
        choices: The choice in each group, the defaults included.
        choosers: The paths of the files that make choices of their own, as an experiment does.
    """

    pickles: list[bytes]
    choices: dict[str, str | None]
    choosers: list[str | None]


class _Swap(NamedTuple):
    """An edit to a list of files: `pickles` takes the place of the slice from `start` to `end`."""

    start: int
    end: int
    pickles: list[bytes]


class FileLister:
    """Lists the files for each set of choices, and reads each file only once.

    Attributes:
        files_for: Returns the FileList for some choices. It is cached, so the result must not be changed.
    """

    def __init__(self, loader: ConfigLoaderImpl, repository: Any, parse: Callable[[str], Override]) -> None:
        self._loader = loader
        self._repository = repository
        self._parse = parse
        self._pickles: dict[tuple[str | None, str | None], bytes] = {}
        # For each set of groups, the first choices that were made in them. Later choices are compared with these.
        self._baselines: dict[tuple[str, ...], Choices] = {}
        self.files_for = cache(self._files_for)

    def _files_for(self, choices: Choices) -> FileList:
        groups = tuple(choice.partition("=")[0] for choice in choices)
        baseline = self._baselines.setdefault(groups, choices)
        variants = _one_change_at_a_time(baseline, choices)
        if len(variants) > 1:
            combined = _combine(self.files_for(baseline), [self.files_for(variant) for variant in variants])
            if combined is not None:
                return combined
        return self._ask_hydra(choices)

    def _ask_hydra(self, choices: Choices) -> FileList:
        defaults_list = self._defaults_list(choices)
        choosers = [default.config_path for default in defaults_list.defaults if self._makes_choices(default)]
        pickles = [self._pickled(default) for default in defaults_list.defaults]
        return FileList(
            pickles=[content for content in pickles if content],
            choices=defaults_list.overrides.known_choices,
            choosers=choosers,
        )

    def _defaults_list(self, choices: Choices) -> DefaultsList:
        overrides = [self._parse(choice) for choice in choices]
        try:
            return create_defaults_list(self._repository, "config", overrides, prepend_hydra=False, skip_missing=False)
        except ConfigCompositionException:
            # A file may choose among Hydra's own groups, as an experiment that names its launcher does.
            return create_defaults_list(self._repository, "config", overrides, prepend_hydra=True, skip_missing=False)

    def _makes_choices(self, default: ResultDefault) -> bool:
        entries = self._repository.load_config(default.config_path).defaults_list or ()
        return any(isinstance(entry, GroupDefault) for entry in entries)

    def _pickled(self, default: ResultDefault) -> bytes:
        """Returns the content of a file without Hydra's own settings, or no bytes if that leaves nothing."""
        key = (default.config_path, default.package)
        if key not in self._pickles:
            is_hydras = str(default.package).partition(".")[0] == "hydra" or default.config_path == "hydra/config"
            # Composing takes nodes from the files that it is given, so each file is read into a cache of its own.
            repository = copy.copy(self._repository)
            repository.cache = {}
            content = self._loader._compose_config_from_defaults_list([] if is_hydras else [default], repository)
            content.pop("hydra", None)
            self._pickles[key] = pickle.dumps(content) if content else b""
        return self._pickles[key]


def _one_change_at_a_time(baseline: Choices, choices: Choices) -> list[Choices]:
    """Returns a variant of the baseline for each choice that differs from it, with only that choice changed."""
    variants = []
    for position, choice in enumerate(choices):
        if choice != baseline[position]:
            variants.append((*baseline[:position], choice, *baseline[position + 1 :]))
    return variants


def _combine(baseline: FileList, variants: Sequence[FileList]) -> FileList | None:
    """Returns the baseline with the changes of all its variants, or None if they may affect each other.

    Most choices only swap their own files, and then they cannot.
    """
    choices = dict(baseline.choices)
    for variant in variants:
        changed_choices = variant.choices.items() - baseline.choices.items()
        # A file that makes choices of its own may reach beyond its group.
        if len(changed_choices) != 1 or variant.choosers != baseline.choosers:
            return None
        choices.update(changed_choices)

    swaps = sorted(_swap_between(baseline.pickles, variant.pickles) for variant in variants)
    for earlier, later in itertools.pairwise(swaps):
        if earlier.start == later.start or earlier.end > later.start:
            return None

    pickles = list(baseline.pickles)
    # The last swap is made first, so that the positions of the others still hold.
    for swap in reversed(swaps):
        pickles[swap.start : swap.end] = swap.pickles
    return FileList(pickles, choices, baseline.choosers)


def _swap_between(old: list[bytes], new: list[bytes]) -> _Swap:
    """Returns the edit that turns `old` into `new`, and leaves alone what they share at either end."""
    start = _common_prefix_length(old, new)
    shared_at_end = _common_prefix_length(old[start:][::-1], new[start:][::-1])
    return _Swap(start, len(old) - shared_at_end, new[start : len(new) - shared_at_end])


def _common_prefix_length(first: list[bytes], second: list[bytes]) -> int:
    shorter = min(len(first), len(second))
    for position in range(shorter):
        if first[position] != second[position]:
            return position
    return shorter
