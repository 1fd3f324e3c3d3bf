"""The manual's examples, run as they are written."""

import io
import os
import re
import shlex
import socket
import sqlite3
import sys
from contextlib import closing

import dspy
import pytest

from tests.support import manual
from tests.support.batch_endpoint import BatchEndpoint
from tests.support.endpoint import Endpoint
from tests.support.processes import free_port
from tests.support.project import ROOT, python, read_jsonl

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
# tests/follow_tutorial.py follows the first, and the blocks of the second are signatures.
NOT_RUN_HERE = ("tutorial.md", "api.md")
WITH_EXAMPLES = [page for page in PAGES if page.name not in NOT_RUN_HERE and any(manual.examples(page))]
WRITTEN_FIRST = ("mine", "steps")  # the files that a reader writes before any command
# Only the settings of these are checked, with --cfg.
CANNOT_RUN = {
    "model=local": "It would download 8 GB of weights. test_local_model.py runs a small model.",
    "runner=dask": "It needs a cluster. test_scale.py starts one.",
}


class Reader:
    """Follows one page from its top, in an empty folder."""

    def __init__(self, project, monkeypatch):
        self.project, self.monkeypatch, self.names = project, monkeypatch, {"__name__": "__main__"}

    def follow(self, page):
        examples = list(manual.examples(page))
        for example in examples:
            if example.kind == "file" and example.name.startswith(WRITTEN_FIRST):
                self.write(example)
        for example in examples:
            # test_serve.py runs the one that needs a server.
            if example.kind == "python" and "OpenAI(" not in example.text:
                exec(compile(example.text, page.name, "exec"), self.names)
            elif example.kind == "command":
                self.command(*shlex.split(example.text))
        # A file of prompts is shown after the commands, as what the reader has made of the one that they wrote.
        for example in examples:
            if example.kind == "file" and not example.name.startswith(WRITTEN_FIRST):
                (self.project.folder / example.name).write_text(example.text)
                users = [shlex.split(one.text) for one in examples if f"={example.name}" in one.text]
                assert users, f"No command uses {example.name}."
                self.command(*users[0])

    def write(self, example):
        path = self.project.folder / example.name
        manual.write(path, (path.read_text() if path.exists() else "") + example.text)

    def command(self, name, *words):
        words = self.filled_in(words)
        if CANNOT_RUN.keys() & set(words):
            words.append("--cfg")
        if "dataset=hub" in words:
            # The Hub's libraries read its address once, on import, so test_hub.py downloads in processes of its own.
            words.append("dataset.path=hub.jsonl")
        if name == "ui":
            words += self.instead_of_serving()
        if name == "serve":
            # It goes as far as to listen, and on loopback only.
            words += ["--port", "0", "--host", "127.0.0.1"]
            self.monkeypatch.setattr("thinkrun.pipeline.workflows.serve.run_until_stopped", lambda *_: None)
        self.monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
        result = self.project.command(name, *words)
        if "needs an extra" in result.err:
            pytest.skip(result.err)
        # So few instances leave a comparison open.
        assert result.status == (3 if name == "compare" else 0), (
            f"thinkrun {name} {shlex.join(words)}\n{result.out}{result.err}"
        )

    def filled_in(self, words):
        """Each placeholder, with what the earlier commands of the page made."""
        runs, filled = iter(self.project.runs()), []
        for word in words:
            key, _, value = word.partition("=")
            if re.fullmatch(r"RUN(_\w)?", word):
                word = (run := next(runs)).name
            elif word == "ID":
                word = read_jsonl(run / "results.jsonl")[0]["id"]
            elif re.search(r"/(RUN|KEY)/", value):
                [path] = self.project.folder.glob(re.sub(r"/(RUN|KEY)/", "/*/", value))
                word = f"{key}={path}"
            filled.append(word)
        return filled

    def instead_of_serving(self):
        """`ui` ends by becoming MLflow's server, which never returns. test_ui.py starts the real one."""
        with closing(sqlite3.connect(self.project.folder / "outputs/mlflow.db")) as store:
            store.execute("pragma user_version = 1")
        self.monkeypatch.setattr(os, "execve", lambda *_: 0)
        return ["--port", str(free_port())]


@pytest.fixture
def endpoint():
    with BatchEndpoint() as server:
        yield server


