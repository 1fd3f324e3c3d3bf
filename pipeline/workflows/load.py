"""Reading stored runs."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..reports.results import Results
from ..store.selection import Selection
from ..text import flatten

Choice = str | Path | Results | Mapping[str, Any] | Iterable[str | Path]


def load(*selection: Choice, **filters: Any) -> Results:
    """Read stored runs, as in `load("outputs")` or `load(strategy=["cot", "pot"], seed=0)`.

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
    for choice in selection:
        if isinstance(choice, Results):
            yield f"output_dir={choice.output_dir}"
            yield from (run.folder for run in choice.stored)
        elif isinstance(choice, Mapping):
            for key, value in choice.items():
                values = value if isinstance(value, list | tuple | range) else [value]
                spelled = [flatten({key: one}) for one in values]
                yield from (f"{name}={','.join(one[name] for one in spelled)}" for name in next(iter(spelled), ()))
        else:
            yield from [choice] if isinstance(choice, str | Path) else choice
