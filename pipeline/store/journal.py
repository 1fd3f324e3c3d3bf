"""results.jsonl: one line for each finished instance, appended at once. The last line of an id counts."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ..errors import damaged
from ..records import Result
from ..storage import RecordReader, append_record, digest
from .layout import RESULTS_FILE

_BULK: dict[str, Any] = {"steps": [], "question": "", "program": None}
_OF_A_STEP = {
    "call": {"stage", "messages", "reply", "thinking", "truncated", "cached", "input_tokens", "output_tokens"},
    "program": {"code", "output", "value", "failure", "error"},
}
_FIELDS = set(Result.model_fields)  # one for all results, since a set of its own would double the size of each


def whole_results(folder: Path) -> Iterator[Result]:
    """Every line, replaced ones too."""
    reader = RecordReader(folder / RESULTS_FILE)
    for line in reader:
        try:
            result = Result.model_validate(line)
            _check(result)
        except ValueError as error:
            remedy = "Put the line back as it was, or delete it: the run's command then makes it again from the cache"
            raise damaged(reader.place, error, remedy) from error
        yield result


def _check(result: Result) -> None:
    """For keys that a line may lack only where its other keys say so."""
    if result.status == "ok" and result.score is None:
        raise ValueError("it has no score")
    if result.calls and not result.stages:
        raise ValueError("it has calls, but no stages")
    if "answer" not in result.model_fields_set:
        raise ValueError("it has no answer")
    for step in result.steps:
        if missing := _OF_A_STEP.get(step.get("kind", ""), {"kind"}) - step.keys():
            raise ValueError(f"a step has no {min(missing)}")


def _question_key(result: Result) -> str:
    """For a line of release 0.1, which has none. It kept no image, and a world's text only if a model saw it."""
    with_image = any("[image]" in message["content"] for step in result.steps for message in step.get("messages", ()))
    return digest(result.question)[:16] if result.question and not with_image else f"id {result.id}"


class Journal:
    """Keeps the results in memory without their texts, which are most of their size."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / RESULTS_FILE
        self.results: dict[str, Result] = {}
        for result in whole_results(folder):
            self._keep(result)

    def is_scored(self, instance_id: str) -> bool:
        return instance_id in self.results and self.results[instance_id].status == "ok"

    def is_settled(self, instance_id: str, since: float) -> bool:
        """A provisional score is tried again once by each command, since the server may have been put right."""
        result = self.results.get(instance_id)
        return bool(result and result.status == "ok" and not (result.provisional and result.started < since))

    @property
    def extent(self) -> int:
        """The `limit` that covers every score, but for those that `ids` picked from further on."""
        chosen = {result.position: result.chosen for result in self.results.values() if result.status == "ok"}
        extent = max((position + 1 for position in chosen if not chosen[position]), default=0)
        while extent in chosen:
            extent += 1
        return extent

    def covering(self, count: int, ids: Collection[str] | None) -> list[Result]:
        """The results of `ids`, or with None of the first `count` instances, in order."""
        wanted = set(ids or ())
        found = (one for one in self.results.values() if (one.id in wanted if wanted else one.position < count))
        return sorted(found, key=lambda result: result.position)

    def append(self, result: Result) -> None:
        unset = {name for name in ("error", "unsure", "judgement", "chosen") if not getattr(result, name)}
        unset |= {"overruled"} if result.overruled is None else set()
        append_record(self._path, result.model_dump(exclude=unset))
        self._keep(result)

    def _keep(self, result: Result) -> None:
        derived = {
            "question_key": result.question_key or _question_key(result),
            "programs_run": sum(step["kind"] == "program" for step in result.steps),
        }
        self.results[result.id] = Result.model_construct(_FIELDS, **vars(result) | _BULK | derived)
