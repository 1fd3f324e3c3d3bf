"""The ways a run goes wrong, by what should happen next."""

import errno
from typing import Any


class ThinkrunError(Exception):
    """The message names the cause and the remedy. If some work was done first, `results` holds it."""

    results: Any = None


class InputError(ThinkrunError):
    """The keys or the data cannot be used. The message names the cause and the remedy."""


class Halt(ThinkrunError):
    """A run cannot go on for now. `results` has what is finished, and the same call goes on from there."""


class SetupError(Halt, InputError):
    """Bad configuration that only a call could show, such as a wrong key."""


class BadSetting(SetupError):
    """The model refused what one run sends, and may serve the others."""


class Unfinished(Halt):
    """Some instances have no score, though nothing is wrong with the setup."""


class CapReached(Unfinished):
    """The next call could pass `max_cost`."""


class Interrupted(Halt):
    """By Ctrl-C or a signal."""


class ProviderError(Exception):
    """A call got no reply. Its instance is not scored, and is tried again on the next run."""


class NotCached(ProviderError):
    """`offline=true` forbade the call."""

    def __str__(self) -> str:
        return "Some replies are not in the cache. Leave out offline=true to ask the model for them."


def damaged(place: object, error: Exception, remedy: str) -> SetupError:
    """For a stored file that has been changed so that it cannot be read."""
    # Pydantic's own message runs over many lines, and repeats the content.
    faults: list[dict[str, Any]] = getattr(error, "errors", list)()
    if faults:
        cause = ": ".join([*map(str, faults[0]["loc"]), faults[0]["msg"].removeprefix("Value error, ")])
    else:
        cause = str(error).partition("\n")[0]
    return SetupError(f"{place} is damaged ({cause}). {remedy}.")


def cannot_write(error: OSError) -> Halt:
    remedy = "Lower workers, or raise ulimit -n" if error.errno == errno.EMFILE else "Make room, or change output_dir"
    return Halt(f"Cannot write {error.filename or 'to output_dir'}: {error.strerror}. {remedy}.")
