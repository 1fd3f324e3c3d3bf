"""What the batch APIs of all providers have in common."""

import json
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import httpx

from ...errors import Halt, SetupError
from ..completion import Body, TransientError
from ..endpoint import CONNECT_SECONDS, request_headers, retry_after_seconds
from ..faults import Fault, as_object, quoted
from ..protocols import ADAPTERS
from ..protocols.forms import Json
from ..settings import ModelSettings

_NOT_THERE = (404, 405, 410, 501)
_PAGE_SIZE = 100


class NotFound(SetupError):
    """The provider has no such batch or file, or no batch API at all."""


@dataclass(frozen=True)
class Status:
    """What a provider says of a batch.

    Attributes:
        state: The provider's own word for it, such as `in_progress`.
        succeeded: How many requests have a reply, and so are billed.
        failed: How many have an error.
        result_files: The ids of the files that hold the results, where the provider makes such.
        errors: Why the batch was refused as a whole. One that has a `line` is about that request, counted from 1.
    """

    state: str
    has_ended: bool
    is_cancelled: bool
    succeeded: int
    failed: int
    result_files: Sequence[str] = ()
    errors: Sequence[Json] = ()


class Answer(NamedTuple):
    """The response to one request of a batch, as a live call would have had it."""

    call: str
    status: int
    content: str


class Sighting(NamedTuple):
    """The result of looking for a batch whose id was lost: its `id`, or else the ids of any that may prove to be it."""

    id: str | None = None
    candidates: Sequence[str] = ()


class BatchService(ABC):
    """One provider's batch API.

    Its methods raise TransientError for a failure that is worth another attempt, and Halt for any other.

    Attributes:
        most_requests: The most requests that one batch may have.
        most_bytes: The most bytes that they may come to.
        page_parameter: The name under which a listing takes the last id of the page before.
    """

    most_requests: ClassVar[int]
    most_bytes: ClassVar[int]
    page_parameter: ClassVar[str]

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.secrets = settings.secrets()
        self._headers = request_headers(settings)
        # An upload is no JSON.
        del self._headers["content-type"]
        self._tls = httpx.create_ssl_context()

    @classmethod
    def encoded(cls, settings: ModelSettings, call: str, body: Body) -> bytes:
        """Returns a request as it stands in a batch, under the id `call`."""
        payload = ADAPTERS[settings.api].request(settings.model_copy(update={"stream": False}), body)
        return json.dumps(cls.item(settings, call, payload)).encode()

    @classmethod
    @abstractmethod
    def item(cls, settings: ModelSettings, call: str, payload: Json) -> Json:
        """Returns what a live call would send, wrapped for a batch."""

    @property
    @abstractmethod
    def url(self) -> str:
        """The address under which the batches are."""

    def upload(self, name: str, requests: Sequence[bytes]) -> str | None:
        """Uploads the requests and returns the file's id, if this provider takes them as a file."""
        return None

    @abstractmethod
    def create(self, name: str, requests: Sequence[bytes], upload: str | None) -> str:
        """Starts a batch, and returns its id."""

    @abstractmethod
    def find(self, calls: Collection[str], upload: str | None) -> Sighting:
        """Looks for a batch that may have been started with these requests."""

    @abstractmethod
    def status(self, batch_id: str) -> Status:
        """Asks how far a batch is."""

    @abstractmethod
    def answers(self, batch_id: str, status: Status) -> Iterator[Answer]:
        """Yields the results of a batch that has ended, except for the requests that were never run."""

    @abstractmethod
    def delete(self, name: str, batch_id: str | None, files: Sequence[str]) -> None:
        """Removes a batch's prompts and replies from the provider. What is gone already is passed over."""

    def cancel(self, batch_id: str) -> None:
        self._json("POST", f"{self.url}/{batch_id}/cancel")

    def exists(self) -> bool:
        """Asks whether the server has this API at all."""
        try:
            return "data" in self._json("GET", self.url, params={"limit": 1})
        except NotFound:
            return False

    def _listed(self) -> Iterator[Json]:
        """Yields all the batches of the account."""
        query: Json = {"limit": _PAGE_SIZE}
        while True:
            page = self._json("GET", self.url, params=query)
            yield from page["data"]
            if not (page.get("has_more") and page["data"]):
                return
            query[self.page_parameter] = page["data"][-1]["id"]

    def _json(self, method: str, url: str, **options: Any) -> Json:
        with self._response(method, url, **options) as response:
            response.read()
        return as_object(response.text)

    def _lines(self, url: str) -> Iterator[Json]:
        """Downloads a JSON Lines file, and yields its objects. It may be too large for memory."""
        with tempfile.TemporaryFile() as file:
            with self._response("GET", url) as response:
                file.writelines(response.iter_bytes())
            file.seek(0)
            for line in file:
                if result := as_object(line.decode(errors="replace")):
                    yield result

    @contextmanager
    def _response(self, method: str, url: str, **options: Any) -> Iterator[httpx.Response]:
        timeout = httpx.Timeout(self.settings.timeout, connect=CONNECT_SECONDS)
        try:
            with (
                httpx.Client(headers=self._headers, timeout=timeout, verify=self._tls) as client,
                client.stream(method, url, **options) as response,
            ):
                if not response.is_success:
                    response.read()
                    raise self._error(response)
                yield response
        except httpx.HTTPError as error:
            cause = quoted(str(error), self.secrets)
            message = f"Cannot reach {self.settings.base_url} ({cause})."
            is_unreachable = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise TransientError(message, "unreachable" if is_unreachable else None) from error

    def _error(self, response: httpx.Response) -> Exception:
        status = response.status_code
        if status in _NOT_THERE:
            return NotFound(f"{self.settings.label} answered {status}: {quoted(response.text, self.secrets)}")
        wait = retry_after_seconds(response)
        error = Fault(self.settings, self.secrets, {"max_tokens": 0}, status, response.text, wait, False).exception()
        return error if isinstance(error, Halt | TransientError) else Halt(str(error))
