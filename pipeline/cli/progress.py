"""How far a sweep has come: redrawn in a terminal or a notebook, and a line now and then in a log."""

import contextvars
import datetime
import functools
import re
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rich.live import Live
from rich.text import Text

from ..engine.events import Observer, watching
from ..engine.run import Run
from ..grouping import grouped
from ..records import Result
from ..text import dollars, printable
from .console import err, note, warn

_MOST_RUNS_SHOWN, _BAR = 12, 20
_REDRAW_SECONDS, _FIRST_LINE_SECONDS, _LONGEST_SILENCE_SECONDS = 0.3, 2.0, 30


@dataclass
class _Tally:
    expected: int
    title: str = ""
    scored: int = 0
    points: float = 0.0
    cost: float | None = 0.0
    errors: int = 0
    is_dropped: bool = False

    def add(self, result: Result) -> None:
        self.errors += result.score is None
        if result.score is not None:
            self.scored, self.points = self.scored + 1, self.points + result.score
            self.cost = None if self.cost is None or result.cost is None else self.cost + result.cost

    def text(self, *, with_score: bool) -> str:
        score = f"  score {self.points / self.scored:.3f}" if self.scored and with_score and not self.errors else ""
        cost = f"  cost {dollars(self.cost)}" * bool(self.scored)
        state = f"  errors {self.errors}" * bool(self.errors) + "  dropped" * self.is_dropped
        return f"{self.scored:,}/{self.expected:,}{score}{cost}{state}"


class Progress(Observer):
    def __init__(self, *, redraws: bool = True) -> None:
        self._redraws, self._counting = redraws, threading.Lock()
        self._ended, self._drawer = threading.Event(), threading.Thread()

    def __reduce__(self) -> tuple[Any, ...]:
        """The jobs of a launcher may share one terminal."""
        return functools.partial(Progress, redraws=False), ()

    def planned(self, runs: Sequence[Run]) -> None:
        lines = grouped(runs, lambda run: run.cell.line)
        self._tallies = {
            key: _Tally(sum(len(run.wanted) for run in own), own[0].cell.title) for key, own in lines.items()
        }
        self._total, self._unfinished = _Tally(sum(len(run.wanted) for run in runs)), len(runs)
        self._began = time.monotonic()
        self._ended.clear()
        show = self._in_notebook if err.is_jupyter else self._in_terminal if err.is_terminal else self._in_log
        # A notebook finds the cell to draw in by the context.
        context, show = contextvars.copy_context(), show if self._redraws else self._in_log
        self._drawer = threading.Thread(target=context.run, args=(show,), daemon=True)
        self._drawer.start()

    def started(self, run: Run) -> None:
        pending = run.pending()
        for place in run.wanted.keys() - pending.keys():
            self.result(run, run.journal.results[run.wanted[place].id])

    def result(self, run: Run, result: Result) -> None:
        with self._counting:
            self._tallies[run.cell.line].add(result)
            self._total.add(result)

    def finished(self, run: Run) -> None:
        with self._counting:
            self._unfinished -= 1
            if run.summary.beaten:
                self._tallies[run.cell.line].is_dropped = True
                self._total.expected -= max(0, len(run.wanted) - run.summary.n)
            if not self._unfinished:
                self.end()

    def notice(self, text: str, is_warning: bool) -> None:
        (warn if is_warning else note)(text)

    def end(self) -> None:
        self._ended.set()
        if self._drawer.is_alive():
            self._drawer.join()

    def _lines(self) -> list[str]:
        named = [(printable(tally.title), tally) for tally in self._tallies.values()]
        if (count := len(named)) > _MOST_RUNS_SHOWN:
            named.clear()
        if count > 1:
            named.append((f"{count} runs", self._total))
        width, lines = max(len(name) for name, _ in named), []
        for name, tally in named:
            bar = "━" * (_BAR * tally.scored // tally.expected)
            lines.append(f"{name:{width}} {bar:·<{_BAR}} {tally.text(with_score=tally is not self._total)}")
        return [*lines[:-1], f"{lines[-1]}  {datetime.timedelta(seconds=int(time.monotonic() - self._began))}"]

    def _frames(self) -> Iterator[str]:
        while not self._ended.wait(_REDRAW_SECONDS):
            yield "\n".join(self._lines())
        yield "\n".join(self._lines())

    def _in_terminal(self) -> None:
        with Live(console=err, auto_refresh=False, redirect_stdout=False) as live:
            for frame in self._frames():
                live.update(Text(frame, no_wrap=True), refresh=True)

    def _in_notebook(self) -> None:
        from IPython.display import display

        handle = display({"text/plain": ""}, raw=True, display_id=True)
        for frame in self._frames():
            handle.update({"text/plain": frame}, raw=True)

    def _in_log(self) -> None:
        silence = _FIRST_LINE_SECONDS
        while not self._ended.wait(silence):
            note(re.sub(r" [━·]+", ":", self._lines()[-1]))
            silence = min(1.5 * silence, _LONGEST_SILENCE_SECONDS)


@contextmanager
def showing_progress() -> Iterator[None]:
    # Generated programs are parsed here, and their stray backslashes are not the user's concern.
    warnings.filterwarnings("ignore", module="<unknown>")
    try:
        with watching(progress := Progress()):
            yield
    finally:
        progress.end()
