"""No character of a question, prompt, reply or output is lost or changed on the page."""

import io
import itertools
import random
from collections import Counter

import numpy
import pytest
from PIL import Image

from tests.support.awkward_texts import AS_WRITTEN, GRID, HIDDEN_BY_LATEX, HOSTILE, random_text, recorded_replies
from tests.support.browser import SCREENS
from tests.support.endpoint import calling, completion
from tests.support.page import all_texts, assert_shows, choose, listed, open_instance, page_of
from tests.support.project import DATA, needs_data, python
from tests.support.skills import number_of, numbered

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("screen", SCREENS)]

BENCHMARKS = "aime bbeh bbh clutrr finance_reasoning gsm8k math500 olympiadbench omni_math theoremqa".split()
QUESTIONS_OF_EACH = 30


def texts_of(row):
    """Returns what the page must show of a result in a journal, by kind and in order."""
    texts = [("question", row["question"])]
    for step in row["steps"]:
        if step["kind"] == "call":
            texts += [("message", message["content"]) for message in step["messages"]]
            texts += [("thinking", step["thinking"]), ("reply", step["reply"])]
    return [(kind, text) for kind, text in texts if text]


def check_every_instance(page, rows):
    """Returns how many formulas and tables were typeset."""
    found = Counter()
    for instance_id, shown in all_texts(page):
        row = rows.pop(instance_id)
        shown = [(kind, stretches) for kind, stretches in shown if kind != "fact"]
        assert [kind for kind, _ in shown] == [kind for kind, _ in texts_of(row)]
        for (_, stretches), (_, text) in zip(shown, texts_of(row), strict=True):
            assert_shows(stretches, text, found)
    assert rows == {}
    return found


@needs_data
def test_the_benchmarks_questions_and_recorded_replies_are_whole(project, screen):
    # Each screen has a sample of its own.
    seed = [param.values[0] for param in SCREENS].index(screen)
    replies = recorded_replies()
    random.Random(seed).shuffle(replies)
    project.endpoint.reply = lambda _: replies.pop() if replies else "No more."
    keys = [f"dataset={','.join(BENCHMARKS)}", f"data_dir={DATA}/benchmarks", f"limit={QUESTIONS_OF_EACH}"]
    project.run("-m", *keys, "strategy=cot", f"data_seed={seed}")
    found = Counter()
    with page_of(project, screen) as page:
        for name in BENCHMARKS:
            choose(page, data=name)
            found += check_every_instance(page, project.rows(f"-{name}-"))
    assert found["formulas"] > 1000
    assert found["tables"] > 3


def test_awkward_and_random_texts_are_whole(project, screen):
    draw = random.Random(0)
    texts = [*AS_WRITTEN, HIDDEN_BY_LATEX, *(random_text(draw) for _ in range(180))]
    project.endpoint.reply = lambda request: completion(
        f"{texts[number_of(request)]}.", reasoning_content=texts[number_of(request)]
    )
    project.run(*project.questions([(f"Number {n}:\n{text}?", "1") for n, text in enumerate(texts)]), "strategy=cot")
    with page_of(project, screen) as page:
        assert check_every_instance(page, project.rows())["formulas"] > 0
        page.check("[name=raw]")
        choose(page, search="number")
        assert check_every_instance(page, project.rows()) == {}
        assert (page.title(), page.locator("img, a[href^=http]").count()) == ("thinkrun report", 0)
        assert [address for address in page.fetched if not address.startswith("file:")] == []


def test_a_reader_sees_signs_columns_formulas_and_tables(project, screen):
    long_formula = "\\[ x = " + " + ".join(f"\\frac{{{n}}}{{7}}" for n in range(60)) + " \\]"
    unbreakable = "$\\frac{" + "1234567890" * 30 + "}{2}$"
    questions = {
        "signs": "\n".join([*AS_WRITTEN[:3], HIDDEN_BY_LATEX]),
        "grid": f"Find the way.\n{GRID}\nWhich way?\x1b",
        "typeset": f"Is $x^2$ here?\n| a | b |\n|---|---|\n| -1 | $\\pi$ |\n{long_formula} {unbreakable}",
    }
    project.run(*project.questions([{"id": name, "question": text, "answer": 1} for name, text in questions.items()]))
    with page_of(project, screen) as page:
        assert open_instance(page, "signs").locator(".question").inner_text().strip() == questions["signs"]

        grid = open_instance(page, "grid").locator(".question")
        assert grid.locator(".control").evaluate("one => one.dataset.code") == "001B"
        widths = grid.locator(".drawing").evaluate("""one => {
          const range = document.createRange();
          range.selectNodeContents(one);
          return [...range.getClientRects()].map((line) => Math.round(line.width)).filter(Boolean);
        }""")
        assert widths == [widths[0]] * 3

        question = open_instance(page, "typeset").locator(".question")
        assert question.locator("td").all_text_contents() == ["-1", "π"]
        assert (question.locator("msup").count(), question.locator(".display mfrac").count()) == (1, 60)
        last = question.locator(".display mfrac").last.bounding_box()
        assert last["x"] + last["width"] <= page.viewport_size["width"]
        scrolled = question.locator(".stretch").last.evaluate("""one => {
          const start = one.firstChild.getBoundingClientRect().left - one.getBoundingClientRect().left;
          one.scrollLeft = 1e6;
          return [start, one.getBoundingClientRect().right - one.firstChild.getBoundingClientRect().right];
        }""")
        assert min(scrolled) > -2
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_bar_of_a_mean_does_not_vanish_into_its_letter(project, screen):
    project.run(*project.questions([("$\\bar{X}$", "1")]))
    with page_of(project, screen) as page:
        picture = open_instance(page, "1").locator(".question .stretch").screenshot()
    lines_with_ink = (numpy.asarray(Image.open(io.BytesIO(picture)).convert("L")) < 200).any(axis=1)
    assert sum(has_ink for has_ink, _ in itertools.groupby(lines_with_ink)) == 2


def test_programs_their_output_and_tool_calls_are_whole_and_shown_once(project, screen):
    printed = f"  # 2*a*b\n\n\t{HOSTILE}\n"
    code = f"def solution():\n    print({printed!r}, end='')\n    return 7"

    def reply(request):
        if "tools" not in request:
            return python(code)
        return "\\boxed{7}" if request.results else calling("print( 2*3*4 )")

    project.endpoint.reply = reply
    project.run("-m", *numbered(project, 1), "strategy=pot,python_tool")
    with page_of(project, screen, "--name", "pot", "<i>code</i>") as page:
        assert "<i>code</i>" in page.inner_text("#scores table")
        choose(page, a="<i>code</i>", b="python_tool")
        assert listed(page) == ["0"]
        by_code, by_tool = open_instance(page, "0").locator("section").all()
        assert by_code.locator(".code").all_text_contents() == [python(code)]
        assert by_code.locator(".output .text").all_text_contents() == [printed, "7"]
        assert by_code.locator(".keyword").all_text_contents() == ["def", "return"]
        assert by_tool.locator(".tool-call .text").all_text_contents() == ['{"code": "print( 2*3*4 )"}'] * 2
