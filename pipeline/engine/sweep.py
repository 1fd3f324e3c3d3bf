"""What the cells of one command share: the cap, the parent run in MLflow, and their turns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import INCOMPLETE, Halt, InputError
from ..models.ledger import Cap
from ..models.settings import ModelSettings
from ..storage import digest
from ..store.stored import earlier_editions
from ..tracking import SweepView, Tracker
from .cell import Cell
from .parts import uses_model
from .run import INTERRUPTED, Outcome, run_cell
from .summary import describe_run


def paying(cells: Sequence[Cell]) -> dict[Path, ModelSettings]:
    """The folders whose spending a cap counts. An upgrade gives a command new ones, and must not renew its cap."""
    return {
        folder: cell.called_model
        for cell in cells
        if uses_model(cell.strategy)
        for folder in (cell.folder, *earlier_editions(cell.folder, describe_run(cell)))
    }


@dataclass(frozen=True)
class Sweep:
    """Small enough to send to a job on another machine."""

    cap: Cap | None
    view: SweepView | None

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "Sweep":
        first = cells[0].settings
        for key in ("max_cost", "output_dir", "round_size"):
            if any(getattr(cell.settings, key) != getattr(first, key) for cell in cells):
                raise InputError(f"{key} holds for the whole command and cannot be swept. Give it one value.")
        view = SweepView(
            experiment=first.tracking.experiment,
            name="sweep " + " ".join(cells[0].swept),
            key=digest(sorted({cell.fingerprint for cell in cells}))[:12],
            tags={name: str(value) for name, value in first.tracking.tags.items()},
        )
        return cls(
            None if first.max_cost is None else Cap.over(first.max_cost, paying(cells)),
            view if len(cells) > 1 else None,
        )

    def run_here(self, cells: Sequence[Cell], tracker: Tracker, upto: int | None = None) -> list[Outcome]:
        """One cell after another, to `upto` instances or to the end."""
        if upto is None and cells[0].settings.round_size and (stop := self._run_rounds(cells, tracker)):
            return [run_cell(cell, self.cap, tracker, self.view, stopped=stop) for cell in cells]
        outcomes = dict.fromkeys(range(len(cells)), Outcome(None, "Not started.", INCOMPLETE))
        # Those that learn go last, so that they can be set against the others' costs.
        for index in sorted(outcomes, key=lambda index: bool(cells[index].fit_instances)):
            outcomes[index] = run_cell(cells[index], self.cap, tracker, self.view, upto)
            if outcomes[index].interrupted:
                break
        return list(outcomes.values())

    def _run_rounds(self, cells: Sequence[Cell], tracker: Tracker) -> Halt | None:
        """Advance all cells together. Returns why they all stopped, if they did."""
        size, going = cells[0].settings.round_size or 1, list(cells)
        for upto in range(size, max(len(cell.instances) for cell in cells) + size, size):
            for cell in list(going):
                outcome = run_cell(cell, self.cap, tracker, self.view, upto)
                if outcome.interrupted or outcome.at_cap:
                    return Halt(outcome.problem or INTERRUPTED)
                # A cell that cannot go on is tried once more at the end, and must not hold up the others.
                if upto >= len(cell.instances) or outcome.summary is None or outcome.summary["stopped"]:
                    going.remove(cell)
        return None
