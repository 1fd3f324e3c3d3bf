"""Batches that fail, expire or are cancelled, a provider that is away, and the cap."""

import errno
import itertools
import re
from collections import Counter

import pytest

from tests.support.batches import BATCH, NEVER_LIVE, echo, number_in, on, on_both, stored_batches
from tests.support.endpoint import Raw, completion, error
from tests.support.processes import free_port
from tests.support.project import DOLLAR, PRICED, read_jsonl
from tests.support.skills import numbered
from thinkrun.pipeline.models.account import Account
from thinkrun.pipeline.records.usage import Price, Prices

slow = pytest.mark.slow


def times_run(endpoint):
    return Counter(map(number_in, endpoint.batched))


def assert_all_is_settled(project, paid):
    summary = project.summary()
    assert (summary["paid"], summary["paid_unconfirmed"]) == pytest.approx((paid, 0))
    assert (project.endpoint.left_behind, stored_batches(project)) == ([], [])


@on("chat", "anthropic", quick=["anthropic"])
@pytest.mark.parametrize("ending", ["expired", pytest.param("completed", marks=slow)])
def test_a_partial_batch_keeps_what_was_finished_and_the_rest_is_sent_again(project, endpoint, ending):
    endpoint.handle = lambda batch: batch.run(2).end(ending)
    project.run(*numbered(project, 5), *NEVER_LIVE, *PRICED)
    assert (endpoint.sizes, set(times_run(endpoint).values()), project.summary()["score"]) == ([5, 3, 1], {1}, 1)
    assert_all_is_settled(project, 0.5)


@on_both
@pytest.mark.parametrize(
    ("failure", "keys", "tries"),
    [(error(500, "Oops"), [], 4), (error(429, "Slow down"), ["model.retries=1"], 2), (error(400, "Bad top_k"), [], 1)],
)
def test_a_request_that_always_fails_is_given_up_and_costs_nothing(project, endpoint, failure, keys, tries):
    endpoint.reply = lambda request: failure if number_in(request) == 1 else echo(request)
    command = [*numbered(project, 3), *NEVER_LIVE, *PRICED, *keys]
    result = project.run(*command, status=1)
    assert (times_run(endpoint), failure.body["error"]["message"] in result.err) == ({0: 1, 1: tries, 2: 1}, True)
    assert project.rows()["1"]["status"] == "error"
    assert_all_is_settled(project, 0.2)
    endpoint.reply = echo
    project.run(*command)
    assert (endpoint.sizes[-1], project.summary()["score"]) == (1, 1)


@on_both
def test_batches_that_always_expire_are_given_up(project, endpoint):
    endpoint.handle = lambda batch: batch.end("expired")
    said = project.run(*numbered(project, 2), BATCH, *PRICED, status=1).err
    assert (said.count("expired, 0/2 answered"), "Its state is expired" in said) == (4, True)
    assert endpoint.sizes == [2] * 4
    assert_all_is_settled(project, 0)


@on_both
@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (error(400, "Refused under our content policy"), "refused"),
        (error(400, "prompt is too long"), "prompt_too_long"),
        (completion("It is", "length", usage=(100, 128)), "truncated"),
    ],
)
def test_an_ending_that_is_never_cached_is_scored_as_live_and_sent_once(project, endpoint, reply, failure):
    endpoint.reply = reply
    project.run(*numbered(project, 1), BATCH)
    assert (endpoint.sizes, project.summary()["failures"]) == ([1], {failure: 1})


@slow
def test_a_live_stage_is_not_paid_again_in_each_round_for_a_reply_that_is_never_cached(project, endpoint):
    cut = completion("A hint", "length", usage=(100, 128))
    endpoint.reply = lambda request: cut if request["model"] == "live" else echo(request)
    keys = ["strategy=cumulative_reasoning", "stages.hints.name=live", "stages.hints.batch=false"]
    project.run(*numbered(project, 1), *keys, BATCH)
    assert (len(endpoint.requests), endpoint.sizes) == (1, [1, 1, 1])


@on_both
@pytest.mark.parametrize(
    ("reply", "status", "message"),
    [(error(402, "Your credit balance is too low"), 1, "top it up"), (error(400, "No temperature"), 2, "a setting")],
)
def test_an_error_that_every_request_would_get_stops_the_run(project, endpoint, reply, status, message):
    endpoint.reply = reply
    assert message in project.run(*numbered(project, 3), BATCH, *PRICED, status=status).err
    assert (endpoint.sizes, project.summary()["errors"]) == ([3], 0)
    assert_all_is_settled(project, 0)


