"""What tells runs apart and names them, and what happens to a stored run that cannot be read."""

import json

import pytest

from tests.support.cells import configs
from tests.support.project import DOLLAR

OWN = """
from thinkrun.modules import Solution, Strategy

class Own(Strategy):
    def __init__(self, total_timeout=1, hint="x", later=None):
        super().__init__()
        self.answer = str(total_timeout if hint else 0)

    def forward(self, problem):
        return Solution(self.answer)
"""


def test_any_argument_of_a_users_class_makes_another_run(project, own_modules):
    (project.folder / "conf/strategy").mkdir(parents=True)
    (project.folder / "conf/own.py").write_text(OWN)
    (project.folder / "conf/strategy/own.yaml").write_text("_target_: own.Own\ntotal_timeout: 1")
    keys = ["-m", "-cd", "conf", "strategy=own", *project.questions([("Seven?", "7")])]
    project.run(*keys, "strategy.total_timeout=1,7")
    assert sorted(project.summary(run.name)["score"] for run in project.runs()) == [0, 1]
    project.run(*keys, "+strategy.later=null")
    assert len(project.runs()) == 2
    project.run(*keys, "+strategy.hint=null")
    assert len(project.runs()) == 3


def test_a_null_in_extra_body_makes_another_run(project):
    project.run("limit=1")
    project.run("limit=1", "model.extra_body.stop=null")
    shown = [project.summary(run.name)["params"].get("model.extra_body.stop") for run in project.runs()]
    assert sorted(shown, key=str) == [None, "null"]


def test_a_run_of_a_later_format_is_left_alone(project):
    project.run("limit=1")
    later = json.dumps(project.summary() | {"format": 99})
    (project.only_run() / "summary.json").write_text(later)
    assert "Upgrade" in project.run("limit=2", status=2).err
    assert ((project.only_run() / "summary.json").read_text(), len(project.endpoint.requests)) == (later, 1)


def test_a_users_file_is_not_taken_for_a_benchmark(project):
    project.questions([("One?", "1")])
    cells = configs("dataset=file,aime25", "dataset.path=mine.jsonl,other.jsonl")
    assert [cell.settings.dataset["path"] for cell in cells] == ["mine.jsonl", "other.jsonl", None]
    assert len(configs("dataset=multiply,file", "dataset.path=mine.jsonl")) == 2
    refusal = project.run("-m", "dataset=aime25,gsm8k", "dataset.path=mine.jsonl", status=2).err
    assert "cannot be a copy of aime25 and gsm8k" in refusal
    assert "is not the published file" in project.run("dataset=aime25", "dataset.path=mine.jsonl").err


def test_a_config_file_that_would_be_ignored_is_refused(project):
    (project.folder / "conf").mkdir()
    (project.folder / "conf/config.yaml").write_text("max_cost: 1")
    assert "experiment=NAME" in project.run("-cd", "conf", status=2).err
    (project.folder / "conf/config.yaml").write_text("of_another_program: 1")
    project.run("-cd", "conf", "limit=1")


def test_a_name_may_begin_with_ours(project):
    project.run(*project.questions([("One?", "1")], "thinkrun.v2.jsonl"))
    assert project.summary()["params"]["dataset"] == "thinkrun.v2"


@pytest.mark.parametrize(
    ("file", "old", "new", "commands"),
    [
        ("results.jsonl", '"position"', '"place"', ["run", "report", "regrade"]),
        ("results.jsonl", '"score"', '"points"', ["run", "report"]),
        ("results.jsonl", '"reply"', '"text"', ["report"]),
        ("spend.jsonl", '"dollars"', '"usd"', ["run"]),
        ("spend.jsonl", '"state"', '"status"', ["run"]),
        ("config.yaml", None, "", ["regrade", "serve"]),
        ("config.yaml", "dataset:", "data:", ["regrade"]),
    ],
)
def test_a_damaged_file_is_named_and_its_run_can_be_forgotten(project, file, old, new, commands):
    project.run("limit=1", *DOLLAR)
    path = project.only_run() / file
    path.write_text(path.read_text().replace(old, new) if old else new)
    arguments = {"run": [*project.endpoint.overrides, *DOLLAR, "limit=2"], "serve": ["mock", "--port", "0"]}
    for command in commands:
        result = project.command(command, *arguments.get(command, ()))
        assert (result.status, f"{path} is damaged" in result.err) == (2, True), result.err
    assert (project.command("forget", "mock", "--yes", "--replies").status, project.runs()) == (0, [])
