"""What an IPP run keeps besides its journal: the policy, and each version with its scores, diff and pictures."""

import difflib
import json
import statistics
from pathlib import Path
from typing import Any

from thinkrun.modules import IPP
from thinkrun.modules.problem import world_and_state

from ..analysis.intervals import mean_interval
from ..grading.grade import graded
from ..storage import write_whole
from ..store.journal import Journal
from ..store.layout import POLICY_FILE, VERSIONS_FOLDER
from .cell import Cell
from .fitting import read_fit

_SCORES_FILE = "scores.json"


def read_versions(folder: Path) -> list[dict[str, Any]]:
    path = folder / VERSIONS_FOLDER / _SCORES_FILE
    return json.loads(path.read_bytes()) if path.exists() else []


def save_policy(cell: Cell) -> None:
    if isinstance(cell.strategy, IPP):
        write_whole(cell.folder / POLICY_FILE, cell.strategy.code + "\n")


def record_versions(cell: Cell, journal: Journal) -> None:
    """Score every version on the test instances. This comes after the choice of version, and cannot steer it."""
    fit = read_fit(cell.folder) if isinstance(cell.strategy, IPP) else None
    if fit is None or any(version["n"] >= len(cell.instances) for version in read_versions(cell.folder)):
        return
    from ..reports.policy_pictures import draw_learning_curve, draw_plans

    folder, scores, earlier = cell.folder / VERSIONS_FOLDER, [], ""
    for number, version in enumerate(fit["learned"]["versions"]):
        code, kept = version["code"] + "\n", number == fit["learned"]["best"]
        write_whole(folder / f"v{number}.py", code)
        if number:
            changes = difflib.unified_diff(
                earlier.splitlines(True), code.splitlines(True), f"v{number - 1}.py", f"v{number}.py"
            )
            write_whole(folder / f"v{number}.diff", "".join(changes))
        if sketches := _sketches(cell, version["worst"]):
            draw_plans(sketches, folder / f"v{number}_worst.png")
        test = [journal.rows[instance.id]["score"] for instance in cell.instances] if kept else _test_scores(cell, code)
        interval = mean_interval(test, [instance.cluster for instance in cell.instances])
        figures = {"test_score": statistics.fmean(test), "test_interval": interval, "n": len(test), "kept": kept}
        scores.append({"train_score": version["train_score"], "train_failures": version["failures"], **figures})
        earlier = code
    draw_learning_curve(scores, folder / "learning_curve.png")
    write_whole(folder / _SCORES_FILE, json.dumps(scores, indent=2) + "\n")


def _test_scores(cell: Cell, code: str) -> list[float]:
    solutions = cell.strategy.run_on_all(code.rstrip(), [instance.problem for instance in cell.instances])
    return [
        graded(cell.grader, solution.answer, instance).score
        for instance, solution in zip(cell.instances, solutions, strict=True)
    ]


def _sketches(cell: Cell, trials: list[dict[str, Any]]) -> list[tuple[str, dict[str, Any]]]:
    sketches = []
    for trial in trials[:6]:
        instance = cell.fit_instances[trial["index"]]
        world, state = world_and_state(instance.problem)
        if sketch := world.sketch(state, json.loads(trial["plan"] or "[]")):
            outcome = "the policy failed" if trial["error"] else f"score {trial['score']:.3g}"
            sketches.append((f"{instance.id}\n{outcome}", sketch))
    return sketches
