"""When a switch is recommended. `python -m benchmarks.switches` makes these checks at full size."""

import statistics
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.support.project import needs_data
from tests.support.recorded_verdicts import paired_observations
from tests.support.simulated_ratings import simulated, simulated_study
from thinkrun.pipeline.analysis.paired import instances_to_show, paired_test
from thinkrun.pipeline.analysis.switch_study import Plan, Study

SEEDS = range(20)


@pytest.mark.slow
def test_noise_is_seldom_recommended_and_its_weights_are_not_told_from_zero():
    studies = [simulated_study(seed, "noise", 60, 240, (0.5, 0.7)[seed % 2]) for seed in SEEDS]
    assert statistics.fmean(study.helps for study in studies) <= 0.05
    intervals = [interval for study in studies for _, interval in study.fitted.estimates[:-1]]
    assert statistics.fmean(low < 0 < high for low, high in intervals) >= 0.95


@pytest.mark.slow
def test_a_telling_signal_is_recommended_and_better_calibrated_than_the_unfitted_rule():
    studies = [simulated_study(seed, ("all tell", "one tells")[seed % 2], 60, 240) for seed in SEEDS]
    better = [study.subject.calibration_error.value < study.zero_shot.calibration_error.value for study in studies]
    assert min(statistics.fmean(study.helps for study in studies), statistics.fmean(better)) >= 0.8
    assert all(study.fitted.estimates[2][1][0] > 0 for study in studies[1::2])


def test_the_papers_penalty_is_the_plain_fit_to_the_decisive_instances_and_is_less_well_calibrated():
    plain, chosen = (simulated_study(0, "one tells", 60, 240, penalty=penalty) for penalty in (1, None))
    decisive = [seen for seen in plain.calibration if seen.decisive]
    expected = LogisticRegression().fit([seen.scores for seen in decisive], [seen.code for seen in decisive])
    assert plain.switch("m", list("abcdefghij")).weights == pytest.approx(expected.coef_[0])
    assert chosen.subject.calibration_error.value < plain.subject.calibration_error.value


def test_a_fold_is_routed_by_a_switch_that_saw_neither_its_questions_nor_their_groups():
    seen = simulated(np.random.default_rng(0), "all tell", 40)
    seen = [replace(one, group=str(n // 2)) for n, one in enumerate(seen)]
    study = Study(seen, seen, plan := Plan(folds=4, penalty=0.1))
    switch = study.switch("m", list("abcdefghij"))
    assert (switch.seen(), len(switch.folds)) == (set(), 4)
    assert [switch.for_question(one.key).probability(one.scores) for one in seen] == study.subject.probabilities
    flipped = [replace(one, text=one.code, code=one.text) if one.group == "0" else one for one in seen]
    after = Study(flipped, flipped, plan).subject.probabilities
    assert (after[:2] == study.subject.probabilities[:2], after == study.subject.probabilities) == (True, False)


def test_the_data_that_is_asked_for_shows_the_gain_about_four_times_in_five():
    draw = np.random.default_rng(0)

    def gaps(count):
        return draw.choice([1, -1, 0], count, p=[0.1, 0.06, 0.84])

    needed = instances_to_show(0.04, gaps(5000), range(5000))
    assert 0.7 < statistics.fmean(paired_test(gaps(needed), range(needed))[0] <= 0.05 for _ in range(200)) < 0.9


@needs_data
@pytest.mark.parametrize(
    ("source", "model", "both", "only_text", "only_code"),
    [
        ("theoremqa", "GPT4", 137, 35, 63),
        ("theoremqa", "ChatGPT", 78, 42, 72),
        ("GSM8K", "code002", 362, 71, 107),
        ("GSM8K", "gpt-3.5-turbo", 453, 96, 46),
        ("GSM8K", "gpt4", 588, 19, 31),
        ("date", "code002", 115, 17, 31),
        ("date", "gpt-3.5-turbo", 107, 18, 28),
        ("date", "gpt4", 162, 2, 11),
        ("AQUA", "code002", 37, 17, 25),
        ("AQUA", "gpt-3.5-turbo", 39, 33, 22),
        ("AQUA", "gpt4", 75, 18, 16),
        ("xot", None, 442, 79, 66),
    ],
)
def test_the_fixed_rules_match_the_recorded_paired_outcomes(source, model, both, only_text, only_code):
    seen = paired_observations(source, model)
    totals = {rule.name: sum(rule.outcomes()) for rule in Study([], seen, Plan()).rules}
    assert totals["always_text"] == both + only_text
    assert totals["always_code"] == both + only_code <= totals.get("code_then_text", totals["always_code"])
    assert totals["oracle"] == both + only_text + only_code
