"""Ways in which particular providers differ from the rest."""

import json
from dataclasses import replace

import pytest

from tests.support.api_replies import EVENTS, REPLY_IN, framed
from tests.support.endpoint import Raw, calling, completion, error
from tests.support.project import DOLLAR, PRICED
from tests.support.replay import ask_each

RIGHT = "\\boxed{7}"
EPHEMERAL = {"type": "ephemeral"}


def streamed(api, *events):
    return Raw(body="".join(framed(api, event) for event in events), headers={"content-type": "text/event-stream"})


def test_groqs_channel_is_not_sent_back(project):
    def reply(request):
        if any("channel" in message for message in request["messages"]):
            return error(400, "property 'channel' is unsupported")
        return RIGHT if request.results else calling("print(7)", channel="analysis", reasoning="Add.")

    project.endpoint.reply = reply
    project.run(*project.questions([("3 + 4?", "7")]), "strategy=python_tool")
    [said] = [message for message in project.endpoint.requests[-1]["messages"] if message["role"] == "assistant"]
    assert (project.summary()["score"], said["reasoning"]) == (1, "Add.")


NO_QUOTA = {"type": "insufficient_quota", "code": "credit_balance_exhausted", "message": "You have no credits."}


@pytest.mark.parametrize(
    ("api", "events", "paid"),
    [
        ("responses", [{"type": "response.created"}, {"type": "error", "error": NO_QUOTA}], 0),
        ("chat", [{"choices": [{"delta": {"role": "assistant", "content": ""}}]}, {"error": NO_QUOTA}], 0),
        ("chat", [{"choices": [{"delta": {"content": "So"}}]}, {"error": NO_QUOTA}], 2),
    ],
)
def test_a_quota_error_in_a_stream_is_free_unless_output_began(project, api, events, paid):
    project.endpoint.reply = streamed(api, *events)
    result = project.run(f"model.api={api}", "model.stream=true", "limit=1", *DOLLAR, status=1)
    assert ("out of credit" in result.err, project.summary()["paid"]) == (True, paid)


@pytest.mark.parametrize("words", ["Your credit balance is 3", "x is unknown", "It was flagged"])
def test_the_models_own_words_do_not_classify_an_error(project, words):
    failed = {"message": "Parsing failed.", "code": "output_parse_failed", "failed_generation": words}
    other = {"message": "Bad request", "failed_generation": words}
    replies = iter([Raw(400, {"error": failed}), RIGHT, Raw(400, {"error": other})])
    project.endpoint.reply = lambda request: next(replies)
    data = project.questions([("3 + 4?", "7")])
    project.run(*data, "strategy=python_tool")
    project.run(*data, status=1)
    assert (project.summary("python_tool")["score"], project.summary("cot")["errors"]) == (1, 1)


def test_a_content_block_is_a_refusal(project):
    blocks = {"deepseek": "Content Exists Risk", "anthropic": "Output blocked by content filtering policy"}
    project.run(*ask_each(project, {name: error(400, message) for name, message in blocks.items()}))
    assert project.summary()["failures"] == {"refused": 2}


@pytest.mark.parametrize(
    ("category", "thinking", "cost"), [("cryptanalysis", "", 0), ("bio", "", 0.2), ("cryptanalysis", "Let p be", 0.2)]
)
@pytest.mark.parametrize("stream", [False, True])
def test_anthropics_refusal_is_shown_and_billed_by_its_category(project, category, thinking, cost, stream):
    details = {"stop_details": {"type": "refusal", "category": category}}
    message = REPLY_IN["anthropic"](completion("", "content_filter", reasoning_content=thinking).body)
    events = list(EVENTS["anthropic"](message))
    events[-2]["delta"] |= details
    reply = streamed("anthropic", *events) if stream else Raw(body=message | details)
    result = project.run(*ask_each(project, {"a": reply}), "model.api=anthropic", f"model.stream={stream}", *PRICED)
    assert (project.summary()["cost"], project.summary()["paid"]) == pytest.approx((cost, cost))
    assert f"refused 1 of 1 instances (as {category})" in result.err
    assert f"(refused: {category})" in project.command("show", "mock", "a").out


@pytest.mark.parametrize(("preset", "sent"), [("claude-sonnet-5-5", "between_tools"), ("claude-haiku-5-5", "disabled")])
def test_each_claude_is_told_not_to_think_in_its_own_way(project, monkeypatch, preset, sent):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    keys = [f"model.base_url={project.endpoint.url}", "model.reasoning_effort=none", "limit=1"]
    assert project.command("run", f"model={preset}", *keys).status == 0
    assert project.endpoint.requests[0]["thinking"] == {"type": sent}
    result = project.command("run", "model=claude-sonnet-5-6", *keys)
    assert (result.status, "rejects reasoning_effort=none" in result.err) == (2, True)


def marked(request):
    return [part["text"] for part in request.parts if part.get("cache_control") == EPHEMERAL]


@pytest.mark.parametrize("keys", [["model.api=anthropic"], ["model.name=anthropic/x", "model.api_key_env=OPENROUTER"]])
def test_what_instances_share_ends_in_a_cache_breakpoint(project, monkeypatch, keys):
    monkeypatch.setenv("OPENROUTER", "key")
    project.run(*keys, "model.examples=true", "limit=2")
    first, second = project.endpoint.requests
    assert marked(first) == marked(second) == [first.texts[0], first.texts[-2]]
    project.run(*keys, "model.extra_body.cache_control=null", "limit=1")
    assert "cache_control" not in json.dumps(project.endpoint.requests[-1])


@pytest.mark.parametrize(("keys", "cost"), [([], 0.4), (["model.priority_factor=1.8"], 0.36)])
def test_the_priority_tier_is_priced_even_if_it_was_not_asked_for(project, keys, cost):
    reply = completion(RIGHT)
    project.run(
        *ask_each(project, {"a": replace(reply, body=reply.body | {"service_tier": "priority"})}), *PRICED, *keys
    )
    assert (project.summary()["cost"], project.summary()["paid"]) == pytest.approx((cost, cost))


@pytest.mark.parametrize("stream", [False, True])
def test_databricks_thinking_and_cache_counts_are_read(project, stream):
    parts = [{"type": "reasoning", "summary": [{"type": "summary_text", "text": text}]} for text in ("Add", " them.")]
    parts.append({"type": "text", "text": RIGHT})
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    usage |= {"cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}
    events = [{"choices": [{"delta": {"content": [part]}}]} for part in parts]
    events.append({"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": usage})
    reply = streamed("chat", *events) if stream else Raw(body=completion(parts).body | {"usage": usage})
    project.run(*ask_each(project, {"a": reply}), f"model.stream={stream}")
    [call] = project.rows()["a"]["steps"]
    assert [call[name] for name in ("reply", "thinking", "cached_tokens", "cache_write_tokens")] == [
        RIGHT,
        "Add them.",
        60,
        30,
    ]
