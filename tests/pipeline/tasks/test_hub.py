"""Hugging Face datasets, through the real `datasets` library: in folders, and from a loopback Hub."""

import io
import re

import pyarrow.parquet
import pytest

from tests.support import cells
from tests.support.mirrors import hub
from thinkrun.pipeline.errors import InputError
from thinkrun.pipeline.tasks.own_file import own_file

pytestmark = pytest.mark.slow

OLD, NEW = "a" * 40, "b" * 40
CARD = b"""---
configs:
- config_name: sums
  data_files:
  - {split: test, path: sums/test-*}
  - {split: train, path: sums/train-*}
- config_name: codes
  data_files: codes.csv
---
"""


@pytest.fixture(autouse=True)
def datasets(monkeypatch):
    monkeypatch.setenv("HF_UPDATE_DOWNLOAD_COUNTS", "0")
    return pytest.importorskip("datasets", reason="needs the extra `hub`")


def parquet(*rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(rows)), content := io.BytesIO())
    return content.getvalue()


def files(gold):
    return {
        "README.md": CARD,
        "sums/test-00000-of-00002.parquet": parquet({"question": "1 + 1?", "answer": f"Two.\n#### {gold}"}),
        "sums/test-00001-of-00002.parquet": parquet({"question": "0 + 0?", "answer": "None.\n#### 0"}),
        "sums/train-00000-of-00001.parquet": parquet({"question": "2 + 2?", "answer": "#### 4"}),
        "codes.csv": b"question,answer\nBond?,007\nNamibia?,NA\n",
    }


def run(project, *overrides, status=0):
    out, err = (process := project.start(*overrides)).communicate()
    assert (process.returncode, "Traceback" in err) == (status, False), err
    return out + err


def test_a_pinned_revision_is_downloaded_once_and_then_needs_no_hub(project, monkeypatch):
    command = ["dataset=hub", "dataset.repo=lab/quiz", "dataset.subset=sums"]
    with hub(project.folder, monkeypatch, "lab/quiz", {OLD: files(2), NEW: files(3)}) as server:
        assert f"Add dataset.revision={NEW}" in run(project, *command, status=2)
        run(project, *command, f"dataset.revision={OLD}")
    assert {name: row["gold"] for name, row in project.rows("quiz-sums").items()} == {"1": "2", "2": "0"}
    assert not any("train" in path or "codes" in path for _, path in server.asked if "/resolve/" in path)
    run(project, *command, f"dataset.revision={OLD}")
    assert (len(project.runs()), len(project.endpoint.requests)) == (1, 2)


def test_what_the_hub_lacks_or_is_too_large_is_refused(project, monkeypatch):
    command = ["dataset=hub", "dataset.repo=lab/quiz", f"dataset.revision={OLD}"]
    with hub(project.folder, monkeypatch, "lab/quiz", {OLD: files(2)}) as server:
        assert "dataset.subset, with one of: sums, codes" in run(project, *command, status=2)
        assert "Check dataset.repo and dataset.revision" in run(project, *command, f"dataset.revision={NEW}", status=2)
        server.sizes["codes.csv"] = 201 << 20
        assert "larger than 200 MB" in run(project, *command, "dataset.subset=codes", status=2)
    assert not [path for method, path in server.asked if method == "GET" and path.endswith("codes.csv")]
    assert not project.endpoint.requests


GPQA = "\n".join(
    [
        "Pre-Revision Question,Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2,Incorrect Answer 3,"
        "Explanation,Record ID,High-level domain",
        *(f"Draft {n},Which is right {n}?,right {n},None,1.50,NA,Because.,rec{n},Physics" for n in range(24)),
    ]
)


def names_the_right_one(request):
    assert all(f") {option}\n" in request.texts[-1] for option in ("None", "1.50", "NA"))
    return "\\boxed{" + re.search(r"\((\w)\) right", request.texts[-1])[1] + "}"


def test_gpqa_needs_its_token_and_is_shuffled(project, monkeypatch):
    pinned = cells.configs("dataset=gpqa")[0].settings.dataset
    card = b"---\nconfigs:\n- {config_name: gpqa_diamond, data_files: gpqa_diamond.csv}\n---\n"
    commits = {pinned["revision"]: {"README.md": card, "gpqa_diamond.csv": GPQA.encode()}}
    project.endpoint.reply = names_the_right_one
    with hub(project.folder, monkeypatch, pinned["repo"], commits, token="hf_test"):
        assert "HF_TOKEN" in run(project, "dataset=gpqa", status=2)
        monkeypatch.setenv("HF_TOKEN", "hf_test")
        run(project, "dataset=gpqa")
    assert (project.summary()["score"], {row["gold"] for row in project.rows().values()}) == (1, set("ABCD"))
    (project.folder / "gpqa_diamond.csv").write_text(GPQA)
    project.run("dataset=gpqa", "dataset.path=gpqa_diamond.csv")
    assert (len(project.runs()), len(project.endpoint.requests)) == (1, 24)


def test_mmlu_pro_from_a_clone(project):
    options = ["None", "1.50", "NA", *"stuvwx", "right"]
    row = {"question_id": 70, "question": "Which?", "options": options, "answer": "J", "answer_index": 9}
    (data := project.folder / "mmlu_pro/data").mkdir(parents=True)
    (data / "test-00000-of-00001.parquet").write_bytes(parquet(row | {"category": "law", "cot_content": ""}))
    (data / "validation-00000-of-00001.parquet").write_bytes(parquet(row | {"question_id": 0}))
    project.endpoint.reply = names_the_right_one
    project.run("dataset=mmlu_pro", "data_dir=.")
    assert [(name, row["score"], row["tags"]) for name, row in project.rows().items()] == [
        ("70", 1, {"subject": "law"})
    ]


def test_a_clone_keeps_its_text_and_gives_its_calibration_split(tmp_path):
    for name, content in files(2).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert [one.gold for one in own_file(str(tmp_path), subset="codes")] == ["007", "NA"]
    both = own_file(str(tmp_path), subset="sums", calibration="train")
    assert [(one.gold, one.split) for one in both] == [("2", "test"), ("0", "test"), ("4", "calibration")]
    with pytest.raises(InputError, match=r"no split dev.*test, train"):
        own_file(str(tmp_path), subset="sums", split="dev")


def test_a_saved_dataset_names_its_labels(tmp_path, datasets):
    rows = datasets.Dataset.from_list([{"question": "Which?", "choices": ["x", "y", "z"], "answer": 1}])
    labelled = rows.cast_column("answer", datasets.ClassLabel(names=["A", "B", "C"]))
    datasets.DatasetDict(train=labelled, validation=labelled).save_to_disk(tmp_path / "saved")
    labelled.to_parquet(tmp_path / "one.parquet")
    with pytest.raises(InputError, match=r"Add dataset.split.*train, validation"):
        own_file(str(tmp_path / "saved"))
    places = [("saved", "validation"), ("saved/train", None), ("one.parquet", None)]
    assert [own_file(str(tmp_path / name), split=split)[0].gold for name, split in places] == ["B"] * 3
