"""The caller's side of one confined child: send it a program, and hold it to its limits."""

import contextlib
import errno
import json
import os
import select
import selectors
import signal
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import pydantic

from .clock import Clock, has_ended
from .execution import Execution, SandboxError, clip, last_line, repeatable
from .servers import Server

MAX_OUTPUT_BYTES = 8 << 20
_MAX_SCRATCH_BYTES = 64 << 20
_MAX_SCRATCH_FILES = 1_000
_PIPE_BYTES = 1 << 16


class _Reply(pydantic.BaseModel):
    """Checked, because a program can write to the reply pipe itself."""

    value: str | None = None
    data: Any = None
    type: str | None = None
    failure: str | None = pydantic.Field(None, pattern="^(syntax_error|crash|memory_limit)$")
    error: str | None = None


class Child:
    """It is forked and confined in the background. Entering it waits for that."""

    def __init__(self, server: Server, memory_mb: int) -> None:
        with contextlib.ExitStack() as ours, contextlib.ExitStack() as theirs:
            their_requests, self._requests = os.pipe()
            self._replies, their_replies = os.pipe()
            self._output, their_output = os.pipe()
            self._leash, their_leash = socket.socketpair()
            their_ends = [their_requests, their_replies, their_output, their_leash.detach()]
            for descriptor in their_ends:
                theirs.callback(os.close, descriptor)
            for descriptor in (self._requests, self._replies, self._output):
                ours.callback(os.close, descriptor)
            self._news = ours.enter_context(ours.enter_context(self._leash).makefile("rb"))
            try:
                server.fork(memory_mb, their_ends)
            except ConnectionError as error:
                raise SandboxError("The sandbox server was killed.") from error
            os.set_blocking(self._output, False)
            self._exit_code: int | None = None
            self._replied = bytearray()
            self._resources = ours.pop_all()

    def __enter__(self) -> Self:
        with contextlib.suppress(ConnectionError):
            pid, _, self._scratch = os.fsdecode(self._news.readline().rstrip(b"\n")).partition(" ")
            self._pid = int(pid or 0)
            hangup = select.poll()
            hangup.register(self._replies, select.POLLHUP)
            # One that died while it waited must not pass for a program that crashed.
            if self._scratch and os.read(self._replies, 64) and not hangup.poll(0):
                return self
        self._resources.close()
        raise SandboxError("The sandbox could not confine a program, or its server was killed.")

    def __exit__(self, *_: object) -> None:
        with self._resources, contextlib.suppress(SandboxError):
            self._kill()

    @property
    def alive(self) -> bool:
        return self._exit_code is None

    @property
    def has_replied(self) -> bool:
        return b"\n" in self._replied

    def send_signal(self, number: signal.Signals) -> None:
        try:
            self._leash.sendall(bytes([number]))
        except OSError as error:
            raise SandboxError("The sandbox server was killed.") from error

    def run(self, request: dict[str, Any], timeout: float) -> Execution:
        self.send(request)
        return self.receive(timeout)

    def send(self, request: dict[str, Any]) -> None:
        # A child that died is noticed below, by the end of its replies.
        with contextlib.suppress(BrokenPipeError), os.fdopen(self._requests, "wb", closefd=False) as requests:
            requests.write(json.dumps(request).encode() + b"\n")

    def receive(self, timeout: float) -> Execution:
        """The outcome of the next call."""
        printed = bytearray()
        stopped = None if self.has_replied else self._watch(printed, self._replied, Clock(self._pid, timeout))
        line, _, self._replied = self._replied.partition(b"\n")
        reply = stopped or self._read_reply(line)
        # With more replies waiting, what is in the pipe belongs to later calls.
        if not self.has_replied:
            with contextlib.suppress(BlockingIOError):
                printed += os.read(self._output, _PIPE_BYTES)
        output = repeatable(printed.decode(errors="replace"), self._scratch)
        if _lacked_room(self._scratch, f"{output}\n{reply.error}"):
            raise SandboxError("A program found no room for its files. Free some, or set TMPDIR to another folder.")
        if reply.failure is None and reply.value is None:
            reply.value = reply.data = last_line(output)
        return Execution(
            value=reply.value and repeatable(reply.value, self._scratch),
            data=reply.data,
            value_type=reply.type,
            output=clip(output),
            failure=reply.failure,
            error=reply.error and repeatable(clip(reply.error), self._scratch),
            whole_output=output,
        )

    def _watch(self, printed: bytearray, replied: bytearray, clock: Clock) -> _Reply | None:
        """Collect output until the reply is whole. Returns a failure if a limit came first."""
        with selectors.PollSelector() as selector:
            selector.register(self._output, selectors.EVENT_READ, printed)
            selector.register(self._replies, selectors.EVENT_READ, replied)
            while b"\n" not in replied and self._replies in selector.get_map():
                for key, _ in selector.select(clock.seconds_to_next_look):
                    if chunk := os.read(key.fd, _PIPE_BYTES):
                        key.data.extend(chunk)
                    else:
                        selector.unregister(key.fd)
                if max(len(printed), len(replied)) > MAX_OUTPUT_BYTES:
                    return self._stop("output_limit", "The program printed or returned too much and was stopped.")
                if not clock.seconds_to_next_look and b"\n" not in replied:
                    if clock.has_run_out():
                        return self._stop("timeout", "The program ran past its time limit and was stopped.")
                    if _overfull(self._scratch):
                        return self._stop("disk_limit", "The program wrote too much to disk and was stopped.")
        return None

    def _read_reply(self, replied: bytearray) -> _Reply:
        try:
            return _Reply.model_validate(json.loads(replied))
        except (ValueError, RecursionError):
            # A program cannot send signals, so this was the kernel short of memory, or a person.
            if not replied and has_ended(self._pid) and self._kill() == -signal.SIGKILL:
                raise SandboxError("A program was killed from outside. This machine may be short of memory.") from None
            crashed = self._kill() == -signal.SIGSEGV
            return self._stop("crash", "Segmentation fault." if crashed else "The program ended its own process.")

    def _stop(self, failure: str, error: str) -> _Reply:
        self._kill()
        return _Reply.model_construct(failure=failure, error=error)

    def _kill(self) -> int:
        if self._exit_code is None:
            try:
                self._leash.shutdown(socket.SHUT_WR)
                self._exit_code = int(self._news.readline())
            except (OSError, ValueError) as error:
                with contextlib.suppress(OSError):
                    Path(self._scratch).rmdir()
                raise SandboxError("The sandbox server was killed.") from error
        return self._exit_code


