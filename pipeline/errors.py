"""Defines the errors of the pipeline, which differ in what should happen next."""

import errno
from typing import Any


class ThinkrunError(Exception):
    """An error for the user, whose message names the cause and the remedy. `results` holds any work done before it."""

    results: Any = None


class InputError(ThinkrunError):
    """The keys or the data cannot be used. The message names the cause and the remedy."""


class Halt(ThinkrunError):
    """A run cannot go on for now. `results` has what is finished, and the same call goes on from there."""


class SetupError(Halt, InputError):
    """The configuration is bad in a way that only a call could show, such as a wrong key."""


class BadSetting(SetupError):
    """The model refused what one run sends, and may serve the others."""


class Unfinished(Halt):
    """Some instances have no score, though nothing is wrong with the setup."""


class CapReached(Unfinished):
    """The next call could pass `max_cost`."""


class Interrupted(Halt):
    """Ctrl-C or a signal stopped the work."""


class ProviderError(Exception):
    """A call got no reply. Its instance is not scored, and is tried again on the next run."""


class NotCached(ProviderError):
    """A reply is not in the cache, and `offline=true` forbade the call."""

    def __str__(self) -> str:
        return "Some replies are not in the cache. Leave out offline=true to ask the model for them."


def damaged(place: object, error: Exception, remedy: str) -> SetupError:
    """Returns the error for a stored file, or a `place` in it, that has been changed so that it cannot be read."""
    # Pydantic's own message runs over many lines, and repeats the content.
    faults: list[dict[str, Any]] = error.errors() if hasattr(error, "errors") else []
    if faults:
        location = [str(key) for key in faults[0]["loc"]]
        message = faults[0]["msg"].removeprefix("Value error, ")
        cause = ": ".join([*location, message])
    else:
        cause = str(error).partition("\n")[0]
    return SetupError(f"{place} is damaged ({cause}). {remedy}.")


def cannot_use(error: OSError) -> str:
    """Returns a sentence on a file that the system would not let a command read or write."""
    return f"Cannot use {error.filename or 'a file'}: {error.strerror or error}."


def cannot_write(error: OSError) -> Halt:
    """Returns the error that stops a run whose files cannot be written."""
    remedy = "Lower workers, or raise ulimit -n" if error.errno == errno.EMFILE else "Make room, or change output_dir"
    return Halt(f"Cannot write {error.filename or 'to output_dir'}: {error.strerror}. {remedy}.")
