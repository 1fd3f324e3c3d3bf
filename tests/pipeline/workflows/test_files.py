"""Questions with data files, through the commands."""

import base64
import csv
import io
import json
import re
import shutil

import pytest

from tests.support.browser import needs_browser, opened
from tests.support.endpoint import calling
from tests.support.project import ROOT, python, read_jsonl
from tests.support.served import served
from thinkrun.modules import PoT, Problem, Sandbox, Solution, Strategy
from thinkrun.modules.files.showing import ONLY_A_PART
from thinkrun.pipeline import sweep
from thinkrun.pipeline.tasks import Instance

pytestmark = pytest.mark.usefixtures("blank_plots")

IN_WORLDS = {"ipp", "two_step_cot", "policy", "random", "greedy", "optimal"}
NAMES = sorted({path.stem for path in (ROOT / "conf/strategy").glob("*.yaml")} - IN_WORLDS)
IN_TEXT = {"cot", "direct", "all_text", "cumulative_reasoning", "cumulative_claims", "self_consistency"}
BY_CODE = {"pot", "pot_retries", "pips", "codeact", "all_code", "all_code_cot", "code_interpreter_plus"}
PROGRAM = """import os
import pandas as pd
def solve(symbols=None):
    [name] = os.listdir()
    return pd.read_csv(name).units.sum()
answer = solve()
print(answer)"""


def table(count):
    return "name,units\n" + "".join(f"row{number},{number}\n" for number in range(1, count + 1))


def questions(project, *sizes):
    """One question, with a table of each size."""
    (project.folder / "tables").mkdir(exist_ok=True)
    rows = []
    for size in sizes:
        (project.folder / f"tables/t{size}.csv").write_text(table(size))
        gold = size * (size + 1) // 2
        rows.append({"id": size, "question": "How many units?", "answer": gold, "file": f"tables/t{size}.csv"})
    return project.questions(rows)


def by_code(request):
    if "tools" in request and not request.results:
        return calling(PROGRAM)
    return f"{[0.9] * 10}\nVerdict: accept\n```json\n{{}}\n```\n{python(PROGRAM)}"


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_every_strategy_is_shown_the_files_and_its_programs_find_only_their_own(project, name):
    project.endpoint.reply = by_code
    budgets = ["budget.turns=1", "budget.k=1", "budget.refinements=1", "budget.samples=2"]
    keys = questions(project, 10, 20)
    if name == "buffer_of_thoughts":
        (project.folder / "learn.csv").write_text("question,answer,file\nWhat is the sum?,55,tables/t10.csv\n")
        keys.append("dataset.calibration=learn.csv")
    project.run(*keys, f"strategy={name}", *budgets)
    runs_programs = name not in IN_TEXT or name == "all_text"
    for row in project.rows().values():
        values = {step["value"] for step in row["steps"] if step["kind"] == "program"}
        assert values == ({row["gold"]} if runs_programs else set())
    prompts = [request.text for request in project.endpoint.requests]
    assert all(re.search(r"t[12]0\.csv \(\d+ bytes\)", prompt) and "row5," in prompt for prompt in prompts)
    assert any("row10," in prompt for prompt in prompts) == (name not in BY_CODE)
    assert any("working folder" in prompt for prompt in prompts) == (name not in IN_TEXT)
    assert not any(re.search(r"\bno (input, )?files?\b", prompt) for prompt in prompts)
    assert all("pandas, numpy" in " ".join(prompt.split()) for prompt in prompts if "scipy" in prompt)
    if name == "buffer_of_thoughts":
        steps = json.loads((project.only_run() / "fit.json").read_text())["steps"]
        assert {step["value"] for step in steps if step["kind"] == "program"} == {"55"}


@pytest.mark.slow
def test_pips_accepts_a_function_that_reads_the_file_in_place_of_its_symbols(project):
    code = "import pandas\ndef solve(symbols):\n    return pandas.read_csv('t10.csv').units.sum()"
    project.endpoint.reply = f"Issues: None\nVerdict: pass\n```json\n{{}}\n```\n{python(code)}"
    project.run(*questions(project, 10), "strategy=pips", "switch.rule=always_code")
    [row] = project.rows().values()
    assert (row["score"], row["calls"], row["program_quality"]) == (1, 2, "well_formed")


@pytest.mark.slow
def test_the_report_says_for_how_many_questions_text_saw_only_a_part(project):
    project.endpoint.reply = by_code
    keys = questions(project, 10, 20, 20_000)
    ran = project.run("-m", *keys, "strategy=cot,pot,iipc", "repeats=2", "model.temperature=1", "budget.validations=0")
    assert "saw part of files" in " ".join(ran.out.split())
    assert sum(ONLY_A_PART in request.text for request in project.endpoint.requests) == 2 * (1 + 3)
    said = " ".join(project.command("report").out.split())
    assert re.search(r"so (cot|iipc) \(1 of 3\) and (cot|iipc) \(1 of 3\) saw only a part", said)
    [scores] = project.folder.glob("outputs/reports/*/scores.csv")
    counts = {row["row"]: row["saw_part"] for row in csv.DictReader(io.StringIO(scores.read_text()))}
    assert counts == {"cot": "1", "pot": "0", "iipc": "1"}
    page = next(scores.parent.glob("*.html")).read_text()
    assert page.count("saw only part of the files for 1") == 2


