"""The batches that one command knows of, and what their endings mean for each request."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ...errors import Halt, InputError, ProviderError, Unfinished
from ...notices import note
from ...storage import digest
from ..completion import TransientError
from ..ledger import Ledger
from ..retries import COSTLY_RETRIES, retries_of
from ..settings import ModelSettings
from .batch import Batch, Ending
from .collecting import Outcome
from .packing import service_key
from .record import BatchRecord, read_record, stored_names

_QUEUE_FULL = "token_limit_exceeded"  # OpenAI's limit on the tokens that an account has in batches


class Flight:
    """The batches in flight: this command's own, and those that other commands have stored.

    It polls a stored batch only if one of the command's runs pays for it, or needs one of its replies.

    Args:
        ledgers: Those of all the command's runs.

    Attributes:
        batch_of: By cache key, the batch that each request is in.
        outcomes: By cache key, the errors that stand for this command, and the replies that are never cached.
        followed: The batches that it polls, each with the `service_key` of its model.
        most_requests: By `service_key`, how many requests may be in flight, once the provider has refused more.
    """

    def __init__(self, output_dir: Path, ledgers: Sequence[Ledger]) -> None:
        self.batch_of: dict[str, Batch] = {}
        self.outcomes: dict[str, Outcome] = {}
        self.followed: dict[Batch, str] = {}
        self.most_requests: dict[str, int] = {}
        self._output_dir = output_dir
        self._ledgers = ledgers
        self._known_names: set[str] = set()
        self._failures: Counter[str] = Counter()

    def look_for_stored(self) -> None:
        """Takes note of the batches that other commands have stored since it last looked."""
        folders = {ledger.folder for ledger in self._ledgers}
        for name in sorted(set(stored_names(self._output_dir)) - self._known_names):
            self._known_names.add(name)
            record = read_record(self._output_dir, name)
            settings = self._own_settings_for(record) if record else None
            if record and settings:
                batch = Batch(record, self._output_dir, settings)
                self.add(batch)
                if record.folders(self._output_dir) & folders:
                    self.follow(batch)

    def add(self, batch: Batch) -> None:
        self._known_names.add(batch.record.name)
        if not batch.record.is_collected:
            self.batch_of.update(dict.fromkeys(batch.record.keys, batch))

    def follow(self, batch: Batch) -> None:
        if batch not in self.followed:
            self.followed[batch] = service_key(batch.settings)

    def requests_to(self, service: str) -> int:
        """Returns how many requests are in flight to the model with this `service_key`."""
        return sum(len(batch.record.requests) for batch, key in self.followed.items() if key == service)

    def poll(self, batch: Batch) -> bool:
        """Polls a batch, and returns whether this command is done with it."""
        try:
            ending = batch.poll()
        except Halt as error:
            batch.leave()
            self.refuse(batch.record.keys, error)
        else:
            if ending is None:
                return False
            self._note_ending(batch, ending)
        del self.followed[batch]
        for key in batch.record.keys:
            if self.batch_of.get(key) is batch:
                del self.batch_of[key]
        return True

    def refuse(self, keys: Iterable[str], error: Halt) -> None:
        """Makes this error stop any run that asks for one of these requests."""
        self.outcomes.update(dict.fromkeys(keys, error))

    def refuse_to_wait(self) -> None:
        """Stops any run that needs a reply from a batch that has not ended."""
        for batch in set(self.batch_of.values()):
            message = f"Some of these requests are in batch {batch.record.title}. Ask again once that has ended."
            self.refuse(batch.record.keys, Unfinished(message))

    def leave(self) -> None:
        """Leaves the batches that have not ended to a later command."""
        for batch in self.followed:
            batch.leave()
        if count := sum(not batch.record.is_collected for batch in self.followed):
            batches = "1 batch is" if count == 1 else f"{count} batches are"
            note(f"{batches} still in flight. The same command picks up, and `thinkrun batches --cancel` cancels.")
        self.followed = {}

    def _own_settings_for(self, record: BatchRecord) -> ModelSettings | None:
        """Returns this command's settings for the batch's model, if it has that model.

        The stored settings lack some headers. Nor should a file in a shared folder say where an API key is sent.
        """
        stored = record.model
        same_name = [ledger.settings for ledger in self._ledgers if ledger.settings.name == stored.name]
        for own in sorted(same_name, key=lambda own: own.api_key_env != stored.api_key_env):
            with suppress(InputError):
                if own.api == stored.api and digest(own.identity()) == record.identity:
                    return own
        return None

    def _note_ending(self, batch: Batch, ending: Ending) -> None:
        """Keeps the outcomes that stand. A request without one is asked for again, and so sent again."""
        status = ending.status
        if status is None:
            return
        if any(error.get("code") == _QUEUE_FULL for error in status.errors):
            self._send_fewer(batch)
            return
        cancelled = Unfinished(f"Batch {batch.record.id} was cancelled. What it had finished is kept.")
        for key, outcome in ending.outcomes.items():
            if isinstance(outcome, TransientError) and status.is_cancelled:
                outcome = cancelled
            if isinstance(outcome, TransientError):
                self._count_failure(key, outcome, batch.settings)
            # What stopped a batch before this command began, such as a lack of credit, may have been put right.
            elif batch.was_seen_running or not isinstance(outcome, Halt):
                self.outcomes[key] = outcome

    def _send_fewer(self, refused: Batch) -> None:
        """Halves the requests that a model may have in flight, or stops if not even one fits."""
        service = self.followed[refused]
        half = self.requests_to(service) // 2
        problem = f"The account has too many tokens in batches for {refused.settings.label} ({_QUEUE_FULL})"
        if half:
            self.most_requests[service] = half
            note(f"{problem}, so {half:,} requests go at a time.")
        elif refused.was_seen_running:
            self.refuse(refused.record.keys, Halt(f"{problem}. Wait for its other batches, or raise that limit."))

    def _count_failure(self, key: str, error: TransientError, settings: ModelSettings) -> None:
        self._failures[key] += 1
        retries = min(COSTLY_RETRIES, retries_of(settings)) if error.is_costly else retries_of(settings)
        if self._failures[key] > retries:
            self.outcomes[key] = ProviderError(f"{error} (tried {self._failures[key]} times)")
