"""Real browsers."""

import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.processes import wait_until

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

    with tempfile.TemporaryDirectory() as downloads, sync_playwright() as playwright:
        options = {"executable_path": _PROGRAMS[browser], "downloads_path": downloads}
        if browser == "firefox":
            # This channel drives a plain Firefox, and not Playwright's own build.
            options["channel"] = "moz-firefox"
            options["firefox_user_prefs"] = {"pdfjs.disabled": True}
        launched = getattr(playwright, browser).launch(**options)
        page = launched.new_page(viewport={"width": width, "height": 900})
        errors = []
        page.fetched = []
        page.downloads = Path(downloads)
        page.on("request", lambda request: page.fetched.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        yield page
        assert errors == []


def downloaded(page, button):
    """Returns the name and the content of the file that a button saves."""
    if page.context.browser.browser_type.name == "chromium":
        with page.expect_download() as download:
            button.click()
        return download.value.suggested_filename, download.value.path().read_bytes()
    # Firefox does not tell Playwright of a file that a script has made.
    button.click()
    wait_until(lambda: _has_a_whole_file(page.downloads))
    [path] = page.downloads.iterdir()
    content = path.read_bytes()
    path.unlink()
    return path.name, content


def _has_a_whole_file(folder):
    paths = list(folder.iterdir())
    return len(paths) == 1 and paths[0].suffix != ".part" and paths[0].stat().st_size > 0
