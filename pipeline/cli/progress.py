"""The progress bar, with the running score and cost."""

from collections.abc import Iterable
from typing import Self

from rich import progress

from ..store.journal import Row
from .console import dollars, err, printable


class Progress:
    def __init__(self, title: str, expected: int, earlier: Iterable[Row]) -> None:
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=20),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.fields[figures]}", markup=False),
            progress.TimeElapsedColumn(),
            console=err,
            refresh_per_second=4,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task(printable(title), total=expected, figures="")
        self._scored, self._errors, self._points = 0, 0, 0.0
        self._cost: float | None = 0.0
        for row in earlier:
            self.add(row)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def add(self, row: Row) -> None:
        if row["status"] == "ok":
            self._scored, self._points = self._scored + 1, self._points + row["score"]
            self._cost = None if self._cost is None or row["cost"] is None else self._cost + row["cost"]
        else:
            self._errors += 1
        figures = f"score {self._points / self._scored:.3f}  cost {dollars(self._cost)}" if self._scored else ""
        self._bar.update(
            self._task, completed=self._scored, figures=figures + f"  errors {self._errors}" * bool(self._errors)
        )
