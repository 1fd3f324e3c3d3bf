"""results.jsonl: one line for each finished instance, appended at once. The last line of an id counts."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ..errors import damaged
from ..records import Result
from ..storage import RecordReader, append_record
from . import migrate
from .layout import RESULTS_FILE

_WITHOUT_TEXTS: dict[str, Any] = {"steps": [], "question": "", "files": [], "program": None}
_WRITTEN_ONLY_IF_SET = ("error", "unsure", "judgement", "chosen", "files", "saw_part")
_REQUIRED_IN_A_STEP = {
    "call": {"stage", "messages", "reply", "thinking", "truncated", "cached", "input_tokens", "output_tokens"},
    "program": {"code", "output", "value", "failure", "error"},
}
# All results share this, since a set of its own would double the size of each.
_ALL_FIELDS = set(Result.model_fields)


class Journal:
    """The latest result of each instance of a run. They are kept without their texts, which are most of their size."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / RESULTS_FILE
        self.results: dict[str, Result] = {}
        for result in read_results(folder):
            self._keep(result)

    def is_scored(self, instance_id: str) -> bool:
        return instance_id in self.results and self.results[instance_id].status == "ok"

    def is_settled(self, instance_id: str, command_began: float) -> bool:
        """Whether this command has no more to do for the instance.

        Each command tries a provisional score again once, since the server may have been put right.
        """
        if not self.is_scored(instance_id):
            return False
        result = self.results[instance_id]
        return not result.provisional or result.started >= command_began

    @property
    def extent(self) -> int:
        """The `limit` that covers every score, except those that `ids` picked from further on."""
        scored = [result for result in self.results.values() if result.status == "ok"]
        extent = max((result.position + 1 for result in scored if not result.chosen), default=0)
        positions = {result.position for result in scored}
        while extent in positions:
            extent += 1
        return extent

    def covering(self, count: int, ids: Collection[str] | None) -> list[Result]:
        """Returns the results of `ids`, or with None those of the first `count` instances, in the run's order."""
        if ids:
            wanted = set(ids)
            results = [result for result in self.results.values() if result.id in wanted]
        else:
            results = [result for result in self.results.values() if result.position < count]
        return sorted(results, key=lambda result: result.position)

    def append(self, result: Result) -> None:
        unset = {name for name in _WRITTEN_ONLY_IF_SET if not getattr(result, name)}
        if result.overruled is None:
            unset.add("overruled")
        append_record(self._path, result.model_dump(exclude=unset))
        self._keep(result)

    def _keep(self, result: Result) -> None:
        fields = vars(result) | _WITHOUT_TEXTS
        fields["question_key"] = migrate.question_key(result)
        fields["programs_run"] = sum(step["kind"] == "program" for step in result.steps)
        self.results[result.id] = Result.model_construct(_ALL_FIELDS, **fields)


def read_results(folder: Path) -> Iterator[Result]:
    """Yields every line of a run's journal with its texts, even a line that a later one has replaced."""
    reader = RecordReader(folder / RESULTS_FILE)
    for line in reader:
        try:
            result = Result.model_validate(line)
            _check_nothing_is_missing(result)
        except ValueError as error:
            remedy = "Put the line back as it was, or delete it: the run's command then makes it again from the cache"
            raise damaged(reader.place, error, remedy) from error
        yield result


def _check_nothing_is_missing(result: Result) -> None:
    """Raises ValueError if a key that has a default is absent, although the line's other keys call for it."""
    if result.status == "ok" and result.score is None and (result.gold or "score" not in result.model_fields_set):
        raise ValueError("it has no score")
    if result.calls and not result.stages:
        raise ValueError("it has calls, but no stages")
    if "answer" not in result.model_fields_set:
        raise ValueError("it has no answer")
    for step in result.steps:
        required = _REQUIRED_IN_A_STEP.get(step.get("kind", ""), {"kind"})
        if missing := required - step.keys():
            raise ValueError(f"a step has no {min(missing)}")
