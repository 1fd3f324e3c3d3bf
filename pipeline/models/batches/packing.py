"""Making new batches of requests: as many as the cap has room for, split at the provider's limits."""

import math
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...storage import digest
from ..ledger import Ledger, Line
from ..loading import check_can_call
from ..settings import ModelSettings
from .batch import Batch
from .deferral import Miss
from .providers import SERVICES
from .record import BatchRecord, Payer, StoredRequest

_NAME_LENGTH = 12
_BYTES_AROUND_REQUESTS = 1_000


@dataclass(frozen=True)
class PricedRequest:
    """A request that is ready for a batch. `ledger` books at the batch price, and `worst_case` is not yet in it."""

    key: str
    miss: Miss
    ledger: Ledger
    worst_case: Line

    @classmethod
    def of(cls, key: str, miss: Miss) -> "PricedRequest":
        ledger = miss.ledger.for_batches()
        return cls(key, miss, ledger, ledger.worst_case(miss.body))

    @property
    def dollars(self) -> float:
        return self.worst_case["dollars"] or 0.0


def service_key(settings: ModelSettings) -> str:
    """Returns a key that is equal for models whose requests can share a batch."""
    # A later command finds a stored batch by its model's identity, so a batch must have only one.
    model = [settings.name, settings.id, settings.revision]
    return digest([*model, settings.api, settings.base_url, settings.api_key_env, settings.headers])


def within(room: float, requests: Sequence[PricedRequest]) -> list[PricedRequest]:
    """Returns the first requests whose worst cases come to no more than `room`, and any that cost nothing."""
    chosen = []
    total = 0.0
    for request in requests:
        total += request.dollars
        if total <= room or not request.dollars:
            chosen.append(request)
    return chosen


def enough_for(limit: float, room: float, requests: Sequence[PricedRequest]) -> int:
    """Returns a cap that would have room for all the requests, where `limit` has only `room`."""
    return math.ceil(limit - room + sum(request.dollars for request in requests))


def new_batches(requests: Sequence[PricedRequest], round_number: int, output_dir: Path) -> Iterator[Batch]:
    """Stores batches of requests to one model, and reserves their worst cases. Their first poll sends them."""
    settings = requests[0].ledger.settings
    check_can_call(settings)
    for part, encoded in _split(requests, settings):
        batch = Batch(_record(part, round_number, output_dir), output_dir, settings, encoded)
        batch.lock()
        # The file comes first, so that a later command can release what a killed one had reserved.
        batch.record.save(output_dir)
        for request in part:
            request.ledger.hold(request.worst_case, batch.record.lock_name)
        yield batch


def _split(
    requests: Sequence[PricedRequest], settings: ModelSettings
) -> Iterator[tuple[list[PricedRequest], list[bytes]]]:
    """Yields the requests of each batch, and the same in encoded form."""
    service = SERVICES[settings.api]
    part: list[PricedRequest] = []
    encoded: list[bytes] = []
    size = _BYTES_AROUND_REQUESTS
    for request in requests:
        item = service.encoded(request.ledger.settings, request.worst_case["call"], request.miss.body)
        with_separator = len(item) + 1
        if part and (len(part) == service.most_requests or size + with_separator > service.most_bytes):
            yield part, encoded
            part = []
            encoded = []
            size = _BYTES_AROUND_REQUESTS
        part.append(request)
        encoded.append(item)
        size += with_separator
    yield part, encoded


def _record(requests: Sequence[PricedRequest], round_number: int, output_dir: Path) -> BatchRecord:
    places: dict[Ledger, int] = {}
    stored = []
    for request in requests:
        body = request.miss.body
        stored.append(
            StoredRequest(
                key=request.key,
                payer=places.setdefault(request.miss.ledger, len(places)),
                reserved=dict(request.worst_case),
                max_tokens=body["max_tokens"],
                has_tools="tools" in body,
                messages=len(body["messages"]),
            )
        )
    payers = [
        Payer(folder=str(ledger.folder.relative_to(output_dir)), stage=ledger.stage, model=ledger.settings)
        for ledger in places
    ]
    return BatchRecord(
        name=uuid.uuid4().hex[:_NAME_LENGTH],
        identity=digest(payers[0].model.identity()),
        round=round_number,
        payers=payers,
        requests=stored,
    )
