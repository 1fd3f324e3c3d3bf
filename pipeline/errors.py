"""The ways a run goes wrong, by what should happen next."""

COMPLETE, INCOMPLETE, BAD_INPUT = 0, 1, 2


class InputError(Exception):
    """Bad configuration or input. The message names the cause and the remedy, in a line or two."""


class Halt(Exception):
    """Nothing more can be done for this run now. What is finished is kept, and the same command goes on from there."""

    def __init__(self, reason: str, exit_status: int = INCOMPLETE) -> None:
        super().__init__(reason, exit_status)
        self.reason, self.exit_status = reason, exit_status


class CapReached(Halt):
    """The next call could pass `max_cost`."""


class ProviderError(Exception):
    """A call got no reply. Its instance is not scored, and is tried again on the next run."""
