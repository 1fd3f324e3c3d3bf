"""An interpreter whose variables last from one turn to the next."""

import signal
import time
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

from ..steps import ProgramRun, record
from .child import Child, fresh_child
from .execution import Execution
from .given_files import given_files
from .guest.confinement import SECCOMP_ONLY
from .guest.warmup import PRELOAD_SETS
from .sandbox import Sandbox
from .servers import server_for, server_for_files
from .slots import slot

RESTARTED = "The interpreter was restarted, so all variables and imports are gone."


class Session:
    """One instance's interpreter, which starts at the first turn and ends with the `with` block.

    The sandbox's limits hold for each turn. Between turns the process is paused, and holds no core.
    """

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._child: Child | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end()

    def run(self, code: str) -> Execution:
        """Runs one turn. If that ends the process or its memory, the error says that the next turn starts afresh."""
        child = self._child or self._start(code)
        with slot():
            child.send_signal(signal.SIGCONT)
            started = time.time()
            execution = child.run({"code": code, "interactive": True}, self._sandbox.timeout)
            if child.alive and execution.failure != "memory_limit":
                child.send_signal(signal.SIGSTOP)
            else:
                self._end()
                execution = replace(execution, error=f"{execution.error}\n{RESTARTED}")
        record(ProgramRun.of(code, execution, started))
        return execution

    def _start(self, code: str) -> Child:
        """Starts the process, on a server that suits the first turn's code."""
        files = given_files()
        level = self._sandbox.containment(with_files=bool(files))
        if files:
            server = server_for_files(self._sandbox.packages)
        elif level == SECCOMP_ONLY:
            # With no files to read, a later turn can import only what is loaded already. Naming the largest preload
            # set in place of the code selects the server that has everything.
            server = server_for(PRELOAD_SETS[-1], self._sandbox.packages)
        else:
            server = server_for(code, self._sandbox.packages)
        self._child = self._cleanup.enter_context(fresh_child(server, self._sandbox.memory_mb, files))
        return self._child

    def _end(self) -> None:
        self._child = None
        self._cleanup.close()
