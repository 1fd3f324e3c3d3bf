"""docs/api.md against the docstrings that it is made from."""

import ast
import runpy

import pytest

from tests.support.project import ROOT


@pytest.fixture(scope="module")
def maker():
    return runpy.run_path(str(ROOT / "docs/make_api.py"))


def test_the_reference_is_up_to_date(maker):
    assert maker["PAGE"].read_text(encoding="utf-8") == maker["page"](), "Run `python docs/make_api.py`."


def test_every_public_name_has_a_docstring_of_its_own(maker):
    public = {path: thing for things in maker["sections"]().values() for path, thing in things.items()}
    assert {"thinkrun.pipeline.sweep", "thinkrun.modules.PIPS", "thinkrun.pipeline.tasks.World"} <= public.keys()
    assert [path for path, thing in public.items() if not ast.get_docstring(maker["source"](thing))] == []
