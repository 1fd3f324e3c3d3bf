"""Real browsers."""

import shutil
from contextlib import contextmanager

import pytest

_PROGRAMS = {"chromium": shutil.which("chromium"), "firefox": shutil.which("firefox-esr")}
_NEEDS = {name: pytest.mark.skipif(not path, reason=f"needs {name}") for name, path in _PROGRAMS.items()}

needs_browser = _NEEDS["chromium"]
# Each browser, on a desk and on a phone.
SCREENS = [
    pytest.param((name, width), marks=needs, id=f"{name}-{width}")
    for name, needs in _NEEDS.items()
    for width in (1280, 390)
]


@contextmanager
def opened(address, browser="chromium", width=1280):
    """The page, which notes what it `fetched`. An error in its script fails the test."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if browser == "firefox":
            # This channel drives a plain Firefox, and not Playwright's own build.
            launched = playwright.firefox.launch(channel="moz-firefox", executable_path=_PROGRAMS[browser])
        else:
            launched = playwright.chromium.launch(executable_path=_PROGRAMS[browser])
        page = launched.new_page(viewport={"width": width, "height": 900})
        errors = []
        page.fetched = []
        page.on("request", lambda request: page.fetched.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        yield page
        assert errors == []
