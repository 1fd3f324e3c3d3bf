"""Finding a provider's rate limit: on a pretend clock for long limits, and over HTTP for the whole path."""

import itertools
import math
import threading
import time

import pytest

from tests.support.endpoint import Raw, error
from tests.support.limits import AtOnce, Bucket, FixedWindow, SlidingWindow, Until
from tests.support.simulated_rate_limit import simulate

LIMITS = {
    "a fixed minute": lambda: FixedWindow(100, 60),
    "a sliding minute": lambda: SlidingWindow(100, 60),
    "a bucket": lambda: Bucket(100, 60),
    "a second": lambda: FixedWindow(3, 1),
    "at once": lambda: AtOnce(4),
}


@pytest.mark.parametrize("retry_after", [False, True])
@pytest.mark.parametrize("limit", LIMITS.values(), ids=LIMITS)
def test_a_limit_is_found_with_few_refusals(limit, retry_after):
    least, _ = simulate(limit(), 600, latency=1, free_refusals=True)
    seconds, refusals = simulate(limit(), 600, latency=1, retry_after=retry_after)
    print(f"{seconds / least:.2f} times the least time, {refusals} refusals")
    assert seconds <= 1.5 * least
    assert refusals <= 0.2 * 600


def test_the_rate_recovers_when_a_limit_is_lifted():
    still_limited, _ = simulate(FixedWindow(2, 1), 3000, latency=1, free_refusals=True)
    lifted, _ = simulate(Until(30, FixedWindow(2, 1)), 3000, latency=1)
    assert lifted < still_limited / 4


class Provider:
    """Answers after `latency`, within a limit."""

    def __init__(self, limit, retry_after=False, latency=0.05):
        self.limit = limit
        self.retry_after = retry_after
        self.latency = latency
        self.began = None
        self.running = 0
        self.refusals = 0
        self.lock = threading.Lock()

    def __call__(self, request):
        with self.lock:
            self.began = self.began or time.monotonic()
            wait = self.limit.refusal(time.monotonic() - self.began, self.running)
            if wait is not None:
                self.refusals += 1
                return error(429, "Rate limit reached", **{"retry_after": math.ceil(wait)} if self.retry_after else {})
            self.running += 1
        time.sleep(self.latency)
        with self.lock:
            self.running -= 1
        return "\\boxed{1}"


def slowly(*values, id):
    return pytest.param(*values, id=id, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("limit", "retry_after", "count"),
    [
        pytest.param(AtOnce(4), False, 80, id="at once"),
        slowly(AtOnce(2), True, 200, id="at once, told"),
        slowly(FixedWindow(10, 1), False, 200, id="a second"),
        slowly(FixedWindow(10, 1), True, 200, id="a second, told"),
        slowly(FixedWindow(100, 60), False, 120, id="a minute"),
    ],
)
def test_default_settings_finish_under_a_limit(project, limit, retry_after, count):
    project.endpoint.reply = provider = Provider(limit, retry_after)
    result = project.run(f"dataset.size={count}")
    assert (project.summary()["n"], "mock: waiting for its rate limit" in result.err) == (count, True)
    assert 0 < provider.refusals <= count / 3


@pytest.mark.parametrize("seconds", [1, slowly(120, id="120")])
def test_an_outage_is_waited_out(project, seconds):
    faults = itertools.cycle([error(503, "Loading model"), error(502, "Bad gateway"), Raw(0)])
    calls = []
    began = []

    def reply(request):
        calls.append(request)
        if len(calls) == 10:
            began.append(time.monotonic())
        return next(faults) if began and time.monotonic() < began[0] + seconds else "1"

    project.endpoint.reply = reply
    result = project.run("-m", "strategy=cot,only_question", "limit=20")
    assert "mock: waiting for it to come back" in result.err
    assert [len(project.rows(name)) for name in ("cot", "only_question")] == [20, 20]
    assert len(calls) <= 40 + 50


def test_a_model_that_never_comes_back_is_given_up(project):
    project.endpoint.reply = error(503, "Loading model")
    result = project.run("-m", "seed=0,1", "model.patience=0.5", status=1)
    assert result.err.count("has answered nothing for model.patience=0.5 seconds") == 1


def test_a_wrong_key_is_proved_once_for_the_whole_sweep(project):
    project.endpoint.reply = error(401, "Incorrect API key")
    project.run("-m", "seed=0,1,2,3,4,5,6,7", "workers=2", status=2)
    assert len(project.endpoint.requests) <= 2


def test_a_request_that_always_fails_holds_up_no_other(project):
    project.endpoint.reply = lambda request: error(500, "oops") if "Cursed" in request.text else "1"
    project.run(
        *project.questions([("Cursed?", "1"), *[(f"{n}?", "1") for n in range(9)]]), "model.retries=1", status=1
    )
    assert (project.summary()["n"], project.summary()["errors"], len(project.endpoint.requests)) == (9, 1, 11)
