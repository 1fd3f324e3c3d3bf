import json
import re
import time

import numpy as np
import pytest

from tests.support.batch_endpoint import BatchEndpoint
from tests.support.endpoint import error
from tests.support.finance_cells import FinanceCells
from tests.support.project import DOLLAR, PRICED, needs_data
from tests.support.reports import records, reported
from tests.support.skills import number_of, numbered, route_of, skilled
from thinkrun.modules import Problem
from thinkrun.pipeline import load, sweep
from thinkrun.pipeline.analysis.betting import Bets
from thinkrun.pipeline.tasks import Instance
from thinkrun.pipeline.tasks.selection import select

RACE = ["-m", "race=true", "workers=2"]
CELLS = ["strategy=direct", "model.name=good,near,bad"]


def is_right(model, route, number):
    return {"good": True, "near": number % 20 > 0, "bad": False}[model]


def asked(project, model):
    return sum(request["model"] == model for request in project.endpoint.requests)


@pytest.fixture
def raced(project):
    project.endpoint.reply = skilled(is_right)
    project.keys = [*numbered(project, 40), *CELLS, *PRICED]
    project.result = project.run(*RACE, *project.keys)
    return project


def test_a_beaten_cell_stops_and_says_why_and_the_command_without_race_completes_it(raced):
    # Seven wins make a wealth of 32, and two challengers together pass 2 / 0.05.
    assert "beaten by model.name=good after 7" in raced.result.out
    assert (7 <= asked(raced, "bad") <= 8, asked(raced, "good"), asked(raced, "near")) == (True, 40, 40)
    assert ("The race dropped bad direct" in raced.result.out, "Incomplete" in raced.result.err) == (True, False)
    assert list(load().runs.beaten_by.fillna("")) == ["", "", "model.name=good"]
    sent = len(raced.endpoint.requests)
    assert (raced.run(*RACE, *raced.keys).out, len(raced.endpoint.requests)) == (raced.result.out, sent)
    raced.run("-m", *raced.keys, "limit=3")
    assert raced.summary("bad")["beaten"]["after"] == 7
    raced.run("-m", *raced.keys)
    assert (asked(raced, "bad"), raced.summary("bad")["beaten"]) == (40, None)


@pytest.mark.slow
@pytest.mark.tracked
def test_a_dropped_cell_shortens_no_other_row(raced):
    result, folder = reported(raced, "--rows", "model", "--baseline", "good")
    lines = {line["row"]: line for line in records(folder / "scores.csv")}
    assert (lines["good"]["n"], lines["near"]["n"], "after 7" in lines["bad"]["race"]) == ("40", "40", True)
    assert ("partial" in result.out, "(40 instances)" in result.out, "‡" in result.out) == (False, True, True)
    pairs = {line["model"]: line for line in records(folder / "comparisons.csv")}
    # An ordinary test would take no account of the stop.
    assert (pairs["near"]["n"], float(pairs["bad"]["p_value"]) > 2 / 2 ** int(pairs["bad"]["n"])) == ("40", True)
    [run] = [run for run in raced.tracked() if run.data.params.get("model") == "bad"]
    assert (run.info.status, run.data.tags["race"]) == ("FINISHED", "beaten by model.name=good after 7")


@pytest.mark.slow
def test_a_quick_cell_waits_for_a_slow_one_and_quick_replies_do_not_decide(project):
    """Each cell is wrong on half of the questions, and `near` is slow where it is right."""

    def reply(request):
        time.sleep(0.1 * (request["model"] == "near" and number_of(request) % 2))
        return skilled(lambda model, _, n: model != "bad" and n % 2 == (model == "near"))(request)

    project.endpoint.reply = reply
    printed = project.run(*RACE, "workers=6", *numbered(project, 60), *CELLS).out
    assert (printed.count("beaten by"), asked(project, "near"), asked(project, "bad") < 25) == (1, 60, True)


def test_seeds_are_one_contestant_and_copies_of_a_question_count_once(project):
    project.endpoint.reply = skilled(lambda model, route, number: route == "cot")
    keys = [*RACE, "strategy=cot,direct", "model.temperature=1", "repeats=2"]
    assert "beaten by cot after 7" in project.run(*keys, *numbered(project, 20)).out
    copies = project.questions([(f"Number {n % 5}?", n % 5) for n in range(20)], "copies.jsonl")
    assert "beaten" not in project.run(*keys, *copies).out


@pytest.mark.slow
def test_errors_a_halted_cell_and_the_cap_do_not_hold_up_a_race(project):
    def reply(request):
        if request["model"] == "near":
            return error(401, "wrong key")
        return error(500, "oops") if number_of(request) % 9 == 0 else skilled(is_right)(request)

    project.endpoint.reply = reply
    keys = [*RACE, *numbered(project, 30), *CELLS, "model.retries=0"]
    assert ("beaten by model.name=good" in project.run(*keys, status=2).out, project.summary("good")["n"]) == (True, 26)
    project.endpoint.reply = skilled(is_right)
    assert "max_cost" in project.run(*keys, "seed=1", *DOLLAR, "max_cost=12", status=1).err


