"""Shows how far a sweep has come: redrawn in a terminal or a notebook, and a line now and then in a log."""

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
from ..models.batches.batch import Batch
from ..records import Result
from ..records.usage import known_sum
from ..text import dollars, printable
from .console import err, note, warn

_MOST_RUNS_SHOWN = 12
_BAR_WIDTH = 20
_REDRAW_SECONDS = 0.3

# In a log, the pause between lines grows from the first to the longest.
_FIRST_PAUSE_SECONDS = 2.0
_PAUSE_GROWTH = 1.5
_LONGEST_PAUSE_SECONDS = 30


@dataclass
class _Tally:
    """The counts behind one line of progress: of a run with all its repeats, or of the whole sweep."""

    expected: int
    title: str = ""
    scored: int = 0
    points: float | None = 0.0
    cost: float | None = 0.0
    errors: int = 0
    is_eliminated: bool = False

    def add(self, result: Result) -> None:
        if result.status == "error":
            self.errors += 1
            return
        self.scored += 1
        self.points = known_sum([self.points, result.score])
        self.cost = known_sum([self.cost, result.cost])

    def bar(self) -> str:
        filled = _BAR_WIDTH * self.scored // self.expected
        return ("━" * filled).ljust(_BAR_WIDTH, "·")

    def text(self, *, with_score: bool) -> str:
        """Returns a text such as "40/100  score 0.750  cost $0.0120"."""
        parts = [f"{self.scored:,}/{self.expected:,}"]
        if with_score and self.scored and self.points is not None and not self.errors:
            parts.append(f"score {self.points / self.scored:.3f}")
        if self.scored:
            parts.append(f"cost {dollars(self.cost)}")
        if self.errors:
            parts.append(f"errors {self.errors}")
        if self.is_eliminated:
            parts.append("dropped")
        return "  ".join(parts)


class Progress(Observer):
    """Counts the results of a sweep, and shows the counts from a thread of its own until the last run ends."""

    def __init__(self, *, redraws: bool = True) -> None:
        self._redraws = redraws
        self._counting = threading.Lock()
        self._ended = threading.Event()
        self._drawer = threading.Thread()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles as a new observer that does not redraw, since the jobs of a launcher may share one terminal."""
        return functools.partial(Progress, redraws=False), ()

    def planned(self, runs: Sequence[Run]) -> None:
        self._tallies = {}
        for key, repeats in grouped(runs, lambda run: run.cell.repeat_group).items():
            self._tallies[key] = _Tally(_instance_count(repeats), repeats[0].cell.title)
        self._total = _Tally(_instance_count(runs))
        self._batches: dict[Batch, str] = {}  # those in flight, each with the state that it had last
        self._unfinished = len(runs)
        self._began = time.monotonic()
        self._ended.clear()
        # A notebook finds the cell to draw in by the context.
        context = contextvars.copy_context()
        self._drawer = threading.Thread(target=context.run, args=(self._draw,), daemon=True)
        self._drawer.start()

    def started(self, run: Run) -> None:
        """Counts the results that earlier commands left in the run's journal."""
        pending = run.pending()
        for position in run.instances.keys() - pending.keys():
            self.result(run, run.journal.results[run.instances[position].id])

    def result(self, run: Run, result: Result) -> None:
        with self._counting:
            self._tallies[run.cell.repeat_group].add(result)
            self._total.add(result)

    def batch(self, batch: Batch, *, has_ended: bool) -> None:
        """Shows a batch for as long as it is in flight. A log gets a line for each state, and any screen the last."""
        is_redrawn = self._redraws and (err.is_jupyter or err.is_terminal)
        if has_ended or not (is_redrawn or self._batches.get(batch) == batch.state):
            note(str(batch))
        # A new mapping, since the drawing thread may be reading this one.
        batches = self._batches | {batch: batch.state}
        if has_ended:
            del batches[batch]
        self._batches = batches

    def finished(self, run: Run) -> None:
        with self._counting:
            self._unfinished -= 1
            if run.eliminated and not run.figures.complete:
                self._tallies[run.cell.repeat_group].is_eliminated = True
                self._total.expected -= max(0, len(run.instances) - run.figures.n)
            if not self._unfinished:
                self.end()

    def notice(self, text: str, is_warning: bool) -> None:
        if is_warning:
            warn(text)
        else:
            note(text)

    def end(self) -> None:
        """Stops drawing, and waits for the last frame."""
        self._ended.set()
        if self._drawer.is_alive():
            self._drawer.join()

    def _lines(self) -> list[str]:
        """Returns a line for each batch, one for each run unless they are too many, and last the total and the time."""
        run_count = len(self._tallies)
        titled = []
        if run_count <= _MOST_RUNS_SHOWN:
            titled = [(printable(tally.title), tally) for tally in self._tallies.values()]
        if run_count > 1:
            titled.append((f"{run_count} runs", self._total))
        width = max(len(title) for title, _ in titled)
        lines = [printable(str(batch)) for batch in self._batches]
        for title, tally in titled:
            lines.append(f"{title:{width}} {tally.bar()} {tally.text(with_score=tally is not self._total)}")
        elapsed = datetime.timedelta(seconds=int(time.monotonic() - self._began))
        lines[-1] += f"  {elapsed}"
        return lines

    def _frames(self) -> Iterator[str]:
        """Yields the text to show at each redraw, and once more at the end."""
        while not self._ended.wait(_REDRAW_SECONDS):
            yield "\n".join(self._lines())
        yield "\n".join(self._lines())

    def _draw(self) -> None:
        if self._redraws and err.is_jupyter:
            self._draw_in_notebook()
        elif self._redraws and err.is_terminal:
            self._draw_in_terminal()
        else:
            self._write_to_log()

    def _draw_in_terminal(self) -> None:
        with Live(console=err, auto_refresh=False, redirect_stdout=False) as live:
            for frame in self._frames():
                live.update(Text(frame, no_wrap=True), refresh=True)

    def _draw_in_notebook(self) -> None:
        from IPython.display import display

        handle = display({"text/plain": ""}, raw=True, display_id=True)
        for frame in self._frames():
            handle.update({"text/plain": frame}, raw=True)

    def _write_to_log(self) -> None:
        """Prints the last line now and then, with a colon in place of its bar."""
        pause = _FIRST_PAUSE_SECONDS
        while not self._ended.wait(pause):
            note(re.sub(r" [━·]+", ":", self._lines()[-1]))
            pause = min(_PAUSE_GROWTH * pause, _LONGEST_PAUSE_SECONDS)


def _instance_count(runs: Sequence[Run]) -> int:
    return sum(len(run.instances) for run in runs)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Shows the progress and the notices of whatever work is started inside the block."""
    # Generated programs are parsed here, and their stray backslashes are not the user's concern.
    warnings.filterwarnings("ignore", module="<unknown>")
    progress = Progress()
    try:
        with watching(progress):
            yield
    finally:
        progress.end()
