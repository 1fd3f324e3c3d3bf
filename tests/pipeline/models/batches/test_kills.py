"""A command that is interrupted or killed at each step of a batch's life, and others that meet its batches."""

import os
import re
import signal
import subprocess
import sys

import pytest

from tests.support.batch_endpoint import Batch, BatchEndpoint
from tests.support.batches import BATCH, NEVER_LIVE, on, on_both, paid_in, results_in, solving, stored_batches
from tests.support.processes import finished, wait_until
from tests.support.project import DOLLAR, PRICED, ROOT
from tests.support.skills import numbered, skilled

pytestmark = pytest.mark.slow

# For two requests: the batch's file, two reservations, the file before and after the start, two replies and their
# bills, and the file once more.
WRITES = 10


def assert_nothing_was_lost_or_repeated(project, calls):
    endpoint = project.endpoint
    summary = project.summary()
    assert (summary["complete"], len(endpoint.batched), endpoint.requests) == (True, calls, [])
    assert (summary["paid"], summary["paid_unconfirmed"]) == pytest.approx((calls * 0.1, 0))
    assert (endpoint.left_behind, stored_batches(project), list(project.folder.glob("outputs/locks/batch-*"))) == (
        [],
        [],
        [],
    )


def killed_at(project, keys, when, wanted, occurrence=1):
    """Runs the command until the provider is about to take a step, or has just taken it."""
    seen = []

    def hook(step):
        seen.append(step)
        if step == wanted and seen.count(step) == occurrence:
            process.kill()
            process.wait()

    setattr(project.endpoint, when, hook)
    with project.start(*keys) as process:
        process.communicate(timeout=120)
    assert process.returncode == -signal.SIGKILL
    setattr(project.endpoint, when, lambda step: None)


@on_both
@pytest.mark.parametrize("write", range(1, WRITES + 1))
def test_a_kill_after_each_write(project, endpoint, write):
    keys = [*numbered(project, 2), BATCH, *PRICED, "max_cost=50"]
    command = [sys.executable, "-m", "tests.support.dying", str(write), "run", *endpoint.overrides, *keys]
    ended = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, timeout=120)
    assert ended.returncode == -signal.SIGKILL, ended.stderr
    project.run(*keys)
    assert_nothing_was_lost_or_repeated(project, 2)


@pytest.mark.parametrize(
    ("endpoint", "step"),
    [("chat", "upload"), *((api, step) for api in ("chat", "anthropic") for step in ("create", "results", "delete"))],
    indirect=["endpoint"],
)
def test_a_kill_when_the_provider_has_taken_a_step_but_not_yet_said_so(project, endpoint, step):
    keys = [*numbered(project, 2), BATCH, *PRICED]
    killed_at(project, keys, "after", step)
    project.run(*keys)
    assert_nothing_was_lost_or_repeated(project, 2)


@on("responses")
def test_a_kill_in_a_later_round_of_a_loop(project, endpoint):
    endpoint.reply = solving
    keys = [*numbered(project, 3), "strategy=iipc", *PRICED]
    project.run(*keys, "output_dir=live")
    calls = len(endpoint.requests)
    endpoint.requests.clear()
    killed_at(project, [*keys, *NEVER_LIVE], "after", "create", occurrence=3)
    assert "round 5" in project.run(*keys, *NEVER_LIVE).err
    assert results_in(project.folder / "outputs") == results_in(project.folder / "live")
    assert_nothing_was_lost_or_repeated(project, calls)


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGKILL])
def test_a_race_that_is_stopped_amid_a_wave_goes_on_as_if_it_had_not_been(project, endpoint, stop_signal):
    endpoint.reply = skilled(lambda model, route, number: route != "direct")
    endpoint.handle = lambda batch: batch.run().end() if len(endpoint.batches) < 2 else None
    keys = ["-m", *numbered(project, 80), "strategy=cot,direct,pot", "race=true", BATCH, *PRICED]
    with project.start(*keys) as process:
        wait_until(lambda: len(endpoint.batches) == 2)
        process.send_signal(stop_signal)
        finished(process)
    endpoint.release()
    project.run(*keys)
    assert (endpoint.sizes, paid_in(project.folder / "outputs")) == ([60, 52, 68], pytest.approx(18))


@on_both
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_lost_id_is_not_mistaken_for_that_of_a_colleagues_batch(project, endpoint, when):
    keys = [*numbered(project, 2), BATCH, *PRICED]
    endpoint.hold()
    killed_at(project, keys, when, "create")
    if when == "before":
        # The server went on to start it, so it is made to forget.
        wait_until(lambda: endpoint.batches)
        endpoint.batches.clear()
    wait_until(lambda: when == "before" or endpoint.batches)
    body = {"messages": [{"role": "user", "content": "Number 9?"}]}
    items = [{"custom_id": f"theirs-{n}", "params": body} for n in range(2)]
    theirs = [Batch(endpoint, endpoint.api, items, {"input_file_id": "theirs"}) for _ in range(7)]
    endpoint.batches += theirs
    if endpoint.api == "anthropic":
        result = project.command("batches", "--cancel")
        assert (result.status, "provider's console" in result.err) == (1, True)
    lists = []

    def release_after_some_looks(step):
        lists.append(step)
        if len(lists) == 12:
            endpoint.release()

    endpoint.before = release_after_some_looks
    project.run(*keys)
    assert (project.summary()["score"], project.summary()["paid"], len(endpoint.batches)) == (1, pytest.approx(0.2), 8)
    assert not any(batch.is_deleted or batch.state.startswith("cancel") for batch in theirs)


