"""Fitting a cascade to stored runs. tests/pipeline/engine/test_cascade_steps.py runs the files."""

import json
import random

import pytest

from tests.support.browser import needs_browser, opened
from tests.support.cascades import fitted, numbers, rows_of, sweep_both
from tests.support.logs import imported, write_table
from tests.support.project import RECORDED, needs_data
from tests.support.reports import records, reported
from thinkrun.pipeline import InputError, cascade, load

pytestmark = pytest.mark.usefixtures("blank_plots")


def table(project, rows, *keys, name="sums.csv"):
    return imported(project, write_table(project.folder / name, rows), *keys)


def refusal(project, *words):
    result = project.command("cascade", *words)
    assert result.status == 2, result.out
    return " ".join(result.err.split())


def test_two_cheap_cells_and_a_dear_one_help(project):
    swept = " ".join(table(project, rows_of(300)).out.split())
    said, figures, path = fitted(project)
    # A fifth of the questions reach the dear cell: 2 + 30 / 5 against 30.
    expected = {"score": 0.98, "cost": 0.008, "best/score": 0.98, "best/cost": 0.03, "reached/step3": 0.2, "n": 300}
    assert {name: figures[name] for name in expected} == pytest.approx(expected)
    assert (figures["helps"], figures["outcome"], figures["unit"]) == (True, "shown", "dollars")
    assert -0.02 <= figures["difference_low"] < 0 < figures["difference_high"]
    assert "ask small cot and small pot, and if the answers disagree, large cot" in said
    assert "27% of the price. It helps" in said
    assert "A cascade (ask small cot and small pot, and if the answers disagree, large cot) scores 98.0%" in swept
    assert [(step["cell"], step["model"]) for step in json.loads(path.read_text())["steps"]] == [
        ("small cot", None),
        ("small pot", None),
        ("large cot", None),
    ]
    fit = cascade()
    assert (fit.path, fit.figures, fit.helps, fit.steps[2]) == (path, figures, True, "large cot")
    assert load().verdicts["sums"].cascade.cost_share == pytest.approx(8 / 30)


def test_with_few_questions_it_is_open_and_says_how_many_would_settle_it(project):
    table(project, rows_of(50))
    said, figures, _ = fitted(project)
    assert (figures["helps"], figures["outcome"], figures["difference_low"] < -0.02) == (False, "open", True)
    assert f"About {figures['more_questions']} more questions would settle it" in said
    assert fitted(project, "--max-loss", 0.08)[1]["helps"]
    table(project, rows_of(50 + figures["more_questions"]), name="more.csv")
    assert fitted(project)[1]["helps"]


@pytest.mark.slow
def test_cheap_cells_that_share_their_mistakes_are_refuted(project):
    rows = rows_of(300)
    for row in rows:
        if row["model"] == "small" and row["gold"] % 4 == 0:
            row |= {"answer": -5, "score": 0}
    assert "cascade" not in table(project, rows).out
    said, figures, path = fitted(project)
    assert (figures["helps"], figures["outcome"], figures["cost"]) == (False, "refuted", figures["best/cost"])
    assert "ask large cot alone" in said
    assert "No cascade helps" in said
    assert len(json.loads(path.read_text())["steps"]) == 1


@pytest.mark.slow
def test_nothing_is_cheaper_than_a_best_cell_that_is_the_cheapest(project):
    table(project, [row | {"cost": 1 / (1 + row["cost"] * 1000)} for row in rows_of(300)])
    said, figures, _ = fitted(project)
    assert (figures["helps"], "no rule is clearly cheaper than large cot" in said) == (False, True)


@pytest.mark.slow
def test_a_target_takes_the_place_of_the_best_cell(project):
    table(project, rows_of(300))
    said, figures, _ = fitted(project, "--target", 0.8)
    assert (figures["helps"], figures["target"], figures["cost"]) == (True, 0.8, pytest.approx(0.001))
    assert "shown to reach 80.0%" in said
    assert fitted(project, "--target", 0.95)[1]["cost"] == pytest.approx(0.008)
    said, figures, _ = fitted(project, "--target", 1)
    assert (figures["helps"], figures["outcome"], figures["score"]) == (False, "refuted", pytest.approx(0.98))
    assert "Write 85% as 0.85" in refusal(project, "--target", 85)
    assert "Write 85% as 0.85" in refusal(project, "--target", "nan")
    assert "not both" in refusal(project, "--target", 0.9, "--max-loss", 0.1)


