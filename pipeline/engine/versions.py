"""What an IPP run keeps besides its journal: each version of the policy, with its diff and its scores."""

import difflib
import json
import statistics
from pathlib import Path
from typing import Any

from thinkrun.modules import IPP

from ..analysis.intervals import mean_interval
from ..grading.grade import grade_answer
from ..notices import warn
from ..records import PolicyVersion
from ..storage import write_atomically
from ..store.layout import VERSION_SCORES_FILE, VERSIONS_FOLDER, read_fit, read_versions
from .cell import Cell
from .run import Run
from .solver import describe


def record_versions(run: Run) -> None:
    """Scores every version of the run's policy on the test instances, if it has one and they are not scored yet.

    This comes after the choice of version, and so cannot steer it.
    """
    cell = run.cell
    try:
        if not isinstance(cell.strategy, IPP) or cell.settings.ids or not run.has_scored_all():
            return
        fit = read_fit(cell.folder)
        is_done = any(version.n >= len(cell.instances) for version in read_versions(cell.folder))
        if fit and not is_done:
            _write_code(cell.folder / VERSIONS_FOLDER, [version["code"] + "\n" for version in fit.learned["versions"]])
            _write_scores(run, fit.learned)
    except Exception as error:
        # The run's own scores are safe, so a fault in an earlier version must not end the sweep.
        warn(f"The policy's versions were not recorded, and the same command tries again: {describe(error)}")


def _write_code(folder: Path, versions: list[str]) -> None:
    for number, code in enumerate(versions):
        write_atomically(folder / f"v{number}.py", code)
        if number > 0:
            before = versions[number - 1].splitlines(keepends=True)
            changes = difflib.unified_diff(before, code.splitlines(keepends=True), f"v{number - 1}.py", f"v{number}.py")
            write_atomically(folder / f"v{number}.diff", "".join(changes))


def _write_scores(run: Run, learned: dict[str, Any]) -> None:
    cell = run.cell
    clusters = [instance.cluster for instance in cell.instances]
    versions = []
    for number, version in enumerate(learned["versions"]):
        is_kept = number == learned["best"]
        if is_kept:
            scores = [run.journal.results[instance.id].points for instance in cell.instances]
        else:
            scores = _test_scores(cell, version["code"])
        figures = PolicyVersion(
            train_score=version["train_score"],
            train_failures=version["failures"],
            test_score=statistics.fmean(scores),
            test_interval=mean_interval(scores, clusters),
            n=len(scores),
            kept=is_kept,
        )
        versions.append(figures.model_dump())
    write_atomically(cell.folder / VERSION_SCORES_FILE, json.dumps(versions, indent=2) + "\n")


def _test_scores(cell: Cell, code: str) -> list[float]:
    solutions = cell.strategy.run_on_all(code.rstrip(), [instance.problem for instance in cell.instances])
    return [
        grade_answer(cell.grader, solution.answer, instance).score
        for instance, solution in zip(cell.instances, solutions, strict=True)
    ]
