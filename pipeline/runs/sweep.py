"""What the cells of one command share: the cap, the parent run in MLflow, and the closing table."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.table import Table

from ..console import complain, dollars, note, out, printable
from ..errors import INCOMPLETE, InputError
from ..models.ledger import Cap
from ..storage import digest
from ..tracking import SweepView, Tracker
from .cell import Cell
from .parts import uses_model
from .run import Outcome, run_cell


@dataclass(frozen=True)
class Sweep:
    """Small enough to send to a job on another machine."""

    cap: Cap | None
    view: SweepView | None

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "Sweep":
        first = cells[0].settings
        for key in ("max_cost", "output_dir"):
            if any(getattr(cell.settings, key) != getattr(first, key) for cell in cells):
                raise InputError(f"{key} holds for the whole command and cannot be swept. Give it one value.")
        view = SweepView(
            experiment=first.tracking.experiment,
            name="sweep " + " ".join(cells[0].swept),
            key=digest(sorted({cell.fingerprint for cell in cells}))[:12],
            tags={name: str(value) for name, value in first.tracking.tags.items()},
        )
        return cls(_cap(cells), view if len(cells) > 1 else None)

    def run_here(self, cells: Sequence[Cell], tracker: Tracker) -> list[Outcome]:
        """One cell after another. Those that learn go last, so that they can be set against the others' costs."""
        outcomes = dict.fromkeys(range(len(cells)), Outcome(None, "Not started.", INCOMPLETE))
        for index in sorted(outcomes, key=lambda index: bool(cells[index].fit_instances)):
            outcomes[index] = run_cell(cells[index], self.cap, tracker, self.view)
            if outcomes[index].interrupted:
                break
        return list(outcomes.values())


def _cap(cells: Sequence[Cell]) -> Cap | None:
    if (max_cost := cells[0].settings.max_cost) is None:
        return None
    for model in (cell.called_model for cell in cells if uses_model(cell.strategy)):
        if model.price.of(1, 1) is None:
            raise InputError(
                f"max_cost cannot be kept, because {model.name} has no price. "
                "Set model.price.input and model.price.output, in dollars per million tokens."
            )
    return Cap(max_cost, {cell.folder: cell.called_model.price for cell in cells})


def comparison(cells: Sequence[Cell], outcomes: Sequence[Outcome]) -> list[dict[str, str]]:
    """One line of text for each cell."""
    lines = []
    for cell, outcome in zip(cells, outcomes, strict=True):
        line = dict(cell.swept or cell.labels)
        if (summary := outcome.summary) and summary["n"]:
            tokens = None if summary["input_tokens"] is None else summary["input_tokens"] + summary["output_tokens"]
            line |= {
                "n": str(summary["n"]) if summary["complete"] else f"{summary['n']} of {summary['expected']}",
                "score": f"{summary['score']:.3f}",
                "95% interval": "{:.3f} to {:.3f}".format(*summary["interval"]) if summary["interval"] else "",
                **({"harmonic mean": f"{summary['harmonic_mean']:.3f}"} if summary["harmonic_mean"] else {}),
                "failed": str(sum(summary["failures"].values())),
                "calls": f"{summary['calls']:,}",
                "tokens": "unknown" if tokens is None else f"{tokens:,}",
                "cost": dollars(summary["cost"]),
                **({"cost to learn": dollars(summary["fit"]["cost"])} if summary["fit"] else {}),
            }
        else:
            line["n"] = f"0 of {len(cell.instances)}"
        lines.append(line | ({"paid": dollars(summary["paid"])} if summary else {}))
    return lines


def print_table(lines: Sequence[dict[str, str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    columns = list(dict.fromkeys(column for line in sorted(lines, key=len, reverse=True) for column in line))
    for column in columns:
        table.add_column(printable(column), overflow="fold")
    for line in lines:
        table.add_row(*(printable(line.get(column, "")) for column in columns))
    out.print(table)


def print_closing(cells: Sequence[Cell], outcomes: Sequence[Outcome]) -> None:
    """Name each cell that is incomplete, under its reason."""
    print_table(comparison(cells, outcomes))
    titles: dict[str, list[str]] = {}
    for cell, outcome in zip(cells, outcomes, strict=True):
        if outcome.problem:
            titles.setdefault(outcome.problem, []).append(cell.title)
    for problem, affected in titles.items():
        complain(f"Incomplete ({'; '.join(affected)}): {problem}")
    place = cells[0].folder if len(cells) == 1 else cells[0].folder.parent
    note(
        f"Results are in {place}. " + ("The same command goes on from here." if titles else "`thinkrun ui` shows them.")
    )
