"""Names what became of an attempt. The page filters instances by these outcomes."""

from collections.abc import Iterator

from ...records import Result
from ...records.cascade import step_name
from ...store.stored import StoredRun


def outcomes_of(run: StoredRun, row: Result) -> Iterator[str]:
    """Yields all the outcomes of an attempt, such as `wrong` and `lost by merge`."""
    if row.status == "error":
        yield "error"
        return
    if row.score is not None:
        yield _grade(row)
    if row.failure:
        yield "no usable answer"
        yield f"failure: {row.failure}"
    if row.unsure and row.overruled is None:
        yield "unsure grade"
    if row.overruled:
        yield "overruled by the judge"
    if row.saw_part:
        yield "saw part of the files"
    yield from outcomes_of_stages(run, row)


def outcomes_of_stages(run: StoredRun, row: Result) -> Iterator[str]:
    """Yields the step of a cascade that gave the answer, and each later stage that won or lost it."""
    if run.spec.is_fitted_cascade and "step" in row.metrics:
        yield f"{_grade(row)} at {step_name(int(row.metrics['step']))}"
    for kind, gain in row.gains.items():
        if gain > 0:
            yield f"won by {kind}"
        elif gain < 0:
            yield f"lost by {kind}"


def _grade(row: Result) -> str:
    if row.score is None:
        return "answered"
    return "right" if row.score >= 1 else "wrong"