@pytest.mark.slow
def test_two_commands_that_race_the_same_cells_pay_once(project):
    project.endpoint.reply = lambda request: time.sleep(0.05) or skilled(is_right)(request)
    data = [*numbered(project, 40), "strategy=direct"]
    both = [project.start(*RACE, *data, f"model.name={order}") for order in ("good,near,bad", "bad,near,good")]
    assert [("beaten by" in process.communicate(timeout=90)[0], process.returncode) for process in both] == [
        (True, 0)
    ] * 2
    assert len(project.endpoint.requests) <= 89


OUT_OF_TEN = """
from thinkrun.pipeline.grading import Grade, Grader

class Unbounded(Grader):
    def grade(self, answer, instance):
        return Grade(9 if answer == instance.gold else 1)

class Bounded(Unbounded):
    def score_range(self, instance):
        return 0, 10
"""


@pytest.mark.slow
def test_other_scores_race_within_their_stated_range(project, own_modules):
    (project.folder / "marks.py").write_text(OUT_OF_TEN)
    project.endpoint.reply = skilled(lambda model, route, number: route == "cot")
    keys = [*RACE, *numbered(project, 20), "strategy=cot,direct"]
    assert "beaten by cot after 8" in project.run(*keys, "dataset.grader=marks.Bounded").out
    unbounded = project.run(*keys, "dataset.grader=marks.Unbounded")
    assert ("score_range" in unbounded.err, "beaten" in unbounded.out) == (True, False)
    world = ["dataset=grasp_generated", "dataset.grids=60", "strategy=optimal,direct"]
    project.endpoint.reply = lambda request: json.dumps(["UP"] * 20) if route_of(request) else ""
    assert re.search(r"direct .* beaten by optimal", project.run(*RACE, *world).out)
    project.run("-m", *world, "strategy=optimal,direct,random", "limit=40")
    assert re.search(r"random +-[\d.]+†", reported(project)[0].out)


def test_a_race_that_cannot_be_held_says_so(project):
    assert "has no effect" in project.run(*RACE, "limit=1", "seed=0,1").err
    assert "cannot race" in project.run(*RACE, "strategy=cot,pot", "hydra/launcher=joblib", status=2).err
    local = project.command("run", *RACE, "model=local", "model.name=one,other", "offline=true")
    assert (local.status, "one at a time" in local.err) == (2, True)


def balanced_order(count):
    """As a run takes its instances, when the first half has one tag and the rest another."""
    instances = [Instance(str(n), Problem(str(n)), "", {"half": str(2 * n // count)}) for n in range(count)]
    return [[int(one.id) for one in select(instances, "all", seed)] for seed in range(20)]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["2 equal", "8 equal", "8 nearly equal", "fractions", "opposite tags"])
def test_the_best_is_seldom_dropped(kind):
    draw, dropped, count = np.random.default_rng(0), [], 300
    cells, orders = 8 if "8" in kind else 2, balanced_order(count)
    for trial in range(1200 if kind == "2 equal" else 400):
        chances = np.tile(draw.beta(2, 2, count), (cells, 1)) - np.arange(cells)[:, None] * 0.003 * ("nearly" in kind)
        if kind == "opposite tags":
            chances = np.repeat([[0.9, 0.2], [0.2, 0.9]], count // 2, axis=1)[:, orders[trial % 20]]
        scores = draw.beta(0.3, 0.3, chances.shape) if kind == "fractions" else draw.random(chances.shape) < chances
        bets = Bets(cells)
        for column in scores.T.astype(float):
            if 0 not in bets.living or len(bets.living) == 1:
                break
            bets.settle(column[bets.living])
        dropped.append(0 not in bets.living)
    print(kind, np.mean(dropped))
    assert np.mean(dropped) <= 0.05


@needs_data
@pytest.mark.slow
def test_the_recorded_finance_cells_need_at_most_65_percent_of_the_calls(project):
    from benchmarks.recorded import finance_race

    results, share = finance_race()
    assert (share <= 0.65, results.verdicts["finance_reasoning"].best.name) == (True, "o1-2024-12-17 pot")


@needs_data
@pytest.mark.slow
def test_in_batches_they_cost_at_most_35_percent_of_the_plain_bill(project):
    cells = FinanceCells()
    plain = (cells.input_tokens + 5 * cells.output_tokens).sum() / 1e6
    keys = {"model.price.input": 1, "model.price.output": 5, "model.max_tokens": 65536, "max_cost": None}
    with BatchEndpoint(cells.reply) as endpoint:
        served = {"model": "endpoint", "model.base_url": endpoint.url, "model.batch": True}
        results = sweep(served | keys | cells.keys, race=True)
    assert 0.25 < results.runs.paid.sum() / plain <= 0.35
    assert results.verdicts["finance_reasoning"].best.name == "o1-2024-12-17 pot"
