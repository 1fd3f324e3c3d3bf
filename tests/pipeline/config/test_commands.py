"""The command that a run records, and that `thinkrun show` prints."""

import re
import shlex
import shutil

import pytest

from tests.support.logs import imported, sample, write_inspect_log
from tests.support.project import ROOT
from thinkrun.modules import CoT
from thinkrun.pipeline import sweep

slow = pytest.mark.slow
SECRET = "sk-canary-0123"


def command_of(project, run):
    shown = project.command("show", run)
    [line] = re.findall(r"(?m)^thinkrun .*", shown.out)
    return shlex.split(line)[1:]


def repeated(project, run):
    """Gives the run's command with an empty output folder, and returns the size of each run that it makes."""
    shutil.rmtree("again", ignore_errors=True)
    result = project.command(*command_of(project, run), "output_dir=again")
    assert result.status == 0, result.err
    return {path.parent.name: len(path.read_text().splitlines()) for path in project.folder.glob("again/runs/*/res*")}


def test_a_cell_of_a_sweep_shows_its_figures_and_a_command_for_itself(project):
    project.endpoint.reply = "\\boxed{1}"
    keys = [*project.questions([("One?", "1"), ("Two?", "2")]), 'prompts.system="It\'s a, b"']
    project.run("-m", *keys, "strategy=cot,direct")
    run = project.only_run("direct")
    shown = project.command("show", "direct", "output_dir=outputs").out
    assert "n: 2\nscore: 0.500\n" in shown
    assert project.summary("direct")["command"] in shown
    assert f" model.base_url={project.endpoint.url} " in shown
    assert repeated(project, run) == {run.name: 2}


@slow
def test_a_command_covers_all_that_its_run_was_asked_for(project):
    keys = project.questions([(f"Q{n}", "1") for n in range(6)])
    for more in ("limit=4", "limit=2", "offline=true limit=4"):
        project.run(*keys, *more.split())
    assert repeated(project, project.only_run()) == {project.only_run().name: 4}
    for more in ("ids=[1]", "ids=[3,5]"):
        project.run(*keys, "strategy=direct", more)
    assert list(repeated(project, "direct").values()) == [3]


@slow
def test_a_command_keeps_the_split_that_another_cell_chose_and_the_repeats(project):
    keys = [*project.questions([(f"Q{n}", "1") for n in range(20)]), "limit=1", "fit.limit=1"]
    project.run("-m", *keys, "strategy=cot,buffer_of_thoughts", "repeats=2", "seed=5", "model.temperature=1")
    runs = project.runs("-cot-")
    for run in runs:
        assert repeated(project, run) == {one.name: 1 for one in runs}


@slow
@pytest.mark.usefixtures("blank_plots")
@pytest.mark.parametrize("command", ["calibrate", "optimize", "quote"])
def test_the_runs_of_other_commands_can_be_repeated(project, command):
    project.endpoint.reply = "\\boxed{1}"
    keys = [*project.questions([(f"Q{n}", "1") for n in range(20)]), "limit=2", "fit.limit=2"]
    project.command(command, *project.endpoint.overrides, *keys)
    assert project.runs()
    for run in project.runs():
        assert repeated(project, run) == {run.name: 2}


@slow
def test_an_import_and_a_regrade_can_be_repeated(project):
    write_inspect_log(project.folder / "my logs/a.eval", [sample(1)])
    imported(project, "my logs", "scorer=includes", "dataset.name=Sums, 2nd (new)", "model.price.input=1")
    run = project.only_run()
    assert repeated(project, run) == {run.name: 1}
    project.command("regrade", "dataset.grader=number")
    regraded = project.only_run("number")
    assert repeated(project, regraded) == {regraded.name: 1}


@slow
def test_a_call_from_python_has_a_command_unless_it_was_given_objects(project):
    (project.folder / "mine/strategy").mkdir(parents=True)
    (project.folder / "mine/strategy/own.yaml").write_text("_target_: thinkrun.modules.Direct\n")
    prompts = {"system": "Keep ${this}, and 'that'."}
    sweep(project.endpoint.overrides, config_dir="mine", strategy=["own", CoT()], prompts=prompts, limit=1)
    run = project.only_run("own")
    assert repeated(project, run) == {run.name: 1}
    assert "made with Python objects" in project.command("show", "CoT").out


@slow
@pytest.mark.parametrize(
    "key",
    [
        f"model.headers.api-key={SECRET}",
        f"model.headers={{api-key:'Bearer {SECRET}'}}",
        f"++model={{headers:{{api-key:{SECRET}}}}}",
        f"stages.reason.headers.api-key={SECRET}",
        "model.headers.api-key=${oc.env:HEADER_API_KEY}",
    ],
)
def test_a_header_is_recorded_only_as_a_variable(project, monkeypatch, key):
    monkeypatch.setenv("HEADER_API_KEY", SECRET)
    project.run(key, "limit=1")
    run = project.only_run()
    shown = project.command("show", run).out
    stored = [path.read_text() for path in project.folder.glob("outputs/**/*.*")]
    assert (SECRET in "".join([shown, *stored]), "It reads HEADER_API_KEY" in shown) == (False, True)
    assert repeated(project, run) == {run.name: 1}
    assert project.endpoint.requests[-1].headers["api-key"] == SECRET


@slow
def test_a_key_among_the_options_is_sent_but_recorded_only_as_a_variable(project, monkeypatch):
    project.run(f"model.extra_body.auth.api_key={SECRET}", "model.extra_body.prompt_cache_key=mine", "limit=1")
    assert project.endpoint.requests[0]["auth"] == {"api_key": SECRET}
    assert SECRET not in "".join(path.read_text() for path in project.folder.glob("outputs/**/*.*"))
    assert project.summary()["params"]["model.extra_body.prompt_cache_key"] == "mine"
    monkeypatch.setenv("OPTION_API_KEY", SECRET)
    assert repeated(project, project.only_run()) == {project.only_run().name: 1}


@slow
def test_a_setting_from_the_environment_is_recorded_as_it_was(project, monkeypatch):
    monkeypatch.setenv("RELEASE", "1.10")
    project.run("model.revision=${oc.env:RELEASE}", "limit=1")
    monkeypatch.setenv("RELEASE", "2")
    assert repeated(project, project.only_run()) == {project.only_run().name: 1}


def test_a_run_of_an_earlier_release_shows_its_figures(project):
    run = min((ROOT / "tests/fixtures/format_1").glob("**/summary.json")).parent
    shown = project.command("show", run)
    assert (shown.status, "score: " in shown.out, "before commands were recorded" in shown.out) == (0, True, True)
