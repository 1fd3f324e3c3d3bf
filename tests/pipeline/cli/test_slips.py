"""A newcomer's slips, and what the messages then say."""

import pytest

from tests.support import cascades
from tests.support.endpoint import Raw, error
from tests.support.project import DOLLAR
from tests.support.skills import numbered

pytestmark = pytest.mark.slow


def said(result):
    return " ".join(result.err.split())


@pytest.mark.parametrize(
    ("key", "remedy"),
    [("dataset=mine.jsonl", "dataset=file dataset.path=mine.jsonl"), ("dataset.path=mine.jsonl", "add dataset=file")],
)
def test_a_file_that_is_named_by_half(project, key, remedy):
    numbered(project, 1)
    assert remedy in said(project.run(key, status=2))


def test_a_cap_that_failed_calls_have_filled_says_so(project):
    project.endpoint.reply = Raw(0)
    message = said(project.run(*numbered(project, 5), *DOLLAR, "max_cost=4", "workers=1", status=1))
    assert "up to $4.00 is spent" in message
    assert "$4.00 is the worst case of calls that failed" in message


def test_a_server_without_the_api_and_the_empty_run_that_it_leaves(project):
    keys = numbered(project, 2)
    project.endpoint.reply = error(404, "Not Found")
    assert "use model.api=chat" in said(project.run(*keys, "model.api=responses", status=2))
    empty = project.only_run().name
    project.endpoint.reply = "\\boxed{1}"
    project.run(*keys)
    for command in (["show", "mine-cot"], ["compare", "strategy=cot", "strategy=cot"]):
        assert f"There are no answers in {empty}; `thinkrun forget" in said(project.command(*command))


def test_a_cascade_under_a_wrong_path_or_on_its_own_questions(project):
    keys = cascades.numbers(project, range(20))
    cascades.sweep_both(project, *keys)
    *_, path = cascades.fitted(project, "dataset=mine")
    for wrong in (path.parent.with_name("KEY") / path.name, path.parent):
        assert f"did you mean {path}" in said(project.run("strategy=cascade", f"cascade.path={wrong}", status=2))
    assert "Give it new questions" in said(project.run("strategy=cascade", f"cascade.path={path}", *keys, status=2))


def test_a_path_that_cannot_be_looked_up_gets_a_message(project):
    assert "cannot read" in said(project.run("strategy=pips", f"switch.path={'x' * 300}.json", status=2))
