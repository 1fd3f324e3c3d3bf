"""The caller's side of one confined child: send it a program, and hold it to its limits."""

import contextlib
import json
import os
import select
import selectors
import signal
import socket
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import pydantic

from ..files.data_file import DataFile
from .clock import Clock, has_ended
from .execution import Execution, SandboxError, clip, last_line, repeatable
from .given_files import check_unchanged
from .guest.confinement import UNCONFINED
from .scratch import is_overfull, lacked_room
from .servers import Server

MAX_OUTPUT_BYTES = 8 << 20
_PIPE_BYTES = 1 << 16
_READY_MESSAGE_BYTES = 64


class _Reply(pydantic.BaseModel):
    """What a child reports of one call. It is validated, because a program can write to the reply pipe itself."""

    value: str | None = None
    data: Any = None
    type: str | None = None
    failure: str | None = pydantic.Field(None, pattern="^(syntax_error|crash|memory_limit)$")
    error: str | None = None


class Child:
    """A confined process that runs programs. It is forked and confined in the background; entering it waits for that.

    Three pipes lead to the child itself, for requests, replies and what the program prints. A supervision socket leads
    to the server, which alone signals and kills the child. `guest/server.py` describes what is sent over it.
    """

    def __init__(self, server: Server, memory_mb: int, files: Sequence[DataFile] = ()) -> None:
        check_unchanged(files)
        self._files = files
        self._copied_bytes = sum(file.size for file in files) if server.containment == UNCONFINED else 0
        # The far ends are closed here in any case. Ours are closed only if something fails.
        with contextlib.ExitStack() as ours, contextlib.ExitStack() as theirs:
            their_requests, self._requests = os.pipe()
            self._replies, their_replies = os.pipe()
            self._output, their_output = os.pipe()
            self._supervision, their_supervision = socket.socketpair()
            their_ends = [their_requests, their_replies, their_output, their_supervision.detach()]
            for descriptor in their_ends:
                theirs.callback(os.close, descriptor)
            for descriptor in (self._requests, self._replies, self._output):
                ours.callback(os.close, descriptor)
            ours.enter_context(self._supervision)
            self._server_reports = ours.enter_context(self._supervision.makefile("rb"))
            try:
                server.fork(memory_mb, their_ends)
            except ConnectionError as error:
                raise SandboxError("The sandbox server was killed.") from error
            os.set_blocking(self._output, False)
            self._exit_code: int | None = None
            self._reply_buffer = bytearray()
            self._resources = ours.pop_all()
        self.send({file.name: str(file.path) for file in files})

    def __enter__(self) -> Self:
        with contextlib.suppress(ConnectionError):
            report = os.fsdecode(self._server_reports.readline().rstrip(b"\n"))
            pid, _, self._scratch = report.partition(" ")
            self._pid = int(pid or 0)
            if self._scratch and self._wait_until_ready():
                return self
        self._resources.close()
        if self._files:
            raise SandboxError(
                f"The sandbox could not give a program its files, such as {self._files[0].path}. Check that you can "
                "read them without being root, and that they are on a Linux file system."
            )
        raise SandboxError("The sandbox could not confine a program, or its server was killed.")

    def __exit__(self, *_: object) -> None:
        with self._resources, contextlib.suppress(SandboxError):
            self._kill()

    @property
    def alive(self) -> bool:
        """Whether it has not been killed from here."""
        return self._exit_code is None

    @property
    def has_replied(self) -> bool:
        """Whether a whole reply has been read from the pipe, and waits for `receive`."""
        return b"\n" in self._reply_buffer

    def send_signal(self, number: signal.Signals) -> None:
        """Has the server send a signal to the child."""
        try:
            self._supervision.sendall(bytes([number]))
        except OSError as error:
            raise SandboxError("The sandbox server was killed.") from error

    def run(self, request: dict[str, Any], timeout: float) -> Execution:
        """Sends a request of one call, and returns its outcome."""
        self.send(request)
        return self.receive(timeout)

    def send(self, request: dict[str, Any]) -> None:
        """Sends a request, in the form that `guest/interpreter.py` describes."""
        # A child that died is noticed in `receive`, by the end of its replies.
        with contextlib.suppress(BrokenPipeError), os.fdopen(self._requests, "wb", closefd=False) as requests:
            requests.write(json.dumps(request).encode() + b"\n")

    def receive(self, timeout: float) -> Execution:
        """Waits for the next call to end or to pass a limit, and returns its outcome."""
        printed = bytearray()
        limit_failure = None
        if not self.has_replied:
            limit_failure = self._wait_for_reply(printed, Clock(self._pid, timeout))
        line, _, self._reply_buffer = self._reply_buffer.partition(b"\n")
        reply = limit_failure or self._parse_reply(line)
        # With more replies waiting, what is in the pipe belongs to later calls.
        if not self.has_replied:
            with contextlib.suppress(BlockingIOError):
                printed += os.read(self._output, _PIPE_BYTES)
        check_unchanged(self._files)
        output = self._repeatable(printed.decode(errors="replace"))
        if lacked_room(self._scratch, self._copied_bytes, f"{output}\n{reply.error}"):
            raise SandboxError("A program found no room for its files. Free some, or set TMPDIR to another folder.")
        return self._execution(reply, output)

    def _wait_until_ready(self) -> bool:
        """Waits for the child to say that it is confined. Returns False if it has died, before or since."""
        hangup = select.poll()
        hangup.register(self._replies, select.POLLHUP)
        if not os.read(self._replies, _READY_MESSAGE_BYTES):
            return False
        # One that died while it waited must not pass for a program that crashed.
        return not hangup.poll(0)

    def _wait_for_reply(self, printed: bytearray, clock: Clock) -> _Reply | None:
        """Collects output in `printed` until a reply is whole or its pipe ends. Returns a failure at a limit."""
        with selectors.PollSelector() as selector:
            selector.register(self._output, selectors.EVENT_READ, printed)
            selector.register(self._replies, selectors.EVENT_READ, self._reply_buffer)
            while not self.has_replied and self._replies in selector.get_map():
                for key, _ in selector.select(clock.seconds_to_next_check):
                    buffer = key.data
                    if chunk := os.read(key.fd, _PIPE_BYTES):
                        buffer.extend(chunk)
                    else:
                        selector.unregister(key.fd)
                if max(len(printed), len(self._reply_buffer)) > MAX_OUTPUT_BYTES:
                    return self._stop("output_limit", "The program printed or returned too much and was stopped.")
                is_check_due = clock.seconds_to_next_check == 0
                if is_check_due and not self.has_replied:
                    if clock.has_run_out():
                        return self._stop("timeout", "The program ran past its time limit and was stopped.")
                    if is_overfull(self._scratch, self._copied_bytes):
                        return self._stop("disk_limit", "The program wrote too much to disk and was stopped.")
        return None

    def _parse_reply(self, line: bytearray) -> _Reply:
        """Returns the reply in a line. If it is no valid reply, the child is killed, and the call has crashed."""
        try:
            return _Reply.model_validate(json.loads(line))
        except (ValueError, RecursionError):
            # A program cannot send signals, so this was the kernel short of memory, or a person.
            if not line and has_ended(self._pid) and self._kill() == -signal.SIGKILL:
                raise SandboxError("A program was killed from outside. This machine may be short of memory.") from None
            if self._kill() == -signal.SIGSEGV:
                return self._stop("crash", "Segmentation fault.")
            return self._stop("crash", "The program ended its own process.")

    def _execution(self, reply: _Reply, output: str) -> Execution:
        """Returns the outcome of a call. If it ran but gave no value, its result is the last line that it printed."""
        value = reply.value
        data = reply.data
        if reply.failure is None and value is None:
            value = last_line(output)
            data = value
        if value:
            value = self._repeatable(value)
        error = reply.error
        if error:
            error = self._repeatable(clip(error))
        return Execution(
            value=value,
            data=data,
            value_type=reply.type,
            output=clip(output),
            failure=reply.failure,
            error=error,
            whole_output=output,
        )

    def _repeatable(self, text: str) -> str:
        """Returns a program's text without what differs between runs, such as where its files' originals are."""
        for file in self._files:
            text = text.replace(str(file.path), f"./{file.name}")
        return repeatable(text, self._scratch)

    def _stop(self, failure: str, error: str) -> _Reply:
        """Kills the child, and returns a reply with this failure."""
        self._kill()
        # Not validated, since a child itself may not claim that a limit stopped it.
        return _Reply.model_construct(failure=failure, error=error)

    def _kill(self) -> int:
        """Has the server kill the child, unless it already has, and returns the exit code."""
        if self._exit_code is None:
            try:
                self._supervision.shutdown(socket.SHUT_WR)
                self._exit_code = int(self._server_reports.readline())
            except (OSError, ValueError) as error:
                with contextlib.suppress(OSError):
                    Path(self._scratch).rmdir()
                raise SandboxError("The sandbox server was killed.") from error
        return self._exit_code


@contextlib.contextmanager
def fresh_child(server: Server, memory_mb: int, files: Sequence[DataFile] = ()) -> Iterator[Child]:
    """Provides a child that has run nothing yet, and kills it afterwards.

    Starting is most of a short program's time, so a spare one for the next program is started as this one ends.
    A child is confined to its files from the start, so one that is given any cannot be a spare.
    """
    if files:
        with Child(server, memory_mb, files) as child_with_files:
            yield child_with_files
        return
    child = server.spare_children.pop(memory_mb, None) or Child(server, memory_mb)
    with child:
        yield child
    with server.spare_lock, contextlib.suppress(SandboxError):
        if memory_mb not in server.spare_children:
            server.spare_children[memory_mb] = Child(server, memory_mb)