def test_a_terminal_shows_each_batch_above_the_bar(project, endpoint):
    endpoint.handle = lambda batch: batch.run(1)
    release_at_the_third_poll(endpoint)
    with project.start(*numbered(project, 2), BATCH, env=os.environ | {"FORCE_COLOR": "1", "TERM": "xterm"}) as process:
        status, shown = finished(process)
    assert status == 0
    assert re.search(r"mock, round 1, batch \w+: in_progress, 1/2 answered\n.* ·{20} 0/2", shown), shown


@pytest.fixture
def in_flight(project, endpoint):
    """A command that is waiting for a batch of four requests, two of which are answered."""
    endpoint.handle = lambda batch: batch.run(2)
    project.keys = [*numbered(project, 4), *PRICED]
    with project.start(*project.keys, BATCH) as process:
        try:
            wait_until(lambda: "status" in dict(endpoint.steps))
            yield process
        finally:
            process.kill()


def interrupt(process):
    process.send_signal(signal.SIGINT)
    return finished(process)


@on_both
def test_ctrl_c_leaves_the_batch_and_says_how_to_go_on(project, endpoint, in_flight):
    status, said = interrupt(in_flight)
    assert (status, "1 batch is still in flight" in said, endpoint.batches[0].state) == (1, True, "in_progress")
    assert f"round 1, batch {endpoint.batches[0].id}: in_progress" in project.command("batches").out
    assert "Ask again once that has ended" in project.run(*project.keys, command="quote", status=1).err
    assert "has a batch in flight" in project.command("forget", project.only_run().name, "--yes").err
    endpoint.release()
    project.run(*project.keys, BATCH)
    assert_nothing_was_lost_or_repeated(project, 4)


@on_both
def test_cancelling_keeps_what_was_finished_and_the_rest_can_go_live(project, endpoint, in_flight):
    interrupt(in_flight)
    assert project.command("batches", "--cancel", "batch_0").status == 2
    assert project.command("batches", "--cancel").status == 0
    assert (project.summary()["paid"], endpoint.left_behind, stored_batches(project)) == (pytest.approx(0.2), [], [])
    project.run(*project.keys)
    assert (len(endpoint.requests), project.summary()["score"]) == (2, 1)
    assert (project.summary()["cost"], project.summary()["paid"]) == pytest.approx((0.8, 0.6))


def test_a_command_that_is_waiting_can_be_watched_and_cancelled(project, endpoint, in_flight):
    assert "in_progress, 2/4 answered" in project.command("batches").out
    assert "up to $" in project.command("runs").out
    assert project.command("batches", "--cancel").status == 0
    status, said = finished(in_flight)
    assert (status, "was cancelled" in said, endpoint.sizes) == (1, True, [4])
    assert project.summary()["paid"] == pytest.approx(0.2)


def release_at_the_third_poll(endpoint):
    polls = []

    def hook(step):
        polls.append(step)
        if polls.count("status") == 3:
            endpoint.release()

    endpoint.before = hook


def test_the_command_without_the_key_waits_for_what_is_paid_for(project, endpoint, in_flight):
    in_flight.kill()
    in_flight.wait()
    release_at_the_third_poll(endpoint)
    project.run(*project.keys)
    assert_nothing_was_lost_or_repeated(project, 4)


def test_another_command_does_not_send_the_requests_that_are_in_flight(project, endpoint, in_flight):
    endpoint.handle = lambda batch: endpoint.release()
    project.run(*numbered(project, 6), *PRICED, BATCH)
    assert (finished(in_flight)[0], endpoint.sizes, len(endpoint.batched), len(project.runs())) == (0, [4, 2], 6, 2)


def test_a_stored_batch_does_not_decide_where_a_run_sends_its_key(project, endpoint, in_flight):
    interrupt(in_flight)
    [path] = stored_batches(project)
    with BatchEndpoint() as elsewhere:
        path.write_text(path.read_text().replace(endpoint.url, elsewhere.url))
        endpoint.release()
        project.run(*project.keys, BATCH)
    assert (elsewhere.steps, endpoint.sizes) == ([], [4])


def test_each_deployment_finds_its_own_requests_in_flight(project, endpoint):
    endpoint.hold()
    keys = [*numbered(project, 2), BATCH]
    with project.start("-m", *keys, "model.revision=a,b") as process:
        wait_until(lambda: sum(endpoint.sizes) == 4)
        interrupt(process)
    endpoint.release()
    project.run(*keys, "model.revision=b")
    assert sum(endpoint.sizes) == 4


def test_a_dead_commands_batch_holds_its_room_under_the_cap_only_until_it_ends(project, endpoint):
    endpoint.hold()
    keys = [*numbered(project, 6), *DOLLAR, BATCH, "max_cost=4"]
    killed_at(project, keys, "after", "status")
    release_at_the_third_poll(endpoint)
    project.run(*keys)
    assert (endpoint.sizes, project.summary()["paid"]) == ([4, 2], pytest.approx(3))
