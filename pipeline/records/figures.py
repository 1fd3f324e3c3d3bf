"""The figures of a run. `figures/compute.py` works them out from its results."""

from .base import Record
from .usage import PricedUsage

Interval = tuple[float, float]


class Scored(Record):
    """The mean of `n` scores, with its 95% interval."""

    n: int = 0
    score: float | None = None
    interval: Interval | None = None


class Unsure(Record):
    """The grades that the rules were unsure of.

    Attributes:
        n: How many of them nothing has settled.
        low: The score if those were all wrong.
        high: The score if those were all right.
        kinds: How many of those there are of each kind.
        judged: How many a judge has settled.
        overruled: How many the judge has changed.
    """

    n: int
    low: float
    high: float
    kinds: dict[str, int]
    judged: int
    overruled: int

    def __str__(self) -> str:
        return f"{self.n} ({self.low:.3f} to {self.high:.3f})" if self.n else "0"


class FitFigures(PricedUsage):
    """What learning from `n` calibration instances used, and its cost for each of the instances that were scored."""

    n: int
    amortised_cost: float | None
    amortised_over: int
    cut_short: int = 0


class PolicyVersion(Record):
    """The scores of one version of an IPP policy. The version that is `kept` is the run's."""

    train_score: float
    train_failures: int
    test_score: float
    test_interval: Interval | None
    n: int
    kept: bool


class Figures(PricedUsage, Scored):
    """Everything that is measured of a run, or of its repeats together. The defaults stand for no instance yet.

    Each field is a key of summary.json, and docs/formats.md says what it means. Each needs a default, so that a summary
    which lacks it can be read.
    """

    complete: bool = False
    errors: int = 0
    range: Interval | None = None
    paid: float | None = 0.0
    paid_unconfirmed: float = 0.0
    failures: dict[str, int] = {}
    unsure: Unsure | None = None
    without_code: int = 0
    saw_part: int = 0
    provisional: int = 0
    metrics: dict[str, float] = {}
    programs: dict[str, int | float] = {}
    gains: dict[str, float] = {}
    routes: dict[str, float] = {}
    harmonic_mean: float | None = None
    fit: FitFigures | None = None
    versions: list[PolicyVersion] = []
    by_stage: dict[str, PricedUsage] = {}
    by_tag: dict[str, dict[str, Scored]] = {}

    @property
    def ends(self) -> dict[str, float | None]:
        """The score if every error were wrong, and if every error were right, under their names in tables."""
        least, most = self.range or (self.score, self.score)
        return {"score_min": least, "score_max": most}
