"""The fingerprint and the cache keys of every shipped strategy.

A changed fingerprint starts users' runs afresh, and must come from a raised `version`. A changed cache key makes them
pay again. Run with `UPDATE_GOLDEN=1` to record new fingerprints, and the keys of a new strategy.
"""

import json
import os
import zlib

import pytest

from tests.support.endpoint import calling
from tests.support.project import ROOT, python

pytestmark = pytest.mark.usefixtures("blank_plots")

GOLDEN = ROOT / "tests/fixtures/golden.json"
NAMES = sorted(path.stem for path in (ROOT / "conf/strategy").glob("*.yaml"))
IN_WORLDS = ("ipp", "two_step_cot", "policy", "random", "greedy", "optimal")
POLICY = """def policy(grid, start, *rest):
    row, column = start
    return ["UP", "TAKE", "DOWN", "DROP"] if row and grid[row - 1][column] == "E" else []
"""


def never_satisfied(request):
    """Leads each loop through a crash, a repair and a rejection, so that every stage is asked."""
    number = zlib.crc32(request.text.encode()) % 1000
    if "tools" in request:
        programs = [f"print({number} + {len(request.results)})", "1 / 0", b"{"]
        return calling(*programs, reasoning_content=f"Perhaps {number}.")
    mended = "ValueError" in request.text or "Mean score" in request.text
    code = f"{POLICY}    \ndef solve(symbols):\n    return {number}\nprint('Total:', {number})"
    return "\n".join(
        [
            f"<think>Perhaps {number + 1}.</think>Review: It is off by {number}.",
            f"Verdict: {'accept' if 'New c' in request.text and number % 2 else 'revise'}",
            f"Mistake: It adds {number}.",
            "Program:",
            f'```json\n{{"number": {number}}}\n```',
            python(code if mended else "raise ValueError('not yet')"),
            f"{[0.9] * 10} [UP, TAKE] \\boxed{{{number}}}",
        ]
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_strategy_keeps_its_fingerprints_and_cache_keys(project, name):
    project.endpoint.reply = never_satisfied
    (project.folder / "policy.py").write_text(POLICY)
    command = [f"strategy={name}", "model.id=golden", "limit=1", *["strategy.path=policy.py"] * (name == "policy")]
    command += ["dataset=grasp_generated", "dataset.grids=20", "fit.limit=24"] if name in IN_WORLDS else ["fit.limit=2"]
    project.run(*command, command="quote")
    project.run(*command, "model.examples=true", "budget.turns=2", "budget.samples=2", command="quote")
    found = {
        "fingerprints": sorted(run.name[-12:] for run in project.runs()),
        "cache_keys": " ".join(sorted(path.stem[:8] for path in project.folder.glob("outputs/cache/*/*"))),
    }
    golden = json.loads(GOLDEN.read_text())
    if os.environ.get("UPDATE_GOLDEN"):
        golden[name] = golden.get(name, found) | {"fingerprints": found["fingerprints"]}
        GOLDEN.write_text(json.dumps(golden, indent=1, sort_keys=True) + "\n")
    assert name in golden, "Record a new strategy by running this test with UPDATE_GOLDEN=1."
    assert found == golden[name]
