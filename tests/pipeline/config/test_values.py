"""Values that would pass for others: a flag that is text, an empty text, and a score that is no number."""

import math

import pytest

from thinkrun.modules import Problem
from thinkrun.pipeline import regrade, sweep
from thinkrun.pipeline.grading import Grade, Grader
from thinkrun.pipeline.tasks import Instance


def test_a_swept_flag_is_shown_as_it_is_typed_and_is_a_bool_in_the_frames(project):
    keys = [*project.questions([("Q", "0")]), "strategy=code_interpreter", "strategy.native=false,true"]
    results = sweep([*project.endpoint.overrides, *keys])
    assert [outcome.title for outcome in results.outcomes] == ["strategy.native=false", "strategy.native=true"]
    assert list(results.runs["strategy.native"]) == list(results.instances["strategy.native"]) == [False, True]


@pytest.mark.parametrize(
    ("strategy", "key"),
    [("iipc", "strategy.refine=no"), ("pips", "strategy.symbols=flase"), ("cot", "model.examples=off")],
)
def test_text_for_a_flag_is_refused_since_it_would_count_as_true(project, strategy, key):
    assert "takes true or false" in project.run(f"strategy={strategy}", key, "limit=1", status=2).err
    assert not project.endpoint.requests


def test_an_empty_setting_is_named_as_empty(project):
    keys = [*project.questions([("Q", "0")]), "dataset.answer_format='',digits"]
    assert list(sweep([*project.endpoint.overrides, *keys]).verdicts) == [
        "mine answer_format=",
        "mine answer_format=digits",
    ]


def test_a_regraded_score_that_is_no_number_is_an_error(project):
    class Undefined(Grader):
        def grade(self, answer, instance):
            return Grade(math.nan if instance.id == "b" else 0.5)

    results = sweep(project.endpoint.overrides, dataset=[Instance(name, Problem(name), "0") for name in "ab"])
    regraded = regrade(results, {"dataset.grader": Undefined()})
    assert regraded.runs[["n", "errors", "score", "complete"]].values.tolist() == [[1, 1, 0.5, False]]
    assert "The grader gave the score nan" in regraded.instances.set_index("id").error["b"]


def test_a_failure_that_is_no_text_is_an_error_and_leaves_the_journal_readable(project):
    class Coded(Grader):
        def grade(self, answer, instance):
            return Grade(0, failure=404)

    keys = {"dataset": [Instance("a", Problem("a"), "0")], "dataset.grader": Coded()}
    assert sweep(project.endpoint.overrides, **keys).runs[["n", "errors"]].values.tolist() == [[0, 1]]
