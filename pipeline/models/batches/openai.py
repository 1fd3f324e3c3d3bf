"""OpenAI's batch API, for chat completions and for Responses."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from ..addresses import API_PATHS, base_address
from ..protocols.forms import Json
from ..settings import ModelSettings
from .service import Answer, BatchService, NotFound, Sighting, Status

_ENDED = ("completed", "failed", "expired", "cancelled")
_NEVER_RUN = ("batch_expired", "batch_cancelled")  # codes of a line's error


class OpenAIBatches(BatchService):
    """Uploads the requests as a file, and reads the replies and the errors from two more."""

    most_requests = 50_000
    most_bytes = 200_000_000
    page_parameter = "after"

    @classmethod
    def item(cls, settings: ModelSettings, call: str, payload: Json) -> Json:
        return {"custom_id": call, "method": "POST", "url": _endpoint(settings), "body": payload}

    @property
    def url(self) -> str:
        return f"{base_address(self.settings.base_url, self.settings.api)}/batches"

    @property
    def _files_url(self) -> str:
        return f"{base_address(self.settings.base_url, self.settings.api)}/files"

    def upload(self, name: str, requests: Sequence[bytes]) -> str:
        file = (_file_name(name), b"\n".join([*requests, b""]), "application/jsonl")
        return str(self._json("POST", self._files_url, data={"purpose": "batch"}, files={"file": file})["id"])

    def create(self, name: str, requests: Sequence[bytes], upload: str | None) -> str:
        batch = {
            "input_file_id": upload,
            "endpoint": _endpoint(self.settings),
            "completion_window": "24h",
            "metadata": {"thinkrun": name},
        }
        return str(self._json("POST", self.url, json=batch)["id"])

    def find(self, calls: Collection[str], upload: str | None) -> Sighting:
        for batch in self._listed():
            if batch["input_file_id"] == upload:
                return Sighting(batch["id"])
        return Sighting()

    def status(self, batch_id: str) -> Status:
        batch = self._json("GET", f"{self.url}/{batch_id}")
        counts = batch.get("request_counts") or {}
        result_files = [batch.get("output_file_id"), batch.get("error_file_id")]
        errors = (batch.get("errors") or {}).get("data") or ()
        return Status(
            state=batch["status"],
            has_ended=batch["status"] in _ENDED,
            is_cancelled=batch["status"] in ("cancelling", "cancelled"),
            succeeded=counts.get("completed") or 0,
            failed=counts.get("failed") or 0,
            result_files=[file for file in result_files if file],
            errors=errors if batch["status"] == "failed" else (),
        )

    def answers(self, batch_id: str, status: Status) -> Iterator[Answer]:
        for file in status.result_files:
            for line in self._lines(f"{self._files_url}/{file}/content"):
                match line:
                    # ogx sends the body as a text.
                    case {"custom_id": call, "response": {"status_code": code, "body": str(content)}}:
                        yield Answer(call, code, content)
                    case {"custom_id": call, "response": {"status_code": code, "body": body}}:
                        yield Answer(call, code, json.dumps(body))
                    case {"custom_id": call, "error": dict(error)} if error.get("code") not in _NEVER_RUN:
                        # Like an error inside a live 200, it is known by its name.
                        yield Answer(call, 200, json.dumps({"error": error}))

    def delete(self, name: str, batch_id: str | None, files: Sequence[str]) -> None:
        for file in dict.fromkeys([*files, *self._uploads_named(name)]):
            with suppress(NotFound):
                self._json("DELETE", f"{self._files_url}/{file}")

    def _uploads_named(self, name: str) -> list[str]:
        """Returns the ids of a batch's uploads. One that was cut off may have arrived, though its id never did."""
        with suppress(NotFound):
            files = self._json("GET", self._files_url, params={"purpose": "batch"})["data"]
            return [file["id"] for file in files if file.get("filename") == _file_name(name)]
        return []


def _endpoint(settings: ModelSettings) -> str:
    return f"/v1{API_PATHS[settings.api]}"


def _file_name(name: str) -> str:
    return f"thinkrun-{name}.jsonl"
