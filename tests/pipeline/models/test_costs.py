"""What a call costs, by the provider's counts."""

import pytest

from tests.support.endpoint import Raw, completion
from tests.support.project import DOLLAR, PRICED
from tests.support.protocols import protocols
from tests.support.replay import ask_each

CACHE_PRICES = ["model.price.cached_input=100", "model.price.cache_write=1250"]


def counted(usage=(100, 10), **more):
    reply = completion("\\boxed{7}", usage=usage)
    reply.body["usage"] |= more
    return reply


def cost_and_paid(project, reply, *overrides):
    project.run(*ask_each(project, {"a": reply}), *overrides)
    return pytest.approx((project.summary()["cost"], project.summary()["paid"]))


@protocols()
def test_cache_reads_and_writes_have_their_own_prices_which_default_to_the_inputs(project, endpoint):
    details = {"cached_tokens": 70, "cache_write_tokens": 20}
    reply = counted(prompt_tokens_details=details, completion_tokens_details={"reasoning_tokens": 4})
    due = 10 * 0.001 + 70 * 0.0001 + 20 * 0.00125 + 10 * 0.01
    assert cost_and_paid(project, reply, *PRICED, *CACHE_PRICES) == (due, due)
    assert project.summary().items() >= {"input_tokens": 100, "reasoning_tokens": 4, **details}.items()
    assert cost_and_paid(project, reply, *PRICED) == (0.2, due)


@pytest.mark.parametrize(
    ("reply", "overrides", "due"),
    [
        (counted(prompt_cache_hit_tokens=90), [*PRICED, *CACHE_PRICES], 0.119),
        (counted(cost=0.35), PRICED, 0.35),
        (counted(cost=0.35), [], 0.35),
        (counted(cost=0.01, is_byok=True, cost_details={"upstream_inference_cost": 0.3}), PRICED, 0.31),
        (counted(total_tokens=140), PRICED, 0.5),
        (counted(), [*PRICED, "model.extra_body.service_tier=flex"], 0.1),
        (Raw(body=counted().body | {"service_tier": "default"}), [*PRICED, "model.extra_body.service_tier=flex"], 0.2),
        (counted(), [*PRICED, "model.long_prompt={above:99,input:2,output:5}"], 0.7),
        (counted(), [*PRICED, "model.long_prompt={above:100,input:2,output:5}"], 0.2),
    ],
    ids=["deepseek", "reported", "no price", "own key", "hidden thinking", "flex", "flex denied", "long", "not long"],
)
def test_a_call_costs_what_the_provider_charges(project, reply, overrides, due):
    assert cost_and_paid(project, reply, *overrides) == (due, due)


@protocols("responses", streams=[True], quick=[])
def test_flex_is_half_price_from_the_cache_too(project, endpoint):
    reply = counted()
    reply.body["service_tier"] = "flex"
    command = [*ask_each(project, {"a": reply}), *PRICED, "model.extra_body.service_tier=flex"]
    project.run("-m", *command, "dataset.grader=number,text")
    summaries = [project.summary(run.name) for run in project.runs()]
    assert sorted((one["cost"], one["paid"]) for one in summaries) == [(0.1, 0), (0.1, 0.1)]


@pytest.mark.slow
def test_the_cap_learns_that_a_provider_charges_more_than_the_price(project):
    project.endpoint.reply = counted(cost=3)
    project.run("max_cost=11", "workers=1", *DOLLAR, status=1)
    assert project.summary()["paid"] == 6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("overrides", "asked"),
    [
        (["model.api=anthropic"], True),
        (["model.api=anthropic", "model.extra_body.cache_control=null"], False),
        (["model.name=anthropic/claude", "model.api_key_env=OPENROUTER_API_KEY"], True),
        (["model.name=openai/gpt", "model.api_key_env=OPENROUTER_API_KEY"], False),
    ],
)
def test_prompt_caching_is_asked_for_where_it_must_be(project, monkeypatch, overrides, asked):
    monkeypatch.setenv("OPENROUTER_API_KEY", "the-key")
    project.run("limit=1", *overrides)
    assert ("cache_control" in project.endpoint.requests[0]) == asked


@pytest.mark.slow
def test_a_tier_of_unknown_price_is_pointed_out(project):
    tiers = [project.run("limit=1", f"model.extra_body.service_tier={tier}").err for tier in ("flex", "ultrafast")]
    assert ["costs more than usual" in complaints for complaints in tiers] == [False, True]