@slow
def test_a_batch_that_fails_as_a_whole_says_why(project, endpoint):
    endpoint.handle = lambda batch: batch.end("failed", [{"code": "model_not_found", "message": "No such model"}])
    assert "No such model" in project.run(*numbered(project, 3), BATCH, *PRICED, status=2).err
    assert endpoint.sizes == [3]
    assert_all_is_settled(project, 0)


@slow
def test_one_line_that_fails_a_batch_is_an_error_and_the_others_go_again(project, endpoint):
    def handle(batch):
        numbers = [number_in(request) for request in batch.requests.values()]
        if 1 in numbers:
            batch.end("failed", [{"code": "invalid_request", "message": "Bad image", "line": numbers.index(1) + 1}])
        else:
            batch.run().end()

    endpoint.handle = handle
    assert "Instance 1: mock answered 400: Bad image" in project.run(*numbered(project, 4), BATCH, status=1).err
    assert (endpoint.sizes, project.summary()["n"]) == ([4, 3], 3)


@slow
@pytest.mark.parametrize(("room", "sizes", "status"), [(3, [8, 4, 2, 2, 2, 2], 0), (0, [8, 4, 2, 1], 1)])
def test_a_full_queue_makes_batches_smaller(project, endpoint, room, sizes, status):
    full = [{"code": "token_limit_exceeded", "message": "Enqueued token limit reached", "line": None}]
    endpoint.handle = lambda batch: batch.end("failed", full) if len(batch.requests) > room else batch.run().end()
    result = project.run(*numbered(project, 8), *NEVER_LIVE, *PRICED, status=status)
    assert (endpoint.sizes, "raise that limit" in result.err) == (sizes, room == 0)
    assert_all_is_settled(project, 0.8 if room else 0)


@on_both
def test_a_batch_that_is_cancelled_at_the_provider_stops_the_command_and_keeps_the_rest(project, endpoint):
    endpoint.handle = lambda batch: batch.run(2).end("cancelled")
    keys = [*numbered(project, 5), BATCH, *PRICED]
    assert "was cancelled" in project.run(*keys, status=1).err
    assert endpoint.sizes == [5]
    assert_all_is_settled(project, 0.2)
    endpoint.release()
    project.run(*keys)
    assert (endpoint.sizes, project.summary()["score"]) == ([5, 3], 1)


def once_at(wanted, response):
    """Returns a hook that gives this response the first time that a step is taken."""
    responses = iter([response])
    return lambda step: next(responses, None) if step == wanted else None


@on_both
@pytest.mark.parametrize("step", ["create", "status", "results"])
@pytest.mark.parametrize(
    ("when", "fault"),
    [("before", error(429, "Later")), ("before", Raw(0)), ("after", error(502, "Gateway")), ("after", 0.5)],
    ids=["refused", "dropped", "done but failed", "broken off"],
)
def test_a_fault_at_any_step_repeats_nothing(project, endpoint, step, when, fault):
    setattr(endpoint, when, once_at(step, fault))
    project.run(*numbered(project, 3), BATCH, *PRICED)
    assert (endpoint.sizes, project.summary()["score"]) == ([3], 1)
    assert_all_is_settled(project, 0.3)


@slow
def test_an_upload_whose_answer_was_lost_is_deleted_too(project, endpoint):
    endpoint.after = once_at("upload", Raw(0))
    project.run(*numbered(project, 3), BATCH, *PRICED)
    assert [step for step, _ in endpoint.steps].count("upload") == 2
    assert_all_is_settled(project, 0.3)


@on_both
def test_a_batch_that_is_refused_reserves_nothing(project, endpoint):
    endpoint.before = once_at("create", error(401, "Bad API key"))
    assert "API key was refused" in project.run(*numbered(project, 3), BATCH, *PRICED, status=2).err
    assert_all_is_settled(project, 0)


@slow
def test_a_server_that_is_not_there_stops_the_run_at_once(project):
    address = f"model.base_url=http://127.0.0.1:{free_port()}/v1"
    assert "Check model.base_url" in project.run(*numbered(project, 3), BATCH, *PRICED, address, status=1).err
    assert_all_is_settled(project, 0)


@on_both
def test_after_a_long_outage_the_same_command_picks_up(project, endpoint):
    endpoint.before = lambda step: error(503, "Down") if step == "status" else None
    keys = [*numbered(project, 3), BATCH, *PRICED, "model.patience=0.2"]
    assert "model.patience" in project.run(*keys, status=1).err
    assert project.summary()["paid_unconfirmed"] > 0.3
    endpoint.before = lambda step: None
    project.run(*keys)
    assert endpoint.sizes == [3]
    assert_all_is_settled(project, 0.3)


@on_both
def test_files_that_could_not_be_deleted_hold_nothing_up_and_go_later(project, endpoint):
    endpoint.before = lambda step: error(503, "Down") if step == "delete" else None
    assert "left for `thinkrun batches`" in project.run(*numbered(project, 3), BATCH, *PRICED).err
    endpoint.before = lambda step: None
    assert (bool(endpoint.left_behind), project.command("batches").status) == (True, 0)
    assert_all_is_settled(project, 0.3)


