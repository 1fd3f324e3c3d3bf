"""The life of one batch: uploaded, started, polled, collected and deleted. Any process can go on from any step."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from ...errors import Halt
from ...notices import note, warn
from ...storage import try_lock
from ..bills import FREE, UNKNOWN, Bill
from ..completion import TransientError
from ..faults import MALFORMED
from ..loading import check_can_call
from ..settings import ModelSettings
from .collecting import Collector, Outcome
from .providers import SERVICES
from .record import BatchRecord, read_record
from .search import Search
from .service import BatchService, NotFound, Status

FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60.0
_PAUSE_GROWTH = 1.5


@dataclass(frozen=True)
class Ending:
    """How a batch ended. Both attributes are empty if it was never started, or if another process collected it."""

    status: Status | None = None
    outcomes: dict[str, Outcome] = field(default_factory=dict)


class Batch:
    """A batch, as one process sees it. Only the process that holds its lock may move it on.

    Args:
        settings: How its provider is reached.
        requests: The encoded requests, which only the process that made the batch has.

    Attributes:
        state: A few words on how far it is, which are the provider's once it has started.
        status: What the provider last said of it.
        was_seen_running: Whether this process has known it before it ended.
        search: How far the search for its id is, if that was lost.
        next_poll: When it is next to be polled, by `time.monotonic`. The pauses grow.
    """

    def __init__(
        self, record: BatchRecord, output_dir: Path, settings: ModelSettings, requests: Sequence[bytes] = ()
    ) -> None:
        self.record = record
        self.settings = settings
        self.state = "unknown" if record.is_sent else "not sent"
        self.status: Status | None = None
        self.was_seen_running = bool(requests)
        self.search = Search()
        self.next_poll = -math.inf
        self._output_dir = output_dir
        self._requests = requests
        self._lock: IO[bytes] | None = None
        self._pause = FIRST_PAUSE_SECONDS
        self._failing_since = math.inf

    def __str__(self) -> str:
        """Returns a line such as "gpt-6-luna, round 2, batch batch_abc: in_progress, 40/100 answered"."""
        record = self.record
        status = self.status
        size = len(record.requests)
        parts = [self.state, f"{status.succeeded:,}/{size:,} answered" if status else f"{size:,} requests"]
        if status and status.failed:
            parts.append(f"{status.failed:,} failed")
        return f"{record.model.label}, round {record.round}, batch {record.title}: {', '.join(parts)}"

    def lock(self) -> bool:
        """Takes charge of it, unless another process has."""
        if self._lock is None:
            self._lock_path.parent.mkdir(parents=True, exist_ok=True)
            file = self._lock_path.open("ab")
            if try_lock(file):
                self._lock = file
            else:
                file.close()
        return self._lock is not None

    def poll(self) -> Ending | None:
        """Moves it on as far as it can go now, and returns its ending once it has one.

        Raises:
            Halt: The provider refuses, or has been out of reach for `model.patience`.
        """
        retry_after = 0.0
        try:
            return self._advance()
        except TransientError as error:
            retry_after = error.retry_after
            self._keep_trying(error)
        except MALFORMED as error:
            self._keep_trying(TransientError(f"Its response is not one of a batch API ({error!r})."))
        finally:
            self.next_poll = time.monotonic() + min(max(self._pause, retry_after), LONGEST_PAUSE_SECONDS)
            self._pause = min(_PAUSE_GROWTH * self._pause, LONGEST_PAUSE_SECONDS)
        return None

    def cancel(self) -> None:
        """Asks the provider to stop it. Any process may, and `poll` then collects what was finished."""
        if self.record.id:
            self._service.cancel(self.record.id)

    def give_up(self) -> None:
        """Ends a batch that the provider no longer has. Its worst case stands in the ledgers."""
        self._close_unanswered(UNKNOWN)
        self.state = "given up, with its worst case counted as paid"

    def leave(self) -> None:
        """Leaves it to a later command. If the provider has not been asked to start it, it is withdrawn instead."""
        if self._lock and not (self.record.is_sent or self.record.is_collected):
            self._close_unanswered(FREE)
        self._unlock()

    @property
    def _lock_path(self) -> Path:
        return self._output_dir / "locks" / self.record.lock_name

    @cached_property
    def _service(self) -> BatchService:
        check_can_call(self.settings)
        return SERVICES[self.settings.api](self.settings)

    def _advance(self) -> Ending | None:
        if self._lock is None:
            is_ours = self.lock()
            # Its last keeper may have moved it on, or finished it.
            record = read_record(self._output_dir, self.record.name)
            if record is None:
                self._remove()
                self.state = "collected by another command"
                return Ending()
            self.record = record
            if not is_ours:
                self._watch()
                return None
        if self.record.is_collected:
            self._clean_up()
            self.state = "collected"
            return Ending()
        if self.record.is_sent and not self.record.id:
            self._look_for_id()
        if not self.record.is_sent:
            if not self._requests:
                self._close_unanswered(FREE)
                return Ending()
            self._submit()
        return self._follow(self.record.id) if self.record.id else None

    def _submit(self) -> None:
        name = self.record.name
        upload = self.record.upload or self._service.upload(name, self._requests)
        self._save(upload=upload, is_sent=True)
        self.state = "being sent"
        try:
            batch_id = self._service.create(name, self._requests, upload)
        except (Halt, TransientError) as error:
            # Only a plain refusal, or the lack of a connection, shows that nothing was started.
            if isinstance(error, Halt) or error.cause in ("limit", "unreachable"):
                self._save(is_sent=False)
            raise
        self._save(id=batch_id)
        self._requests = ()

    def _look_for_id(self) -> None:
        """Finds out whether the provider has started it, where the answer to that was lost."""
        self.state = "being looked for"
        sighting = self._service.find({request.call for request in self.record.requests}, self.record.upload)
        self.search.narrow(sighting.candidates)
        if sighting.id:
            self._save(id=sighting.id)
        elif self.search.has_failed:
            self.search = Search()
            self._save(is_sent=False)
            self.state = "not sent"
        elif self.search.candidates:
            self._failing_since = math.inf

    def _ask_status(self, batch_id: str) -> Status:
        self.status = self._service.status(batch_id)
        self.state = self.status.state
        return self.status

    def _watch(self) -> None:
        """Learns its state while another process is in charge, which also deals with any fault."""
        self.state = "with another command"
        if self.record.id:
            with suppress(Halt, TransientError):
                self._ask_status(self.record.id)

    def _follow(self, batch_id: str) -> Ending | None:
        """Asks how far it is, and collects it if it has ended."""
        try:
            status = self._ask_status(batch_id)
            if not status.has_ended:
                self.was_seen_running = True
                self._failing_since = math.inf
                return None
            collector = Collector(self.record, self._output_dir, self._service.secrets)
            collector.collect(self._service.answers(batch_id, status), status)
        except NotFound as error:
            raise NotFound(
                f"The provider no longer has batch {batch_id}, or it was sent with another account's key. Use that "
                f"key, or give the batch up with `thinkrun batches --cancel {batch_id}`. {error}"
            ) from error
        self._save(is_collected=True, result_files=list(status.result_files))
        self._clean_up()
        return Ending(status, collector.outcomes)

    def _keep_trying(self, error: TransientError) -> None:
        now = time.monotonic()
        patience = self.settings.patience
        is_first_contact = self.record.round == 1 and not (self.record.upload or self.record.is_sent)
        if error.cause == "unreachable" and is_first_contact:
            raise Halt(f"{error} Check model.base_url, and that the server is up.") from error
        if self._failing_since == math.inf:
            note(f"{self.settings.label}: waiting for its batch API to come back. {error}")
        self._failing_since = min(self._failing_since, now)
        if now > self._failing_since + patience:
            raise Halt(f"The batch API has failed for model.patience={patience:g} seconds. {error}") from error

    def _close_unanswered(self, bill: Bill) -> None:
        Collector(self.record, self._output_dir, []).close(Halt("The batch has no results."), bill)
        self._save(is_collected=True)
        self._clean_up()

    def _clean_up(self) -> None:
        """Deletes what the provider holds, and then its own file. If the provider is away, a later command does."""
        record = self.record
        files = [record.upload, *record.result_files] if record.upload else record.result_files
        try:
            self._service.delete(record.name, record.id, files)
        except (TransientError, Halt, *MALFORMED) as error:
            has_left_something = bool(record.id or record.upload)
            if has_left_something and isinstance(error, TransientError):
                warn(f"The files of batch {record.title} are left for `thinkrun batches` to delete. {error}")
                self._unlock()
                return
            if has_left_something:
                warn(f"Delete the files of batch {record.title} in the provider's console. {error}")
        self._remove()

    def _remove(self) -> None:
        self.record.remove(self._output_dir)
        with suppress(FileNotFoundError):
            self._lock_path.unlink()
        self._unlock()

    def _unlock(self) -> None:
        if self._lock:
            self._lock.close()
        self._lock = None

    def _save(self, **changes: Any) -> None:
        self.record = self.record.model_copy(update=changes)
        self.record.save(self._output_dir)
