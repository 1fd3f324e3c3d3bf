"""Further libraries in the sandbox."""

import pytest

from tests.support.project import python
from thinkrun.modules import Sandbox


@pytest.mark.slow
def test_a_package_is_named_in_the_prompts_of_code_and_makes_another_run(project):
    project.endpoint.reply = python("import networkx\nanswer = networkx.path_graph(7).order()\nprint(answer)")
    command = ["-m", *project.questions([("Nodes?", "7")]), "strategy=cot,pot,all_code,python_tool,iipc"]
    project.run(*command)
    before, runs = len(project.endpoint.requests), set(project.runs())
    project.run(*command, "sandbox.packages=[networkx]")
    named = ["scipy, sympy and networkx" in request.texts[0] for request in project.endpoint.requests]
    assert (any(named[:before]), sum(named[before:]) >= 4) == (False, True)
    scores = {run.name.split("-")[2]: project.summary(run.name)["score"] for run in set(project.runs()) - runs}
    assert (sorted(scores), scores["pot"]) == (["all_code", "iipc", "pot", "python_tool"], 1)


def test_an_own_package_can_be_imported_but_not_the_files_beside_it(project, own_modules):
    (project.folder / "units").mkdir()
    (project.folder / "units/__init__.py").write_text("")
    (project.folder / "units/length.py").write_text("FOOT = 12")
    (gold := project.folder / "gold.txt").write_text("7")
    program, sandbox = "from units.length import FOOT\nanswer = FOOT", Sandbox(packages=["units"])
    assert "ModuleNotFoundError" in Sandbox().run(program).error
    if sandbox.containment() == "landlock+seccomp":
        assert sandbox.run(program).value == "12"
    assert "PermissionError" in sandbox.run(f"answer = open({str(gold)!r}).read()").error


def test_a_package_that_is_not_installed_is_refused(project):
    complaints = project.run("strategy=pot", "sandbox.packages=[scikit-learn]", status=2).err
    assert ("such as sklearn" in complaints, project.endpoint.requests) == (True, [])


@pytest.mark.parametrize("program", ["import networkx", "import yaml", "__import__('importlib').import_module('PIL')"])
def test_a_library_that_happens_to_be_installed_cannot_be_imported(program):
    assert "ModuleNotFoundError" in Sandbox().run(program).error


@pytest.mark.slow
def test_the_documented_libraries_can():
    program = """
import dateutil.parser, mpmath, numpy, pandas, pytz, scipy.stats, sympy
table = pandas.DataFrame({"kind": list("aab"), "day": pandas.to_datetime(["2024-01-01"] * 3), "n": [1, 2, 4]})
table.to_csv("table.csv")
answer = int(pandas.read_csv("table.csv").groupby("kind").n.sum().max())
"""
    assert Sandbox().run(program).value == "4"


@pytest.mark.slow
def test_a_further_package_brings_what_it_depends_on_and_no_more():
    sandbox = Sandbox(packages=["sklearn"])
    assert sandbox.run("from sklearn.metrics import accuracy_score\nanswer = accuracy_score([1], [1])").failure is None
    assert "ModuleNotFoundError" in sandbox.run("import yaml").error
