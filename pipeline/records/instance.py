"""One row of a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    # Reading results should not load DSPy.
    from thinkrun.modules import Problem

CALIBRATION_SHARE = 0.2  # unless fit.share says otherwise


@dataclass(frozen=True)
class Instance:
    """One row of a dataset.

    Attributes:
        id: Unique within its dataset.
        problem: What a strategy is given.
        gold: The right answer; for a puzzle with many, one of them.
        tags: What scores are broken down by, and what the order is balanced over.
        alternatives: Other answers that the dataset also accepts.
        group: Instances of one group fall in one split. By default, those with the same question do.
        split: The dataset's own choice of split, in place of the hash.
        unstored: The names of tags that may be private. They are left out of results, reports and MLflow.
    """

    id: str
    problem: "Problem"
    gold: str
    tags: Mapping[str, str] = field(default_factory=dict)
    alternatives: tuple[str, ...] = ()
    group: str | None = None
    split: Literal["calibration", "test"] | None = None
    unstored: frozenset[str] = frozenset()

    @property
    def stored_tags(self) -> dict[str, str]:
        """The tags that go with its results."""
        return {name: value for name, value in self.tags.items() if name not in self.unstored}

    @property
    def golds(self) -> tuple[str, ...]:
        """The gold answer and its alternatives."""
        return self.gold, *self.alternatives

    @property
    def cluster(self) -> str:
        """Its group, or else its question. Intervals and tests allow for the dependence within a cluster."""
        return self.group or self.problem.key
