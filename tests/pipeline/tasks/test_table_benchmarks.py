"""WikiTableQuestions and InfiAgent-DABench: their files, their rules, and what real models answered."""

import csv
import random
import re
import shutil

import pandas
import pytest

from tests.support import cells
from tests.support.mirrors import mirror
from tests.support.project import DATA, needs_data, python, read_jsonl
from thinkrun.modules import Problem, Sandbox, agree
from thinkrun.modules.sandbox.given_files import giving
from thinkrun.modules.sandbox.session import Session
from thinkrun.pipeline.grading.dabench import DABenchGrader
from thinkrun.pipeline.grading.wtq import WTQGrader, canonical_forms, unescaped
from thinkrun.pipeline.tasks import Instance
from thinkrun.pipeline.tasks.table_benchmarks import DABENCH_QUESTIONS, WTQ, dabench, wtq

TABLES = DATA / "tables"
NAMED = "@mean_x[mean] @kind[word], where mean is a number"


@pytest.fixture(autouse=True)
def own_downloads(tmp_path, monkeypatch):
    monkeypatch.setenv("THINKRUN_DATA_DIR", str(tmp_path / "downloads"))


def by_id(instances):
    return {instance.id: instance for instance in instances}


def verdicts(name):
    with (TABLES / f"{name}_recorded/verdicts.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def wtq_match(gold, canonical, answer):
    instance = Instance("1", Problem("Which?"), gold, alternatives=canonical_forms(gold, canonical or gold))
    return WTQGrader().match(answer, instance)


@pytest.mark.parametrize(
    ("gold", "canonical", "answer", "is_right"),
    [
        ("Samuel Sánchez (ESP)", "", "samuel sanchez", True),
        ("1–0", "", "1-0[a]†", True),
        ("Ironic", "", "“Ironic”", True),
        ("Ironic", "", '"Ironic".', False),
        ("9", "9.0", "9 teams", False),
        ("17 years", "17.0", "17", True),
        ("17 years", "17.0", "17 Years", True),
        ("100,000", "100000.0", "1e5", True),
        ("100,000", "100000.0", "100{,}000", True),
        ("100000", "100000.0", "100,000", False),
        ("0.3", "0.3", "0.30000000000000004", True),
        ("February 1795", "1795-02-xx", "1795-2-XX", True),
        ("February 1795", "1795-02-xx", "1795-02-01", False),
        ("2 km|May 1, 2001", "2.0|2001-05-01", "may 1, 2001|2", True),
        ("Chile|Ecuador", "", "Ecuador | Chile | chile", True),
        ("Chile|Ecuador", "", "['Ecuador', 'Chile']", True),
        ("Chile|Ecuador", "", r"\text{Chile} \mid \text{Ecuador}", True),
        ("Chile|Ecuador", "", "Chile", False),
        ("Chile|Ecuador", "", "Chile|Ecuador|Peru", False),
        ("Chile", "", "['Chile']", True),
        ("5 km|5 mi", "5.0|5.0", "5 km|5 mi", True),
        ("AT&T", "", r"\text{AT\&T}", True),
        (r"a\nb", "", "a b", True),
        (r"a\pb", "", "a|b", True),
        ("(1, 2)", "", "(1, 2)", True),
        (r"\\0", "", r"\0", True),
    ],
)
def test_the_rule_of_wtq(gold, canonical, answer, is_right):
    assert wtq_match(gold, canonical, answer).right == is_right


@pytest.mark.parametrize(("gold", "answer"), [("Chile|Ecuador", "Chile, Ecuador"), ("yes", "True"), ("9", "9 teams")])
def test_what_only_the_official_rule_rejects_is_unsure(gold, answer):
    match = wtq_match(gold, "", answer)
    assert (match.right, match.unsure) == (False, "form")


def test_any_gold_of_wtq_is_met_in_other_capitals_and_no_answer_raises():
    chance = random.Random(0)
    pieces = ["a", "1", ".", " ", "(", ")", "[", "]", '"', "'", "-", "xx", "*", "é", ",", "|", "e", "{", "\\\\", "~"]
    for _ in range(400):
        gold, other = ("".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(2))
        assert wtq_match(gold, "", unescaped(gold).upper()).right, gold
        assert wtq_match("zebra", "", other).right is False


@pytest.mark.parametrize(
    ("answer", "is_right", "unsure"),
    [
        ("@kind[No], @other[1] @mean_x[2.60]", True, None),
        ("@mean_x[mean] @kind[No] @mean_x[2.6000001]", True, None),
        ("@mean_x[2.6] @kind[No] @mean_x[3.9]", False, None),
        ("@mean_x[2.6] @kind[no]", False, "form"),
        ("@mean_x[2.6]", False, "form"),
    ],
)
def test_the_rule_of_dabench(answer, is_right, unsure):
    match = DABenchGrader().match(answer, Instance("1", Problem("Which?", NAMED), "@kind[No] @mean_x[2.6]"))
    assert (match.right, match.unsure) == (is_right, unsure)


@pytest.mark.parametrize(
    "text",
    [
        "So:\n@mean_x[2.6]\n@kind[not normal]\nThat is all.",
        r"\boxed{\text{@mean\_x[2.6] @kind[not normal]}}",
        r"$\boxed{@\text{mean\_x}[2.6]}$ and $\boxed{@kind[\text{not normal}]}$",
    ],
)
def test_named_values_are_found_alike_in_a_reply_and_in_printed_lines(text):
    problem = Problem("Which?", NAMED)
    printed = problem.result_of(Sandbox().run(f"print({text!r})"))
    beside_another_answer = problem.result_of(Sandbox().run(f"print({text!r})\nanswer = 2.6"))
    assert beside_another_answer.value == printed.value
    assert problem.answer_in(text) == printed.value == "@kind[not normal] @mean_x[2.6]"


def test_an_empty_label_and_an_open_bracket_can_be_met():
    instance = Instance("1", Problem("Which?", NAMED), "@outliers[] @rows[[]")
    assert DABenchGrader().grade("@outliers[] @rows[[]]", instance).score == 1
    assert DABenchGrader().grade("@outliers[7] @rows[]", instance).score == 0


def test_named_values_agree_by_value_and_only_if_all_do():
    problem = Problem("Which?", NAMED)
    assert agree(problem, "@kind[No] @mean_x[2.6]", "@mean_x[2.60], @kind[No]")
    assert not agree(problem, "@kind[No] @mean_x[2.6]", "@kind[No] @mean_x[-2.6]")
    assert not agree(problem, "@kind[No] @mean_x[2.6]", "@mean_x[2.6]")


@needs_data
def test_both_graders_agree_with_the_recorded_verdicts():
    instances = by_id(wtq(str(TABLES / "wtq")))
    stated = [row for row in verdicts("wtq") if row["official"]]
    scores = [WTQGrader().grade(row["prediction"], instances[row["id"]]).score for row in stated]
    assert (len(instances), len(scores), scores) == (60, 41, [int(row["official"]) for row in stated])

    instances = by_id(dabench(str(TABLES / "dabench")))
    rows = verdicts("dabench")
    assert (len(instances), len(rows)) == (26, 52)
    for row in rows:
        replies = read_jsonl(TABLES / f"dabench_recorded/{row['model']}_answers.jsonl")
        [reply] = [reply["response"] for reply in replies if str(reply["id"]) == row["id"]]
        instance = instances[row["id"]]
        for answer in (reply, instance.problem.answer_in(reply) or "none"):
            assert DABenchGrader().grade(answer, instance).score == int(row["correct"])


@needs_data
def test_pandas_reads_each_table_of_wtq_as_its_tsv_has_it():
    files = {file for instance in wtq(str(TABLES / "wtq")) for file in instance.problem.files}
    assert len(files) == 6
    for file in files:
        [tsv] = TABLES.glob(f"wtq/csv/*/{file.name.replace('.csv', '.tsv')}")
        expected = [line.replace("\\n", "\n").split("\t") for line in tsv.read_text().splitlines()]
        read = pandas.read_csv(file, header=None, dtype=str, keep_default_na=False).values.tolist()
        assert [[cell.split() for cell in row] for row in read] == [[cell.split() for cell in row] for row in expected]


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "source", "within", "instance", "code"),
    [
        ("wtq", WTQ, "", "nu-2928", "import pandas\nanswer = pandas.read_csv('733.csv').Time[0]"),
        (
            "dabench",
            DABENCH_QUESTIONS,
            "examples/DA-Agent/data",
            "719",
            "import pandas\nfrom sklearn.ensemble import BaggingRegressor as B\nB(n_jobs=-1).fit([[1], [2]], [1, 2])\n"
            "mpg = pandas.read_csv('auto-mpg.csv').mpg\n"
            "print(f'@mean_mpg[{mpg.mean():.2f}]\\n@median_mpg[{mpg.median()}]')",
        ),
    ],
    ids=["wtq", "dabench"],
)
def test_a_download_and_a_copy_are_one_run(project, monkeypatch, name, source, within, instance, code):
    project.endpoint.reply = python(code)
    keys = [f"dataset={name}", "strategy=pot", f"ids=[{instance}]"]
    with mirror(project.folder, monkeypatch):
        assert "Could not download" in project.run(*keys, status=2).err
        shutil.copytree(TABLES / name, project.folder / source.repository / source.commit / within)
        assert "Downloading 6 more files" in project.run(*keys).err
    assert "Downloading" not in project.run(*keys).err
    project.run(*keys, f"data_dir={TABLES}")
    assert (project.summary()["score"], len(project.endpoint.requests)) == (1, 1)
    project.command("regrade")
    assert project.summary(f"pot-{name}")["score"] == 1