@pytest.fixture
def reader(project, monkeypatch, own_modules, request):
    project.endpoint.reply = manual.reply
    manual.write_stand_ins(project.folder)
    manual.send_models_to(project.endpoint, monkeypatch)
    page = request.node.callspec.params["page"] if hasattr(request.node, "callspec") else None
    fits_in_folds = page and "\nthinkrun cascade" in page.read_text()
    manual.shrink_sweeps(project.endpoint, monkeypatch, manual.LIMIT_IN_FOLDS if fits_in_folds else manual.LIMIT)
    monkeypatch.setenv("THINKRUN_DATA_DIR", str(project.folder / "downloads"))
    tried, lm = manual.allow_only(project.endpoint, monkeypatch), dspy.settings.lm
    yield Reader(project, monkeypatch)
    if dspy.settings.lm is not lm:
        dspy.configure(lm=lm)
    assert tried == [], "An example reached for another host. Give its data a stand-in in tests/support/manual.py."


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(reader, page, monkeypatch):
    if page.name != "README.md":
        manual.leave_plots_blank(monkeypatch)
    reader.follow(page)


def test_each_command_that_cannot_run_is_still_in_the_manual_once():
    commands = [one.text.split() for page in WITH_EXAMPLES for one in manual.examples(page) if one.kind == "command"]
    assert {word: sum(word in command for command in commands) for word in CANNOT_RUN} == dict.fromkeys(CANNOT_RUN, 1)


@pytest.mark.slow
def test_a_wrong_command_fails_its_page(reader, tmp_path):
    (page := tmp_path / "page.md").write_text("```bash\nthinkrun run strategy=cot \\\n  limt=3  # a slip\n```\n")
    with pytest.raises(AssertionError, match="There is no key limt"):
        reader.follow(page)


def test_the_examples_reach_only_their_endpoint(endpoint, monkeypatch):
    with Endpoint() as other, socket.socket() as direct:
        tried = manual.allow_only(endpoint, monkeypatch)
        socket.create_connection(endpoint.server_address).close()
        for connect in (socket.create_connection, direct.connect):
            with pytest.raises(ConnectionRefusedError, match="may not reach"):
                connect(other.server_address)
        assert tried == [other.server_address] * 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in manual.anchors(target))

    links = re.findall(r"\]\((?!http)([^)]+)\)", manual.prose(page))
    assert [link for link in links if not leads_somewhere(link)] == []


def write_example_files(project, page):
    for example in manual.examples(ROOT / "docs" / page):
        if example.kind == "file":
            Reader(project, None).write(example)


@pytest.mark.slow
def test_the_own_strategy_dataset_and_grader(project):
    write_example_files(project, "extending.md")
    project.endpoint.reply = python("answer = 3") + "\\boxed{4}"
    project.run("--config-dir", "mine", "strategy=checked", "dataset=sums")
    assert project.summary().items() >= {"n": 20, "calls": 40, "score": 0.05}.items()


def test_the_own_world(project):
    write_example_files(project, "policies.md")
    project.endpoint.reply = python("def policy(target):\n    return ['ADD'] * (target - 1)")
    project.run("--config-dir", "mine", "dataset=counter", "strategy=ipp")
    assert all(row["score"] == 1 / (int(target) - 1) for target, row in project.rows().items())
    assert "does not define" in project.run("--config-dir", "mine", "dataset=counter", "strategy=optimal", status=2).err


@pytest.mark.slow
def test_the_notebook_runs_and_shows_its_progress(tmp_path):
    pytest.importorskip("transformers", reason="needs the extra `local`")
    import nbclient
    import nbformat

    notebook = nbclient.execute(nbformat.read(ROOT / "docs/example.ipynb", 4), cwd=tmp_path)
    [swept] = [cell for cell in notebook.cells if "sweep(grid)" in cell.source]
    shown = "\n".join(output.get("data", {}).get("text/plain", "") for output in swept.outputs)
    assert re.search(r"3 runs +━{20} 24/24", shown), shown
    assert [len(list(tmp_path.glob(f"outputs/{made}"))) for made in ("runs/*", "reports/*/report.html")] == [3, 1]


@pytest.mark.slow
def test_the_recipes_for_azure_and_headers(project, monkeypatch):
    page = "".join((ROOT / "docs" / name).read_text() for name in ("models.md", "reference.md")).replace("\\\n", "")
    commands = [shlex.split(line, comments=True)[1:] for line in re.findall(r"(?m)^thinkrun run .*", page)]
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "the-key")
    monkeypatch.setenv("MY_KEY", "another")
    [azure] = (" ".join(command) for command in commands if "azure" in command[-1])
    azure = re.sub(r"https://[^/]+", project.endpoint.url.removesuffix("/v1"), azure).split()
    more = [*re.findall(r"`'(model.headers.*?)'`", page), *re.findall(r"`(\S+summary=null)`", page)]
    assert project.command(*azure, *more, "limit=1").status == 0
    [sent] = project.endpoint.requests
    assert (sent.path, sent["model"], sent["reasoning"]) == (
        "/openai/v1/responses",
        "MY-DEPLOYMENT",
        {"effort": "medium"},
    )
    assert (sent.headers["authorization"], sent.headers["api-key"]) == ("Bearer the-key", "another")
