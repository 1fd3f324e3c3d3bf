"""The table and the account of what is missing, with which a command ends."""

from collections.abc import Sequence
from dataclasses import replace

from ..engine.advice import advice
from ..engine.cell import Cell
from ..engine.run import Outcome
from ..engine.summary import summarize
from ..store.journal import Journal
from .console import complain, dollars, note, out, print_table, warn


def comparison(cells: Sequence[Cell], outcomes: Sequence[Outcome]) -> list[dict[str, str]]:
    """One line of text for each cell."""
    lines = []
    for cell, outcome in zip(cells, outcomes, strict=True):
        line = dict(cell.swept or cell.labels)
        if (summary := outcome.summary) and summary["n"]:
            counts, harmonic = (summary["input_tokens"], summary["output_tokens"]), summary["harmonic_mean"]
            line |= {
                "n": str(summary["n"]) if summary["complete"] else f"{summary['n']} of {summary['expected']}",
                "score": f"{summary['score']:.3f}",
                "95% interval": "{:.3f} to {:.3f}".format(*summary["interval"]) if summary["interval"] else "",
                **({} if harmonic is None else {"harmonic mean": f"{harmonic:.3f}"}),
                **({"was": f"{was:.3f}"} if (was := summary["metrics"].get("original_score")) is not None else {}),
                "failed": str(sum(summary["failures"].values())),
                "calls": f"{summary['calls']:,}",
                "tokens": "unknown" if None in counts else f"{sum(counts):,}",
                "cost": dollars(summary["cost"]),
                **({"cost to learn": dollars(summary["fit"]["cost"])} if summary["fit"] else {}),
            }
        else:
            line["n"] = f"0 of {len(cell.instances)}"
        lines.append(line | ({"paid": dollars(summary["paid"])} if summary else {}))
    return lines


def print_closing(cells: Sequence[Cell], outcomes: Sequence[Outcome]) -> None:
    """Name each cell that is incomplete, under its reason."""
    print_table(comparison(cells, outcomes))
    if cells[0].settings.round_size and any(outcome.problem for outcome in outcomes):
        _print_even_part(cells)
    print_advice(cells, outcomes)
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


def print_advice(cells: Sequence[Cell], outcomes: Sequence[Outcome]) -> None:
    titles: dict[str, dict[str, None]] = {}
    for cell, outcome in zip(cells, outcomes, strict=True):
        for line in advice(cell, outcome.summary) if outcome.summary else ():
            titles.setdefault(line, {})[cell.title] = None
    for line, affected in titles.items():
        warn(f"{'; '.join(affected)}: {line}" if len(cells) > 1 else line)


def _print_even_part(cells: Sequence[Cell]) -> None:
    journals = [Journal(cell.folder) for cell in cells]
    gaps = [
        position
        for cell, journal in zip(cells, journals, strict=True)
        for position, instance in enumerate(cell.instances)
        if not journal.is_scored(instance.id)
    ]
    if reached := min(gaps, default=0):
        even = [replace(cell, instances=cell.instances[:reached]) for cell in cells]
        out.print(f"\nOn the first {reached} instances, which every cell has:")
        print_table(comparison(even, [Outcome(summarize(*pair, None)) for pair in zip(even, journals, strict=True)]))
