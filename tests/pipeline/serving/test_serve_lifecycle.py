"""Starting a server from keys or stored runs, capping it, and stopping it."""

import json
import os
import shutil
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest

from tests.support.project import DOLLAR, ROOT, needs_data, python, read_jsonl
from tests.support.recorded_sweeps import FINANCE, finance_replies
from tests.support.routes import planned_dataset
from tests.support.served import served, wait_until

slow = pytest.mark.slow
INSPECT = ROOT / ".venv-inspect/bin/python"


def refusal(project, *arguments):
    result = project.command("serve", *arguments, *["--port", "0"] * ("--port" not in arguments))
    assert result.status == 2
    return result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--host", "0.0.0.0"], "export THINKRUN_SERVE_KEY"),
        (["--port", "70000"], "Change --port"),
        (["--queue", "-1"], "0 or more"),
        (["winner"], "no runs"),
        (["strategy=cot,ipp"], "answers questions"),
        pytest.param(["strategy=buffer_of_thoughts"], "give that run", marks=slow),
        pytest.param(["stages.merge.name=large"], "no stage merge", marks=slow),
        pytest.param(["max_cost=1"], "has no price", marks=slow),
        pytest.param(["max_cost=1,2"], "cannot be swept", marks=slow),
        pytest.param(["model.api_key_env=ABSENT_KEY"], "export ABSENT_KEY", marks=slow),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_could_not_be_served_is_refused_at_the_start(project, arguments, message):
    assert message in refusal(project, *project.endpoint.overrides, *arguments)


def test_a_port_that_is_taken_and_an_empty_key_are_refused(project, monkeypatch):
    assert "already in use" in refusal(project, "--port", project.endpoint.server_port)
    monkeypatch.setenv("THINKRUN_SERVE_KEY", "")
    assert "not empty" in refusal(project)


@slow
def test_a_key_guards_every_route_and_no_program_sees_it(project):
    project.endpoint.reply = python("import os\nanswer = str('the-secret' in str(os.environ))")
    with served(project.folder, *project.endpoint.overrides, "strategy=pot", key="the-secret") as server:
        for headers in ({}, {"authorization": "Bearer the-secre"}, {"authorization": "Bearer é".encode()}):
            asked = httpx.post(f"{server.url}/chat/completions", headers=headers)
            assert [asked.status_code, httpx.get(f"{server.url}/models", headers=headers).status_code] == [401, 401]
        assert server.answer("Why?", "", extra_headers={"host": "example.com"}) == "False"


@slow
def test_the_cap_holds_under_many_clients_and_over_a_restart(project):
    def status(server, question):
        try:
            return server.ask(question) and 200
        except openai.APIStatusError as error:
            return error.code

    # A byte of a question may cost a cent, so a call of $1 reserves a little over $2, and a long one far more.
    keys = [*project.endpoint.overrides, *DOLLAR, "model.price.input=100", "max_cost=10"]
    with served(project.folder, *keys) as server, ThreadPoolExecutor(30) as clients:
        assert status(server, "long " * 100_000) == "insufficient_quota"
        statuses = list(clients.map(lambda number: status(server, f"Number {number}"), range(30)))
        assert (statuses.count(200), statuses.count("insufficient_quota")) == (8, 22)
    with served(project.folder, *keys) as server:
        assert status(server, "Another") == "insufficient_quota"
        assert status(server, f"Number {statuses.index(200)}") == 200
    assert len(project.endpoint.requests) == 8


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", httpx.URL(server.url).port)) == 0


@slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP], ids=lambda stop: stop.name)
def test_a_stop_lets_the_requests_in_hand_finish(project, stop):
    gates = {word: threading.Event() for word in ("stays", "leaves")}
    project.endpoint.reply = lambda request: (
        gates["leaves" if "leaves" in request.text else "stays"].wait(60) and python("answer = 42") + "\\boxed{42}"
    )
    keys = [*project.endpoint.overrides, *DOLLAR, "max_cost=100", "strategy=iipc", "budget.validations=0", "workers=2"]
    with served(project.folder, *keys) as server, ThreadPoolExecutor() as clients:
        server.ask("One leaves", "iipc", stream=True).close()
        whole = clients.submit(server.answer, "One stays", "iipc")
        wait_until(lambda: len(project.endpoint.requests) == 2)
        queued = server.ask("Another stays", "iipc", stream=True)
        # A terminal signals the sandbox's processes too.
        os.killpg(server.process.pid, stop)
        wait_until(lambda: not is_listening(server))
        gates["stays"].set()
        assert whole.result() == "42"
        assert "".join(chunk.choices[0].delta.content or "" for chunk in queued).endswith("Answer: 42")
        with pytest.raises(subprocess.TimeoutExpired):
            server.process.wait(1)
        gates["leaves"].set()
        assert server.process.wait(60) == 0
    assert "Answered 2 requests. Paid $9.00" in server.log.read_text()


@slow
def test_a_second_interrupt_drops_them(project):
    project.endpoint.reply = lambda _: gate.wait(60) and "\\boxed{42}"
    gate = threading.Event()
    with served(project.folder, *project.endpoint.overrides) as server, server.ask("Why?", stream=True):
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: "Ctrl-C again" in server.log.read_text())
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 1
    gate.set()


