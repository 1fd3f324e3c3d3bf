"""results.jsonl: one row for each finished instance, appended at once. The last row of an id counts."""

from pathlib import Path
from typing import Any

from ..storage import RecordReader, append_record, digest
from .layout import RESULTS_FILE

Row = dict[str, Any]  # docs/formats.md lists the keys


def _question_key(row: Row) -> str:
    """For a row of release 0.1, which has none. It kept no image, and a world's text only if a model saw it."""
    with_image = any("[image]" in message["content"] for step in row["steps"] for message in step.get("messages", ()))
    return digest(row["question"])[:16] if row["question"] and not with_image else f"id {row['id']}"


class Journal:
    """Keeps the rows in memory without their steps, which are most of their size."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / RESULTS_FILE
        self.rows: dict[str, Row] = {}
        for row in RecordReader(self.path):
            self._keep(row)

    def is_scored(self, instance_id: str) -> bool:
        return instance_id in self.rows and self.rows[instance_id]["status"] == "ok"

    def is_settled(self, instance_id: str, since: float) -> bool:
        """A provisional score is tried again once by each command, since the server may have been put right."""
        row = self.rows.get(instance_id, {})
        return self.is_scored(instance_id) and not (row.get("provisional") and row["started"] < since)

    @property
    def extent(self) -> int:
        """The `limit` that would cover every scored row."""
        return max((row["position"] + 1 for row in self.rows.values() if row["status"] == "ok"), default=0)

    def first(self, count: int) -> list[Row]:
        """The rows of the first `count` instances, in order."""
        return sorted((row for row in self.rows.values() if row["position"] < count), key=lambda row: row["position"])

    def append(self, row: Row) -> None:
        append_record(self.path, row)
        self._keep(row)

    def _keep(self, row: Row) -> None:
        kept = {key: value for key, value in row.items() if key not in ("steps", "question", "program")}
        self.rows[row["id"]] = kept | {"question_key": row.get("question_key") or _question_key(row)}
