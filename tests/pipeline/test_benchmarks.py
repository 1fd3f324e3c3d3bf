"""Each public sample, as a benchmark and as a user's own file, against a model that is right and one that is wrong."""

import shutil

import pytest
import yaml

from tests.support import cells
from tests.support.project import DATA, ROOT, needs_data
from tests.support.samples import SAMPLES, Oracle

pytestmark = [needs_data, pytest.mark.slow]

BENCHMARKS = [name for name in SAMPLES if (ROOT / f"conf/dataset/{name}.yaml").exists()]
KEYS = {"bbeh": ["dataset.tasks=mini"], "math": ["dataset.sample=null"]}
KEYS_AS_A_FILE = {"theoremqa": ["dataset.lists=whole"]}
SIZES = {"aime25": 30, "comp_math": 256, "imo_answerbench": 399, "theoremqa": 747, "finance_reasoning": 238}


def scored(project, *overrides):
    project.run(*overrides)
    summary, rows = project.summary(), project.rows()
    shutil.rmtree(project.folder / "outputs")
    return summary, rows


def check(project, name, *overrides):
    oracle = Oracle(name)
    project.endpoint.reply = oracle.rightly
    right, rows = scored(project, *overrides, f"dataset.path={oracle.path}")
    print(
        name, right["n"], right["score"], [(r["id"], r["gold"], r["answer"]) for r in rows.values() if not r["score"]]
    )
    project.endpoint.reply = oracle.wrongly
    wrong, rows = scored(project, *overrides, f"dataset.path={oracle.path}")
    print(name, wrong["n"], wrong["score"], [(r["id"], r["gold"], r["answer"]) for r in rows.values() if r["score"]])
    assert (right["score"] >= 0.99, wrong["score"] <= 0.01) == (True, True)
    return right["n"]


@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_benchmark(project, name):
    n = check(project, name, f"dataset={name}", *KEYS.get(name, ()))
    assert n == SIZES.get(name, n)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_same_as_ones_own_file(project, name):
    check(project, name, "dataset=file", *KEYS_AS_A_FILE.get(name, ()))


@pytest.mark.parametrize(
    ("name", "instances", "run"),
    [
        ("math500", "d7a3dcd7f5144af7", "bae9b96fceb4"),
        ("gsm8k", "f45be62115297421", "622bb26087fc"),
        ("gsm_hard", "07eac1e20d5e5a47", "760dda76f802"),
        ("clutrr", "f5b32fd23449bc7d", "8bf030455275"),
    ],
)
def test_a_benchmark_that_had_its_own_loader_is_the_same_run(name, instances, run):
    made = cells.cell(f"dataset={name}", f"data_dir={DATA}/benchmarks").id
    assert (made.definition["digests"]["data"], made.fingerprint) == (instances, run)


def test_a_run_that_names_such_a_loader_is_regraded_with_fresh_gold(project):
    (copy := project.folder / "test.jsonl").write_text('{"question": "Q", "answer": "So 5. #### 5"}')
    project.run("dataset=gsm8k", f"dataset.path={copy}")
    config = yaml.safe_load((file := project.only_run() / "config.yaml").read_text())
    loader = {"_target_": "thinkrun.pipeline.tasks.benchmarks.gsm8k", "path": str(copy), "grader": "number"}
    file.write_text(yaml.safe_dump(config | {"dataset": loader | {"name": None, "tolerance": None}}))
    copy.write_text('{"question": "Q", "answer": "So 0. #### 0"}')
    assert "1 of its gold answers have been corrected" in project.command("regrade").err
    assert project.summary("number")["score"] == 1
