"""A problem together with what only the grader may see."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from thinkrun.modules import Problem


@dataclass(frozen=True)
class Instance:
    """One row of a dataset.

    Attributes:
        id: Unique within its dataset.
        gold: The right answer; for a puzzle with many, one of them.
        tags: What scores are broken down by, and what the order is balanced over.
        alternatives: Other answers that the dataset also accepts.
        group: Instances of one group fall in one split. By default, those with the same question do.
        split: The dataset's own choice of split, in place of the hash.
    """

    id: str
    problem: Problem
    gold: str
    tags: Mapping[str, str] = field(default_factory=dict)
    alternatives: tuple[str, ...] = ()
    group: str | None = None
    split: Literal["calibration", "test"] | None = None

    @property
    def cluster(self) -> str:
        """Scores within one cluster are not independent, which intervals and tests allow for."""
        return self.group or self.problem.key
