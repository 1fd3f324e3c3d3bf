"""results.jsonl: one row for each finished instance, appended at once. The last row of an id counts."""

from pathlib import Path
from typing import Any

from ..storage import RecordReader, append_record
from .layout import RESULTS_FILE

Row = dict[str, Any]  # docs/formats.md lists the keys


def cluster_of(row: Row) -> str:
    """As `Instance.cluster`."""
    return str(row["group"] or row["id"])


class Journal:
    """Keeps the rows in memory without their steps, which are most of their size."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / RESULTS_FILE
        self.rows: dict[str, Row] = {}
        for row in RecordReader(self.path):
            self._keep(row)

    def is_scored(self, instance_id: str) -> bool:
        return instance_id in self.rows and self.rows[instance_id]["status"] == "ok"

    def append(self, row: Row) -> None:
        append_record(self.path, row)
        self._keep(row)

    def _keep(self, row: Row) -> None:
        self.rows[row["id"]] = {key: value for key, value in row.items() if key not in ("steps", "question", "program")}
