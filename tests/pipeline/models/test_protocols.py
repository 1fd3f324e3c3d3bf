"""Each protocol gives the same results, streamed or not, and what a stream adds: pauses, breaks and late errors."""

import json
import random
from dataclasses import replace

import pytest

from tests.support.endpoint import Raw, broken, completion, error
from tests.support.project import DOLLAR, PRICED, read_jsonl
from tests.support.protocols import APIS, protocols
from tests.support.replay import ask_each, cached

RIGHT = "Three and four make seven,\u2028which is 七: \\boxed{7}"
STREAMED = protocols(streams=[True])


@protocols(*APIS, "ollama")
def test_replies_thinking_and_endings_are_read_alike_and_paid_for_once(project, endpoint):
    replies = {
        "whole": completion(RIGHT, reasoning_content="Is it \\boxed{8}? No."),
        "cut": completion("Three and", "length", (100, 4096)),
        "empty": completion(""),
    }
    command = [*ask_each(project, replies), *PRICED]
    project.run(*command)
    rows = project.rows()
    assert {name: row["failure"] or row["answer"] for name, row in rows.items()} == {
        "whole": "7",
        "cut": "truncated",
        "empty": "empty_reply",
    }
    assert (rows["whole"]["steps"][0]["reply"], rows["whole"]["steps"][0]["thinking"]) == (
        RIGHT,
        "Is it \\boxed{8}? No.",
    )
    assert (project.summary()["cost"], project.summary()["paid"]) == pytest.approx((41.46, 41.46))
    # Neither the run nor the cache depends on whether a reply was streamed.
    project.run(*command, f"model.stream={not endpoint.stream}")
    assert len(project.runs()) == 1
    project.run(*command, f"model.stream={not endpoint.stream}", "dataset.grader=number")
    assert len(endpoint.requests) == 3


@protocols(quick=[])
def test_a_refusal_is_scored_and_an_unknown_ending_is_not(project, endpoint):
    replies = {"refused": completion("", "content_filter"), "paused": completion(RIGHT, "pause_turn")}
    project.run(*ask_each(project, replies), "model.retries=0", status=1)
    assert (project.rows()["refused"]["failure"], project.rows()["paused"]["status"]) == ("refused", "error")


@pytest.mark.slow
def test_protocols_share_no_replies_even_under_one_id(project):
    project.run("-m", "limit=1", "model.id=mine", f"model.api={','.join(APIS)}")
    assert sorted(request.path for request in project.endpoint.requests) == [
        "/v1/chat/completions",
        "/v1/messages",
        "/v1/responses",
    ]


@protocols(*APIS, "ollama", streams=[True], quick=[])
def test_a_stream_outlasts_the_timeout_but_silence_does_not(project, endpoint):
    replies = {"slow": replace(completion(RIGHT), pause=0.3), "silent": replace(completion(RIGHT), pause=1.5)}
    project.run(*ask_each(project, replies), "model.timeout=1", "model.retries=0", *DOLLAR, status=1)
    assert (project.rows()["slow"]["score"], "model.timeout=1" in project.rows()["silent"]["error"]) == (1, True)
    assert (len(endpoint.requests), project.summary()["paid"]) == (2, 1 + 2)


@protocols(*APIS, "ollama", streams=[True])
@pytest.mark.slow
def test_a_stream_that_breaks_anywhere_is_whole_or_an_error_at_its_worst_case(project, endpoint):
    text = "At first \\boxed{6}, but no: " + RIGHT
    replies = {f"bytes{n}": broken(text, n / 12) for n in range(12)}
    replies |= {f"events{n}": replace(completion(text), change=lambda all, n=n: all[:-n]) for n in range(1, 6)}
    project.run(*ask_each(project, replies), "model.retries=0", *DOLLAR, status=1)
    whole = [row for row in project.rows().values() if row["status"] == "ok"]
    assert {(row["steps"][0]["reply"], row["output_tokens"]) for row in whole} <= {(text, 10)}
    assert len(cached(project)) == len(whole) <= 2
    assert project.summary()["paid"] == len(whole) + 2 * (len(replies) - len(whole))


LATE_ERRORS = {
    "chat": {"error": {"message": "Upstream is overloaded", "code": 502}},
    "responses": {"type": "error", "code": "server_error", "message": "Upstream is overloaded"},
    "anthropic": {"type": "error", "error": {"type": "overloaded_error", "message": "Upstream is overloaded"}},
}


