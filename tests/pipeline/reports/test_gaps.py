"""Errors fall on hard questions. They must not change what is said of other cells, nor flatter their own."""

import json
import shutil

import pytest

from benchmarks.verdicts import Design, simulate
from tests.support.endpoint import error
from tests.support.project import PRICED, read_jsonl
from tests.support.reports import records, reported
from tests.support.skills import number_of, numbered, skilled
from thinkrun.pipeline import load

pytestmark = pytest.mark.usefixtures("blank_plots")

HARD = range(30, 50)
RIGHT = {"easy": range(30), "good": range(8, 50), "flaky": range(50), "weak": range(10)}


def play(project, failure=None, failing=HARD):
    """`easy` is right on just the questions on which `flaky` does not fail."""

    def reply(request):
        if request["model"] == "flaky" and number_of(request) in failing:
            return failure or error(504, "Gateway timeout")
        return skilled(lambda model, route, number: number in RIGHT[model])(request)

    project.endpoint.reply = reply
    return ["-m", *numbered(project, 50), *PRICED, "model.retries=0"]


def verdict_of(*selection):
    [verdict] = load(*selection).verdicts.values()
    return verdict


def test_a_third_cells_errors_do_not_pick_the_winner(project):
    printed = project.run(*play(project), "model.name=easy,good,flaky", status=1).out
    verdict = verdict_of()
    standings = {one.name: one for one in verdict.ranking}
    assert (verdict.best.name, verdict.best.score, verdict.n) == ("good cot", 0.84, 50)
    assert (standings["easy cot"].score, standings["easy cot"].behind) == (0.6, 0.24)
    assert (standings["flaky cot"].range, standings["flaky cot"].could_be_best) == ((0.6, 1), True)
    assert "0.600 to 1.000" in printed
    assert "flaky cot has errors on 20 of 50 instances, so its score is anywhere from 60.0% to 100.0%" in printed
    assert "0.600 to 1.000" in project.command("runs").out
    assert load().runs.set_index("model").loc["flaky", ["score_min", "score_max"]].tolist() == [0.6, 1]

    result, folder = reported(project, "--rows", "model")
    assert "0.600 to 1.000" in (folder / "tables.md").read_text()
    assert "| flaky | cot | 60.0 to 100.0 |" in (folder / "paper.md").read_text()
    latex = (folder / "paper.tex").read_text()
    assert (latex.count(r"\textbf"), r"\textbf{84.0}" in latex, "& 60.0 to 100.0 &" in latex) == (1, True, True)
    scores = {line["row"]: line for line in records(folder / "scores.csv")}
    assert [scores[name]["n"] for name in ("easy", "good")] == ["50", "50"]
    assert [scores["flaky"][name] for name in ("score", "score_min", "score_max", "errors")] == ["", "0.6", "1.0", "20"]
    assert "+0.000 to +0.400" in result.out


def test_a_cell_with_errors_is_best_if_that_holds_across_its_range(project):
    project.run(*play(project, failing=range(2)), "model.name=easy,flaky", status=1)
    text = str(verdict_of())
    assert "the best is flaky cot: 96.0% to 100.0%" in text
    assert "Its lead of at least 36.0 points" in text


def test_no_cell_is_named_while_the_errors_of_all_could_decide(project):
    keys = play(project)
    project.run(*keys, "model.name=flaky", "strategy=cot,direct", status=1)
    verdict = verdict_of()
    assert (verdict.has_a_best, "the best is" in str(verdict)) == (False, False)
    assert "**" not in (reported(project)[1] / "paper.md").read_text()


@pytest.mark.parametrize("fate", ["a low limit", "a stop", "only errors"])
def test_two_complete_cells_keep_all_their_instances(project, fate):
    keys = play(
        project, error(401, "Wrong key") if fate == "a stop" else None, range(50) if fate == "only errors" else HARD
    )
    project.run(*keys, "model.name=easy,good")
    third = {"a low limit": ["model.name=weak", "limit=5"]}.get(fate, ["model.name=flaky", "workers=1", "limit=15"])
    project.command("run", *project.endpoint.overrides, *keys, "max_cost=null", *third)
    verdict = verdict_of("outputs")
    [easy] = [one for one in verdict.ranking if one.model == "easy"]
    assert (verdict.best.name, verdict.n, easy.n, easy.behind) == ("good cot", 50, 50, 0.24)


