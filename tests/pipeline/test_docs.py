"""The manual's examples, run as they are written."""

import re
import shlex

import pytest

from tests.support.project import ROOT, python


def write_example_files(project, page):
    for name, body in re.findall(r"```\w+\n# (mine/\S+)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL):
        path = project.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(body)


@pytest.mark.slow
def test_the_own_strategy_dataset_and_grader(project):
    write_example_files(project, "extending.md")
    project.endpoint.reply = python("answer = 3") + "\\boxed{4}"
    project.run("--config-dir", "mine", "strategy=checked", "dataset=sums")
    assert project.summary().items() >= {"n": 20, "calls": 40, "score": 0.05}.items()


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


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
def test_the_recipes_for_azure_stages_and_headers(project, monkeypatch):
    page = (ROOT / "docs/models.md").read_text().replace("\\\n", "")
    commands = [shlex.split(line, comments=True)[1:] for line in re.findall(r"(?m)^thinkrun run .*", page)]
    assert [project.command(*command, "--cfg").status for command in commands] == [0] * 6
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


@pytest.mark.slow
def test_the_commands_for_own_data_and_prompts(project):
    rows = [{"premise": f"P{n}", "hypothesis": "H", "question": f"Q{n}", "answer": str(n)} for n in range(10)]
    project.questions(rows, "nli.jsonl")
    project.questions([row | {"question": f"Solved {n}"} for n, row in enumerate(rows)], "train.jsonl")
    for name in ("gsm8k", "math500"):
        (project.folder / name).mkdir()
        tagged = [
            {"problem": "Q", "answer": "1", "level": n, "subject": s} for n in (4, 5) for s in ("Geometry", "Sums")
        ]
        project.questions(tagged, f"{name}/test.jsonl")
    pages = "".join((ROOT / "docs" / page).read_text() for page in ("data.md", "prompts.md"))
    (project.folder / "mine.csv").write_text(re.search(r"```csv\n(.*?)```", pages, re.DOTALL)[1])
    commands = [line for line in re.findall(r"(?m)^thinkrun .*", pages) if not re.search("COMMIT|KEY|optimize", line)]
    for name, *keys in (shlex.split(line, comments=True)[1:] for line in commands):
        result = project.command("preview" if name == "run" else name, *keys, "data_dir=.")
        assert result.status == 0, result.err
    (project.folder / "short.yaml").write_text(re.search(r"```yaml\n(.*?)```", pages, re.DOTALL)[1])
    assert (len(commands), project.command("preview", "strategy=iipc", "prompts.path=short.yaml").status) == (8, 0)
