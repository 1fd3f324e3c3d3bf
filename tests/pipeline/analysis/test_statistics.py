import random

import numpy as np
import pytest
from scipy import stats

from thinkrun.pipeline.analysis.aggregates import adjusted_harmonic_mean, average_ranks, normalized_scores
from thinkrun.pipeline.analysis.intervals import mean_interval
from thinkrun.pipeline.analysis.paired import compare, holm

# GPT-4o's scores in the steering paper (arXiv 2410.03524): a row for each task, and a column for each method.
STEERING = """37 38 100 100 100 33 84 100 99 91
17 23 5 11 88 18 18 63 33 66
65 44 71 76 79 73 54 46 66 71
24 71 100 100 100 24 89 95 98 93
69 57 30 68 21 64 50 59 65 34
37 30 37 1 12 33 37 21 23 25
43 52 40 32 50 44 42 49 50 50
90 88 64 72 65 88 76 80 86 81
96 86 79 91 78 96 94 74 77 88
89 91 79 83 82 87 82 87 94 82
98 95 94 99 91 97 98 97 96 99
78 80 82 83 81 78 79 78 81 79
76 73 68 74 73 74 73 70 77 72
89 87 84 88 91 89 89 89 86 90"""
TRIALS = 1000


def test_the_aggregates_reproduce_the_published_figures():
    assert adjusted_harmonic_mean([2 / 3, 0]) == pytest.approx(0.01971, abs=5e-6)
    columns = zip(*(map(int, line.split()) for line in STEERING.split("\n")), strict=True)
    scores = {method: {**dict(enumerate(column)), "unsolved": 0} for method, column in enumerate(columns)}
    assert [round(score, 1) for score in normalized_scores(scores).values()] == [
        80.7,
        80.1,
        80.6,
        80.5,
        84.6,
        79.5,
        83.7,
        85.8,
        88.2,
        87.0,
    ]


def test_a_method_that_was_not_run_ranks_last_or_is_left_out():
    by_model = [{"a": 3, "b": 3, "c": 5}, {"a": 1, "b": 2}]
    assert average_ranks(by_model, count_absence=True) == {"a": 2, "b": 1.5, "c": 2}
    assert average_ranks(by_model, count_absence=False)["c"] == 1


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.5]) == pytest.approx([0.04, 0.09, 0.09, 0.5])


def test_mcnemar_is_exact():
    paired = compare([1] * 9 + [-1] * 2 + [0] * 30, range(41))
    assert (paired.better, paired.worse, paired.p_value) == (9, 2, stats.binomtest(9, 11).pvalue)
    assert (compare([0] * 5, range(5)).interval, compare([0] * 5, range(5)).p_value) == (None, 1)


@pytest.mark.parametrize("count", [9, 40])
def test_sign_flips_agree_with_scipys(count):
    gaps = np.random.default_rng(0).normal(1, 3, count)
    theirs = stats.permutation_test((gaps,), np.sum, permutation_type="samples", n_resamples=5000, rng=0).pvalue
    assert compare(gaps, range(count)).p_value == pytest.approx(theirs, abs=0.02 if count > 9 else 1e-12)


def test_an_interval_leaves_out_zero_exactly_when_the_test_rejects_it():
    draw = random.Random(0)
    cases = [[1] * 4 + [0] * 20, [-1] * 6 + [0] * 20, [1] * 9 + [-1] * 2 + [0] * 30]
    cases += [draw.choices([1, 0, -1], [3, 6, 1], k=draw.randint(8, 60)) for _ in range(40)]
    cases += [[draw.gauss(0.6, 1) for _ in range(draw.randint(6, 12))] for _ in range(10)]
    for gaps in cases:
        paired = compare(gaps, range(len(gaps)))
        low, high = paired.interval
        assert (low <= paired.difference <= high, low <= 0 <= high) == (True, paired.p_value > 0.05), gaps
    assert compare([1, 1, 1, 0.5, 1], range(5)).interval is None


def scores_of(draw, kind):
    """Two strategies, the clusters of their instances, and the true mean of the first."""
    if kind == "a real gap":
        chance = draw.beta(2, 1, 100)
        return *(draw.random((2, 100)) < [chance, 0.85 * chance]).astype(float), list(range(100)), 2 / 3
    if kind == "questions":
        chance = draw.beta(2, 1, 100)
        return *(draw.random((2, 100)) < chance).astype(float), list(range(100)), 2 / 3
    if kind == "seeds":
        chance = draw.beta(2, 1, 60).repeat(3)
        return *(draw.random((2, 180)) < chance).astype(float), np.arange(60).repeat(3).tolist(), 2 / 3
    by_grid = draw.normal(1, 1, (2, 30)).repeat(8, axis=1)
    return *(by_grid + draw.normal(0, 0.5, (2, 240))), np.arange(30).repeat(8).tolist(), 1


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["questions", "seeds", "grids", "a real gap"])
def test_intervals_cover_and_equal_strategies_are_not_called_different(kind):
    draw, outcomes = np.random.default_rng(random.Random(kind).getrandbits(32)), []
    gap = 0.1 if kind == "a real gap" else 0
    for _ in range(TRIALS):
        first, second, clusters, truth = scores_of(draw, kind)
        low, high = mean_interval(first.tolist(), clusters)
        paired = compare(first - second, clusters)
        outcomes.append((low <= truth <= high, paired.interval[0] <= gap <= paired.interval[1], paired.p_value <= 0.05))
    score_coverage, gap_coverage, false_alarms = np.mean(outcomes, axis=0)
    print(kind, score_coverage, gap_coverage, false_alarms)
    assert score_coverage == pytest.approx(0.95, abs=0.02)
    # An exact test on right-or-wrong scores rejects less than 5%, and its interval covers as much more.
    assert 0.93 <= gap_coverage <= 0.985
    assert gap or false_alarms <= 0.05
