"""What an IPP run keeps besides its journal: each version of the policy, with its diff and its scores."""

import difflib
import json
import statistics

from thinkrun.modules import IPP

from ..analysis.intervals import mean_interval
from ..grading.grade import graded
from ..records import PolicyVersion
from ..storage import write_atomically
from ..store.journal import Journal
from ..store.layout import VERSION_SCORES_FILE, VERSIONS_FOLDER, read_fit, read_versions
from .cell import Cell


def record_versions(cell: Cell, journal: Journal) -> None:
    """Score every version on the test instances. This comes after the choice of version, and cannot steer it."""
    fit = read_fit(cell.folder) if isinstance(cell.strategy, IPP) and not cell.settings.ids else None
    if fit is None or any(version.n >= len(cell.instances) for version in read_versions(cell.folder)):
        return
    folder, scores, earlier = cell.folder / VERSIONS_FOLDER, [], ""
    for number, version in enumerate(fit.learned["versions"]):
        code, kept = version["code"] + "\n", number == fit.learned["best"]
        write_atomically(folder / f"v{number}.py", code)
        if number:
            changes = difflib.unified_diff(
                earlier.splitlines(True), code.splitlines(True), f"v{number - 1}.py", f"v{number}.py"
            )
            write_atomically(folder / f"v{number}.diff", "".join(changes))
        test = [journal.results[one.id].points for one in cell.instances] if kept else _test_scores(cell, code)
        figures = PolicyVersion(
            train_score=version["train_score"],
            train_failures=version["failures"],
            test_score=statistics.fmean(test),
            test_interval=mean_interval(test, [instance.cluster for instance in cell.instances]),
            n=len(test),
            kept=kept,
        )
        scores.append(figures.model_dump())
        earlier = code
    write_atomically(cell.folder / VERSION_SCORES_FILE, json.dumps(scores, indent=2) + "\n")


def _test_scores(cell: Cell, code: str) -> list[float]:
    solutions = cell.strategy.run_on_all(code.rstrip(), [instance.problem for instance in cell.instances])
    return [
        graded(cell.grader, solution.answer, instance).score
        for instance, solution in zip(cell.instances, solutions, strict=True)
    ]
