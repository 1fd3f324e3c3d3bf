"""Ways to route, and what each scores and costs on the test instances."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..grouping import grouped
from .intervals import mean_interval
from .switch_fit import Observation, clusters_in

_BINS = 10
_RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None

    @classmethod
    def of(cls, values: Sequence[float], sources: Sequence[Observation] = ()) -> "Estimate | None":
        """`sources` has each value's instance, so that repeats of a question count as one."""
        groups = clusters_in(sources) or None
        return cls(statistics.fmean(values), mean_interval(values, groups)) if values else None


@dataclass(frozen=True)
class Rule:
    """A way to route, as the probability that it gives to code on each test instance. None routes to text.

    Attributes:
        threshold: Above which code is taken. A rule that makes no forecast has None, and gives only 0 and 1.
        overhead: What it pays on an instance besides the route that answers.
    """

    name: str
    observations: Sequence[Observation]
    probabilities: Sequence[float | None]
    threshold: float | None = None
    overhead: Callable[[Observation], float] = lambda seen: 0

    def routes(self) -> list[tuple[Observation, bool]]:
        """Each instance, and whether it goes to code."""
        pairs = zip(self.observations, self.probabilities, strict=True)
        return [(seen, (probability or 0) > (self.threshold or 0)) for seen, probability in pairs]

    def outcomes(self) -> list[float]:
        return [seen.code if by_code else seen.text for seen, by_code in self.routes()]

    def score(self) -> float:
        return statistics.fmean(self.outcomes())

    def share(self) -> float:
        """Of the instances, that which goes to code."""
        return statistics.fmean(by_code for _, by_code in self.routes())

    def cost(self) -> float:
        """For one instance."""
        return statistics.fmean(
            self.overhead(seen) + (seen.costs.code if by_code else seen.costs.text) for seen, by_code in self.routes()
        )

    def gaps_to(self, other: "Rule") -> list[float]:
        return [ours - theirs for ours, theirs in zip(self.outcomes(), other.outcomes(), strict=True)]

    def by_dataset(self) -> dict[str, float]:
        parts = grouped(zip(self.observations, self.outcomes(), strict=True), lambda pair: pair[0].dataset)
        return {dataset: statistics.fmean(outcome for _, outcome in parts[dataset]) for dataset in sorted(parts)}

    def right_when_decisive(self) -> list[float]:
        pairs = zip(self.observations, self.outcomes(), strict=True)
        return [float(outcome == max(seen.text, seen.code)) for seen, outcome in pairs if seen.decisive]

    def forecasts(self) -> list[tuple[float, bool]]:
        """On decisive instances: the probability, and whether code was the right route."""
        pairs = zip(self.observations, self.probabilities, strict=True)
        return [(p, seen.code > seen.text) for seen, p in pairs if seen.decisive and p is not None]

    def brier(self) -> Estimate | None:
        pairs = zip(self.observations, self.probabilities, strict=True)
        sources = [seen for seen, probability in pairs if seen.decisive and probability is not None]
        return Estimate.of([(probability - won) ** 2 for probability, won in self.forecasts()], sources)

    @cached_property
    def calibration_error(self) -> Estimate | None:
        """The expected calibration error over ten bins, with a bootstrap interval."""
        if not (forecasts := self.forecasts()):
            return None
        bins = np.array([_bin(probability) for probability, _ in forecasts])
        gaps = np.array([probability - won for probability, won in forecasts])
        draws = np.random.default_rng(0).integers(len(gaps), size=(_RESAMPLES, len(gaps)))
        sums, *resampled = (np.bincount(bins[rows], gaps[rows], _BINS) / len(gaps) for rows in (slice(None), *draws))
        # A sum of absolute values is biased upward, so the margin bounds how far the bins can move instead.
        margin = float(np.quantile([np.abs(other - sums).sum() for other in resampled], 0.95))
        error = float(np.abs(sums).sum())
        return Estimate(error, (max(0.0, error - margin), min(1.0, error + margin)))

    def reliability(self) -> list[tuple[float, Estimate]]:
        """For each bin that is used: its mean probability, and how often code was right."""
        return [
            (statistics.fmean(probability for probability, _ in members), share)
            for members in grouped(sorted(self.forecasts()), lambda forecast: _bin(forecast[0])).values()
            if (share := Estimate.of([float(won) for _, won in members]))
        ]


def _bin(probability: float) -> int:
    return min(int(probability * _BINS), _BINS - 1)
