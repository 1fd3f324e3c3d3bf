"""One cell of a sweep: everything needed to run it, built and checked."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import dspy

from ..grading import Grader
from ..models.client import Client
from ..models.settings import ModelSettings
from ..storage import digest
from ..store.journal import Row
from ..store.layout import EDITION
from ..tasks import Instance
from .settings import Budget, Settings, Split
from .worker import Worker

NO_MODEL = "no-model"


@dataclass(frozen=True)
class Cell:
    """A run to be made or resumed.

    Attributes:
        instances: Those to score, in order, after `split` and `limit`.
        labels: The short names of the model, the dataset and the strategy.
        swept: The overrides that tell this cell from the others of its sweep.
        definition: Everything that decides the results, and nothing else.
        containment: The sandbox's level, if the strategy runs programs.
        fit_instances: Those that the strategy learns from first, if it learns.
        choices: The names of the config files that were chosen.
        began: When the command began. A provisional row from before then is tried again.
    """

    settings: Settings
    strategy: dspy.Module
    grader: Grader
    instances: list[Instance]
    labels: dict[str, str]
    swept: dict[str, str]
    definition: dict[str, Any]
    containment: str | None
    fit_instances: list[Instance] = field(default_factory=list)
    config_dir: Path | None = None
    choices: dict[str, str] = field(default_factory=dict)
    began: float = field(default_factory=time.time)
    edition: int = EDITION

    def worker(self, client: Client) -> Callable[[int, Instance], Row | None]:
        return Worker(self.strategy, self.grader, self.settings, client)

    @property
    def called_model(self) -> ModelSettings:
        return self.settings.model

    @cached_property
    def fingerprint(self) -> str:
        return digest([self.labels, self.definition])[:12]

    @property
    def folder(self) -> Path:
        name = "-".join(
            re.sub(r"[^\w.]+", "-", label, flags=re.ASCII)[:40].strip("-.") for label in self.labels.values()
        )
        return self.settings.output_dir / "runs" / f"{name}-{self.fingerprint}"

    def folders_of_other_splits(self) -> list[Path]:
        """Of the runs that differ in nothing else. What learns is scored on one split only."""
        others = [split for split in get_args(Split) if split != self.settings.split and not self.fit_instances]
        return [replace(self, definition={**self.definition, "split": split}).folder for split in others]

    @property
    def title(self) -> str:
        shown = [value if key in self.labels else f"{key}={value}" for key, value in self.swept.items()]
        return " ".join(shown or self.labels.values())

    def params(self) -> dict[str, str]:
        """The definition as flat keys, spelled as on the command line."""
        flat = flatten({key: value for key, value in self.definition.items() if key != "digests"})
        flat |= self.definition["digests"].get("files", {})
        params = dict(self.labels)
        # A short name goes to the outermost key that could have it, so that no setting hides another.
        names: dict[str, str] = {}
        for key in sorted(flat, key=lambda key: key.count(".")):
            short = _short_name(key)
            names[key] = re.sub(r"^strategy\.(?=voter\.)", "", key) if short in names.values() else short
        params |= {names[key]: value for key, value in flat.items()}
        return {key: value for key, value in params.items() if not value.startswith("thinkrun.")}


def _short_name(key: str) -> str:
    if key.startswith("strategy.") and (name := key.rpartition(".")[2]) in Budget.model_fields:
        return f"budget.{name}"
    return re.sub(r"^strategy\.(?:\w+\.)*?(?=(?:sandbox|switch)\.)", "", key)


def widest_by_run(cells: Sequence[Cell]) -> dict[Path, Cell]:
    """Cells that differ only in `limit` or in an unused setting are one run, for which the widest stands."""
    return {cell.folder: cell for cell in sorted(cells, key=lambda cell: len(cell.instances))}


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = str(value).lower() if isinstance(value, bool) else str(value)
    return flat
