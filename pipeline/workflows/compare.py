"""Comparing a new cell with a baseline, each given as runs, a filter or a file."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..figures.same_data import on_common_data
from ..grouping import differing, grouped
from ..notices import warn
from ..records.run import SEEDS
from ..reports.gate import Gate, gate_of
from ..reports.naming import name_runs
from ..reports.report import caveats_of_import
from ..reports.results import Results
from ..store.selection import remark_on_empty
from ..store.stored import StoredRun
from ..text import first_few
from .load import Choice, as_items, load

_BETWEEN_KEYS = re.compile(r"\s+(?=[\w.]+=)")  # as in "model=a strategy=cot"
_MOST_NAMED = 4


def compare(base: Choice, new: Choice, *keys: str, max_loss: float | None = None, **filters: Any) -> Gate:
    """Tells whether `new` is shown to be as good as `base`, up to a loss that you accept. No model is called.

    Args:
        base: One cell, with any repeats: a run, `Results`, keys to match, or a file that `import_runs` can read.
        new: The same.
        keys: More `KEY=VALUE` that both must match, `output_dir`, or a file's `scorer`.
        filters: The same, as keywords.
        max_loss: How much score you would give up. By default it is 0.02, on scores from 0 to 1.

    Raises:
        InputError: Either is not one cell, or their data or graders differ.
    """
    common = list(as_items([*keys, filters]))
    for item in common:
        if "=" not in str(item):
            raise InputError(f"compare takes two runs, and {item} is a third. `thinkrun report` compares more.")
    # A file is imported only for the comparison, and leaves no run behind.
    with tempfile.TemporaryDirectory() as scratch:
        base_runs = _one_cell("BASE", _runs_of(base, common, Path(scratch, "base")))
        new_runs = _one_cell("NEW", _runs_of(new, common, Path(scratch, "new")))
        gate = gate_of(base_runs, new_runs, max_loss)
    for caveat in dict.fromkeys(caveat for run in (*base_runs, *new_runs) for caveat in caveats_of_import(run)):
        warn(caveat)
    if _is_one_deployment(base_runs, new_runs):
        warn("BASE and NEW have the same settings. If the model at that address has changed, set model.revision.")
    return gate


def _runs_of(choice: Choice, common: Sequence[str | Path], scratch: Path) -> Sequence[StoredRun]:
    if isinstance(choice, Results) and not common:
        return choice.stored
    if isinstance(choice, str) and not Path(choice).exists():
        choice = _BETWEEN_KEYS.split(choice)
    items = list(filter(None, as_items([choice])))
    # With nothing to match, `load` would give the latest sweep.
    if not items:
        raise InputError("compare needs a run, a KEY=VALUE or a file on each side.")
    first, *others = items
    if Path(first).expanduser().is_file():
        return _imported(Path(first), [*common, *others], scratch)
    return load(common, items).stored


def _imported(path: Path, keys: Sequence[str | Path], output_dir: Path) -> Sequence[StoredRun]:
    """Imports the file, and returns those of its runs that match the keys."""
    # Only now, since these load Hydra, which two stored runs do not need.
    from .import_runs import read_as_sweep
    from .launch import run_here

    scorers = [str(key).partition("=")[2] for key in keys if _is_scorer(key)]
    results = run_here(read_as_sweep(path, scorers[-1] if scorers else None, output_dir), tracker=None)
    if results.interrupted:
        raise KeyboardInterrupt
    return load([key for key in keys if not _is_scorer(key)], output_dir / "runs").stored


def _is_scorer(item: str | Path) -> bool:
    return str(item).startswith("scorer=")


def _one_cell(role: str, runs: Sequence[StoredRun]) -> Sequence[StoredRun]:
    """Returns the runs, after checking that they differ only in their seeds."""
    if not all(run.spec.is_scored for run in runs):
        raise InputError(f"{role} has no gold answers, and so no score. `thinkrun report` shows where cells agree.")
    names = name_runs(on_common_data(runs))
    cells = grouped(names, lambda run: " ".join(names[run].values()))
    if len(cells) == 1:
        return runs
    keys = [key for key in differing([run.params for run in runs]) if key not in (*SEEDS, "data_seed")]
    remedy = f"Add a value for one of {first_few(keys, _MOST_NAMED)}, or name a run" if keys else "Name a run"
    raise InputError(
        f"{role} must be one cell, but matches {len(cells)}: {first_few(list(cells), _MOST_NAMED)}. {remedy}. Keys "
        f'for one side go in one pair of quotes, as in "model=a strategy=cot".{remark_on_empty(runs)}'
    )


def _is_one_deployment(base: Sequence[StoredRun], new: Sequence[StoredRun]) -> bool:
    """Tells whether both sides have one run's settings, so that a cache would give both the same replies."""
    if base[0].spec.fingerprint == new[0].spec.fingerprint:
        return True
    copied_params = {key: value for key, value in base[0].params.items() if key not in ("imported", "log")}
    return copied_params == new[0].params and base[0].spec.digests.prompts == new[0].spec.digests.prompts
