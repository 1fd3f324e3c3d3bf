"""A model for each stage."""

import json
import re
from collections import Counter

import pytest

from tests.support.project import DOLLAR, PRICED, python

ANY_STAGE = python("answer = 7") + "\nVerdict: accept\n\\boxed{7}"
IIPC = ["strategy=iipc", "limit=2"]
SMALL = ["stages.validate.name=small", "stages.validate.price={input:100,output:1000}"]  # $0.02 a call


@pytest.fixture
def preset(project, monkeypatch):
    """`small` speaks another protocol, with a key of its own."""
    project.endpoint.reply = ANY_STAGE
    monkeypatch.setenv("SMALL_KEY", "the-key")
    (project.folder / "mine/model").mkdir(parents=True)
    model = {"name": "small", "api": "anthropic", "base_url": project.endpoint.url, "api_key_env": "SMALL_KEY"}
    model |= {"max_tokens": 20, "price": {"input": 0, "output": 1000}}
    (project.folder / "mine/model/small.yaml").write_text(json.dumps(model))
    return ["--config-dir", "mine"]


def asked(project):
    return Counter(request["model"] for request in project.endpoint.requests)


def test_a_stage_calls_its_preset_at_its_own_price(project, preset):
    project.run(*preset, *IIPC, *PRICED, "model.top_p=0.5", "stages.validate=small", "stages.validate.max_tokens=30")
    summary, small = project.summary(), [one for one in project.endpoint.requests if one["model"] == "small"]
    assert asked(project) == {"mock": 8, "small": 2}
    assert {(one.path, one.headers["x-api-key"], one["max_tokens"], "top_p" in one) for one in small} == {
        ("/v1/messages", "the-key", 30, False)
    }
    assert (summary["cost"], summary["paid"], summary["by_stage"]["validate"]["cost"]) == pytest.approx(
        (1.62, 1.62, 0.02)
    )


@pytest.mark.slow
@pytest.mark.tracked
def test_a_sweep_over_a_stage_shares_the_other_calls_and_is_shown_everywhere(project, preset):
    command = [*preset, *IIPC, *PRICED, "stages.validate=null,small"]
    quoted = project.run(*command, command="quote").out
    project.run("-m", *command)
    assert asked(project) == {"mock": 10, "small": 2}
    assert re.search(r"(?s)stages.validate.*null.*small", quoted)
    assert "validate=small" in project.command("report").out
    runs = {run.data.params.get("stages.validate"): run for run in project.tracked() if "cost" in run.data.metrics}
    assert {name: run.data.metrics["cost"] for name, run in runs.items()} == pytest.approx({None: 2, "small": 1.62})
    calls = [span for span in project.traces(runs["small"])[0].data.spans if span.span_type == "CHAT_MODEL"]
    assert Counter((s.attributes["model"], s.attributes["mlflow.llm.cost"]["total_cost"]) for s in calls) == {
        ("mock", 0.2): 4,
        ("small", 0.01): 1,
    }
    # With no stage set, it is the run that it always was.
    project.run(*IIPC, *PRICED)
    assert len(project.runs()) == 2


@pytest.mark.slow
def test_keys_alone_change_a_copy_of_the_model(project, preset):
    result = project.run(*IIPC, *PRICED, "model.top_p=0.5", SMALL[0])
    assert "is taken to cost what mock does" in result.err
    assert {request["top_p"] for request in project.endpoint.requests} == {0.5}
    project.run(*IIPC, *PRICED, "model.top_p=0.5", *SMALL)
    assert (project.summary()["cost"], asked(project)) == (pytest.approx(1.64), {"mock": 8, "small": 2})


@pytest.mark.slow
def test_one_cap_holds_over_all_the_models(project, preset):
    command = [*preset, "strategy=iipc", *DOLLAR, "stages.validate=small"]
    assert (
        "Set stages.validate.price.input"
        in project.run(*command, "stages.validate.price.input=null", "max_cost=9", status=2).err
    )
    project.run(*command, "stages.validate.price.output=100000", "max_cost=12", "limit=3", status=1)
    assert (asked(project).total(), project.summary()["paid"], asked(project)["small"] > 0) == (11, 11, True)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("stages.validat=small", "There is no stage validat in this command. The stages are: "),
        ("stages.validate=smal", "small"),
        ("stages.validate.temprature=1", "temprature"),
        ("stages.validate=endpoint", "Add stages.validate.name="),
    ],
)
def test_a_mistake_is_refused_before_any_call(project, preset, override, message):
    assert (message in project.run(*preset, *IIPC, override, status=2).err, asked(project)) == (True, {})


@pytest.mark.slow
def test_an_experiment_can_name_a_stages_preset_and_a_sweep_may_hold_strategies_without_it(project, preset):
    (project.folder / "mine/experiment").mkdir()
    (project.folder / "mine/experiment/cheap.yaml").write_text("# @package _global_\nstages: {validate: small}")
    project.run(*preset, "-m", "experiment=cheap", "strategy=cot,iipc", "limit=1", "stages.validate.max_tokens=30")
    assert {one["max_tokens"] for one in project.endpoint.requests if one["model"] == "small"} == {30}
    assert ("stages.validate" in project.summary("cot")["params"], asked(project)["small"]) == (False, 1)


@pytest.mark.slow
def test_solve_the_judge_and_gepas_reflection_take_a_stage(project, preset):
    solved = project.run(
        "3 + 4?", "--json", *preset, "strategy=iipc", *PRICED, "stages.validate=small", command="solve"
    )
    assert json.loads(solved.out)["cost"] == pytest.approx(0.81)

    command = [*preset, *project.questions([(f"{n} + 4?", str(n + 4)) for n in range(40)]), *PRICED]
    project.run(*command, "limit=2")
    project.endpoint.requests.clear()
    assert project.command("regrade", *preset, "stages.judge=small").status == 0
    assert (asked(project), project.summary("judge")["paid"]) == ({"small": 2}, pytest.approx(0.02))

    project.endpoint.requests.clear()
    project.run(*command, "stages.reflection=small", "--optimizer", "gepa", command="optimize")
    reflecting = {one["model"] == "small" for one in project.endpoint.requests if "new instruction" in one.text}
    solving = {one["model"] for one in project.endpoint.requests if "new instruction" not in one.text}
    assert (reflecting, solving) == ({True}, {"mock"})
