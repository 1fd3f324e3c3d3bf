import subprocess
import sys
import tomllib

import pytest

from tests.support.project import ROOT


@pytest.mark.parametrize(
    ("overrides", "remedy"),
    [
        (["strategy=iicp"], "Did you mean iipc?"),
        (["model.temprature=1"], "Did you mean model.temperature?"),
        (["+model.temprature=1"], "no key model.temprature"),
        (["+budget.validation=1"], "no key budget.validation"),
        (["+strategy.loops=1"], "loops"),
        (["strategy=cot,pot"], "Add -m"),
        (["limit"], "KEY=VALUE"),
        (["limit=0"], "limit"),
        (["workers=many"], "workers"),
        (["split=train"], "calibration"),
        (["strategy=iipc", "budget.validations=-1"], "budget.validations"),
        (["strategy=pot", "sandbox.timeout=0"], "sandbox.timeout"),
        (["dataset=file"], "dataset.path=..."),
        (["strategy=self_consistency", "voter=self_consistency"], "such as voter=pot"),
        (["--limit", "5"], "no option --limit. Write keys as limit=100"),
        (["dataset=file", "dataset.path=absent.csv"], "no file absent.csv"),
        (["dataset.grader=exact"], "auto, math"),
        (["dataset.digits=[0,1]"], "dataset.digits"),
        (["model.base_url=localhost:8000"], "http://"),
        (["model.api_key_env=UNSET_KEY"], "export UNSET_KEY="),
        (["model.extra_body.n=3"], "extra_body may not set n"),
        (["max_cost=1"], "model.price.input"),
        (["strategy._target_=nowhere.Thing"], "--config-dir"),
        (["-m", "dataset.size=1,0"], "dataset.size"),
    ],
    ids=str,
)
def test_a_mistake_gets_a_remedy_before_any_call(project, overrides, remedy):
    result = project.run(*overrides, status=2)
    assert remedy in result.err
    assert len(result.err.splitlines()) <= 2
    assert (project.endpoint.requests, project.runs()) == ([], [])


@pytest.mark.parametrize("key", ["model.api_key", "+model.api_key", "model.api_key_env"])
def test_a_key_typed_on_the_command_line_is_refused_and_not_repeated(project, key):
    assert "secret" not in project.run(f"{key}=sk-secret", status=2).err


def test_list_names_every_choice(project):
    listed = project.command("list").out.split()
    assert {path.stem for path in (ROOT / "conf").glob("*/*.yaml")} <= set(listed)


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["run", "--help"]])
def test_help_and_list_load_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "thinkrun.pipeline.cli.main", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "rich" in imports
    assert not {"dspy", "mlflow", "torch"} & set(imports)


def test_every_package_is_shipped():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {path.parent for top in ("conf", "modules", "pipeline") for path in (ROOT / top).rglob("*.py")}
    assert set(listed) == {".".join(["thinkrun", *folder.relative_to(ROOT).parts]) for folder in folders}


@pytest.mark.parametrize("flag", [["--cfg"], ["--cfg", "job"]])
def test_cfg_prints_the_settings_and_runs_nothing(project, flag):
    assert "validations: 3" in project.run(*flag, "strategy=iipc", "budget.validations=3").out
    assert project.runs() == []
