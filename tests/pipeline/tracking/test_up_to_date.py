"""A command that has nothing new for MLflow leaves it alone, and any other brings it up to date."""

import shutil

import pytest

from thinkrun.pipeline.tracking import helper

pytestmark = pytest.mark.tracked

SWEEP = ["-m", "strategy=cot,direct", "limit=2"]


def stored_bytes(project):
    return [path.read_bytes() for path in sorted(project.folder.glob("outputs/mlflow.db*"))]


def by_strategy(project):
    return {run.data.params.get("strategy", "sweep"): run for run in project.tracked()}


def test_a_finished_sweep_is_not_logged_again_until_something_changes(project):
    project.run(*SWEEP)
    before = stored_bytes(project)
    project.run(*SWEEP)
    assert stored_bytes(project) == before
    project.run(*SWEEP, "model.price={input:1000,output:0}", "tracking.tags.note=priced")
    run = by_strategy(project)["cot"]
    assert (run.data.metrics["cost"], run.data.tags["note"]) == (pytest.approx(0.2), "priced")


@pytest.mark.slow
def test_whatever_the_store_has_lost_is_logged_again(project, empty_store):
    project.run(*SWEEP)
    project.mlflow().delete_run(by_strategy(project)["cot"].info.run_id)
    project.run(*SWEEP)
    assert by_strategy(project).keys() == {"cot", "direct", "sweep"}

    shutil.rmtree(project.folder / "outputs/artifacts")
    project.run(*SWEEP)
    assert len(list(project.folder.glob("outputs/artifacts/*/artifacts/results.json"))) == 2

    shutil.copy(empty_store, project.folder / "outputs")
    project.run(*SWEEP, "tracking.experiment=other")
    project.run(*SWEEP)
    assert (len(project.tracked()), len(project.tracked("other")), len(project.endpoint.requests)) == (3, 3, 4)


@pytest.mark.slow
def test_an_update_that_fails_half_way_is_put_right_by_the_earlier_command(project):
    project.run("limit=1", "model.price={input:1000,output:0}")
    [table] = project.folder.glob("outputs/artifacts/*/artifacts/results.json")
    table.unlink()
    table.mkdir()
    assert "not up to date" in project.run("limit=1", "model.price={input:2000,output:0}", status=1).err
    table.rmdir()
    project.run("limit=1", "model.price={input:1000,output:0}")
    assert by_strategy(project)["cot"].data.metrics["cost"] == pytest.approx(0.1)


@pytest.mark.usefixtures("blank_plots")
def test_the_verdict_of_a_report_comes_before_mlflow_is_told(project, monkeypatch):
    project.run(*SWEEP)
    printed_by_then = []
    monkeypatch.setattr(helper, "apply", lambda *_: printed_by_then.append(project.capture.readouterr().out))
    assert project.command("report").status == 0
    assert "the best is" in printed_by_then[0]
