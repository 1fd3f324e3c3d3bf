"""Runs the HTTP server until a signal stops it."""

import logging
import signal
import socket
from types import FrameType

import uvicorn
from fastapi import FastAPI

from ..notices import note

# Longer than clients keep an idle connection, or one would now and then send into a connection that is closing.
_IDLE_SECONDS = 75


class _Server(uvicorn.Server):
    """A server that stops gently at the first signal, and at once at the second, unless that is a hang-up."""

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # uvicorn's own would raise the signal again at the end, as if the stop had been a failure.
        self.force_exit = self.should_exit and sig != signal.SIGHUP
        self.should_exit = True
        # It would log each request that is dropped as a crash.
        logging.getLogger("uvicorn.error").disabled = self.force_exit

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        note("Stopping once the requests in hand are answered. Ctrl-C again drops them.")
        await super().shutdown(sockets)


def run_until_stopped(app: FastAPI, listener: socket.socket) -> None:
    """Serves the app until a signal comes. Raises KeyboardInterrupt if a second one dropped the requests in hand."""
    config = uvicorn.Config(app, log_config=None, log_level="error", timeout_keep_alive=_IDLE_SECONDS, ws="none")
    server = _Server(config)
    earlier_handler = signal.getsignal(signal.SIGHUP)
    # uvicorn takes only SIGINT and SIGTERM. nohup has asked that a hang-up be ignored.
    if earlier_handler != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, server.handle_exit)
    try:
        server.run([listener])
    finally:
        signal.signal(signal.SIGHUP, earlier_handler)
    if server.force_exit:
        raise KeyboardInterrupt


def address(listener: socket.socket) -> str:
    """Returns the base URL to give to clients."""
    host, port = listener.getsockname()[:2]
    if ":" in host:  # IPv6
        host = f"[{host}]"
    return f"http://{host}:{port}/v1"
