import base64
import io
import math
import re
from collections import Counter

import PIL.Image
import pytest

from tests.support import cells
from tests.support.mirrors import mirror
from tests.support.project import DATA, needs_data
from thinkrun.modules import Problem
from thinkrun.modules.answers import find_answer
from thinkrun.pipeline.errors import InputError
from thinkrun.pipeline.grading.named import grader_named
from thinkrun.pipeline.tasks import Instance, benchmarks
from thinkrun.pipeline.tasks.multiply import multiply
from thinkrun.pipeline.tasks.selection import select

BENCHMARKS = DATA / "benchmarks"


def test_multiply_is_seeded_and_right():
    instances = multiply([[1, 2, 4], [1, 3]], True, 200, 0)
    assert instances == multiply([[1, 2, 4], [1, 3]], True, 200, 0) != multiply([[1, 2, 4], [1, 3]], True, 200, 1)
    for instance in instances:
        factors = [int(factor) for factor in re.findall(r"-?\d+", instance.problem.text)]
        assert (math.prod(factors), min(map(abs, factors)) > 1) == (int(instance.gold), True)
        assert "x".join(str(len(str(abs(factor)))) for factor in factors) == instance.tags["digits"]


def test_splits_keep_duplicates_together_and_any_prefix_is_stratified():
    instances = [Instance(str(n), Problem(f"Q{n // 2}"), "1", {"kind": "aaab"[n % 4]}) for n in range(2000)]
    calibration, test = (select(instances, split, 0) for split in ("calibration", "test"))
    assert len(calibration) + len(test) == 2000
    assert 340 < len(calibration) < 460
    assert not {i.problem for i in calibration} & {i.problem for i in test}
    order = select(instances, "all", 0)
    assert order == select(instances[::-1], "all", 0) != select(instances, "all", 1)
    assert all(abs(sum(i.tags["kind"] == "b" for i in order[:n]) - n / 4) <= 1 for n in (4, 20, 101))


@pytest.mark.parametrize(
    ("grader", "gold", "right", "wrong"),
    [
        ("number", "564", ["564.0", "$564"], ["47 * 12", "1564"]),
        ("choice", "(C)", ["c", "(C) red"], ["(A)", "Cat"]),
        ("math", "a_{ij} = i + j - 1", ["a_{ij} = j - 1 + i"], ["a_{ij} = i + j - 3"]),
        ("math", "(a,b)=p(2,1)+q(1,0) for p, q", ["(a,b) = p(2,1)+q(1,0) for p, q"], ["(a,b)=p(5,1)+q(1,0) for p, q"]),
        ("text", "New York", ["new  york."], ["York"]),
        ("bbeh", "(a)", ["A", "\\text{(a)}"], ["(b)", "a or b"]),
        ("bbeh", "1, 2", ["[1,2]", "1,2."], ["2, 1"]),
        ("bbeh", "3", ["3.0", "3?"], ["33"]),
    ],
)
def test_named_graders(grader, gold, right, wrong):
    instance = Instance("1", Problem("Q"), gold)
    scores = [grader_named(grader, None).grade(answer, instance).score for answer in right + wrong]
    assert scores == [1] * len(right) + [0] * len(wrong)


def test_tolerance_spares_whole_numbers():
    grade = grader_named("number", 1e-6).grade
    assert grade("1234567.6", Instance("1", Problem("Q"), "1234567.5")).score == 1
    assert grade("98676301", Instance("1", Problem("Q"), "98676300")).score == 0


@pytest.mark.parametrize(
    ("gold", "right", "wrong"),
    [
        ("1000", ["1002", "$998.5"], ["1002.1", "997"]),
        ("0", ["0.0"], ["0.0001"]),
        ("5 km", ["5.001 km"], ["5.001 m"]),
        ("[1000, 2.5]", ["(1001, 2.501)"], ["[2.5, 1000]", "[1001]", "[1001, 2.6]"]),
        ("Paris", ["paris"], ["Rome"]),
    ],
)
def test_a_margin_holds_for_whole_numbers_too(gold, right, wrong):
    grader, instance = grader_named("auto", None, 0.002), Instance("1", Problem("Q"), gold)
    assert [grader.grade(answer, instance).score for answer in right + wrong] == [1] * len(right) + [0] * len(wrong)


def test_theoremqas_tolerance_holds_for_what_is_written_as_a_decimal():
    cases = [("1.0", "0.9999"), ("[0.333, 2.0]", "[1/3, 2.01]"), ("100", "101"), ("1.0", "1.05")]
    grade = grader_named("theoremqa", 0.04).grade
    assert [grade(answer, Instance("1", Problem("Q"), gold)).score for gold, answer in cases] == [1, 1, 0, 0]


def test_gold_that_the_grader_cannot_read_is_refused(project):
    assert "not a number" in project.run(*project.questions([("Q", "many")]), "dataset.grader=number", status=2).err


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "path", "count"),
    [
        ("math500", "benchmarks/math500", 500),
        ("math", "benchmarks/math/test.jsonl", 2500),
        ("aime", "benchmarks/aime", 933),
        ("gsm_hard", "benchmarks/gsm_hard", 1319),
        ("gsm8k", "recorded/faithful_cot/GSM8K/gold.jsonl", 660),
    ],
)
def test_every_gold_answer_of_a_benchmark_grades_as_right(name, path, count):
    cell = cells.cell(f"dataset={name}", f"dataset.path={DATA / path}", *["dataset.sample=null"] * (name == "math"))
    instances, grade = cell.instances, cell.grader.grade
    assert len({instance.id for instance in instances}) == count
    assert [i.gold for i in instances if not grade(find_answer(f"So $\\boxed{{{i.gold}}}$."), i).score] == []


