"""The models' settings and presets, and what reaches the server."""

import datetime
import re

import pytest
import yaml

from tests.support.cells import configs
from tests.support.endpoint import Endpoint, completion
from tests.support.project import PRICED, ROOT

ONE = ["limit=1"]
PRESETS = {path.stem: yaml.safe_load(path.read_text()) for path in (ROOT / "conf" / "model").glob("*.yaml")}


def test_settings_reach_the_server(project):
    project.run(
        *ONE,
        "model.temperature=0.6",
        "model.top_p=0.9",
        "model.max_tokens=77",
        "model.reasoning_effort=low",
        "model.extra_body.top_k=20",
        "model.extra_body.chat_template_kwargs={enable_thinking:false}",
    )
    [request] = project.endpoint.requests
    assert (request.path, request.headers["authorization"]) == ("/v1/chat/completions", None)
    assert {name: value for name, value in request.items() if name != "messages"} == {
        "model": "mock",
        "temperature": 0.6,
        "top_p": 0.9,
        "max_tokens": 77,
        "reasoning_effort": "low",
        "top_k": 20,
        "chat_template_kwargs": {"enable_thinking": False},
    }


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name in ("gpt-6-luna", "claude-haiku-5-5", "gpt-oss-120b") else pytest.mark.slow)
        for name, preset in sorted(PRESETS.items())
        if "price" in preset and name != "local"
    ],
)
def test_preset_sends_its_name_and_key_and_is_priced(project, monkeypatch, name):
    preset = PRESETS[name]
    price = configs(f"model={name}")[0].settings.model.price
    monkeypatch.setenv(preset.get("api_key_env", "UNUSED"), "the-key")
    assert project.command("quote", f"model={name}", f"model.base_url={project.endpoint.url}", *ONE).status == 0
    [request] = project.endpoint.requests
    assert (request["model"], request["stream"]) == (preset["name"], True)
    keys = [request.headers["authorization"], request.headers["x-api-key"]]
    expected = [None, "the-key"] if preset.get("api") == "anthropic" else ["Bearer the-key", None]
    assert keys == (expected if "api_key_env" in preset else [None, None])
    assert ("dates" in preset, request.keys() & set(preset.get("unsupported", ()))) == (name != "ollama", set())
    assert project.summary()["cost"] == pytest.approx((100 * price.input + 10 * price.output) / 1e6)


@pytest.mark.parametrize(
    ("date", "days", "warning"),
    [
        ("retires", 46, None),
        ("retires", 45, "will be shut down on {day}. Its successor is model=newer"),
        ("retires", 0, "was shut down on {day}, so only cached replies are left. Its successor is model=newer"),
        ("price_changes", 3, "changes on {day}"),
        ("price_changes", -3, "changed on {day}"),
        ("priced", -181, "is that of {day}"),
    ],
)
@pytest.mark.slow
def test_a_run_warns_near_a_models_dates(project, date, days, warning):
    day = datetime.date.today() + datetime.timedelta(days)
    complaints = project.run(*ONE, f"model.dates.{date}={day}", "model.successor=newer").err
    assert warning.format(day=day) in complaints if warning else str(day) not in complaints


def test_a_price_that_changes_is_that_of_the_day(project):
    today = datetime.date.today()
    prices = [
        f"model.price.{kind}='${{until:{today + datetime.timedelta(days)},1,2}}'"
        for kind, days in (("input", 1), ("output", 0))
    ]
    price = configs(*prices)[0].settings.model.price
    assert (price.input, price.output) == (1, 2)


def test_no_experiment_or_example_chooses_a_model_that_has_a_successor():
    old = [name for name, preset in PRESETS.items() if "successor" in preset]
    assert {PRESETS[name]["successor"] for name in old} <= PRESETS.keys() - set(old)
    chosen = re.compile(rf"(model|judge|stages\.\w+)[\"']?[=:] ?[\"'\[\w.,-]*({'|'.join(map(re.escape, old))})")
    pages = ["README.md", "docs/*.md", "docs/*.ipynb", "conf/experiment/*.yaml", "pipeline/cli/*.py"]
    assert [path.name for page in pages for path in ROOT.glob(page) if chosen.search(path.read_text())] == []


@pytest.mark.parametrize(
    "overrides",
    [
        ["model=claude-sonnet-5-6", "model.temperature=0"],
        ["model=claude-haiku-4-5", "model.reasoning_effort=low"],
        ["model=local", "model.extra_body.logit_bias=1"],
    ],
)
def test_a_setting_that_would_be_dropped_is_refused(project, overrides):
    result = project.command("run", *overrides, "--cfg")
    assert (result.status, overrides[1].partition("=")[0].rpartition(".")[2] in result.err) == (2, True)


def test_thinking_is_counted_and_billed_but_not_read(project):
    reply = project.endpoint.reply = completion("<think>\\boxed{1}</think>\\boxed{2}", reasoning_content="\\boxed{3}")
    reply.body["usage"] |= {"total_tokens": 150, "completion_tokens_details": {"reasoning_tokens": 40}}
    project.run(*ONE)
    [row] = project.rows().values()
    assert (row["answer"], row["output_tokens"], project.summary()["reasoning_tokens"]) == ("2", 50, 40)
    assert row["steps"][0]["thinking"] == "\\boxed{3}\\boxed{1}"


def test_missing_usage_is_unknown_not_zero(project):
    project.endpoint.reply = completion("1", usage=None)
    assert "did not count tokens" in project.run(*ONE, *PRICED).err
    assert (project.summary()["input_tokens"], project.summary()["cost"]) == (None, None)


@pytest.mark.slow
def test_two_servers_share_replies_only_under_one_id(project):
    with Endpoint() as other:
        for identity, expected in (([], 1), (["model.id=mine"], 1)):
            project.run(*ONE, *identity)
            project.run(*ONE, *identity, f"model.base_url={other.url}")
            assert len(other.requests) == expected


def test_a_request_that_an_instance_repeats_is_a_new_sample(project):
    project.endpoint.reply = "I have nothing to say about it."
    project.run(*ONE, "strategy=iipc", "strategy.memory=false")
    assert (len(project.endpoint.requests), len({request.text for request in project.endpoint.requests})) == (10, 6)
