"""A real browser."""

import shutil
from contextlib import contextmanager

import pytest

needs_browser = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")


@contextmanager
def opened(address, width=1280):
    """The page, which notes what it `fetched`. An error in its script fails the test."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, errors = browser.new_page(viewport={"width": width, "height": 900}), []
        page.fetched = []
        page.on("request", lambda request: page.fetched.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(address)
        yield page
        assert errors == []
