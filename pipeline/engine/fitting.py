"""Learning from the calibration split. What was learned is saved before anything is scored."""

import json
import time

from thinkrun.modules import IPP, Learner, Problem
from thinkrun.modules.steps import Step, recording

from ..errors import Halt, NotCached, Unfinished
from ..grading.grade import grade_answer
from ..models.client import ModelClient
from ..notices import note
from ..records import Fit
from ..storage import write_atomically
from ..store.layout import FIT_FILE, POLICY_FILE, read_fit
from .cell import Cell
from .metering import grading, metered
from .parts import part_of
from .solver import describe
from .usage import stage_usage, stored_steps


def has_yet_to_learn_in_batches(cell: Cell) -> bool:
    learner = part_of(cell.strategy, Learner)
    return learner is not None and learner.learns_in_batches and not (cell.folder / FIT_FILE).exists()


def fit(cell: Cell, client: ModelClient) -> None:
    """Readies the cell's strategy, if it learns. Raises Halt if it could not finish; the cache keeps its calls."""
    learner = part_of(cell.strategy, Learner)
    if learner is None:
        return
    saved = read_fit(cell.folder)
    if saved is None:
        note(f"{cell.title}: learning from {len(cell.fit_instances):,} calibration instances")
        saved = _learn(learner, cell, client)
        write_atomically(cell.folder / FIT_FILE, json.dumps(saved.model_dump(), indent=1))
    learner.restore(saved.learned)
    if isinstance(cell.strategy, IPP):
        write_atomically(cell.folder / POLICY_FILE, cell.strategy.code + "\n")


def _learn(learner: Learner, cell: Cell, client: ModelClient) -> Fit:
    problems = [instance.problem for instance in cell.fit_instances]
    instance_of = {id(instance.problem): instance for instance in cell.fit_instances}

    def score(problem: Problem, answer: str | None) -> float:
        with grading(client):
            return grade_answer(cell.grader, answer, instance_of[id(problem)]).score

    steps: list[Step] = []
    started = time.time()
    try:
        with metered(client, cell.settings.seed) as lm, recording(steps.append):
            # Through JSON, so that this command uses just what a later one would read from the file.
            learned = json.loads(json.dumps(learner.fit(problems, score)))
    except Halt:
        raise
    except NotCached as error:
        raise Unfinished(str(error)) from error
    except Exception as error:
        raise Halt(f"Learning from the calibration split failed: {describe(error)}") from error
    return Fit(
        learned=learned,
        instances=[instance.id for instance in cell.fit_instances],
        cut_short=lm.window_was_full.is_set(),
        started=started,
        seconds=time.time() - started,
        stages=stage_usage(steps),
        steps=stored_steps(steps),
    )