@slow
def test_a_stored_run_is_served_as_it_was_scored_from_a_moved_folder(project, tmp_path_factory):
    data = planned_dataset(project, [([0.9 - 0.8 * (n % 2)] * 10, n % 2, not n % 2) for n in range(100)])
    project.run(*data, "limit=2", "switch.threshold=0.5", command="calibrate")
    [switch] = project.folder.glob("outputs/switches/*/switch.json")
    (project.folder / "outputs/short.yaml").write_text("stages: {critique: Be strict.}")
    shots = project.questions([("Case 1 of mine.jsonl", "1"), ("A solved one", "2")], "outputs/solved.jsonl")[1]
    keys = [f"switch.path={switch}", "prompts.path=outputs/short.yaml", "prompts.system=In French.", "prompts.shots=1"]
    keys += [shots.replace("dataset.path", "prompts.examples"), "stages.critique.name=large", "seed=3", "budget.k=1"]
    script = project.endpoint.reply
    project.endpoint.reply = lambda request: "Verdict: pass" if request["model"] == "large" else script(request)
    project.run(*data, *keys, "strategy=pips", "limit=6", "tracking.experiment=winner")
    [run] = [folder for folder in project.runs() if "winner" in (folder / "config.yaml").read_text()]
    rows, elsewhere = read_jsonl(run / "results.jsonl"), tmp_path_factory.mktemp("elsewhere")
    assert {row["calls"] for row in rows} == {2, 3}
    shutil.move(project.folder / "outputs", elsewhere / "copy")
    shutil.move(project.folder / "mine.jsonl", elsewhere)

    # Offline, an answer shows that every request was the run's own, to the byte.
    with served(elsewhere, f"copy/runs/{run.name}", "offline=true") as server:
        replies = [server.ask(row["question"], "pips") for row in rows]
    assert [(one.choices[0].message.answer, one.usage.calls) for one in replies] == [
        (row["answer"], row["calls"]) for row in rows
    ]

    moved = elsewhere / "copy/runs" / run.name
    assert "takes no budget.k" in refusal(project, moved, "budget.k=2")
    (elsewhere / "copy/solved.jsonl").write_text(json.dumps({"question": "Another", "answer": "3"}))
    assert "another version of its prompts or examples" in refusal(project, moved)
    with (elsewhere / "copy" / switch.relative_to(project.folder / "outputs")).open("a") as file:
        file.write("\n")
    assert "another version of strategy.switch.file" in refusal(project, moved)


@slow
def test_runs_of_the_first_format_and_one_that_learned_are_served_together(project):
    shutil.copytree(ROOT / "tests/fixtures/format_1", project.folder, dirs_exist_ok=True)
    project.endpoint.reply = f"Template: halve it first.\n{python('answer = 7')}\n\\boxed{{7}}"
    data = project.questions([(f"Sum {n}", "7") for n in range(30)], "sums.jsonl")
    project.run(*data, "strategy=buffer_of_thoughts", "limit=1", "fit.limit=2", "dataset.tag_algorithmic=true")
    [row] = project.rows("buffer").values()
    assert "plans in a world" in refusal(project, "ipp-")
    project.endpoint.requests.clear()
    keys = [f"model.base_url={project.endpoint.url}", "max_cost=null"]
    with served(project.folder, "pips-", "pot-", "buffer", *keys) as server:
        assert [model.id for model in server.client.models.list()] == ["pips", "pot", "buffer_of_thoughts"]
        assert (server.answer(row["question"], "buffer_of_thoughts"), project.endpoint.requests) == (row["answer"], [])
        assert [server.answer("A new one", name) for name in ("pips", "pot")] == ["7", "7"]
    assert "scored by another release" in server.log.read_text()


@slow
@needs_data
@pytest.mark.skipif(not INSPECT.exists(), reason="needs Inspect, which `make .venv-inspect/installed` installs")
def test_inspect_scores_a_served_strategy_as_our_own_run_does(project):
    project.endpoint.reply = finance_replies()
    keys = [*project.endpoint.overrides, "model.name=gpt-4o-2024-11-20", "sandbox.timeout=30"]
    project.command("run", "-m", *keys, *FINANCE, "limit=40")
    ours = {strategy: project.rows(f"-{strategy}-") for strategy in ("cot", "pot")}
    project.questions(
        [{"id": row["id"], "input": row["question"], "target": row["gold"]} for row in ours["cot"].values()]
    )
    # With a cache of its own, so that every reply comes through the whole path again.
    with served(project.folder, *keys, "strategy=cot,pot", "output_dir=other") as server:
        script = ROOT / "tests/support/inspect_client.py"
        subprocess.run([INSPECT, script, server.url, "mine.jsonl", "theirs.json", *ours], check=True)
    theirs = json.loads((project.folder / "theirs.json").read_text())
    for strategy, rows in ours.items():
        assert {name: (one["answer"], one["tokens"]) for name, one in theirs[strategy].items()} == {
            name: (row["answer"], row["input_tokens"] + row["output_tokens"]) for name, row in rows.items()
        }
        # The two graders differ on "32.21 million" for 32.21, of which ours says that it is unsure.
        sure = {name: row["score"] for name, row in rows.items() if not row.get("unsure")}
        assert sure == {name: theirs[strategy][name]["score"] for name in sure}
        assert (len(sure) > 0.9 * len(rows), set(sure.values())) == (True, {0, 1})
