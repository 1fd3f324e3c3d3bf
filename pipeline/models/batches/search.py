"""Deciding when a batch whose id was lost is known never to have started."""

import math
import time
from collections.abc import Sequence

# A batch whose start was cut off may take a moment to show in the provider's list.
LISTING_SECONDS = 30.0


class Search:
    """The looks at a provider's list that have not found a batch.

    Attributes:
        candidates: The ids of the listed batches that may yet prove to be it.
    """

    def __init__(self) -> None:
        self.candidates: Sequence[str] = ()
        self._first_look = math.inf
        self._would_be_listed = False

    @property
    def has_failed(self) -> bool:
        return self._would_be_listed and not self.candidates

    def narrow(self, candidates: Sequence[str]) -> None:
        """Takes in the candidates of one more look."""
        if self._would_be_listed:
            # One that shows up only now is another's.
            self.candidates = [batch_id for batch_id in candidates if batch_id in self.candidates]
            return
        self.candidates = candidates
        self._first_look = min(self._first_look, time.monotonic())
        self._would_be_listed = time.monotonic() >= self._first_look + LISTING_SECONDS
