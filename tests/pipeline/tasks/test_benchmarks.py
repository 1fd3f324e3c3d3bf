"""Each public sample, as a benchmark and as a user's own file, against a model that is right and one that is wrong."""

import os
import shutil

import pytest
import yaml

from tests.support import cells
from tests.support.mirrors import mirror
from tests.support.project import DATA, ROOT, needs_data
from tests.support.samples import SAMPLES, Oracle

pytestmark = [needs_data, pytest.mark.slow]

BENCHMARKS = [name for name in SAMPLES if (ROOT / f"conf/dataset/{name}.yaml").exists()]
KEYS = {"bbeh": ["dataset.tasks=mini"], "math": ["dataset.sample=null"]}
KEYS_AS_A_FILE = {"theoremqa": ["dataset.lists=whole"]}
SIZES = {"aime25": 30, "comp_math": 256, "imo_answerbench": 400, "theoremqa": 747, "finance_reasoning": 238}


def check(project, name, *overrides):
    """Of a large sample, only the first instances are run, unless WHOLE_SAMPLES is set."""
    oracle, runs = Oracle(name), []
    for reply, most in ((oracle.rightly, 400), (oracle.wrongly, 100)):
        project.endpoint.reply = reply
        project.run(*overrides, f"dataset.path={oracle.path}", *[f"limit={most}"] * ("WHOLE_SAMPLES" not in os.environ))
        runs.append(list(project.rows().values()))
        shutil.rmtree(project.folder / "outputs")
    missed = [(row["id"], row["gold"], row["answer"]) for row in runs[0] if not row["score"]]
    accepted = [(row["id"], row["gold"], row["answer"]) for row in runs[1] if row["score"]]
    print(name, len(runs[0]), "instances; right but missed:", missed, "wrong but accepted:", accepted)
    assert (len(missed) <= 0.01 * len(runs[0]), len(accepted) <= 0.01 * len(runs[1])) == (True, True)


@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_benchmark(project, name):
    check(project, name, f"dataset={name}", *KEYS.get(name, ()))


@pytest.mark.parametrize(("name", "size"), SIZES.items())
def test_a_benchmark_downloads_from_its_pin(tmp_path, monkeypatch, name, size):
    with mirror(tmp_path, monkeypatch, name) as served:
        served.symlink_to(DATA / SAMPLES[name][0])
        assert len(cells.cell(f"dataset={name}").instances) == size


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "imo_answerbench"])
def test_the_same_as_ones_own_file(project, name):
    check(project, name, "dataset=file", *KEYS_AS_A_FILE.get(name, ()))


def test_the_malformed_one_is_refused_as_ones_own_file(project):
    path = DATA / SAMPLES["imo_answerbench"][0]
    assert "row 37 has a stray quotation mark" in project.run("dataset=file", f"dataset.path={path}", status=2).err


@pytest.mark.parametrize(
    ("name", "instances", "run"),
    [
        ("math500", "d7a3dcd7f5144af7", "a12aefda0d9d"),
        ("gsm8k", "f45be62115297421", "861e95859bff"),
        ("gsm_hard", "07eac1e20d5e5a47", "0b3f598641b1"),
        ("clutrr", "f5b32fd23449bc7d", "4dedb41e0402"),
    ],
)
def test_a_benchmark_that_had_its_own_loader_keeps_its_instances_and_its_fingerprint(name, instances, run):
    made = cells.cell(f"dataset={name}", f"data_dir={DATA}/benchmarks").spec
    assert (made.digests.data, made.fingerprint) == (instances, run)


def test_a_run_that_names_such_a_loader_is_regraded_with_fresh_gold(project):
    (copy := project.folder / "test.jsonl").write_text('{"question": "Q", "answer": "So 5. #### 5"}')
    project.run("dataset=gsm8k", f"dataset.path={copy}")
    config = yaml.safe_load((file := project.only_run() / "config.yaml").read_text())
    loader = {"_target_": "thinkrun.pipeline.tasks.benchmarks.gsm8k", "path": str(copy), "grader": "number"}
    file.write_text(yaml.safe_dump(config | {"dataset": loader | {"name": None, "tolerance": None}}))
    copy.write_text('{"question": "Q", "answer": "So 0. #### 0"}')
    assert "1 of its gold answers have been corrected" in project.command("regrade").err
    assert project.summary("number")["score"] == 1
