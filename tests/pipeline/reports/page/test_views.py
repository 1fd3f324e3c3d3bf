"""Finding instances on the page, sending a view of it, and taking tables and plots from it."""

import csv
import io
import shlex
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support import cascades
from tests.support.browser import SCREENS, downloaded, opened
from tests.support.endpoint import error
from tests.support.page import add_condition, choose, listed, open_instance, page_of
from tests.support.project import PRICED, python
from tests.support.reports import reported
from tests.support.skills import number_of, numbered, route_of, skilled
from thinkrun.pipeline.text import version

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("screen", SCREENS)]


def view_of(page):
    """Returns all that a reader has chosen, as the controls and the list show it."""
    ids = listed(page)
    controls = {name: page.input_value(f"[name={name}]") for name in ("data", "a", "b", "show", "tag", "search")}
    return controls | {
        "raw": page.is_checked("[name=raw]"),
        "conditions": page.locator("#conditions button").all_text_contents(),
        "ids": ids,
        "open": page.locator(".case[open] .id").all_text_contents(),
    }


def wait_for_view(page, view):
    for _ in range(200):
        if view_of(page) == view:
            return
        page.wait_for_timeout(50)
    assert view_of(page) == view


def numbers(page):
    return sorted(map(int, listed(page)))


def test_every_view_has_an_address_that_back_forward_and_reload_restore(project, screen):
    project.endpoint.reply = skilled(lambda _, route, number: route == "pot" or (route == "direct" and number < 6))
    rows = [{"id": n, "question": f"Number {n}? a&b=#%+", "answer": n, "kind": ["数学", "x"][n % 2]} for n in range(60)]
    project.questions(rows, "other.jsonl")
    project.run("-m", *numbered(project, 3), "dataset.path=mine.jsonl,other.jsonl", "strategy=cot,pot,direct")
    _, folder = reported(project)
    with opened((folder / "report.html").as_uri(), *screen) as page:
        steps = [
            lambda: choose(page, data="other"),
            lambda: choose(page, b="cot"),
            lambda: choose(page, show="A is better"),
            lambda: choose(page, tag="kind: 数学"),
            lambda: add_condition(page, "direct", "wrong"),
            lambda: page.locator("[name=search]").press_sequentially("a&b=#%+"),
            lambda: page.click("#later"),
            lambda: open_instance(page, listed(page)[-1]),
            lambda: page.check("[name=raw]"),
        ]
        views = [view_of(page)]
        for step in steps:
            step()
            assert view_of(page) != views[-1]
            views.append(view_of(page))
        assert (len(views[-1]["ids"]), len(views[-1]["open"])) == (7, 1)

        for direction, expected in (("back", views[-2::-1]), ("forward", views[1:])):
            for view in expected:
                page.evaluate(f"history.{direction}()")
                wait_for_view(page, view)
        page.click("nav >> text=Plots")
        page.reload()
        wait_for_view(page, views[-1])
        page.evaluate("history.back()")
        page.wait_for_timeout(200)
        address = page.evaluate("location.hash")

    # A colleague has only the one file, in another place.
    sent = Path(shutil.copy(folder / "report.html", project.folder / "sent.html"))
    with opened(sent.as_uri() + address, *screen) as page:
        wait_for_view(page, views[-1])
        assert 0 <= page.locator(".case[open]").bounding_box()["y"] + 1 < 900
        assert page.locator(".case[open] .sides > section").count() == 2
        # An instance alone is found on whichever page has it.
        last = views[-1]["open"][0]
        page.evaluate(f"location.hash = 'data=other&open={last}&a=gone'")
        page.locator("#unknown", has_text="gone").wait_for()
        assert view_of(page)["open"] == [last]


def reply_with_every_outcome(request):
    number = number_of(request)
    if "attempted twice" in request.text:
        return f"\\boxed{{{-1 if number in (1, 2) else number}}}"
    if route_of(request) == "direct" and len(request.texts) < 3 and "## " not in request.text:
        odd_ones = {3: error(413, "Too large."), 4: "\\boxed{4 at most apples}", 5: "I cannot say", 6: "\\boxed{0.5}"}
        return odd_ones.get(number, f"\\boxed{{{number}}}")
    answer = -1 if number in (6, 7) else number
    return f"{python(f'answer = {answer} + 0')}\nVERDICT: correct\n\\boxed{{{answer}}}"


def test_instances_are_found_by_any_runs_outcome_and_branches_stand_apart(project, screen):
    project.endpoint.reply = reply_with_every_outcome
    project.run("-m", *numbered(project, 10), "strategy=cot,pot,iipc,direct", status=1)
    with page_of(project, screen) as page:
        choose(page, a="cot", b="pot")
        expected = {
            ("any run", "error"): [3],
            ("any run", "unsure grade"): [4, 5],
            ("direct", "no usable answer"): [5],
            ("iipc", "lost by merge"): [1, 2],
            ("iipc", "won by merge"): [6, 7],
            ("any run", "wrong"): [1, 2, 5, 6, 7],
            ("every run", "right"): [0, 4, 8, 9],
        }
        for (whose, outcome), ids in expected.items():
            add_condition(page, whose, outcome)
            assert numbers(page) == ids, outcome
            page.click("#conditions button")
        add_condition(page, "cot", "wrong")
        add_condition(page, "direct", "right")
        assert numbers(page) == [7]

        choose(page, a="iipc")
        side = open_instance(page, "7").locator("section").first
        assert "won by merge" in side.inner_text()
        code, text = (branch.locator(".reply > .label").all_text_contents() for branch in side.locator(".branch").all())
        assert (code[0], "text: reply" in code, text) == ("program: reply", False, ["text: reply"])
        assert side.locator(":scope > .reply > .label").all_text_contents() == ["propositions: reply", "merge: reply"]


