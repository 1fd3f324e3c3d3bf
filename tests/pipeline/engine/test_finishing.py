"""A request that fails while others are answered is its instance's own error. An outage is waited out."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from tests.support.endpoint import Raw, error
from tests.support.served import served
from tests.support.skills import number_of, numbered

slow = pytest.mark.slow


def failing_on(is_hard, failure):
    return lambda request: failure() if is_hard(number_of(request)) else f"\\boxed{{{number_of(request)}}}"


def tries(project):
    return Counter(map(number_of, project.endpoint.requests))


@slow
def test_slow_questions_are_no_outage_and_are_tried_twice(project):
    project.endpoint.reply = failing_on(lambda n: n % 5 == 0, lambda: time.sleep(4) or "late")
    result = project.run(*numbered(project, 200), "model.timeout=2", "model.patience=20", status=1)
    summary = project.summary()
    assert (summary["n"], summary["errors"], summary["range"]) == (160, 40, [0.8, 1])
    assert (max(tries(project).values()), "waiting" in result.err) == (2, False)


@pytest.mark.parametrize(
    ("status", "most", "keys"),
    [
        (504, 2, []),
        pytest.param(500, 4, [], marks=slow),
        pytest.param(502, 4, ["workers=4"], marks=slow),
        pytest.param(500, 4, ["repeats=4", "model.temperature=1"], marks=slow),
    ],
)
def test_a_question_that_always_fails_gets_few_tries_on_a_rerun_too(project, status, most, keys):
    project.endpoint.reply = failing_on(lambda n: n % 3 == 0, lambda: error(status, "oops"))
    samples = 4 if "repeats=4" in keys else 1
    for _ in range(2):
        project.endpoint.requests.clear()
        result = project.run(*numbered(project, 24), "model.patience=5", *keys, status=1)
        assert (max(tries(project).values()), "waiting" in result.err) == (most * samples, False)
        assert "16 of 24" in result.out


@slow
@pytest.mark.parametrize("workers", [1, 16])
def test_a_503_for_some_questions_does_not_stop_the_run(project, workers):
    project.endpoint.reply = failing_on(lambda n: n in (3, 5), lambda: error(503, "No healthy upstream"))
    project.run(*numbered(project, 12), "model.patience=2", f"workers={workers}", status=1)
    assert (project.summary()["n"], project.summary()["errors"], project.summary()["stopped"]) == (10, 2, None)


@slow
def test_many_errors_that_end_together_do_not_stop_the_run(project):
    waiting, all_workers_wait = [], threading.Event()

    def fail_together():
        waiting.append(None)
        if len(waiting) == 48:
            all_workers_wait.set()
        all_workers_wait.wait(30)
        return error(400, "No")

    project.endpoint.reply = failing_on(lambda n: n % 2, fail_together)
    project.run(*numbered(project, 200), "workers=48", status=1)
    assert (project.summary()["n"], project.summary()["stopped"]) == (100, None)


@slow
def test_an_outage_of_plain_server_errors_is_waited_out(project):
    began = []

    def reply(request):
        if len(project.endpoint.requests) >= 30 and not began:
            began.append(time.monotonic())
        return error(500, "oops") if began and time.monotonic() < began[0] + 8 else "1"

    project.endpoint.reply = reply
    assert "waiting for it to come back" in project.run(*numbered(project, 80)).err
    assert len(project.endpoint.requests) <= 80 + 40


TOO_LARGE = "Request too large for model on tokens per minute (TPM): Limit 8000, Requested 32979"


@pytest.mark.parametrize(
    "rejection",
    [
        error(400, "You uploaded an unsupported image."),
        error(400, "Unknown character at position 7"),
        Raw(413, {"error": {"message": TOO_LARGE, "code": "rate_limit_exceeded"}}),
        Raw(429, {"error": {"message": TOO_LARGE, "code": "rate_limit_exceeded"}}),
    ],
    ids=["image", "character", "groq", "openai"],
)
def test_a_request_that_can_never_succeed_fails_at_once_and_names_its_row(project, rejection):
    project.endpoint.reply = failing_on(lambda n: n == 7, lambda: rejection)
    for attempts in (1, 2):
        result = project.run(*numbered(project, 12), "model.patience=1", status=1)
        assert ("Instance 7: mock answered" in result.err, project.summary()["n"]) == (True, 11)
        assert tries(project)[7] == attempts


def test_once_the_setup_has_worked_a_refusal_is_the_rows_own(project):
    project.endpoint.reply = lambda request: error(403, "Blocked") if len(project.endpoint.requests) == 3 else "1"
    project.run(*numbered(project, 6), "workers=1", status=1)
    assert (project.summary()["n"], project.summary()["errors"]) == (5, 1)


@slow
def test_failing_requests_to_a_server_hold_up_no_other(project):
    project.endpoint.reply = failing_on(lambda n: n > 0, lambda: error(500, "oops"))
    with (
        served(project.folder, *project.endpoint.overrides, "model.patience=10") as server,
        ThreadPoolExecutor(6) as pool,
    ):
        assert server.answer("Number 0?") == "0"
        failing = [pool.submit(server.answer, f"Number {n}?") for n in range(1, 7)]
        assert all(isinstance(one.exception(), openai.InternalServerError) for one in failing)
        assert server.answer("Number 0 again?") == "0"
        assert (max(tries(project).values()), "waiting" in server.log.read_text()) == (4, False)