def numbers_in(output):
    """Less those in a type's name, and in lines on a warning, a picture or the memory that a table takes."""
    without_warnings = re.sub(r"(?m)^.*(?:Warning|pandas 3\.0|<Figure size|memory usage).*$", "", output)
    return {f"{float(number):.9g}" for number in re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e-?\d+)?", without_warnings)}


@needs_data
@pytest.mark.slow
def test_recorded_programs_of_gpt_4o_give_their_recorded_results():
    """Each cell must run, and print every number that it printed for its authors."""
    instances = by_id(dabench(str(TABLES / "dabench")))
    transcripts = read_jsonl(TABLES / "dabench_recorded/gpt-4o_transcripts.jsonl")
    sandbox = Sandbox(
        packages=cells.configs("dataset=dabench", "strategy=pot")[0].settings.strategy["sandbox"]["packages"]
    )
    misses = {}
    for transcript in transcripts:
        programs = re.findall(r"(?s)```python\n(.*?)```", transcript["response"])
        outputs = re.findall(r"(?s)Code output:\nExit Code: 0\n(.*?)(?=```|Time consumed|\Z)", transcript["response"])
        with giving(instances[str(transcript["id"])].problem.files), Session(sandbox) as session:
            session.run("import pandas as pd")
            for program, recorded in zip(programs, outputs, strict=True):
                execution = session.run(program.replace("./input/", ""))
                if execution.failure:
                    misses[transcript["id"]] = execution.error.rpartition("\n")[2]
                elif lacking := numbers_in(recorded) - numbers_in(execution.whole_output):
                    misses[transcript["id"]] = lacking
    assert (len(transcripts), misses) == (26, {})
