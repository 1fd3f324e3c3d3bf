"""Using a report's page as a reader does, and checking what it shows against the texts themselves."""

import re
import unicodedata
from collections import Counter

from tests.support.browser import opened
from tests.support.reports import reported

# Splits a text of the page into plain stretches, formulas and tables. It fails on anything that a reader cannot see.
_READ_TEXTS = """() => {
  function check(holds, fault, node) { if (!holds) throw Error(`${fault}: ${node.textContent.slice(0, 200)}`); }
  function isReachable(node) {
    const right = node.getBoundingClientRect().right;
    if (right <= innerWidth) return true;
    return node.parentElement && (getComputedStyle(node.parentElement).overflowX === "auto"
      ? isReachable(node.parentElement) : node.parentElement.getBoundingClientRect().right >= right
        && isReachable(node.parentElement));
  }
  function stretches(node) {
    if (node.nodeType === Node.TEXT_NODE) {
      check(getComputedStyle(node.parentElement).whiteSpace.startsWith("pre"), "spaces collapse", node);
      return [node.data];
    }
    check(node.checkVisibility() && isReachable(node), "out of sight", node);
    if (node.matches(".formula")) return [{ source: node.title, shown: node.textContent }];
    if (node.matches("table")) return [[...node.querySelectorAll("th, td")].map(stretches)];
    return [...node.childNodes].flatMap(stretches);
  }
  return [...document.querySelectorAll(".case")].map((instance) => ({
    id: instance.querySelector(".id").textContent,
    texts: [...instance.querySelectorAll(".text")].map((text) => [text.parentElement.className, stretches(text)]),
  }));
}"""
_TABLE_BORDERS = r"[\s|:-]*?"


def page_of(project, screen, *arguments):
    """Makes a report, and opens its page."""
    _, folder = reported(project, *arguments)
    return opened((folder / "report.html").as_uri(), *screen)


def choose(page, **choices):
    for name, value in choices.items():
        if name == "search":
            page.fill("[name=search]", value)
        else:
            page.select_option(f"[name={name}]", label=value)


def add_condition(page, whose, outcome):
    option = page.locator(f'[name=where] optgroup[label="{whose}"] option', has_text=re.compile(f"^{outcome} \\("))
    page.select_option("[name=where]", option.get_attribute("value"))


def listed(page):
    """Returns the ids in the list, once it is drawn."""
    page.locator("#count", has_text=re.compile("of|No instance")).wait_for()
    return page.locator(".id").all_text_contents()


def open_instance(page, instance_id):
    assert instance_id in listed(page)
    instance = page.locator(".case", has=page.locator(".id", has_text=re.compile(f"^{instance_id}$")))
    instance.locator(".id").click()
    instance.locator(".sides").wait_for()
    return instance


def all_texts(page):
    """Opens everything, page by page. Yields each instance's id, and its texts, each with its kind."""
    while True:
        count = len(listed(page))
        page.evaluate("document.querySelectorAll('.case').forEach((instance) => (instance.open = true))")
        page.locator(".sides").nth(count - 1).wait_for()
        page.evaluate("document.querySelectorAll('.case details').forEach((fold) => (fold.open = true))")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        for instance in page.evaluate(_READ_TEXTS):
            yield instance["id"], instance["texts"]
        if not (page.is_visible("#later") and page.is_enabled("#later")):
            return
        page.click("#later")


def assert_shows(stretches, text, found):
    """Checks that the stretches are the whole text. Counts the formulas and the tables in `found`."""
    if all(isinstance(stretch, str) for stretch in stretches):
        assert "".join(stretches) == text
    else:
        assert re.fullmatch(_pattern(stretches, found), text), (stretches, text)


def _pattern(stretches, found):
    parts = []
    for stretch in stretches:
        if isinstance(stretch, str):
            parts.append(re.escape(stretch))
        elif isinstance(stretch, list):
            found["tables"] += 1
            parts.append(_TABLE_BORDERS.join(["", *(_pattern(cell, found) for cell in stretch), ""]))
        else:
            found["formulas"] += 1
            assert not _digits_and_signs(stretch["source"]) - _digits_and_signs(stretch["shown"]), stretch
            parts.append(re.escape(stretch["source"]))
    return "".join(parts)


def _digits_and_signs(text):
    return Counter(re.findall(r"[\d+=%-]", unicodedata.normalize("NFKD", text).replace("−", "-")))