@pytest.mark.slow
def test_what_is_claimed_holds_for_the_rule_that_is_saved(project):
    """At a target that one cheap cell barely reaches, many folds choose the cascade, which scores far more."""
    rows = rows_of(200)
    for row in rows:
        if row["strategy"] == "pot" and row["gold"] % 10 == 8:
            row |= {"answer": -5, "score": 0}
    table(project, rows)
    said, figures, _ = fitted(project, "--target", 0.8505)
    assert "ask small cot alone" in said
    assert figures["score_low"] > 0.8505
    assert (figures["helps"], figures["outcome"], figures["saved/cost"]) == (False, "open", pytest.approx(0.001))
    assert "it scores only 88.0%" in said


@pytest.mark.slow
def test_a_reference_is_agreed_with_whatever_the_golds_say(project):
    table(project, [row | {"score": 0} for row in rows_of(300)])
    said, figures, _ = fitted(project, "--reference", "large")
    assert (figures["agreement"], figures["helps"], figures["cost"]) == (1, True, pytest.approx(0.008))
    assert [figures[name] for name in ("score", "best/score", "difference_low")] == [None] * 3
    assert "agrees with large cot on 100.0%" in said
    assert " score" not in said.partition("Warning")[0]
    for name in ("large cot", "model=large", project.only_run("large").name):
        assert fitted(project, "--reference", name)[1] == figures
    assert fitted(project, "--reference", "large", "--target", 0.8)[1]["cost"] == pytest.approx(0.001)
    assert 'matches 2. Choose among "small cot", "small pot"' in refusal(project, "--reference", "small")
    assert "matches 0" in refusal(project, "--reference", "medium")


@pytest.mark.slow
def test_the_order_of_rows_and_cells_changes_nothing(project):
    draw = random.Random(0)
    rows = [row | ({"answer": -2, "score": 0} if draw.random() < 0.03 else {}) for row in rows_of(120)]
    table(project, rows)
    _, figures, _ = fitted(project)
    draw.shuffle(rows)
    table(project, rows, "output_dir=other")
    assert fitted(project, "output_dir=other")[1] == figures


@pytest.mark.slow
def test_two_samples_of_one_cell_can_be_the_first_steps(project):
    rows = rows_of(300)
    for row in rows:
        row |= {"sample": int(row["strategy"] == "pot"), "strategy": "cot"}
    table(project, rows)
    said, figures, path = fitted(project)
    assert (figures["helps"], "ask small cot twice" in said) == (True, True)
    assert [step.get("seed") for step in json.loads(path.read_text())["steps"]] == [None, 1, None]


@pytest.mark.slow
@pytest.mark.parametrize(("is_strict", "reached"), [(False, 0.2), (True, 0.3)])
def test_equivalent_answers_agree_unless_the_grader_tells_them_apart(project, is_strict, reached):
    rows = rows_of(300)
    for row in rows:
        if (row["model"], row["strategy"], row["gold"] % 10) == ("small", "cot", 1):
            row |= {"answer": f"{2 * row['gold']}/2", "score": int(not is_strict)}
    table(project, rows)
    _, figures, path = fitted(project)
    assert (figures["score"], figures["reached/step3"]) == pytest.approx((0.98, reached))
    assert json.loads(path.read_text()).get("exact", False) is is_strict


@pytest.mark.slow
def test_errors_of_the_best_cell_are_not_taken_for_a_gain(project):
    rows = rows_of(400)
    for row in rows:
        if row["gold"] % 25 == 0:
            row |= {"error": "timeout", "score": None} if row["model"] == "large" else {"answer": -5, "score": 0}
    table(project, rows)
    said, figures, _ = fitted(project)
    assert (figures["helps"], figures["n"], "The errors of large cot" in said) == (False, 400, True)


