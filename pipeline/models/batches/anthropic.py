"""Anthropic's Message Batches."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from ..protocols.forms import Json
from ..settings import ModelSettings
from .service import Answer, BatchService, NotFound, Sighting, Status

# The status that a live call would have had. Any other error counts as the server's own.
_STATUS_OF_ERROR = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class AnthropicBatches(BatchService):
    """Sends the requests in the call that starts the batch, and reads all results from one place."""

    most_requests = 100_000
    most_bytes = 256_000_000
    page_parameter = "after_id"

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._ruled_out: set[str] = set()

    @classmethod
    def item(cls, settings: ModelSettings, call: str, payload: Json) -> Json:
        return {"custom_id": call, "params": payload}

    @property
    def url(self) -> str:
        return f"{self.settings.url}/batches"

    def create(self, name: str, requests: Sequence[bytes], upload: str | None) -> str:
        content = b'{"requests":[' + b",".join(requests) + b"]}"
        return str(self._json("POST", self.url, content=content, headers={"content-type": "application/json"})["id"])

    def find(self, calls: Collection[str], upload: str | None) -> Sighting:
        """Goes by the ids in the results, since a batch has no label. Until it ends, only its size is known."""
        candidates = []
        for batch in self._listed():
            if sum(batch["request_counts"].values()) != len(calls) or batch["id"] in self._ruled_out:
                continue
            if batch["processing_status"] != "ended":
                candidates.append(batch["id"])
            elif self._first_call(batch["id"]) in calls:
                return Sighting(batch["id"])
            else:
                self._ruled_out.add(batch["id"])
        return Sighting(candidates=candidates)

    def _first_call(self, batch_id: str) -> str | None:
        with suppress(NotFound):
            for line in self._lines(f"{self.url}/{batch_id}/results"):
                return line.get("custom_id")
        return None

    def status(self, batch_id: str) -> Status:
        batch = self._json("GET", f"{self.url}/{batch_id}")
        counts = batch["request_counts"]
        state = batch["processing_status"]
        # Only the counts tell how it ended.
        for early_ending in ("expired", "canceled"):
            if state == "ended" and counts.get(early_ending):
                state = early_ending
        return Status(
            state=state,
            has_ended=batch["processing_status"] == "ended",
            is_cancelled=bool(batch.get("cancel_initiated_at") or counts.get("canceled")),
            succeeded=counts["succeeded"],
            failed=counts["errored"],
        )

    def answers(self, batch_id: str, status: Status) -> Iterator[Answer]:
        # Not from `results_url`, which could send the key to another host.
        for line in self._lines(f"{self.url}/{batch_id}/results"):
            match line:
                case {"custom_id": call, "result": {"type": "succeeded", "message": message}}:
                    yield Answer(call, 200, json.dumps(message))
                # ogx leaves out the outer `error`.
                case {"custom_id": call, "result": {"error": {"error": dict(error)} | dict(error)}}:
                    yield Answer(call, _STATUS_OF_ERROR.get(str(error.get("type")), 500), json.dumps({"error": error}))

    def delete(self, name: str, batch_id: str | None, files: Sequence[str]) -> None:
        if batch_id:
            with suppress(NotFound):
                self._json("DELETE", f"{self.url}/{batch_id}")
