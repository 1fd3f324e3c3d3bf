"""`thinkrun import`, and what can be done with its runs."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.browser import needs_browser, opened
from tests.support.endpoint import error
from tests.support.logs import (
    imported,
    lm_eval_row,
    sample,
    summaries,
    table_rows,
    write_inspect_log,
    write_lm_eval_log,
    write_table,
)
from tests.support.project import PRICED
from tests.support.reports import records, reported
from thinkrun.pipeline import import_runs, load, regrade

pytestmark = pytest.mark.usefixtures("blank_plots")
slow = pytest.mark.slow
FAILED = {"error": {"message": "The server is down."}, "scores": None}


def journals(project):
    return {folder.name: (folder / "results.jsonl").read_text() for folder in project.runs()}


def doubling(request):
    return f"The answer is {2 * int(re.search(r'What is (.+?) ', request.text)[1])}"


def sums(project, numbers):
    project.endpoint.reply = doubling
    return project.questions([(f"What is {n} + {n}?", str(2 * n)) for n in numbers])


def test_epochs_are_repeats_failures_are_errors_and_importing_again_adds_nothing(project):
    samples = [sample(1), sample(2, False), sample(3, **FAILED), sample(1, epoch=2), sample(2, epoch=2, scores={})]
    said = imported(project, write_inspect_log(project.folder / "a.eval", samples)).err
    assert "Inspect's match, and are kept" in said
    assert ("scorer=includes" in said, "it has 5 of the 6 answers" in said) == (True, True)
    assert "count as errors: 3. Instance 3: The server is down." in said
    figures = [(run["n"], run["errors"], run["range"], run["paid"]) for run in summaries(project)]
    assert figures == [(2, 1, [1 / 3, 2 / 3], 0), (1, 2, [1 / 3, 1], 0)]
    before = journals(project)
    imported(project, "a.eval", write_inspect_log(project.folder / "other/name.json", samples[::-1]), *PRICED)
    assert journals(project) == before
    assert summaries(project)[0]["cost"] == pytest.approx(0.4)
    assert project.endpoint.requests == []


def test_a_table_keeps_its_scores_and_costs_and_one_without_scores_is_graded(project):
    rows = table_rows("kept", [0.5, 0], cost=0.25) + table_rows("graded", [None, None], gold=100, answer=101)
    write_table(project.folder / "mine.csv", rows)
    said = imported(project, "mine.csv", "dataset.margin=0.02", *PRICED).err
    assert "only then is dataset.margin used" in said
    assert project.summary("kept").items() >= {"score": 0.25, "cost": 0.5, "input_tokens": None}.items()
    assert project.summary("graded").items() >= {"score": 1, "cost": None}.items()
    assert project.summary("kept")["params"].items() >= {"dataset": "mine", "dataset.grader": "table"}.items()


@slow
def test_a_decimal_comma_in_a_gold_is_not_guessed(project):
    row = {"model": "m", "strategy": "cot", "id": 1, "gold": "3,5", "answer": "3,50"}
    write_table(project.folder / "mine.csv", [row], ";")
    assert "dataset.decimal=comma" in imported(project, "mine.csv", status=2).err
    imported(project, "mine.csv", "dataset.decimal=comma")
    assert project.summary()["score"] == 1


@slow
def test_a_table_without_tokens_or_calls_gets_no_advice_on_cost(project):
    write_table(project.folder / "mine.csv", table_rows("a", [1, 1]) + table_rows("b", [1, 0]))
    verdict = import_runs("mine.csv").verdicts["mine"]
    assert [cell.cost for cell in verdict.ranking] == [None, None]
    assert "fewest" not in reported(project)[0].out


@slow
def test_any_number_of_errors_in_a_row_is_imported_and_regraded(project):
    write_table(project.folder / "mine.csv", table_rows("m", [None] * 30 + [0]))
    regrade(import_runs("mine.csv"))
    assert [(run["n"], run["errors"], run["stopped"]) for run in summaries(project)] == [(1, 30, None)] * 2


@slow
@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        (table_rows("m", [1]) * 2, [], 'the id "q0" twice for m cot'),
        (table_rows("m", [1], sample=0) + table_rows("m", [1], sample=1, gold=5), [], "different questions or gold"),
        (table_rows("m", [None], gold=""), [], "no scores for m cot, and no gold answer"),
        ([{"id": 1, "answer": 2, "score": 1}], ["strategy=cot"], "does not name its model. Add model.name=NAME"),
        ([{"question": "Why?", "answer": "So."}], [], 'has no column "id"'),
        (table_rows("a", [1]) + table_rows("b", [1]), ["model.name=c"], "several values of model"),
        (table_rows("m", [1]), ["limit=3"], "import takes no key limit"),
        (table_rows("m", [1]), ["model.price.input=free"], "model.price.input"),
        (table_rows("m", [1]), ["absent.eval"], "There is no file or folder absent.eval"),
    ],
)
def test_what_cannot_be_imported_is_refused_and_leaves_no_run(project, rows, keys, message):
    write_table(project.folder / "mine.csv", rows)
    assert message in imported(project, "mine.csv", *keys, status=2).err
    assert project.runs() == []


@slow
def test_a_folder_gives_its_logs_unless_one_is_damaged(project):
    logs = project.folder / "logs"
    write_inspect_log(logs / "deep/a.eval", [sample(1)], model="a")
    write_inspect_log(logs / "empty.eval", [])
    write_lm_eval_log(logs / "lm", [lm_eval_row(1)], model="b")
    (logs / "eval-set.json").write_text('{"eval_set_id": "x"}')
    (logs / "broken.eval").write_text("PK")
    assert "broken.eval is cut short or damaged" in imported(project, "logs", status=2).err
    assert project.runs() == []
    (logs / "broken.eval").unlink()
    said = imported(project, "logs").err
    assert (said.count("Passed over"), "empty.eval has no samples" in said) == (2, True)
    assert sorted(load().runs.model) == ["a", "b"]
    imported(project, ".")
    assert len(project.runs()) == 2
    next(logs.glob("lm/results*")).unlink()
    assert "needs results_2026" in imported(project, "logs/lm", status=2).err


@slow
def test_no_secret_or_unused_column_of_a_file_is_stored(project):
    secret = "sk-canary-0123"
    about = {"model_args": {"api_key": secret}, "model_generate_config": {"extra_headers": {"key": secret}}}
    write_inspect_log(
        project.folder / "in/a.eval", [sample(1, metadata={"a": secret})], task_args={"a": secret}, **about
    )
    write_lm_eval_log(project.folder / "in", [lm_eval_row(1)])
    write_table(project.folder / "in/a.csv", table_rows("m", [1], customer=secret))
    imported(project, "in")
    stored = [path.read_text() for path in project.folder.glob("outputs/**/*.*")]
    assert (len(project.runs()), secret in "".join(stored)) == (3, False)


def test_logs_of_the_same_questions_share_a_dataset_whatever_their_ids_and_sizes(project):
    write_inspect_log(project.folder / "a.eval", [sample(n) for n in range(1, 7)], model="a")
    shuffled = [sample(n, n != 5, id=place) for place, n in enumerate([5, 2, 4])]
    write_inspect_log(project.folder / "b.eval", shuffled, model="b")
    [(name, verdict)] = import_runs("a.eval", "b.eval").verdicts.items()
    assert (name, verdict.n, verdict.ranking[1].behind) == ("sums", 3, pytest.approx(1 / 3))


@slow
@pytest.mark.parametrize(
    ("task", "samples", "datasets"),
    [
        ("renamed", [sample(1), sample(2)], 1),
        ("renamed", [sample(1)], 2),
        ("sums", [sample(1), sample(2, target="4.0")], 1),
        ("sums", [sample(1), sample(2, target="5")], 2),
        ("sums", [sample(1), sample(2, input="What is 2 * 2?")], 2),
        ("sums", [sample(3, id=1), sample(4, id=2)], 2),
    ],
)
def test_logs_stay_apart_if_their_questions_or_golds_differ(project, task, samples, datasets):
    write_inspect_log(project.folder / "a.eval", [sample(1), sample(2)], model="a")
    write_inspect_log(project.folder / "b.eval", samples, model="b", task=task)
    assert len(import_runs("a.eval", "b.eval").verdicts) == datasets


@slow
def test_tables_of_two_names_are_not_joined_by_their_ids_and_golds_alone(project):
    paths = [write_table(project.folder / f"{name}.csv", table_rows("m", [1, 0])) for name in ("french", "german")]
    assert list(import_runs(*paths).verdicts) == ["french", "german"]


@slow
def test_two_logs_of_one_cell_are_not_pooled_and_each_keeps_its_epochs(project):
    for name, right in (("a", True), ("b", False)):
        write_inspect_log(project.folder / f"{name}.eval", [sample(1, right, epoch=epoch) for epoch in (1, 2)])
    ranking = import_runs("a.eval", "b.eval").verdicts["sums"].ranking
    assert [(cell.score, cell.name.partition("=")[0]) for cell in ranking] == [(1, "generate log"), (0, "generate log")]


@slow
@pytest.mark.parametrize("regraded", ["imported=true", "outputs"])
def test_both_kinds_of_log_and_a_run_share_a_dataset_under_one_grader(project, regraded):
    project.run(*sums(project, range(1, 5)))
    write_inspect_log(project.folder / "logs/a.eval", [sample(n, n > 1) for n in range(1, 5)], model="a")
    # Its own filter found no answer in any reply.
    rows = [lm_eval_row(n, n > 2, filtered_resps=["[invalid]"], exact_match=0) for n in range(1, 5)]
    write_lm_eval_log(project.folder / "logs", rows, model="b")
    imported(project, "logs")
    assert len(load("outputs").verdicts) == 3
    assert project.command("regrade", regraded).status == 0
    [verdict] = load(**{"dataset.grader": "auto"}).verdicts.values()
    assert {cell.model: cell.score for cell in verdict.ranking} == {"mock": 1, "a": 0.75, "b": 0.5}


@slow
def test_a_regrade_takes_golds_from_a_file_by_their_questions(project):
    write_inspect_log(project.folder / "a.eval", [sample(2, target=""), sample(1, False, target="")])
    imported(project, "a.eval")
    assert "has no gold answer for instance 1" in project.command("regrade").err
    sums(project, [9, 2, 1])
    frame = regrade("dataset.path=mine.jsonl").instances
    assert frame[["id", "gold", "score"]].to_numpy().tolist() == [["1", "2", 0], ["2", "4", 1]]
    assert "was imported" in project.command("serve", project.runs()[0], "--port", "0").err


@slow
def test_the_instances_of_a_report_import_as_the_runs_that_they_were(project):
    questions = [{"question": f"Q{n}", "answer": gold, "level": "x"} for n, gold in enumerate(["-x", "=1", "7", "8"])]
    project.endpoint.reply = lambda request: error(400, "No.") if "Q3" in request.text else "\\boxed{-x}"
    keys = [*project.questions(questions), "dataset.tags=[level]", "repeats=2", *PRICED]
    project.run("-m", "model.temperature=0.5,1", *keys, status=1)
    _, folder = reported(project)
    shutil.copy(folder / "instances.csv", "kept.csv")
    imported(project, "kept.csv", "output_dir=elsewhere")
    _, again = reported(project, "output_dir=elsewhere")
    for line, original in zip(records(again / "scores.csv"), records(folder / "scores.csv"), strict=True):
        assert float(line.pop("dollars_each")) == pytest.approx(float(original.pop("dollars_each")))
        assert line == original
    columns = ["model", "seed", "id", "gold", "answer", "cost", "tag.level"]
    ours, copied = (load(place).instances[columns] for place in ("outputs", "elsewhere"))
    assert sorted(map(str, copied.to_numpy().tolist())) == sorted(map(str, ours.to_numpy().tolist()))


@slow
def test_the_copy_of_a_run_is_regraded_as_that_run_would_be(project):
    project.endpoint.reply = "\\boxed{101}"
    project.run(*project.questions([("How many?", "100")]), "dataset.grader=number", "dataset.margin=0.02")
    [copy] = regrade(import_runs([reported(project)[1] / "instances.csv"], output_dir="elsewhere")).stored
    assert (copy.params["dataset.grader"], copy.rows["1"].score) == ("number", 1)


@slow
@pytest.mark.tracked
def test_mlflow_has_one_run_for_a_log_and_its_epochs_with_a_trace_of_each_reply(project):
    write_inspect_log(project.folder / "a.eval", [sample(n, n > 1, epoch=epoch) for n in (1, 2) for epoch in (1, 2)])
    write_table(project.folder / "b.csv", table_rows("m", [1], cost=2))
    for _ in range(2):
        imported(project, "a.eval", "b.csv")
    runs = {run.data.params.get("model"): run for run in project.tracked()}
    assert (len(project.tracked()), runs[None].info.run_name) == (3, "import")
    assert (runs["small"].data.metrics["score"], runs["small"].data.params["repeats"]) == (0.5, "2")
    assert (runs["m"].data.metrics["cost"], "input_tokens" in runs["m"].data.metrics) == (2, False)
    assert [len(project.traces(runs[model])) for model in ("small", "m")] == [4, 0]


@slow
@pytest.mark.tracked
def test_a_large_log_gets_a_thousand_traces(project):
    said = imported(project, write_inspect_log(project.folder / "a.eval", [sample(n) for n in range(1003)])).err
    with closing(sqlite3.connect("outputs/mlflow.db")) as store:
        assert store.execute("select count(*) from trace_info").fetchall() == [(1000,)]
    assert ("first 1,000 answers" in said, project.tracked()[0].data.metrics["n"]) == (True, 1003)


@slow
@needs_browser
def test_the_page_pairs_imported_replies_and_shows_them_as_text(project):
    hostile = "<script>document.title='run'</script> The answer is 3"
    write_inspect_log(project.folder / "a.eval", [sample(1), sample(2)], model="a")
    write_inspect_log(project.folder / "b.eval", [sample(2, id=7), sample(1, False, id=8, reply=hostile)], model="b")
    imported(project, "a.eval", "b.eval")
    with opened((reported(project)[1] / "report.html").as_uri()) as page:
        assert "Imported scores on sums are Inspect's match" in page.inner_text("body")
        page.wait_for_function("document.querySelectorAll('.id').length == 2")
        page.locator(".id").first.click()
        page.get_by_text("document.title='run'").first.wait_for()
        assert page.title() != "run"
