"""Running a planner, which solves all the instances of a world at once, on all cores."""

from collections.abc import Callable

from thinkrun.modules.ipp.policy import UNTRIED
from thinkrun.modules.sandbox.stream import OUT_OF_TIME

from ..errors import Halt
from ..records import Instance, Result
from .run import Run
from .solver import describe
from .sources import StrategyAnswers


def plan_all(run: Run, pending: dict[int, Instance], record: Callable[[Result], None]) -> None:
    """Solves and scores the pending instances, recording each as it comes. Raises Halt if any was left untried."""
    if not pending:
        return
    source = run.cell.source
    assert isinstance(source, StrategyAnswers)
    worker = run.cell.worker(run.client)
    ran_out_of_time = False
    try:
        solutions = source.strategy.solve_all([instance.problem for instance in pending.values()])
        for (position, instance), solution in zip(pending.items(), solutions, strict=True):
            if solution.failure == OUT_OF_TIME:
                ran_out_of_time = True
            else:
                attempt = source.attempt_of(position, instance, solution)
                record(worker.scored(attempt, instance))
            if run.client.stop_error:
                break
    except Exception as error:
        raise Halt(f"Planning failed: {describe(error)}") from error
    if ran_out_of_time:
        raise Halt(UNTRIED)
