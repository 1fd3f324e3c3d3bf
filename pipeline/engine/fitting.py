"""fit.json: what a strategy learned from the calibration split. It is saved before anything is scored."""

import json
import time
from pathlib import Path
from typing import Any

from thinkrun.modules import Learner, Problem
from thinkrun.modules.steps import Step, recording

from ..cli.console import note
from ..errors import Halt
from ..grading.grade import graded
from ..models.client import Client
from ..storage import write_whole
from ..store.layout import FIT_FILE, FORMAT
from .cell import Cell
from .metering import grading, metered
from .parts import part_of
from .usage import stage_usage
from .worker import describe

Fit = dict[str, Any]  # docs/formats.md lists the keys


def read_fit(folder: Path) -> Fit | None:
    return json.loads(path.read_text(encoding="utf-8")) if (path := folder / FIT_FILE).exists() else None


def fit(cell: Cell, client: Client) -> None:
    """Ready the cell's strategy, if it learns. Raises Halt if it could not finish; the cache keeps its calls."""
    if (learner := part_of(cell.strategy, Learner)) is None:
        return
    if (saved := read_fit(cell.folder)) is None:
        note(f"{cell.title}: learning from {len(cell.fit_instances):,} calibration instances")
        saved = _learn(learner, cell, client)
        write_whole(cell.folder / FIT_FILE, json.dumps(saved, indent=1))
    learner.restore(saved["learned"])


def _learn(learner: Learner, cell: Cell, client: Client) -> Fit:
    instances = {id(instance.problem): instance for instance in cell.fit_instances}

    def score(problem: Problem, answer: str | None) -> float:
        with grading(client):
            return graded(cell.grader, answer, instances[id(problem)]).score

    steps: list[Step] = []
    started = time.time()
    try:
        with metered(client, cell.settings.seed) as lm, recording(steps.append):
            learned = json.loads(json.dumps(learner.fit([i.problem for i in cell.fit_instances], score)))
    except Halt:
        raise
    except Exception as error:
        raise Halt(f"Learning from the calibration split failed: {describe(error)}") from error
    return {
        "format": FORMAT,
        "learned": learned,
        "instances": [instance.id for instance in cell.fit_instances],
        "cut_short": lm.window_was_full.is_set(),
        "started": started,
        "seconds": time.time() - started,
        "stages": stage_usage(steps),
        "steps": [vars(step) for step in sorted(steps, key=lambda step: step.started)],
    }
