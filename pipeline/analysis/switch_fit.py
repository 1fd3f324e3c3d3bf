"""Fitting the switch on instances where exactly one route is right, and judging it on others."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from thinkrun.modules.pips.fitted import FittedSwitch

from .clusters import clusters
from .intervals import mean_interval

MIN_DECISIVE = 10
_BINS = 10
_RESAMPLES = 2000


class CannotFitError(Exception):
    """The message says why, and what would help."""


@dataclass(frozen=True)
class Observation:
    """One instance: the switch's scores (None if unreadable), and what each route scored."""

    dataset: str
    id: str
    key: str
    scores: tuple[float, ...] | None
    text: float
    code: float
    group: str | None = None

    @property
    def decisive(self) -> bool:
        return self.text != self.code


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None
    n: int

    @classmethod
    def of(cls, values: Sequence[float], sources: Sequence[Observation] = ()) -> "Estimate | None":
        """`sources` has each value's instance, so that repeats of a question count as one."""
        groups = clusters((seen.key, seen.group) for seen in sources) or None
        return cls(statistics.fmean(values), mean_interval(values, groups), len(values)) if values else None


def fit_switch(observations: Sequence[Observation], criteria: Sequence[str], model: str) -> FittedSwitch:
    usable = [seen for seen in observations if seen.decisive and seen.scores]
    code_wins = [seen.code > seen.text for seen in usable]
    if len(usable) < MIN_DECISIVE:
        unreadable = sum(seen.scores is None for seen in observations)
        raise CannotFitError(
            f"Only {len(usable)} of {len(observations)} calibration instances are decisive (exactly one route is "
            f"right) and have readable scores ({unreadable} have none). A fit needs {MIN_DECISIVE}: add data, or raise "
            "fit.limit."
        )
    if len(set(code_wins)) == 1:
        route = "code" if code_wins[0] else "text"
        raise CannotFitError(
            f"The {route} route won all {len(usable)} decisive calibration instances, so there is only one class to "
            f"learn from. Use switch.rule=always_{route}, or add data of other kinds."
        )
    regression = LogisticRegression().fit([seen.scores for seen in usable], code_wins)
    learned_from: dict[str, dict[str, str]] = {}
    for seen in observations:
        learned_from.setdefault(seen.dataset, {})[seen.id] = seen.key
    return FittedSwitch(
        model=model,
        criteria=list(criteria),
        weights=regression.coef_[0].tolist(),
        intercept=float(regression.intercept_[0]),
        learned_from=learned_from,
    )


@dataclass(frozen=True)
class Rule:
    """A way to route, as the probability that it gives to code on each test instance. None routes to text."""

    name: str
    observations: Sequence[Observation]
    probabilities: Sequence[float | None]

    def outcomes(self) -> list[float]:
        pairs = zip(self.observations, self.probabilities, strict=True)
        return [seen.code if (probability or 0) > 0.5 else seen.text for seen, probability in pairs]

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
        return Estimate(error, (max(0.0, error - margin), min(1.0, error + margin)), len(gaps))

    def reliability(self) -> list[tuple[float, Estimate]]:
        """For each bin that is used: its mean probability, and how often code was right."""
        bins: dict[int, list[tuple[float, bool]]] = {}
        for forecast in sorted(self.forecasts()):
            bins.setdefault(_bin(forecast[0]), []).append(forecast)
        return [
            (statistics.fmean(probability for probability, _ in members), share)
            for members in bins.values()
            if (share := Estimate.of([float(won) for _, won in members]))
        ]


def _bin(probability: float) -> int:
    return min(int(probability * _BINS), _BINS - 1)


def rules_for(test: Sequence[Observation], switch: FittedSwitch | None) -> list[Rule]:
    probabilities: dict[str, Sequence[float | None]] = {
        "always_text": [0.0] * len(test),
        "always_code": [1.0] * len(test),
        "zero_shot": [seen.scores[-1] if seen.scores else None for seen in test],
    }
    if switch:
        probabilities["fitted"] = [switch.probability(seen.scores) if seen.scores else None for seen in test]
    probabilities["oracle"] = [float(seen.code > seen.text) for seen in test]
    return [Rule(name, test, values) for name, values in probabilities.items()]


def leave_one_out(calibration: Sequence[Observation], test: Sequence[Observation], criteria: Sequence[str]) -> Rule:
    """Each dataset is routed by a switch that was fitted on the others alone."""
    switches = {}
    for dataset in dict.fromkeys(seen.dataset for seen in test):
        try:
            switches[dataset] = fit_switch([seen for seen in calibration if seen.dataset != dataset], criteria, "")
        except CannotFitError as error:
            raise CannotFitError(f"Without {dataset}: {error}") from error
    return Rule(
        "leave_one_out",
        test,
        [switches[seen.dataset].probability(seen.scores) if seen.scores else None for seen in test],
    )
