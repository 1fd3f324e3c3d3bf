"""A folder that format 1 wrote. It must stay as it is, and every later release must open it."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.project import ROOT

MODEL = ["model.id=fixture", "model.price.input=1000", "model.price.output=10000"]
QUESTIONS = [*MODEL, "dataset=file", "dataset.path=mine.csv"]
WORLD = [*MODEL, "dataset=grasp_generated", "dataset.grids=20", "limit=2", "fit.limit=2"]


@pytest.fixture
def stored(project):
    shutil.copytree(ROOT / "tests/fixtures/format_1", project.folder, dirs_exist_ok=True)
    # The MLflow store is kept as its dump, because it names the folder that it is in.
    (project.folder / "outputs/mlflow.db").unlink()
    with closing(sqlite3.connect(project.folder / "outputs/mlflow.db")) as store:
        store.executescript((project.folder / "mlflow.sql").read_text().replace("{FOLDER}", str(project.folder)))
    return project


def test_its_mlflow_store_opens_whole(stored):
    runs = {run.info.run_name: run for run in stored.tracked()}
    assert (len(runs), runs["pot"].data.metrics["score"], len(stored.traces(runs["pot"]))) == (4, 1, 2)


def test_its_runs_are_reported_and_regraded(stored):
    assert "1.000 (0.342 to 1.000) n=2" in stored.command("report").out
    assert "Amortised cost" in stored.command("report", "outputs", "--traces").out
    assert stored.command("regrade", "dataset.grader=text").status == 0


def test_its_runs_resume_and_its_cache_answers(stored):
    before = stored.runs()
    stored.run("-m", *QUESTIONS, "strategy=cot,pot", "limit=2")
    stored.run(*WORLD, "strategy=ipp", "budget.refinements=0")
    assert (stored.runs(), stored.summary("pot")["paid"]) == (before, pytest.approx(0.4))
    shutil.rmtree(stored.only_run("pot"))
    stored.run(*QUESTIONS, "strategy=pot", "limit=2")
    assert (stored.endpoint.requests, stored.summary("pot")["score"]) == ([], 1)


def test_its_switch_prompts_and_policy_load(stored):
    stored.endpoint.reply = str([0.1] * 10) + "\\boxed{1}"
    stored.run(*QUESTIONS, "strategy=pips", "switch.path=switch.json", "limit=1")
    assert stored.summary("pips")["metrics"]["used_code"] == 0
    stored.run(*QUESTIONS, "prompts.path=prompts.json", "limit=2")
    [example] = json.loads((stored.folder / "prompts.json").read_text())["stages"]["reason"]["examples"]
    assert stored.endpoint.requests[-1].texts[1] == example["problem"]
    stored.run(*WORLD, "strategy=policy", f"strategy.path={stored.only_run('ipp')}/policy.py", "split=test")
    assert stored.summary("no-model")["score"] == stored.summary("ipp")["score"]
