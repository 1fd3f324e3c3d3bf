"""How long a report's page takes to make, against release 0.2.0, and to open and to search in a real browser.

The recorded replies have about 2,000 characters each. Each release reports on a sweep of its own, as a whole process
with MLflow off. They take turns, and all times are medians of three.
"""

import json
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from .harnesses import RELEASE, Job, earlier_release, measure, thinkrun_at
from .recorded import RECORDED

_REPLIES = RECORDED / "finance_reasoning/gpt-4o-2024-11-20_cot.jsonl"
_ROUNDS = 3


def _in_a_browser(path: Path) -> tuple[float, float]:
    """Seconds until the first instances are listed, and then until a search of all replies has ended."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.monotonic()
        page.goto(path.as_uri())
        page.wait_for_selector(".case")
        opened = time.monotonic()
        page.fill("[name=search]", "words that no reply has")
        page.get_by_text("No instance matches").wait_for()
        return opened - started, time.monotonic() - opened


def _figures(count: int, release: dict[str, str]) -> tuple[float, str]:
    """Returns the seconds that the page takes to open, and a line with all its figures."""
    records = [json.loads(line) for line in _REPLIES.read_text().splitlines()]
    items = [(one["question_id"], str(one["ground_truth"]), one["output"]) for one in records]
    environments = {"before": release | {"THINKRUN_TRACKING": "off"}, "now": {"THINKRUN_TRACKING": "off"}}
    with Job([items[n % len(items)] for n in range(count)], latencies=[0]).served() as (folder, url):
        sweep = [*thinkrun_at(url), "strategy=cot,direct", "dataset=file", "dataset.path=data0.jsonl", "max_cost=null"]
        for name, environment in environments.items():
            measure([*sweep, f"output_dir={name}"], folder, **environment)
        made = {name: [] for name in environments}
        for name in [*environments] * _ROUNDS:
            made[name].append(measure([sweep[0], "report", f"output_dir={name}"], folder, **environments[name]))
        before, now = (statistics.median(one.seconds for one in made[name]) for name in environments)
        [earlier_path] = folder.glob("before/reports/*/report.html")
        [path] = folder.glob("now/reports/*/report.html")
        opening, search = map(statistics.median, zip(*(_in_a_browser(path) for _ in range(_ROUNDS)), strict=True))
        return opening, (
            f"{count:,} instances under two strategies: made in {now:.1f} s against {before:.1f} s, "
            f"{now / before:.2f} times as long, with {made['now'][-1].megabytes:.0f} MB. "
            f"It has {path.stat().st_size / 2**20:.1f} MB against {earlier_path.stat().st_size / 2**20:.1f} MB, "
            f"opens in {opening:.2f} s, and is searched in {search:.1f} s"
        )


def page() -> Iterator[str]:
    with earlier_release() as release:
        if not (release and _REPLIES.exists() and shutil.which("chromium")):
            yield f"Skipped the page, which needs chromium, commit {RELEASE} and {_REPLIES}"
            return
        small, few = _figures(100, release)
        large, many = _figures(10_000, release)
    yield from (few, f"{many}. It takes {large / small:.1f} times as long to open")