@contextlib.contextmanager
def fresh_child(server: Server, memory_mb: int) -> Iterator[Child]:
    """Starting is most of a short program's time, so the next child is started as this one ends."""
    with server.spares.pop(memory_mb, None) or Child(server, memory_mb) as child:
        yield child
    with server.restocking, contextlib.suppress(SandboxError):
        if memory_mb not in server.spares:
            server.spares[memory_mb] = Child(server, memory_mb)


def _lacked_room(scratch: str, said: str) -> bool:
    """Whether the disk was full before the program had written as much as it may. It may have caught the error."""
    is_full = any(f"[Errno {number}]" in said for number in (errno.ENOSPC, errno.EDQUOT))
    with contextlib.suppress(OSError):
        disk = os.statvfs(scratch)
        has_no_room = (disk.f_blocks and not disk.f_bavail) or (disk.f_files and not disk.f_favail)
        is_full = is_full or bool(has_no_room and any(Path(scratch).iterdir()))
    return is_full and not _overfull(scratch)


def _overfull(scratch: str) -> bool:
    folders, files, size = [scratch], 0, 0
    while folders:
        try:
            for entry in os.scandir(folders.pop()):
                files, size = files + 1, size + entry.stat(follow_symlinks=False).st_size
                if files > _MAX_SCRATCH_FILES or size > _MAX_SCRATCH_BYTES:
                    return True
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:
            # A folder that cannot be measured could hide any amount.
            return True
    return False
