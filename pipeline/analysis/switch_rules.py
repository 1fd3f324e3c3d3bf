"""Measures a rule for routing between text and code: its score, its cost, and how well its forecasts are calibrated."""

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
    """A figure with its 95% interval, if it has one."""

    value: float
    interval: tuple[float, float] | None

    @classmethod
    def of(cls, values: Sequence[float], sources: Sequence[Observation] = ()) -> "Estimate | None":
        """Returns the mean of the values with the interval of `mean_interval`, or None if there are none.

        `sources` has each value's instance, so that repeats of a question count as one.
        """
        if not values:
            return None
        groups = clusters_in(sources) if sources else None
        return cls(statistics.fmean(values), mean_interval(values, groups))


@dataclass(frozen=True)
class Rule:
    """A way to route the test instances.

    Attributes:
        probabilities: The probability that it gives to code on each instance. None routes to text.
        threshold: The probability above which code is taken. A rule that makes no forecast has None, and gives only
            the probabilities 0 and 1.
        overhead: Gives what it pays on an instance besides the route that answers.
    """

    name: str
    observations: Sequence[Observation]
    probabilities: Sequence[float | None]
    threshold: float | None = None
    overhead: Callable[[Observation], float] = lambda observation: 0

    def routes(self) -> list[tuple[Observation, bool]]:
        """Returns each instance, and whether it goes to code."""
        threshold = self.threshold or 0
        pairs = zip(self.observations, self.probabilities, strict=True)
        return [(observation, (probability or 0) > threshold) for observation, probability in pairs]

    def outcomes(self) -> list[float]:
        """Returns the score of each instance on the route that it takes."""
        return [observation.code if by_code else observation.text for observation, by_code in self.routes()]

    def score(self) -> float:
        return statistics.fmean(self.outcomes())

    def share(self) -> float:
        """Returns the share of the instances that go to code."""
        return statistics.fmean(by_code for _, by_code in self.routes())

    def cost(self) -> float:
        """Returns the mean cost of an instance."""
        costs = []
        for observation, by_code in self.routes():
            route_cost = observation.costs.code if by_code else observation.costs.text
            costs.append(self.overhead(observation) + route_cost)
        return statistics.fmean(costs)

    def gaps_to(self, other: "Rule") -> list[float]:
        """Returns this rule's score less the other's, on each instance."""
        return [ours - theirs for ours, theirs in zip(self.outcomes(), other.outcomes(), strict=True)]

    def by_dataset(self) -> dict[str, float]:
        """Returns the score on each dataset, in the order of their names."""
        outcomes: dict[str, list[float]] = {}
        for observation, outcome in zip(self.observations, self.outcomes(), strict=True):
            outcomes.setdefault(observation.dataset, []).append(outcome)
        return {dataset: statistics.fmean(outcomes[dataset]) for dataset in sorted(outcomes)}

    def right_when_decisive(self) -> list[float]:
        """Returns, for each decisive instance, 1 if it takes the better route and else 0."""
        hits = []
        for observation, outcome in zip(self.observations, self.outcomes(), strict=True):
            if observation.decisive:
                hits.append(float(outcome == max(observation.text, observation.code)))
        return hits

    def forecasts(self) -> list[tuple[float, bool]]:
        """Returns, for each decisive instance that has a forecast, its probability and whether code won."""
        return [(probability, observation.code_wins) for observation, probability in self._decisive_forecasts()]

    def brier(self) -> Estimate | None:
        """Returns the Brier score, which is the mean squared error of the forecasts."""
        squared_errors = [(probability - code_wins) ** 2 for probability, code_wins in self.forecasts()]
        sources = [observation for observation, _ in self._decisive_forecasts()]
        return Estimate.of(squared_errors, sources)

    @cached_property
    def calibration_error(self) -> Estimate | None:
        """The expected calibration error (ECE) over ten bins of equal width, with a bootstrap interval."""
        forecasts = self.forecasts()
        if not forecasts:
            return None
        bins = np.array([_bin(probability) for probability, _ in forecasts])
        gaps = np.array([probability - code_wins for probability, code_wins in forecasts])
        observed = _weighted_gap_by_bin(bins, gaps)
        error = float(np.abs(observed).sum())
        # A sum of absolute values is biased upward, so the margin bounds how far the bins can move instead.
        distances = []
        for rows in np.random.default_rng(0).integers(len(gaps), size=(_RESAMPLES, len(gaps))):
            resampled = _weighted_gap_by_bin(bins[rows], gaps[rows])
            distances.append(np.abs(resampled - observed).sum())
        margin = float(np.quantile(distances, 0.95))
        return Estimate(error, (max(0.0, error - margin), min(1.0, error + margin)))

    def reliability(self) -> list[tuple[float, Estimate]]:
        """Returns a reliability diagram: for each bin that is used, its mean probability and how often code won."""
        points = []
        for forecasts in grouped(sorted(self.forecasts()), lambda forecast: _bin(forecast[0])).values():
            mean_probability = statistics.fmean(probability for probability, _ in forecasts)
            if win_rate := Estimate.of([float(code_wins) for _, code_wins in forecasts]):
                points.append((mean_probability, win_rate))
        return points

    def _decisive_forecasts(self) -> list[tuple[Observation, float]]:
        pairs = []
        for observation, probability in zip(self.observations, self.probabilities, strict=True):
            if observation.decisive and probability is not None:
                pairs.append((observation, probability))
        return pairs


def _bin(probability: float) -> int:
    return min(int(probability * _BINS), _BINS - 1)


def _weighted_gap_by_bin(bins: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Returns each bin's mean gap between forecast and outcome, times the bin's share of the forecasts."""
    return np.bincount(bins, weights=gaps, minlength=_BINS) / len(gaps)
