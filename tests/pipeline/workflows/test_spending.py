"""The cap, rounds, the quote and regrading."""

import json
import time

import pytest

from tests.support.endpoint import Raw, broken, completion, error
from tests.support.project import DOLLAR, PRICED, python, read_jsonl
from tests.support.protocols import protocols

BOTH = python("answer = 1") + "\\boxed{1}"


def paid(project):
    return sum(json.loads((run / "summary.json").read_text())["paid"] for run in project.runs())


@protocols(quick=["chat"])
def test_the_cap_holds_over_cells_and_restarts_and_a_higher_one_continues(project):
    project.endpoint.reply = lambda request: time.sleep(0.02) or BOTH
    command = ["-m", "strategy=cot,pot", "limit=12", *DOLLAR]
    for _ in range(2):
        result = project.run(*command, "max_cost=16", status=1)
        assert len(project.endpoint.requests) == paid(project) == 15
    assert "Incomplete: Reached max_cost=16" in result.err
    project.run(*command, "max_cost=25")
    assert len(project.endpoint.requests) == paid(project) == 24


@protocols(quick=["chat"])
def test_a_call_that_timed_out_counts_at_its_worst_case(project):
    project.endpoint.reply = lambda request: time.sleep(0.5) or BOTH
    project.run("limit=1", "model.timeout=0.1", "max_cost=5", *DOLLAR, status=1)
    assert (len(project.endpoint.requests), project.summary()["paid"], project.summary()["paid_unconfirmed"]) == (
        2,
        4,
        4,
    )


@protocols(quick=[])
def test_replies_that_keep_breaking_off_do_not_pass_the_cap(project):
    project.endpoint.reply = broken(BOTH)
    result = project.run("max_cost=7", "workers=2", "model.retries=0", *DOLLAR, status=1)
    assert ("Reached max_cost" in result.err, len(project.endpoint.requests), paid(project)) == (True, 3, 6)


@pytest.mark.slow
def test_a_quote_prices_the_rest_and_its_pilot_is_kept(project):
    project.endpoint.reply = BOTH
    command = ["strategy=cot,pot", "budget.k=1,2", "limit=25", *DOLLAR]
    result = project.run(*command, "max_cost=45", command="quote")
    assert "Still to pay: $40.00 ($36.36 to $44.00)" in result.out
    assert all(part in result.out for part in ("Paid so far: $10.00", "0.277", "may stop this sweep early"))
    assert not project.summary("cot")["complete"]
    project.run("-m", *command)
    assert len(project.endpoint.requests) == 50


@pytest.mark.tracked
@pytest.mark.slow
def test_regrading_keeps_the_original_and_calls_no_strategy(project):
    project.endpoint.reply = lambda request: "" if "Third" in request.text else "\\boxed{0.5}"
    project.run(*project.questions([("Half?", "1/2"), ("Two?", "2"), ("Third?", "3")]), "dataset.grader=text", *PRICED)
    original = {path: path.read_bytes() for path in project.only_run().iterdir()}
    assert project.command("regrade", "dataset.grader=math").status == 0
    regraded = project.summary("-math-")
    assert (regraded["score"], regraded["cost"], regraded["paid"]) == (1 / 3, pytest.approx(0.6), 0)
    assert len(project.endpoint.requests) == 3

    judge = [item.replace("model", "judge", 1) for item in (*project.endpoint.overrides, *DOLLAR)]
    project.endpoint.reply = lambda request: "Comparison: equal.\nVerdict: correct" if "1/2" in request.text else "Hm."
    assert project.command("regrade", *judge, "max_cost=1").status == 1
    result = project.command("regrade", "strategy=cot", *judge)
    assert (result.status, "no readable decision on 50%" in result.err) == (0, True)
    judged = project.summary("judge")
    assert (judged["score"], judged["paid"], judged["params"]["dataset.grader"]) == (1 / 3, 4, "judge:mock")
    assert all(path.read_bytes() == content for path, content in original.items())
    assert len(project.tracked()) == 3


@pytest.mark.parametrize(
    ("reply", "status", "message"),
    [
        (error(401, "Incorrect API key: sk-canary"), 2, "check TEST_KEY"),
        (error(429, "insufficient_quota"), 1, "out of credit"),
        (error(404, "no such model"), 2, "Check model.name"),
    ],
    ids=["key", "quota", "name"],
)
@protocols(streams=[True], quick=["chat"])
def test_a_hopeless_fault_stops_at_once_and_shows_no_key(project, monkeypatch, reply, status, message):
    monkeypatch.setenv("TEST_KEY", "sk-canary")
    project.endpoint.reply = reply
    result = project.run("model.api_key_env=TEST_KEY", "workers=2", status=status)
    assert (message in result.err, len(project.endpoint.requests) <= 2) == (True, True)
    stored = b"".join(path.read_bytes() for path in project.folder.rglob("*") if path.is_file())
    assert b"sk-canary" not in stored + (result.out + result.err).encode()


def test_a_dead_endpoint_stops_the_run(project):
    project.endpoint.__exit__()
    assert "Check model.base_url" in project.run(status=1).err
    assert project.summary()["n"] == 0


def test_a_prompt_that_is_too_long_fails_only_its_instance_and_is_not_cached(project):
    too_long = error(400, "This model's maximum context length is 8 tokens")
    project.endpoint.reply = lambda request: too_long if "Long" in request.text else "1"
    project.run(*project.questions([("Long?", "1"), ("Short?", "1")]))
    assert [row["failure"] for _, row in sorted(project.rows().items())] == ["prompt_too_long", None]
    assert sum(path.stat().st_size > 0 for path in project.folder.glob("outputs/cache/*/*")) == 1


@pytest.mark.slow
def test_retry_after_and_rpm_space_out_requests(project):
    times, replies = [], iter([error(429, "slow down", retry_after=1), Raw(200, "<html>"), Raw(0)])
    project.endpoint.reply = lambda request: times.append(time.monotonic()) or next(replies, completion("1"))
    project.run("limit=1")
    assert (len(times), times[1] - times[0] >= 1) == (4, True)
    started = time.monotonic()
    project.run("limit=5", "model.rpm=300")
    assert times[-1] - started >= 3 * 0.2
    assert [row["status"] for row in read_jsonl(project.only_run() / "results.jsonl")] == ["ok"] * 5