@STREAMED
def test_an_error_in_mid_stream_is_named_and_may_have_been_billed(project, endpoint):
    failing = replace(completion(RIGHT), change=lambda events: [*events[:4], LATE_ERRORS[endpoint.api]])
    project.run(*ask_each(project, {"a": failing}), "model.retries=0", *DOLLAR, status=1)
    assert ("Upstream is overloaded" in project.rows()["a"]["error"], cached(project)) == (True, [])
    assert project.summary()["paid_unconfirmed"] == 2


@protocols(*APIS, "ollama", streams=[True], quick=[])
def test_any_damaged_stream_is_a_reply_or_an_outage(project, endpoint):
    draw = random.Random(0)
    junk = [None, "", "x", 0, -1, 1.5, True, [], [None], {}, {"x": 1}]

    def damaged(value):
        if draw.random() < 0.01:
            return draw.choice(junk)
        if isinstance(value, dict):
            return {key: damaged(item) for key, item in value.items() if draw.random() > 0.01}
        return list(map(damaged, value)) if isinstance(value, list) else value

    reply = replace(completion(RIGHT, reasoning_content="Hm."), change=lambda events: list(map(damaged, events)))
    command = [*ask_each(project, {str(n): reply for n in range(120)}), "workers=1"]
    project.run(*command, "model.retries=0", *PRICED, status=1)
    rows = read_jsonl(project.only_run() / "results.jsonl")
    assert (len(rows), [row["error"] for row in rows if ".py, line" in row.get("error", "")]) == (120, [])


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_comments_spread_data_and_a_missing_end_mark_are_read(project, line_end):
    choice = {"delta": {"content": RIGHT}, "finish_reason": "stop"}
    data = json.dumps({"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 3}}, indent=1)
    lines = [": PROCESSING", "", *(f"data:{line}" for line in data.split("\n")), ""]
    reply = Raw(body=line_end.join(lines), headers={"content-type": "text/event-stream; charset=utf-8"})
    project.run(*ask_each(project, {"a": reply}), "model.stream=true")
    assert (project.summary()["score"], project.summary()["output_tokens"]) == (1, 3)


@pytest.mark.tracked
@protocols("anthropic", streams=[False])
def test_the_secrets_of_headers_are_sent_and_never_stored_or_shown(project, endpoint, monkeypatch):
    monkeypatch.setenv("TEAM", "canary-one")
    headers = ["model.headers.api-key='Team ${oc.env:TEAM}'", "model.headers.workspace=canary-two"]
    command = [*ask_each(project, {"a": RIGHT, "b": error(400, "canary-one of canary-two is odd")}), *headers]
    results = [project.run(*command, status=1), project.run(*command[:-1], "--cfg")]
    sent = endpoint.requests[0].headers
    assert (sent["api-key"], sent["workspace"], sent["anthropic-version"]) == (
        "Team canary-one",
        "canary-two",
        "2023-06-01",
    )
    stored = [path for path in project.folder.rglob("*") if path.is_file() and b"canary" in path.read_bytes()]
    assert (stored, "canary" in repr(results)) == ([], False)
    monkeypatch.delenv("TEAM")
    assert "export TEAM=" in project.run(*command, status=2).err


@protocols("ollama", streams=[False])
def test_ollama_is_told_not_to_cut_a_prompt(project, endpoint):
    endpoint.reply = Raw(400, {"error": "the input length exceeds the context length"})
    assert "model.context" in project.run("limit=1", "model.context=8192").err
    [request] = endpoint.requests
    assert (request["truncate"], request["shift"], request["options"]["num_ctx"]) == (False, False, 8192)
    assert project.summary()["failures"] == {"prompt_too_long": 1}


@protocols("ollama", streams=[False])
def test_a_prompt_that_ollama_cut_behind_a_proxy_is_noticed(project, endpoint):
    endpoint.pages = {}
    endpoint.reply = completion(RIGHT, usage=(2048, 10))
    result = project.run(*project.questions([("Add 3 and 4. " * 2000, "7"), ("Add 3 and 4.", "7")]))
    assert [row["failure"] for _, row in sorted(project.rows().items())] == ["prompt_too_long", None]
    assert ("only a large cut shows" in result.err, len(cached(project))) == (True, 1)
