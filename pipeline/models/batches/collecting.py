"""Putting the replies of a batch into the cache, and its bill into the ledgers. Doing so twice changes nothing."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import cast

from ..account import Account
from ..bills import FREE, UNKNOWN, Bill
from ..cache import ReplyCache, is_worth_keeping
from ..completion import Completion, Failure, TransientError, counted
from ..ledger import Ledger, Line
from ..protocols import ADAPTERS
from ..reading import Response
from ..settings import StageModels
from .record import BatchRecord, StoredRequest
from .service import Answer, Status

Outcome = Completion | Exception  # of a request, where the cache does not hold it

_OK = 200
_BAD_REQUEST = 400


class Collector:
    """Takes in the results of one batch.

    Attributes:
        outcomes: By cache key, each error, and each reply of a kind that is never cached.
    """

    def __init__(self, record: BatchRecord, output_dir: Path, secrets: list[str]) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self._record = record
        self._secrets = secrets
        self._cache = ReplyCache(record.model, output_dir, max_open_entries=1, offline=False)
        self._unanswered = {request.call: request for request in record.requests}
        self._payers_answered: set[int] = set()
        self._ledgers = []
        self._unsettled_calls: set[str] = set()
        for payer in record.payers:
            folder = output_dir / payer.folder
            models = StageModels(payer.model)
            self._ledgers.append(Ledger(folder, models, payer.stage, output_dir / "locks", None).for_batches())
            self._unsettled_calls.update(Account(folder, models.prices).refresh().open)

    def collect(self, answers: Iterable[Answer], status: Status) -> None:
        """Takes in all that a batch has come to, the requests without a result included."""
        errors = []
        replies = 0
        for answer in answers:
            if answer.status == _OK:
                self._take(answer)
                replies += 1
            else:
                errors.append(answer)
        # Errors come last, because one means less if the same settings have had a reply.
        for answer in [*errors, *self._rejected_lines(status)]:
            self._take(answer)
        # Replies that the provider counts but did not hand over have been billed.
        self.close(self._why_unanswered(status), UNKNOWN if status.succeeded > replies else FREE)

    def close(self, error: Exception, bill: Bill) -> None:
        """Gives this error and this bill to each request that has no result."""
        for request in self._unanswered.values():
            self._settle(request, Failure(error, bill))
            self.outcomes[request.key] = error
        self._unanswered = {}

    def _take(self, answer: Answer) -> None:
        request = self._unanswered.pop(answer.call, None)
        if request is None:
            return
        outcome = self._read(request, answer.status, answer.content)
        if isinstance(outcome, Failure):
            self.outcomes[request.key] = outcome.error
            # A batch bills only what succeeded, so no error is assumed to have cost anything.
            is_error = answer.status != _OK or not outcome.bill.is_known
            self._settle(request, Failure(outcome.error, FREE) if is_error else outcome)
            return
        self._payers_answered.add(request.payer)
        reply = replace(counted(outcome), batched=True)
        if is_worth_keeping(reply):
            self._cache.for_run(request.key, request.outline, lambda: reply)
        else:
            self.outcomes[request.key] = reply
        self._settle(request, outcome)

    def _read(self, request: StoredRequest, status: int, content: str) -> Completion | Failure:
        settings = self._record.payers[request.payer].model
        return Response(
            settings=settings,
            secrets=self._secrets,
            adapter=ADAPTERS[settings.api],
            body=request.outline,
            status=status,
            content=content,
            retry_after=0,
            setup_works=request.payer in self._payers_answered,
        ).read()

    def _rejected_lines(self, status: Status) -> list[Answer]:
        """Returns an error for each request for which the provider refused the whole batch."""
        requests = self._record.requests
        answers = []
        for error in status.errors:
            line = error.get("line")
            if isinstance(line, int) and 1 <= line <= len(requests):
                answers.append(Answer(requests[line - 1].call, _BAD_REQUEST, json.dumps({"error": error})))
        return answers

    def _why_unanswered(self, status: Status) -> Exception:
        """Returns the provider's error if that is about the whole batch, and else one that is worth another try."""
        for error in status.errors:
            if not error.get("line"):
                failure = self._read(self._record.requests[0], _BAD_REQUEST, json.dumps({"error": error}))
                if isinstance(failure, Failure):
                    return failure.error
        return TransientError(f"Batch {self._record.id} had no result for this request. Its state is {status.state}.")

    def _settle(self, request: StoredRequest, outcome: Completion | Failure) -> None:
        if request.call in self._unsettled_calls:
            self._ledgers[request.payer].settle(cast(Line, request.reserved), request.key, outcome)