def test_instances_are_found_by_the_step_of_a_cascade_that_answered(project, screen):
    project.run(*cascades.numbers(project, [1, 3, 5, 49]), *cascades.usual(project))
    with page_of(project, screen) as page:
        for outcome, ids in {"wrong at step1": [49], "right at step3": [3, 5], "won by escalation": [3]}.items():
            add_condition(page, "any run", outcome)
            assert numbers(page) == ids
            page.click("#conditions button")
        instance = open_instance(page, "3")
        assert instance.locator(".branch > .label").all_text_contents() == ["Branch: step1", "Branch: step2"]


def test_without_gold_answers_instances_are_found_by_disagreement(project, screen):
    answers = {"cot": ["0.5", "1", "2"], "direct": ["\\frac{1}{2}", "1", "3"]}
    project.endpoint.reply = lambda request: f"\\boxed{{{answers[route_of(request)][number_of(request)]}}}"
    project.run("-m", *cascades.numbers(project, range(3), gold=False), "strategy=cot,direct")
    with page_of(project, screen) as page:
        add_condition(page, "cot", "disagrees with direct")
        assert numbers(page) == [2]


def pasted(page):
    """Returns the rows that the clipboard gives a spreadsheet."""
    page.evaluate("document.body.append(document.createElement('textarea'))")
    page.locator("textarea").last.press("Control+v")
    return list(csv.reader(io.StringIO(page.locator("textarea").last.input_value().strip("\n")), delimiter="\t"))


def test_tables_plots_and_files_can_be_taken_from_the_page(project, screen):
    project.endpoint.reply = skilled(lambda model, route, number: number < (4 if model == "a" else 2))
    project.run("-m", *numbered(project, 4), "model.name=a,b", "strategy=cot,direct", *PRICED)
    _, folder = reported(project, "--name", "direct", "=1+1")
    sent = Path(shutil.copy(folder / "report.html", project.folder / "sent.html"))
    rows = [["Model", "Strategy", "mine", "Cost ($)"]]
    rows += [
        [model, name, score, "200"] for model, score in (("a", "100.0"), ("b", "50.0")) for name in ("cot", "=1+1")
    ]
    for_a_spreadsheet = [[cell.replace("=", "'=") for cell in row] for row in rows]
    with opened(sent.as_uri(), *screen) as page:
        scores = page.locator("#scores")
        _, content = downloaded(page, scores.get_by_role("button", name="CSV"))
        assert list(csv.reader(io.StringIO(content.decode()))) == for_a_spreadsheet
        name, content = downloaded(page, scores.get_by_role("button", name="LaTeX"))
        assert (name, rb"a & cot & \textbf{100.0} & 200" in content) == ("scores.tex", True)
        scores.get_by_role("button", name="Copy").click()
        scores.get_by_role("button", name="Copied").wait_for()
        assert pasted(page) == for_a_spreadsheet
        page.evaluate(
            "document.activeElement.blur(); getSelection().selectAllChildren(document.querySelector('table'))"
        )
        page.keyboard.press("Control+c")
        assert [[cell.strip() for cell in row] for row in pasted(page)] == rows

        for kind in ("png", "pdf"):
            content = (folder / "plots" / f"cost.{kind}").read_bytes()
            assert downloaded(page, scores.get_by_role("button", name=kind)) == (f"cost.{kind}", content)
        assert downloaded(page, scores.get_by_role("button", name="SVG"))[1].startswith(b"<svg xmlns")
        files = dict(downloaded(page, button) for button in page.locator("#files button").all())
        assert files == {path.name: path.read_bytes() for path in folder.glob("*.*") if path.suffix != ".html"}
        assert [address for address in page.fetched if not address.startswith(("file:", "blob:"))] == []


def test_the_page_says_how_it_was_made_and_its_commands_repeat_the_runs(project, screen):
    days = {f"{datetime.now(UTC):%Y-%m-%d}"}
    project.run(
        "-m",
        *numbered(project, 3, "my  <b>.jsonl")[:1],
        "dataset.path='my  <b>.jsonl'",
        "strategy=cot,direct",
        "dataset.margin=0.002",
    )
    runs = project.runs()
    with page_of(project, screen, "--max-loss", "0.05") as page:
        days.add(f"{datetime.now(UTC):%Y-%m-%d}")
        about = page.inner_text("#about")
        assert any(about.startswith(f"Made on {day} by thinkrun {version()}.") for day in days)
        assert about.endswith("grader auto, margin 0.002; accepted loss 0.05.")
        commands = page.locator(".command").all_inner_texts()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    shutil.rmtree(project.folder / "outputs")
    for command in commands:
        assert project.command(*shlex.split(command)[1:]).status == 0
    assert project.runs() == runs