@pytest.mark.slow
def test_a_short_or_unpriced_cell_is_left_out_and_takes_no_question_away(project):
    short = [row | {"model": "short"} for row in rows_of(30, [("large", "pot")])]
    unpriced = [row | {"model": "unpriced", "cost": None} for row in rows_of(300, [("small", "direct")])]
    table(project, rows_of(300) + short + unpriced)
    said, figures, _ = fitted(project)
    assert (figures["helps"], figures["n"]) == (True, 300)
    assert "Left out: short pot (it has only 30 instances), unpriced direct (its cost is unknown)." in said


@pytest.mark.slow
def test_what_cannot_be_fitted_is_refused_with_the_remedy(project):
    table(project, [row | {"cost": None} if row["model"] == "large" else row for row in rows_of(40)])
    assert "The best cell, large cot, cannot be a step: its cost is unknown" in refusal(project)
    table(project, rows_of(9), name="few.csv")
    assert "share 9 independent questions" in refusal(project)
    assert "these runs have 2: few, sums. Choose one" in refusal(project, "outputs")
    assert "at least two cells" in refusal(project, "dataset=few", "model=large")
    table(
        project, [row | {"model": f"m{n}"} for n in range(51) for row in rows_of(1, [("large", "cot")])], name="a.csv"
    )
    assert "at most 50" in refusal(project)
    with pytest.raises(InputError, match="cost takes"):
        cascade(cost="euros")


@pytest.mark.slow
def test_fitting_again_keeps_the_users_edits(project):
    table(project, rows_of(40))
    _, _, path = fitted(project)
    path.write_text(edited := path.read_text().replace("null", '"gpt-6-luna"'))
    said, _, again = fitted(project)
    assert (again, path.read_text(), "has been edited" in said) == (path, edited, True)


@pytest.mark.slow
def test_times_are_given_where_they_are_stored(project):
    sweep_both(project, *numbers(project, range(30)), pause=0.1)
    said, figures, _ = fitted(project, "outputs")
    assert figures["seconds"] > 0 < figures["best/seconds"]
    assert "An answer takes" in said


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize(("name", "best", "share"), [("finance_reasoning", 0.891, 0.1), ("date", 0.892, 0.6)])
def test_recorded_answers_are_matched_at_a_fraction_of_the_cost(project, name, best, share):
    assert "A cascade (ask" in " ".join(imported(project, RECORDED / f"answers/{name}.csv").out.split())
    _, figures, _ = fitted(project)
    assert figures["best/score"] == pytest.approx(best, abs=0.001)
    assert figures["score"] >= figures["best/score"] - 0.01
    assert figures["cost"] <= share * figures["best/cost"]
    assert (figures["helps"], figures["outcome"]) == (False, "open")


@needs_browser
@pytest.mark.slow
@pytest.mark.tracked
def test_the_page_and_mlflow_show_the_frontier(project, monkeypatch):
    monkeypatch.undo()
    monkeypatch.chdir(project.folder)
    table(project, rows_of(300))
    _, figures, path = fitted(project)
    _, folder = reported(project)
    with opened((folder / "report.html").as_uri()) as page:
        assert "`thinkrun cascade` saves it" in page.inner_text("#verdict")
        assert "chosen rule" in page.locator("#scores figure", has_text="held-out").text_content()
    assert json.loads((folder / "verdict.json").read_text())[0]["cascade"]["helps"]
    [run] = [run for run in project.tracked() if run.info.run_name == "cascade · sums"]
    assert (run.data.metrics["helps"], run.data.metrics["best/cost"]) == (1, figures["best/cost"])
    assert {"frontier.png", "frontier.json"} <= {one.path for one in project.mlflow().list_artifacts(run.info.run_id)}
    frontier = [float(line[name]) for line in records(path.with_name("frontier.csv")) for name in ("cost", "score")]
    assert frontier[-2:] == pytest.approx([0.008, 0.98])
