import html
import random
import re

import pytest

from tests.support.browser import needs_browser, opened
from tests.support.project import PRICED, needs_data, python
from tests.support.recorded_sweeps import FINANCE, finance_replies, math_samples
from tests.support.reports import reported
from tests.support.skills import number_of, route_of
from thinkrun.pipeline.reports.page.typeset import as_prose

HOSTILE = (
    "</script></pre><script>document.title='run'</script><img src=x onerror=alert(1)> ![a](http://127.0.0.1:9/a) 你好"
)
TAGS = {
    "p",
    "br",
    "hr",
    "strong",
    "code",
    "pre",
    "small",
    "span",
    "ul",
    "ol",
    "li",
    "math",
    *(f"h{n}" for n in range(7)),
}
TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


def text_of(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", re.sub(r'<li value="(\d+)">', r"\1", markup)))


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        (r"So \(a_1\), \[b^2\], $$c$$, $d$ and \boxed{\frac{1}{2}}.", 5),
        ("\\begin{align*}a &= b\\\\c &= d\\end{align*} costs $\\$5$", 2),
        ("It costs $5 and then $10, or $1,000.50 (in $) and $ 3 | $ 4.", 0),
        ("Between $5 million and US$ 7, with $x$ left.", 1),
        ("`$a$` and\n```python\nprint('$a$')\n```", 0),
        (r"$\nonsense{x}$", 0),
        ("The points $(0,3)$ and $ (1+2)(4) $ have $|ab|$.", 3),
    ],
)
def test_formulas_are_typeset_and_prices_are_not(text, formulas):
    assert as_prose(text).count("<math") == formulas


@pytest.mark.parametrize("text", ["2*n*n + n**2 + m**3", "a_b_c __init__ \\* &amp;", HOSTILE, r"$\nonsense{<b>}$"])
def test_signs_that_markdown_would_swallow_are_kept(text):
    assert text_of(as_prose(text)).strip() == text


def test_any_text_keeps_its_letters_and_gives_only_known_tags():
    pieces = [
        "a",
        "7",
        " ",
        "\n",
        "\n\n",
        "*",
        "**",
        "`",
        "```",
        "# ",
        "- ",
        "3. ",
        "|",
        "|-|\n",
        "<b>",
        "&",
        "\\",
        "\ud83d",
    ]
    pieces += ["[x](y)", "    ", "~~~", "\ue000", "\x00", "é"]
    draw = random.Random(0)
    for _ in range(3000):
        markup = as_prose(text := "".join(draw.choices(pieces, k=draw.randint(1, 25))))
        assert set(re.findall(r"</?(\w+)", markup)) <= TAGS, text
        assert re.findall(r"[^\W_]", text_of(markup)) == re.findall(r"[^\W_]", text), text
    for _ in range(1000):
        markup = as_prose("".join(draw.choices([*pieces, "$", "$$", "\\(", "\\)", "\\text{", "}", "%", "^"], k=15)))
        assert ("<b>" in markup, "\ue000" in markup) == (False, False)


def test_text_that_markdown_would_cut_is_whole():
    assert "lost" in as_prose("|a|\n|-|\n|b|lost|")
    assert (as_prose("- " * 200 + "lost"), as_prose("word " * 50_000)) == (None, None)


def choose(page, count, **choices):
    from playwright.sync_api import expect

    for name, value in choices.items():
        page.fill("[name=search]", value) if name == "search" else page.select_option(f"[name={name}]", label=value)
    expect(page.locator("#count")).to_contain_text(re.compile(f"of {count}$" if count else "No instance"))


def first_case(page):
    page.locator(".case > summary").first.click()
    page.wait_for_selector(".case[open] .sides")
    return page.locator(".case[open]")


@needs_browser
@pytest.mark.slow
def test_every_instance_can_be_found_and_text_stays_text(project):
    def reply(request):
        n = number_of(request)
        if route_of(request) == "pot":
            return python(f"print('# {n}*a*b')\nanswer = {n} + 0" if n < 40 else "1 / 0")
        return f"{HOSTILE} {'word ' * 4000} needle{n}x {'word ' * 4000} \\boxed{{{n if n % 2 else -1}}}"

    project.endpoint.reply = reply
    rows = [
        {"id": n, "question": f"{HOSTILE} Number {n}", "answer": n, "subject": [HOSTILE[:40], "数学"][n % 2]}
        for n in range(50)
    ]
    project.run("-m", *project.questions(rows), "strategy=cot,pot", *PRICED)
    with opened((reported(project, "--name", "cot", "<i>text</i>")[1] / "report.html").as_uri()) as page:
        assert page.inner_text("section").startswith("Verdict\nOn mine (50 instances), the best is pot")
        assert {"pot", "<i>text</i>", "数学"} <= set(page.locator("svg text").all_text_contents())
        choose(page, 50)
        seen = set()
        for _ in range(3):
            seen |= set(page.locator(".id").all_inner_texts())
            if page.is_enabled("#later"):
                page.click("#later")
                page.wait_for_function(
                    "seen => !seen.includes(document.querySelector('.id').textContent)", arg=list(seen)
                )
        assert len(seen) == 50
        for outcome, count in {"A is better": 20, "B is better": 5, "both miss": 5, "no usable answer": 10}.items():
            choose(page, count, outcome=outcome)
        choose(page, 25, outcome="all", tag="subject: 数学")
        choose(page, 0, search="NEEDLE12x")
        choose(page, 1, tag="any")
        text = first_case(page).inner_text()
        assert (text.count(HOSTILE), text.count("word"), text.count("answer = 12")) == (3, 8000, 1)
        assert re.search(r"Printed output\s+# 12\*a\*b\s+Result\s+12", text)
        assert (page.title(), page.locator("img, a[href^=http]").count(), len(page.fetched)) == (
            "thinkrun report",
            0,
            1,
        )


@needs_data
@needs_browser
@pytest.mark.slow
def test_the_page_of_recorded_replies_wide_and_on_a_phone(project):
    project.endpoint.reply = finance_replies()
    project.run("-m", *FINANCE, "model.name=gpt-4o-2024-11-20", "limit=60", *PRICED)
    rows, project.endpoint.reply = math_samples()
    project.run(*project.questions(rows, "math.jsonl"), "repeats=2", "model.temperature=0.7", *PRICED)
    with opened((reported(project, "outputs")[1] / "report.html").as_uri()) as page:
        choose(page, 1, data="finance_reasoning", search="test-2116")
        case = first_case(page)
        code, text = (case.locator("section").nth(side) for side in (0, 1))
        assert (code.locator(".code .k").count() > 1, text.locator("mfrac").count() > 0) == (True, True)
        assert ("\\frac" in text.inner_text(), code.bounding_box()["y"]) == (False, text.bounding_box()["y"])
        page.check("[name=raw]")
        assert "\\frac" in text.inner_text()
        page.uncheck("[name=raw]")
        page.set_viewport_size({"width": 390, "height": 800})
        choose(page, 50, search="", data="math")
        assert first_case(page).locator("section math").count() > 1
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator("#tables [data-label=finding]").bounding_box()["x"] < 100
        heights = page.evaluate(
            "[...document.querySelectorAll('svg text')].map(one => one.getBoundingClientRect().height)"
        )
        assert sorted(heights)[len(heights) // 10] >= 11
