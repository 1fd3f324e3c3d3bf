"""How long a report's page takes to open and to search, in a real browser.

The recorded replies have about 2,000 characters each. The browser's times are medians of three.
"""

import json
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from .harnesses import Job, measure, thinkrun_at
from .recorded import RECORDED

_REPLIES = RECORDED / "finance_reasoning/gpt-4o-2024-11-20_cot.jsonl"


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


def _figures(count: int) -> tuple[float, str]:
    records = [json.loads(line) for line in _REPLIES.read_text().splitlines()]
    items = [(one["question_id"], str(one["ground_truth"]), one["output"]) for one in records]
    with Job([items[n % len(items)] for n in range(count)], latencies=[0]).served() as (folder, url):
        command = thinkrun_at(url)
        measure(
            [*command, "strategy=cot,direct", "dataset=file", "dataset.path=data0.jsonl"],
            folder,
            THINKRUN_TRACKING="off",
        )
        made = measure([command[0], "report"], folder, THINKRUN_TRACKING="off")
        [path] = folder.glob("outputs/reports/*/report.html")
        opening, search = map(statistics.median, zip(*(_in_a_browser(path) for _ in range(3)), strict=True))
        return opening, (
            f"{count:,} instances under two strategies: {path.stat().st_size / 2**20:.1f} MB, made in "
            f"{made.seconds:.0f} s with {made.megabytes:.0f} MB, open in {opening:.2f} s, searched in {search:.1f} s"
        )


def page() -> Iterator[str]:
    if not (_REPLIES.exists() and shutil.which("chromium")):
        yield f"Skipped the page, which needs chromium and {_REPLIES}"
        return
    (small, few), (large, many) = map(_figures, (100, 10_000))
    yield from (few, f"{many}. It takes {large / small:.1f} times as long to open")
