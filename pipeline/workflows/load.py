"""Reading stored runs."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..reports.results import Results
from ..store.selection import Selection
from ..text import flatten

Choice = str | Path | Results | Mapping[str, Any] | Iterable[str | Path]


def load(*selection: Choice, **filters: Any) -> Results:
    """Reads stored runs, as in `load("outputs")` or `load(strategy=["cot", "pot"], seed=0)`.

    With no arguments it reads those of the latest sweep. It raises InputError if a folder or a value has no run.

    Args:
        selection: Folders, parts of runs' names, `Results`, or keys to match, such as `"tracking.experiment=paper"`.
        filters: More keys to match, where a list matches any of its values. `output_dir` is the folder to search.
    """
    match selection:
        case [Results() as results] if not filters:
            return results
    chosen = Selection.of(as_items([*selection, filters]))
    return Results(chosen.runs(), chosen.output_dir)


def as_items(selection: Iterable[Choice]) -> Iterator[str | Path]:
    """Yields the selection as the command line would spell it: as folders, and as `KEY=VALUE,VALUE`."""
    for choice in selection:
        if isinstance(choice, Results):
            yield f"output_dir={choice.output_dir}"
            yield from (run.folder for run in choice.stored)
        elif isinstance(choice, Mapping):
            for key, value in choice.items():
                yield from _filters(key, value)
        elif isinstance(choice, str | Path):
            yield choice
        else:
            yield from choice


def _filters(key: str, value: Any) -> Iterator[str]:
    """Yields one filter for the key, or if its values are mappings, one for each of their keys."""
    values = value if isinstance(value, list | tuple | range) else [value]
    spelled = [flatten({key: alternative}) for alternative in values]
    if spelled:
        for name in spelled[0]:
            yield f"{name}={','.join(alternative[name] for alternative in spelled)}"
