"""Passes notes and warnings to whoever shows the work in progress. If nobody does, they are logged."""

import logging
from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[str, bool], None]  # takes the text, and whether it is a warning


def _log(text: str, is_warning: bool) -> None:
    logging.getLogger("thinkrun").log(logging.WARNING if is_warning else logging.INFO, text)


listener: ContextVar[Listener] = ContextVar("listener", default=_log)


def note(text: str) -> None:
    """Tells the user something while the work goes on."""
    listener.get()(text, False)


def warn(text: str) -> None:
    """Warns the user while the work goes on."""
    listener.get()(text, True)