def test_preview_shows_both_forms_and_a_missing_file_stops_before_any_call(project):
    keys = questions(project, 10)
    text, code = project.run(*keys, "strategy=cot,pot", command="preview").out.split("instances of split")[1:]
    assert ("row10,10" in text, "row10,10" in code, "row5,5" in code) == (True, False, True)
    (project.folder / "tables/t10.csv").unlink()
    assert "no such file" in project.run(*keys, status=2).err
    assert project.endpoint.requests == []


@pytest.mark.slow
def test_the_contents_decide_the_run_and_their_place_does_not(project):
    project.endpoint.reply = by_code
    keys = [*questions(project, 10, 20), "strategy=pot"]
    assert "same question" not in project.run(*keys).err
    assert len({row["question_key"] for row in project.rows().values()}) == 2
    shutil.copytree(project.folder / "tables", project.folder / "moved/tables")
    shutil.copy(project.folder / "mine.jsonl", project.folder / "moved")
    project.run(*keys, "dataset.path=moved/mine.jsonl")
    first = project.only_run()
    # The change is below the rows that are shown, so the reply is the same, and the program's result is not.
    (project.folder / "tables/t20.csv").write_text(table(20).replace("row20,20", "row20,99"))
    project.run(*keys)
    [second] = set(project.runs()) - {first}
    answers = {row["id"]: row["answer"] for row in read_jsonl(second / "results.jsonl")}
    assert (answers, len(project.endpoint.requests)) == ({"10": "55", "20": "289"}, 2)
    assert "1 questions have changed" in project.command("regrade", first.name, "dataset.path=mine.jsonl").err


def test_a_column_of_another_name_that_names_tables_is_pointed_out(project):
    questions(project, 10)
    keys = project.questions([{"question": "How many?", "answer": "55", "data": "tables/t10.csv"}])
    assert "dataset.columns.files=[data]" in project.run(*keys, command="preview").err
    named = project.run(*keys, "dataset.columns.files=[data]", command="preview")
    assert ("row10,10" in named.out, named.err) == (True, "")


@pytest.mark.slow
def test_a_cascade_is_fitted_on_questions_with_files_and_runs_on_others(project):
    project.endpoint.reply = by_code
    project.run("-m", *questions(project, *range(1, 21)), "strategy=cot,pot")
    assert project.command("cascade", "--cost", "tokens").status == 0
    [path] = project.folder.glob("outputs/cascades/*/cascade.json")
    ran = project.command("run", *questions(project, 20, 30), "strategy=cascade", f"cascade.path={path}")
    assert "other prompts" not in ran.err
    assert {name: row["answer"] for name, row in project.rows("cascade").items()} == {"30": "465"}


class OwnWay(Strategy):
    def __init__(self):
        super().__init__()
        self.sandbox = Sandbox()

    def forward(self, problem):
        return Solution(self.sandbox.run(PROGRAM).value)


@pytest.mark.slow
def test_from_python_and_for_a_strategy_that_calls_the_sandbox_itself(project, lm):
    lm.reply = by_code
    questions(project, 10)
    problem = Problem("How many units?", files=["tables/t10.csv"])
    assert PoT()(problem).answer == OwnWay()(problem).answer == "55"
    results = sweep(lm.overrides, dataset=[Instance("a", problem, "55")], strategy=OwnWay())
    assert list(results.runs.score) == [1]


@pytest.mark.slow
def test_solve_takes_files_however_the_question_comes(project, monkeypatch):
    project.endpoint.reply = by_code
    questions(project, 10)
    (project.folder / "question.txt").write_text("How many units?")
    monkeypatch.setattr("sys.stdin", io.StringIO("How many units?"))
    for source in (["How many units?"], ["--file", "question.txt"], []):
        solved = project.run(*source, "strategy=pot", "--file", "tables/t10.csv", "--json", command="solve")
        assert json.loads(solved.out)["answer"] == "55"
    assert len(project.endpoint.requests) == 1
    assert "no file gone.csv" in project.run("Why?", "--file", "gone.csv", command="solve", status=2).err


@pytest.mark.slow
def test_serve_takes_inline_files_and_keeps_none(project, monkeypatch):
    project.endpoint.reply = by_code
    (project.folder / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(project.folder / "tmp"))

    def asking(size, head="data:text/csv;base64,"):
        file = {"filename": "../../t.csv", "file_data": head + base64.b64encode(table(size).encode()).decode()}
        return [{"role": "user", "content": [{"type": "file", "file": file}, {"type": "text", "text": "How many?"}]}]

    project.run(*questions(project, 5), "strategy=pot")
    project.endpoint.requests.clear()
    with served(project.folder, project.only_run().name) as server:
        answers = [server.answer(messages, "pot") for messages in (asking(10), asking(20), asking(10, head=""))]
        assert (answers, len(project.endpoint.requests)) == (["55", "210", "55"], 2)
        assert list(project.folder.rglob("t.csv")) == []


@pytest.mark.slow
@needs_browser
@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_shows_the_table_with_its_cells_as_text(project, width):
    rows = [["name", "two\nlines"], ["<img src=x onerror=alert(1)>", "$5 and $6"], ["**007**", 'a "b"; ' + "c" * 200]]
    with (project.folder / "t.csv").open("w") as file:
        csv.writer(file).writerows(rows)
    project.run(*project.questions([{"question": "How many?", "answer": "1", "file": "t.csv"}]), "strategy=pot")
    project.command("report")
    with opened(next(project.folder.glob("outputs/reports/*/*.html")).as_uri(), width=width) as page:
        page.click(".case > summary")
        page.wait_for_selector(".file table")
        cells = [row.locator("th, td").all_text_contents() for row in page.locator(".file tr").all()]
        assert cells == rows
        assert page.inner_text(".file .label").startswith("t.csv (")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
