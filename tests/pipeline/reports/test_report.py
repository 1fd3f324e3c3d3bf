import json
import re
import shutil
import subprocess

import pytest
from scipy import stats

from tests.support.project import DATA, PRICED, needs_data, python, read_jsonl
from tests.support.reports import records, reported

HOSTILE = "=1+1 </pre><script>document.title='run'</script> 50% $x_1$ \\input{/etc/passwd} 你好 \x1b[31m|"
ROWS = [
    {
        "id": n,
        "question": f"{HOSTILE} Number {n}",
        "answer": n,
        "level": n % 3 + 1,
        "subject": [HOSTILE, "plain"][n % 2],
    }
    for n in range(24)
]


def reply(request):
    """Text is right on the first 8 questions, and a program on the first 20."""
    number = int(re.search(r"Number (\d+)", request.text)[1])
    if "Python" in request.text:
        return python(f"answer = {number} + 0" if number < 20 else "1 / 0")
    return f"\\boxed{{{number}}}" if number < 8 else f"<img src=x onerror=alert(1)> The answer is @{number + 1}"


@pytest.fixture
def swept(project):
    project.endpoint.reply = reply
    project.dataset = [*project.questions(ROWS), *PRICED]
    project.run("-m", *project.dataset, "strategy=cot,pot")
    return project


@pytest.mark.tracked
@pytest.mark.slow
def test_a_report_of_the_latest_sweep(swept):
    asked = len(swept.endpoint.requests)
    result, folder = reported(swept, "--traces", "--columns", "subject")
    assert ("better than cot" in result.out, "\x1b" in result.out, len(swept.endpoint.requests)) == (True, False, asked)
    [pair] = records(folder / "comparisons.csv")
    assert (pair["better"], pair["worse"], float(pair["difference"]), float(pair["p_value"])) == (
        "12",
        "0",
        0.5,
        2 / 2**12,
    )
    cells = {
        (cell["row"], cell["column"]): (float(cell["score"]), cell["n"]) for cell in records(folder / "scores.csv")
    }
    assert cells["cot", "plain"] == cells["cot", f"'{HOSTILE}"] == (1 / 3, "12")
    instances = records(folder / "instances.csv")
    assert len(instances) == len(read_jsonl(folder / "traces.jsonl")) == 48
    assert not any(cell.startswith(("=", "@")) for row in instances for cell in row.values())
    assert {run for cell in json.loads((folder / "manifest.json").read_text())["cells"] for run in cell["runs"]} == {
        run.name for run in swept.runs()
    }
    plots = {"cost", "level", "code_use", "subject", "failures", "code_quality"}
    assert {path.name for path in (folder / "plots").iterdir()} == {
        f"{name}.{kind}" for name in plots for kind in ("png", "pdf")
    }
    assert "<script" not in (folder / "tables.md").read_text().replace("\\<", "")
    [logged] = [run for run in swept.tracked() if run.info.run_name == "report"]
    assert {"report.html", "plots"} <= {artifact.path for artifact in swept.mlflow().list_artifacts(logged.info.run_id)}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.slow
def test_the_latex_compiles(swept):
    _, folder = reported(swept, "--rows", "subject", "--columns", "strategy")
    subprocess.run(["pdflatex", "-halt-on-error", "tables.tex"], cwd=folder, check=True, capture_output=True)
    assert "passwd" not in (folder / "tables.log").read_text(errors="replace")


@pytest.mark.slow
def test_only_seeds_are_pooled_and_cells_share_their_instances(swept):
    swept.run(*swept.dataset, "strategy=cot", "seed=1")
    swept.run("-m", *swept.dataset, "strategy=pot_retries", "budget.k=0,1", "limit=12")
    result, folder = reported(swept, "dataset=mine")
    cells = {cell["row"]: (cell["n"], cell["runs"]) for cell in records(folder / "scores.csv")}
    assert cells == {
        "cot": ("24", "2"),
        "pot": ("24", "1"),
        "pot_retries budget.k=0": ("12", "1"),
        "pot_retries budget.k=1": ("12", "1"),
    }
    assert "± 0.000" in result.out
    assert (folder / "plots/budget.png").exists()
    result, folder = reported(swept, swept.only_run("-pot-"), swept.runs("pot_retries")[0])
    assert [cell["n"] for cell in records(folder / "scores.csv")] == ["12", "12"]
    assert "Instances that only one cell has are left out" in result.out
    result, folder = reported(swept, "strategy=pot_retries", "--columns", "budget.k")
    assert "cannot be told from noise" in result.out
    assert [(cell["row"], cell["column"]) for cell in records(folder / "scores.csv")] == [
        ("pot_retries", "0"),
        ("pot_retries", "1"),
    ]
    assert "There are: cot, pot" in swept.command("report", "strategy=iipc").err
    assert "no key or tag colour" in swept.command("report", "--rows", "colour").err