@on_both
def test_a_batch_that_is_not_found_is_sent_again_only_once_it_is_given_up(project, endpoint):
    endpoint.handle = lambda batch: setattr(batch, "is_deleted", True)
    keys = [*numbered(project, 3), BATCH, *DOLLAR]
    for _ in range(2):
        remedy = re.search(r"`thinkrun (batches --cancel \w+)`", project.run(*keys, status=2).err)[1]
    assert (project.command("batches", "--cancel").status, endpoint.sizes) == (1, [3])
    assert project.command(*remedy.split()).status == 0
    endpoint.release()
    project.run(*keys)
    assert (project.summary()["paid"], project.summary()["paid_unconfirmed"]) == pytest.approx((4.5, 3))


@slow
def test_a_full_disk_while_collecting_loses_nothing(project, endpoint, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    keys = [*numbered(project, 3), BATCH, *PRICED]
    with monkeypatch.context() as for_now:
        for_now.setattr("thinkrun.pipeline.models.cache._write_entry", full)
        assert "No space left" in project.run(*keys, status=1).err
    project.run(*keys)
    assert endpoint.sizes == [3]
    assert_all_is_settled(project, 0.3)


def committed(project):
    return sum(Account(folder, Prices(Price())).refresh().committed for folder in project.runs())


@on("chat", quick=["chat"])
def test_the_worst_case_is_reserved_under_the_cap_before_anything_is_sent(project, endpoint):
    seen = []
    endpoint.before = lambda step: seen.append(committed(project)) if step == "upload" else None
    keys = ["-m", *numbered(project, 5), "strategy=cot,direct", *DOLLAR, BATCH]
    result = project.run(*keys, "max_cost=4.2", status=1)
    # In a batch, a call's worst case is $1 and it costs $0.50.
    assert (endpoint.sizes, seen) == ([4, 2, 1], pytest.approx([4, 4, 4]))
    assert "room for the worst cases of only 4 of 10 requests" in result.err
    assert ("max_cost=10 would send" in result.err, "Reached max_cost=4.2" in result.err) == (True, True)
    assert (project.summary("cot")["n"], project.summary("direct")["n"]) in [(4, 3), (3, 4)]
    project.run(*keys, "max_cost=20")
    assert (endpoint.sizes[3:], committed(project)) == ([3], pytest.approx(5))


@slow
def test_live_and_batched_cells_share_the_cap(project, endpoint):
    keys = ["-m", *numbered(project, 6), "stages.reason.name=mock", "stages.reason.batch=false", *DOLLAR, BATCH]
    project.run(*keys, "strategy=cot,direct", "max_cost=6", status=1)
    assert 4 < committed(project) <= 6
    assert committed(project) == pytest.approx(len(endpoint.requests) + len(endpoint.batched) / 2)
    project.run(*keys, "strategy=cot,direct", "max_cost=12")
    assert (len(endpoint.requests), len(endpoint.batched)) == (6, 6)


@slow
def test_polls_get_rarer_and_a_log_has_each_state_once(project, endpoint):
    endpoint.hold()
    polls = itertools.count(1)
    endpoint.before = lambda step: endpoint.release() if step == "status" and next(polls) == 11 else None
    result = project.run(*numbered(project, 2), BATCH)
    times = [when for step, when in endpoint.steps if step == "status"]
    # No wait can be shorter than its pause, which by then has grown from 0.02 seconds.
    assert times[-1] - times[-2] > 0.7
    assert re.findall(r"round 1, batch \w+: (.*)", result.err) == [
        "in_progress, 0/2 answered",
        "completed, 2/2 answered",
    ]


@on_both
def test_no_secret_and_no_prompt_is_stored_with_a_batch(project, endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-the-secret-key")
    monkeypatch.setenv("MY_USER", "secret-of-the-body")
    stored = []
    endpoint.before = lambda step: stored.extend(path.read_text() for path in stored_batches(project))
    secrets = ["model.api_key_env=MY_KEY", "model.headers.x-own=secret-header"]
    project.run(*numbered(project, 2), BATCH, *secrets, "model.extra_body.user=${oc.env:MY_USER}")
    assert (bool(stored), re.findall("secret|Number", "".join(stored))) == (True, [])
    assert {(headers["x-own"], "sk-the" in str(headers)) for headers in endpoint.headers_seen} == {
        ("secret-header", True)
    }
    assert endpoint.batched[0]["user"] == "secret-of-the-body"
    assert [line["state"] for line in read_jsonl(project.only_run() / "spend.jsonl")].count("settled") == 2
