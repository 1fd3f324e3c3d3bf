"""Instances whose ten ratings tell the right route, or do not."""

import numpy as np

from thinkrun.pipeline.analysis.switch_fit import Observation
from thinkrun.pipeline.analysis.switch_study import Plan, Study

TIES = 3  # for each decisive instance, about as in the PIPS paper


def _ratings(draw, kind, side):
    if kind == "all tell":
        # They lean low, as the prompt asks, and share part of their error. The best rule is right 89% of the time.
        return 0.4 + 0.13 * side + draw.normal(0, 0.1) + draw.normal(0, 0.1, 10)
    ratings = draw.random(10)
    if kind == "one tells":
        # Not the last, which the zero-shot rule reads. The best rule is right 91% of the time.
        ratings[2] = 0.5 + 0.2 * side + draw.normal(0, 0.15)
    return ratings


def simulated(draw, kind, decisive, code_wins=0.5):
    """`kind` is `noise`, `all tell` or `one tells`."""
    sides = [1 if draw.random() < code_wins else -1 for _ in range(decisive)] + [0] * TIES * decisive
    return [
        Observation(
            "d",
            key := str(draw.random()),
            key,
            tuple(_ratings(draw, kind, side).clip(0, 1).round(2)),
            side < 1,
            side > -1,
        )
        for side in sides
    ]


def simulated_study(seed, kind, fitted, tested=0, code_wins=0.5, **plan):
    """On so many decisive instances. With none `tested`, it is cross-fitted in five folds."""
    draw = np.random.default_rng(seed)
    calibration, test = (simulated(draw, kind, count, code_wins) for count in (fitted, tested))
    return Study(calibration, test or calibration, Plan(folds=None if test else 5, **plan))
