"""Fitting a cascade to 30 cells of 10,000 questions, against loading them.

The cells are simulated, stored as thinkrun stores any run, and read back. Their answers are numbers or, in a second
pass, words, which take longer to compare. A wrong answer is one of five.
"""

import csv
import os
import random
import string
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from thinkrun.pipeline import cascade, load

from .harnesses import measure

_THINKRUN = Path(sys.executable).with_name("thinkrun")
_CELLS = 30
_QUESTIONS = 10_000
_WRONG_ANSWERS = 5
_PASSAGE = "A firm has revenue of 12 million and costs of 7 million, and pays tax on the rest. " * 5

Spelling = Callable[[random.Random], str]  # draws an answer
_SPELLINGS: dict[str, Spelling] = {
    "numbers": lambda draw: f"{draw.uniform(0, 1000):.2f}",
    "words": lambda draw: "".join(draw.choices(string.ascii_lowercase, k=8)),
}


def _write_table(path: Path, spelling: Spelling) -> None:
    """Dearer cells are right more often, and all cells are right more often on the easy questions."""
    draw = random.Random(0)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["model", "strategy", "id", "question", "gold", "answer", "score", "cost"])
        for number in range(_QUESTIONS):
            gold, *wrong_answers = (spelling(draw) for _ in range(1 + _WRONG_ANSWERS))
            difficulty = draw.betavariate(0.5, 1.5)
            for cell in range(_CELLS):
                is_right = draw.random() > difficulty * (1.5 - cell / _CELLS)
                answer = gold if is_right else draw.choice(wrong_answers)
                cost = 0.0001 * 1.2**cell * draw.lognormvariate(0, 0.5)
                question = f"{_PASSAGE}What is figure {number}?"
                writer.writerow([f"m{cell}", "cot", number, question, gold, answer, int(is_right), f"{cost:.8f}"])


def _timed(spelling: Spelling, folder: Path) -> tuple[float, float]:
    """Returns the seconds to read all the runs' results, and then those for the whole of `cascade` on them."""
    _write_table(folder / "figures.csv", spelling)
    measure([_THINKRUN, "import", "figures.csv"], folder)
    started = time.perf_counter()
    results = load(output_dir=folder / "outputs")
    assert sum(len(run.rows) for run in results.stored) == _CELLS * _QUESTIONS
    loaded = time.perf_counter()
    cascade(results)
    return loaded - started, time.perf_counter() - loaded


def cascades() -> Iterator[str]:
    os.environ["THINKRUN_TRACKING"] = "off"
    for kind, spelling in _SPELLINGS.items():
        with tempfile.TemporaryDirectory() as folder:
            loading, fitting = _timed(spelling, Path(folder))
        yield (
            f"A cascade over {_CELLS} cells of {_QUESTIONS:,} {kind}: {fitting:.1f} s to fit against {loading:.1f} s "
            f"to load, {fitting / loading:.2f} times"
        )
    del os.environ["THINKRUN_TRACKING"]
