"""What the verdict offers in place of the best cell, and how sure it says that is."""

import math

import numpy as np
import pytest

from tests.support.project import PRICED, python
from tests.support.reports import reported
from tests.support.skills import number_of, numbered, skilled
from thinkrun.pipeline import InputError, load, report
from thinkrun.pipeline.analysis.loss import judge_loss
from thinkrun.pipeline.analysis.paired import compare

pytestmark = pytest.mark.usefixtures("blank_plots")

TOKENS = {"direct": 10, "cot": 50, "pot": 90}


def sweep_of(project, count, right, *keys):
    project.endpoint.reply = skilled(lambda _, route, n: n < right[route], lambda _, route: TOKENS[route])
    return project.run("-m", *numbered(project, count), f"strategy={','.join(right)}", *keys).out


def test_a_far_worse_cell_is_not_offered_for_want_of_data(project):
    printed = sweep_of(project, 20, {"cot": 19, "direct": 15}, *PRICED)
    [verdict] = load().verdicts.values()
    assert (verdict.ranking[1].is_tied, verdict.cheapest.name, verdict.largest_loss) == (True, "cot", None)
    assert "No cheaper cell is shown to be within 2.0 points of the best. That is still open for direct." in printed


@pytest.mark.slow
def test_max_loss_decides_the_offer_and_whether_it_is_shown(project):
    sweep_of(project, 100, {"cot": 90, "direct": 85}, *PRICED)
    text = reported(project, "--max-loss", "0.08")[0].out
    assert "The cheapest cell measured within 8.0 points of the best is direct: 85.0% at 33% of the price." in text
    assert "That is still open: it could be up to 11.3 points worse. About 470 more questions would settle it." in text
    [verdict] = report(max_loss=0.15).verdicts.values()
    assert (verdict.cheapest.name, verdict.cheapest.loss.outcome) == ("direct", "shown")
    assert "That is shown: it is at most 11.3 points worse." in str(verdict)
    for wrong in (2, -0.1, float("nan"), "0.1"):
        with pytest.raises(InputError, match="two points are"):
            report(max_loss=wrong)


@pytest.mark.parametrize(("won", "lost", "settled"), [(0, 0, "shown"), (6, 5, "shown"), (12, 2, "refuted")])
def test_so_many_more_questions_do_settle_it_and_far_fewer_do_not(won, lost, settled):
    def judged(copies):
        losses = np.tile([1.0] * won + [-1.0] * lost + [0.0] * (50 - won - lost), copies)
        return judge_loss(losses, losses, range(len(losses)), 1, 0.1 if won > 6 else 0.05, 0.05)

    first = judged(1)
    copies = 1 + -(-first.more_questions // 50)
    assert (first.outcome, judged(copies // 3 or 1).outcome, judged(copies).outcome) == ("open", "open", settled)


@pytest.mark.parametrize(("count", "max_loss"), [(43, 0.1), (140, 0.02), (295, 0.02), (277, 0.01)])
def test_a_rare_loss_of_just_max_loss_is_seldom_shown_to_be_within_it(count, max_loss):
    def is_shown(lost):
        losses = (np.arange(count) < lost).astype(float)
        return judge_loss(losses, losses, range(count), 1, max_loss, 0.05).outcome == "shown"

    chances = [math.comb(count, k) * max_loss**k * (1 - max_loss) ** (count - k) for k in range(12) if is_shown(k)]
    assert sum(chances) <= 0.025


def test_an_unpriced_model_leaves_the_others_in_dollars(project):
    project.endpoint.reply = skilled(lambda *_: True, lambda model, _: {"dear": 10, "cheap": 500, "unpriced": 5}[model])
    data = numbered(project, 8)
    project.run(*data, "model.name=dear", "model.price={input:100,output:100}")
    project.run(*data, "model.name=cheap", "model.price={input:0.1,output:0.1}")
    project.run(*data, "model.name=unpriced")
    result, folder = reported(project, "outputs")
    [verdict] = load("outputs").verdicts.values()
    assert (verdict.unit, verdict.cheapest.model) == ("dollars", "cheap")
    assert "The cost of unpriced cot is unknown." in result.out
    assert "| unpriced | cot | **100.0** | unknown |" in (folder / "paper.md").read_text()


def test_with_no_price_nothing_is_called_cheap(project):
    printed = sweep_of(project, 12, {"cot": 12, "direct": 12})
    assert ("It also takes the fewest tokens." in printed, "cheap" in printed) == (True, False)


def test_a_modest_p_is_not_called_sure(project):
    printed = sweep_of(project, 12, {"cot": 12, "direct": 6})
    assert ("is probably real (p = 0.031)" in printed, "surely" in printed) == (True, False)


def test_hybrids_are_neither_text_nor_code(project):
    """The hybrids are always right, and pips always chooses text."""

    def reply(request):
        number = number_of(request)
        instructions = request.texts[0]
        if "Python program" in instructions and "propositions" not in request.text.lower():
            return python(f"answer = {number} + {number % 2}")
        is_cot = "step by step" in instructions and request["model"] == "mock"
        answer = -1 if is_cot and number < 2 and "propositions" not in request.text.lower() else number
        return f"{[0.1] * 10}\nVerdict: accept\n{python(f'answer = {number} + 0')}\n\\boxed{{{answer}}}"

    project.endpoint.reply = reply
    data = numbered(project, 6)
    project.run("-m", *data, "strategy=cot,pot,iipc,cascade")
    project.run(*data, "strategy=pips", "stages.reason.name=better")
    [verdict] = load("outputs").verdicts.values()
    assert verdict.best.strategy not in ("cot", "pot")
    assert (verdict.oracle.text, verdict.oracle.code) == ("cot", "pot")


@pytest.mark.slow
def test_with_repeats_a_rare_large_loss_does_not_fool_the_interval():
    """The first is a little better on most questions and fails a few outright, so the two are equal."""
    draw, outcomes = np.random.default_rng(0), []
    for _ in range(400):
        first = np.where(draw.random(30) < 0.05, 0, 0.95)
        gaps = (draw.random((8, 30)) < first).mean(axis=0) - (draw.random((8, 30)) < 0.95**2).mean(axis=0)
        low, high = compare(gaps, range(30)).interval
        outcomes.append(low <= 0 <= high)
    print(np.mean(outcomes))
    assert np.mean(outcomes) >= 0.95
