"""Which keys of our own classes are in a run's fingerprint and params."""

import pytest

from tests.support.cells import cell
from thinkrun.modules import CoT

POLICY = ["strategy=ipp", "dataset=grasp_generated", "dataset.grids=20"]


@pytest.fixture
def with_a_new_option(monkeypatch):
    """Gives `cot` an option, as a later release might."""
    original = CoT.__init__

    def with_hint(self, examples=False, hint="none"):
        original(self, examples=examples)

    monkeypatch.setattr(CoT, "__init__", with_hint)


def test_a_new_option_at_its_default_starts_no_run_afresh(with_a_new_option):
    before = cell("strategy=cot").spec
    assert cell("strategy=cot", "+strategy.hint=none").spec == before
    changed = [cell("strategy=cot", f"+strategy.hint={hint}").spec for hint in ("some", "null")]
    assert len({before.fingerprint, *(spec.fingerprint for spec in changed)}) == 3
    assert [spec.params["strategy.hint"] for spec in changed] == ["some", "null"]


def test_main_settings_are_shown_at_their_defaults_and_others_only_when_changed():
    usual = cell(*POLICY).spec.params
    assert (usual["budget.refinements"], usual["strategy.start"], usual["sandbox.timeout"]) == ("5", "direct", "25")
    assert not usual.keys() & {"strategy.two_turns", "sandbox.packages"}
    assert cell(*POLICY, "strategy.two_turns=true").spec.params["strategy.two_turns"] == "true"


@pytest.mark.parametrize("key", ["strategy.total_timeout=60", "sandbox.allow_unconfined=true"])
def test_a_key_that_decides_no_result_is_the_same_run(key):
    assert cell(*POLICY, key).spec == cell(*POLICY).spec