@needs_data
def test_the_math_sample_is_balanced_and_seeded():
    path = str(BENCHMARKS / "math")
    sample = benchmarks.math(path, 1483, 0)
    taken, available = (Counter(tuple(i.tags.values()) for i in items) for items in (sample, benchmarks.math(path)))
    assert (len(sample), len(taken)) == (1483, 35)
    assert all(count == available[cell] or count >= max(taken.values()) - 1 for cell, count in taken.items())
    assert sample == benchmarks.math(path, 1483, 0) != benchmarks.math(path, 1483, 1)


@needs_data
def test_aime_accepts_both_answers_where_the_contest_did():
    [instance] = [i for i in benchmarks.aime(str(BENCHMARKS / "aime")) if i.id == "2022-II-8"]
    assert [grader_named("number", None).grade(answer, instance).score for answer in ("080", "81", "82")] == [1, 1, 0]


def test_aime_as_a_spreadsheet_saves_it_gains_no_second_answer(tmp_path):
    def load(answer):
        (tmp_path / "aime.csv").write_text(f"ID,Year,Problem Number,Question,Answer\n1983-1,1983,1,Why?,{answer}\n")
        [instance] = benchmarks.aime(str(tmp_path / "aime.csv"))
        return instance.gold, instance.alternatives

    assert [load(answer) for answer in ("060", "60.0", "6.0E+01")] == [("60", ())] * 3
    with pytest.raises(InputError, match="row 2 has an answer that is not a whole number"):
        load("60.5")


def math500():
    return cells.cell("dataset=math500").instances


@needs_data
def test_a_benchmark_downloads_once(tmp_path, monkeypatch):
    with mirror(tmp_path, monkeypatch) as served:
        served.symlink_to(BENCHMARKS / "math500" / "test.jsonl")
        first = math500()
    assert (len(first), math500()) == (500, first)


def test_a_wrong_or_failed_download_says_what_to_get(tmp_path, monkeypatch):
    with mirror(tmp_path, monkeypatch) as served:
        served.write_text("tampered")
        with pytest.raises(InputError, match="checksum"):
            math500()
    with pytest.raises(InputError, match=r"math/test.jsonl.*dataset.path=FILE"):
        math500()


@needs_data
@pytest.mark.parametrize(
    ("overrides", "size"),
    [
        (["dataset=bbeh", "dataset.path={}/bbeh/benchmark_tasks"], 1120),
        (["dataset=bbeh", "dataset.path={}/bbeh/benchmark_tasks", "dataset.tasks=mini"], 460),
        (["dataset=bbeh", "dataset.path={}/bbeh", "dataset.tasks=[word_sorting,bbeh_disambiguation_qa]"], 320),
        (["dataset=clutrr", "dataset.path={}/clutrr"], 1042),
        (["dataset=omni_math", "data_dir={}", "dataset.band=4"], 37),
        (["dataset=clevr", "dataset.path={}/clevr"], 1),
    ],
    ids=lambda value: str(value)[:30],
)
def test_further_benchmarks_load_and_their_gold_is_right(overrides, size):
    cell = cells.cell(*(item.format(DATA / "benchmarks") for item in overrides))
    assert len(cell.instances) == size
    assert all(cell.grader.grade(instance.gold, instance).score for instance in cell.instances)


def test_leaf_reads_its_folders_and_sends_small_pictures(project):
    for name in ("Mango (P0)/healthy/1.JPG", "Mango (P0)/diseased/1.JPG", "Bael (P4)/diseased/2.JPG"):
        (path := project.folder / "leaves" / name).parent.mkdir(parents=True)
        PIL.Image.new("RGB", (3000, 2000), (len(name), 90, 0)).save(path)
    project.endpoint.reply = "\\boxed{\\text{Diseased}}"
    project.run("dataset=leaf", "dataset.path=leaves")
    assert {plant: part["score"] for plant, part in project.summary()["by_tag"]["plant"].items()} == {
        "Mango": 0.5,
        "Bael": 1,
    }
    sent = base64.b64decode(project.endpoint.requests[0].images[0].partition(",")[2])
    assert PIL.Image.open(io.BytesIO(sent)).width == 1024


@pytest.mark.slow
def test_the_algorithmic_tag_is_paid_once_and_is_no_part_of_the_cost(project):
    def reply(request):
        yeses = 8 if "sum" in request.texts[-1] else 7
        return "\n".join(f"{n + 1}: {'Yes' if n < yeses else 'No'}" for n in range(10))

    project.endpoint.reply = reply
    project.run(
        "-m", "strategy=cot,pot", *project.questions([("A sum", "1"), ("A joke", "2")]), "dataset.tag_algorithmic=true"
    )
    assert {name: row["tags"] for name, row in project.rows("pot").items()} == {
        "1": {"algorithmic": "yes"},
        "2": {"algorithmic": "no"},
    }
    assert (len(project.endpoint.requests), project.summary("cot")["calls"]) == (6, 2)


def test_one_task_of_bbeh_is_not_taken_for_another(project):
    (folder := project.folder / "bbeh_time_arithmetic").mkdir()
    (folder / "task.json").write_text('{"examples": [{"input": "When?", "target": "noon"}]}')
    bbeh = ["dataset=bbeh", f"dataset.path={folder}"]
    assert "holds the task time_arithmetic" in project.run(*bbeh, "dataset.tasks=word_sorting", status=2).err
    project.run(*bbeh, "dataset.tasks=time_arithmetic")
    assert list(project.rows()) == ["time_arithmetic/0"]
