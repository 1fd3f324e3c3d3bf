from dataclasses import replace

import numpy as np
import pytest

from benchmarks.cascade_claims import Design, share_that_helps, simulated_answers
from thinkrun.pipeline.analysis.cascade_rules import Rule
from thinkrun.pipeline.analysis.cascade_search import FOLDS, Goal, Search
from thinkrun.pipeline.analysis.cross_fit import cross_fit


def simulated(truth, cells=4, questions=200, seed=0):
    return simulated_answers(Design(truth, cells, questions), np.random.default_rng(seed))


def test_no_fold_has_a_say_in_the_rule_that_it_scores():
    answers = simulated("just_beyond_and_noisy", cells=6)
    search = Search(answers, Goal(0.05))
    in_the_fold = search.folds[3] == 7
    scores = answers.scores.copy()
    scores[-1, in_the_fold] = 0
    scores[0, in_the_fold] = 1
    changed = Search(replace(answers, scores=scores), Goal(0.05))
    assert changed.choice_without(3, 7) == search.choice_without(3, 7)
    assert any(changed.choice_without(3, fold) != search.choice_without(3, fold) for fold in range(FOLDS))


@pytest.mark.parametrize("seed", range(3))
def test_the_search_agrees_with_trying_each_rule_in_turn(seed):
    answers = simulated("just_beyond_and_noisy", cells=6, seed=seed)
    search = Search(answers, Goal(0.06))
    training = search.folds[0] != 0
    best = max(answers.singles, key=lambda rule: answers.outcome(rule).scores[training].mean())

    def is_allowed(rule):
        losses = (answers.outcome(best).scores - answers.outcome(rule).scores)[training]
        return rule == best or losses.mean() + max(0.01, 1.2816 * losses.std() / len(losses) ** 0.5) <= 0.06

    cheapest = min(filter(is_allowed, search.rules), key=lambda rule: answers.outcome(rule).costs[training].mean())
    assert (search.choice_without(0, 0).rule, search.choice_without(0, 0).best) == (cheapest, best)
    assert len(search.rules) == 6 + 20


def test_a_cluster_stays_in_one_fold_and_counts_once():
    answers = simulated("gain", questions=600)
    clustered = replace(answers, clusters=[n // 20 for n in range(600)])
    folds = Search(clustered, Goal(0.02)).folds.reshape(-1, 20)
    assert (folds == folds[:, :1]).all()
    assert (cross_fit(answers, Goal(0.02)).helps, cross_fit(clustered, Goal(0.02)).helps) == (True, False)


def test_the_held_out_score_is_not_the_luck_of_the_chosen_rule():
    gaps = []
    for seed in range(10):
        answers = simulated("equal", cells=10, questions=60, seed=seed)
        fit = cross_fit(answers, Goal(0.02))
        gaps.append(answers.outcome(fit.choice.best).scores.mean() - fit.best.score)
    assert np.mean(gaps) > 0.02


def test_an_error_counts_only_against_the_rules_that_meet_it():
    answers = simulated("gain")
    agreeing = answers.identical[0, 1]
    scores = answers.scores.copy()
    scores[3] = np.nan
    outcome = replace(answers, scores=scores).outcome(Rule((0, 1, 3)))
    assert (np.isnan(outcome.scores) == ~agreeing).all()
    assert np.isnan(replace(answers, scores=scores).outcome(Rule((0, 3, 1))).scores).all()


def test_the_frontier_rises_from_the_cheapest_cell_to_the_best():
    fit = cross_fit(simulated("just_beyond", questions=1000), Goal(0.02))
    (lowest_cost, lowest), *_, (highest_cost, highest) = fit.frontier
    assert (lowest_cost, highest_cost) == pytest.approx((fit.cells[0][0], fit.cells[-1][0]), rel=0.05)
    assert (lowest, highest) == pytest.approx((fit.cells[0][1], fit.cells[-1][1]), abs=0.03)
    assert any(cost < highest_cost / 2 and score > highest - 0.04 for cost, score in fit.frontier)


@pytest.mark.slow
@pytest.mark.parametrize("truth", ["far_ahead", "just_beyond", "two_best", "equal"])
def test_with_nothing_to_gain_it_seldom_helps(truth):
    assert share_that_helps(Design(truth, 4, 400), 200) <= 0.05


@pytest.mark.slow
def test_a_real_gain_is_found():
    assert share_that_helps(Design("gain", 4, 2000), 20) >= 0.9