def test_instances_that_a_stop_cut_short_are_gaps(project):
    project.run(*play(project), "model.name=easy,good")
    journal = project.only_run("easy") / "results.jsonl"
    quick = [row for row in read_jsonl(journal) if row["score"]]
    journal.write_text("".join(json.dumps(row) + "\n" for row in quick))
    verdict = verdict_of()
    [easy] = [one for one in verdict.ranking if one.model == "easy"]
    assert (verdict.best.name, easy.range[0] < 0.7) == ("good cot", True)
    assert load().runs.set_index("model").score_min["easy"] == easy.range[0]


@pytest.mark.slow
def test_with_repeats_only_the_failed_samples_are_unknown(project):
    keys = [*play(project), "model.name=flaky,good", "model.temperature=1"]
    project.run(*keys, status=1)
    play(project, failing=())
    project.run(*keys, "seed=1")
    assert {one.name: one.range for one in verdict_of("outputs").ranking} == {"flaky cot": (0.8, 1), "good cot": None}
    [repeats] = [
        table for table in (reported(project, "outputs")[1] / "tables.md").read_text().split("## ") if "maj@k" in table
    ]
    assert "| 2 | 0.800 to 1.000 (" in repeats


@pytest.mark.parametrize("status", [504, 413])
def test_a_race_drops_no_cell_because_of_anothers_errors(project, status):
    def reply(request):
        if request["model"] == "flaky" and number_of(request) >= 20:
            return error(status, "No")
        return skilled(lambda model, route, number: (number >= 20) == (model == "good"))(request)

    project.endpoint.reply = reply
    keys = ["-m", *numbered(project, 80), "model.name=good,flaky", "race=true", "model.retries=0", "workers=4"]
    printed = project.run(*keys, status=1).out
    assert (project.summary("good")["n"], project.summary("good")["beaten"], "errors" in printed) == (80, None, True)


def test_a_race_still_drops_a_cell_that_is_beaten_across_its_range(project):
    keys = play(project, failing=range(0, 50, 25))
    flaky = project.endpoint.reply
    project.endpoint.reply = lambda request: flaky(request) if request["model"] == "flaky" else "\\boxed{-1}"
    project.run(*keys, "model.name=flaky,weak", "race=true", "workers=2", status=1)
    assert project.summary("weak")["beaten"]["by"] == "model.name=flaky"


def test_a_dropped_cell_counts_in_a_report_that_lacks_its_winner(project):
    def is_right(model, route, number):
        return model == "big" or (route == "cot" and number % 2 == 0)

    project.endpoint.reply = skilled(is_right)
    data = numbered(project, 60)
    project.run("-m", *data, "model.name=big,small", "race=true", "workers=2")
    project.run(*data, "model.name=small", "strategy=direct")
    assert list(verdict_of("outputs").dropped) == ["small cot"]
    result, folder = reported(project, "model=small")
    assert "the best is cot" in result.out
    assert "| cot | **" in (folder / "paper.md").read_text()
    shutil.rmtree(project.only_run("direct"))
    assert verdict_of("model=small").best.name == "cot"


def test_a_dropped_cell_is_not_offered_because_the_best_began_badly(project):
    data = numbered(project, 60)
    project.run(*data, "model.name=order", "workers=1")
    first = [number_of(request) for request in project.endpoint.requests]
    project.command("forget", "order", "--yes")
    right = {"late": first[12:], "early": first[:30], "bad": []}
    project.endpoint.reply = skilled(
        lambda model, _, n: n in right[model], lambda model, _: 1 if model == "bad" else 50
    )
    project.run("-m", *data, *PRICED, "model.name=late,early,bad", "race=true", "workers=1")
    verdict = verdict_of()
    assert ("bad cot" in verdict.dropped, verdict.cheapest.model == "bad") == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "trials"),
    [
        (Design(2, 1, False, "equal"), 400),
        (Design(2, 3, True, "beyond"), 200),
        (Design(8, 1, True, "beyond"), 100),
        (Design(26, 1, False, "equal"), 60),
    ],
    ids=str,
)
def test_the_verdict_seldom_makes_a_false_claim(design, trials):
    assert simulate(design, trials).any_false <= 0.05


@pytest.mark.slow
def test_the_verdict_does_make_true_claims():
    rates = simulate(Design(8, 1, False, "spread"), 30)
    assert rates.some_better > 0.3


@pytest.mark.slow
def test_a_report_is_made_beside_a_model_that_has_no_result_yet(project):
    project.run("-m", "strategy=cot,direct", "limit=2")
    project.run("model.name=other", "limit=2", "offline=true", status=1)
    assert project.command("report", "outputs").status == 0
