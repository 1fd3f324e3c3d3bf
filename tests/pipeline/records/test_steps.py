"""The stored forms of steps are declared apart from the steps, since reading results must not load DSPy."""

import dataclasses

import pytest

from thinkrun.modules.steps import Call, ProgramRun
from thinkrun.pipeline.records import StoredCall, StoredProgram


@pytest.mark.parametrize(("step", "stored"), [(Call, StoredCall), (ProgramRun, StoredProgram)])
def test_a_stored_step_has_the_fields_of_its_step(step, stored):
    assert {field.name for field in dataclasses.fields(step)} == stored.__annotations__.keys()