@pytest.mark.slow
def test_other_data_or_another_grader_is_never_paired(swept):
    swept.run(*swept.dataset, "strategy=direct", "dataset.grader=text")
    swept.run(*swept.questions(ROWS[:-1]), "strategy=all_text")
    result, folder = reported(swept, "outputs", "--baseline", "cot")
    assert [pair["strategy"] for pair in records(folder / "comparisons.csv")] == ["pot"]
    assert all(f"Not paired: {name} and cot" in result.err for name in ("direct", "all_text"))
    assert len({cell["column"] for cell in records(folder / "scores.csv")}) == 3


@pytest.mark.slow
def test_partial_and_missing_cells_are_marked(project):
    project.endpoint.reply = reply
    dollar = ["model.price.input=0", "model.price.output=100000", "model.max_tokens=10"]
    project.run(*project.questions(ROWS), "strategy=cot", *dollar)
    project.run(*project.questions(ROWS), "strategy=pot", "limit=6", *dollar)
    project.run("-m", *project.questions(ROWS), "strategy=cot,pot,direct", "max_cost=30", *dollar, status=1)
    printed = reported(project)[0].out
    assert re.search(r"cot .* n=24 *\n *pot .* n=6 partial *\n *direct +missing", printed), printed


@pytest.mark.slow
def test_aggregates_count_each_task_and_a_policy_is_amortised(project):
    project.endpoint.reply = reply
    tasks = [{**row, "task": "easy" if row["id"] < 12 else "hard"} for row in ROWS]
    project.run("-m", *project.questions(tasks), "strategy=cot,pot")
    _, folder = reported(project)
    cot, pot = records(folder / "aggregates.csv")
    assert (float(cot["harmonic_mean"]), float(cot["normalized_score"])) == pytest.approx((0, 100 / 3))
    assert float(pot["normalized_score"]) == 100

    project.run("-m", *project.questions(tasks), "strategy=cot,pot", "dataset.grader=bbeh")
    cot, _ = records(reported(project)[1] / "aggregates.csv")
    assert float(cot["harmonic_mean"]) == pytest.approx(0.01971, abs=1e-5)

    project.endpoint.reply = python("def policy(*state):\n    return ['UP']")
    project.run("-m", "dataset=grasp_generated", "dataset.grids=20", "strategy=ipp,direct,optimal", "limit=8", *PRICED)
    _, folder = reported(project)
    [policy] = records(folder / "amortised.csv")
    assert [float(policy[key]) for key in ("N", "amortised_dollars", "break-even against direct")] == pytest.approx(
        [8, 0.05, 2]
    )
    assert {pair["baseline"] for pair in records(folder / "comparisons.csv")} == {"optimal"}


@needs_data
@pytest.mark.slow
def test_the_recorded_theoremqa_pair(project):
    by_text, by_code = (
        {
            record["id"]: record["correct"]
            for record in json.loads(next(DATA.glob(f"recorded/theoremqa/GPT4_{kind}*")).read_text())
        }
        for kind in ("s0", "PoT")
    )
    project.endpoint.reply = lambda request: (
        python(f"answer = {by_code[request.texts[-1]]:d}")
        if "Python" in request.text
        else f"{by_text[request.texts[-1]]:d}"
    )
    project.run("-m", *project.questions([(key, "1") for key in by_text]), "strategy=cot,pot")
    [pair] = records(reported(project)[1] / "comparisons.csv")
    assert (pair["worse"], pair["better"], float(pair["p_value"])) == ("35", "63", stats.binomtest(35, 98).pvalue)
