"""The cap that holds unless it is lifted, and what counts towards it."""

import json
import re

import dspy
import httpx
import pytest

from tests.support.endpoint import Raw, completion
from tests.support.project import DOLLAR
from tests.support.served import served
from thinkrun.pipeline import Halt, connect

DEAR = ["model.price.input=0", "model.price.output=1000000", "model.max_tokens=11"]  # $11 at worst


def run(project, *keys, command="run"):
    return project.command(command, *project.endpoint.overrides, *keys)


def reporting(cost):
    body = completion("1").body
    return Raw(body=body | {"usage": body["usage"] | {"cost": cost}})


def test_a_run_stops_at_ten_dollars_and_says_how_to_go_on(project):
    result = run(project, *DOLLAR, "limit=14")
    assert (result.status, project.summary()["paid"], "max_cost=10, the default" in result.err) == (1, 9, True)
    higher = re.search(r"such as (max_cost=\d+)", result.err)[1]
    assert (run(project, *DOLLAR, "limit=14", higher).status, len(project.endpoint.requests)) == (0, 14)
    assert run(project, *DOLLAR, "limit=30", "max_cost=null").status == 0


@pytest.mark.parametrize("words", [["quote"], ["solve", "Why?"], ["optimize"], ["calibrate"]], ids=lambda one: one[0])
def test_every_command_that_spends_has_it(project, words):
    result = run(project, *DEAR, *words[1:], command=words[0])
    assert ("Reached max_cost=10" in result.err, project.endpoint.requests) == (True, [])


@pytest.mark.slow
def test_so_have_a_judge_a_server_and_a_connection(project):
    project.run("limit=1")
    judge = [key.replace("model", "judge", 1) for key in (*project.endpoint.overrides, *DEAR)]
    assert "Reached max_cost=10" in project.command("regrade", *judge).err
    with (
        pytest.raises(Halt, match="Reached max_cost=10"),
        dspy.context(lm=connect([*project.endpoint.overrides, *DEAR])),
    ):
        dspy.settings.lm("Why?")
    with served(project.folder, *project.endpoint.overrides, *DEAR) as server:
        asked = {"messages": [{"role": "user", "content": "Why?"}]}
        assert httpx.post(f"{server.url}/chat/completions", json=asked).status_code == 402
    assert len(project.endpoint.requests) == 1


def test_an_unpriced_model_runs_under_the_default_but_not_under_a_cap_that_was_asked_for(project, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "key")
    assert "has no price" in run(project, "limit=2", "max_cost=10").err
    result = run(project, "limit=2", "model.api_key_env=TEST_KEY")
    assert (result.status, result.err.count("max_cost does not cover mock")) == (0, 1)


@pytest.mark.parametrize(
    ("keys", "cost", "cap"),
    [(["model.price={input:0,output:0}", "max_cost=1"], 0.3, 1), (["workers=2"], 1.5, 10)],
    ids=["priced at 0", "unpriced"],
)
def test_a_reported_cost_counts_over_restarts(project, keys, cost, cap):
    project.endpoint.reply = reporting(cost)
    for _ in range(2):
        assert run(project, *keys, "limit=20").status == 1
        assert len(project.endpoint.requests) == cap // cost
        assert project.summary()["paid"] == pytest.approx(cap // cost * cost)
    assert run(project, *keys, "limit=20", "max_cost=100").status == 0


NO_MODEL = """
from thinkrun.modules import Solution, Strategy

class Guess(Strategy):
    uses_model = False

    def forward(self, problem):
        return Solution("the capital city")
"""


def test_the_judge_of_a_strategy_without_a_model_counts(project, own_modules):
    (project.folder / "guess.py").write_text(NO_MODEL)
    (project.folder / "conf/strategy").mkdir(parents=True)
    (project.folder / "conf/strategy/guess.yaml").write_text("_target_: guess.Guess")
    project.endpoint.reply = "Verdict: correct"
    judge = [key.replace("model", "judge", 1) for key in (*project.endpoint.overrides, *DOLLAR)]
    data = project.questions([(f"Which, {n}?", "the city that is the capital") for n in range(8)])
    result = project.command("run", "-cd", "conf", "strategy=guess", *data, *judge, "max_cost=3")
    summary = json.loads((project.only_run() / "summary.json").read_text())
    assert (result.status, len(project.endpoint.requests), summary["paid"]) == (1, 2, 2)
