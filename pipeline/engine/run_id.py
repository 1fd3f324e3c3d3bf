"""A run's identity."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..models.settings import label_of
from ..storage import digest
from ..text import flatten
from .settings import Budget

SEEDS = ("seed", "strategy.seed")  # of sampling
_STAGES_MODEL = re.compile(r"stages\.[^.]+\.name")


@dataclass(frozen=True)
class RunId:
    """Everything that decides a run's results, and nothing else.

    Attributes:
        labels: The short names of the model, the dataset and the strategy.
        shown: The params, where they do not follow from the definition.
    """

    labels: dict[str, str]
    definition: dict[str, Any]
    shown: dict[str, str] | None = None

    @cached_property
    def fingerprint(self) -> str:
        return digest([self.labels, self.definition])[:12]

    @cached_property
    def unseeded(self) -> str:
        """The same for runs that differ only in the seed of their sampling."""
        return digest([{key: self.params[key] for key in self.params if key not in SEEDS}, self.definition["digests"]])

    @cached_property
    def name(self) -> str:
        """Of its folder."""
        return "-".join([*map(as_file_name, self.labels.values()), self.fingerprint])

    @cached_property
    def params(self) -> dict[str, str]:
        """The definition as flat keys, spelled as on the command line."""
        if self.shown:
            return self.shown
        flat = flatten({key: value for key, value in self.definition.items() if key != "digests"})
        flat |= self.definition["digests"].get("files", {})
        # A short name goes to the outermost key that could have it, so that no setting hides another.
        names: dict[str, str] = {}
        for key in sorted(flat, key=lambda key: key.count(".")):
            short = _short_name(key)
            names[key] = re.sub(r"^strategy\.(?=voter\.)", "", key) if short in names.values() else short
        stages = {key.removesuffix(".name"): label_of(flat[key]) for key in flat if _STAGES_MODEL.fullmatch(key)}
        params = self.labels | stages | {names[key]: value for key, value in flat.items()}
        our_classes = [key for key in params if key.endswith("_target_") and params[key].startswith("thinkrun.")]
        return {key: value for key, value in params.items() if key not in our_classes}


def as_file_name(label: str) -> str:
    return re.sub(r"[^\w.]+", "-", label, flags=re.ASCII)[:40].strip("-.")


def _short_name(key: str) -> str:
    if key.startswith("strategy.") and (name := key.rpartition(".")[2]) in Budget.model_fields:
        return f"budget.{name}"
    return re.sub(r"^strategy\.(?:\w+\.)*?(?=(?:sandbox|switch)\.)", "", key)
