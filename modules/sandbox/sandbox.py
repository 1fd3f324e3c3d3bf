"""Running one generated program, contained."""

import time
from collections.abc import Sequence
from typing import Any

from pydantic import ConfigDict, PositiveFloat, PositiveInt, field_validator
from pydantic.dataclasses import dataclass

from ..files.data_file import DataFile
from ..steps import ProgramRun, record
from .child import fresh_child
from .execution import Execution, SandboxError
from .given_files import given_files
from .guest.confinement import SECCOMP_ONLY, UNCONFINED
from .servers import location, server_for, server_for_files
from .slots import slot

# After a fault of the sandbox, a program is tried again. A killed server takes a moment to be seen as gone, and is
# then replaced.
ATTEMPTS = 3
RETRY_SECONDS = 0.1


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Sandbox:
    """Runs generated programs within limits. It holds no process, so it can be copied, pickled and shared by threads.

    Attributes:
        timeout: Seconds that a program may compute or sleep. Waiting for a core does not count.
        memory_mb: Megabytes that a program may take, beyond the libraries loaded for it.
        allow_unconfined: Run programs even where the kernel cannot confine them.
        packages: Further installed libraries that programs may import, by the names that import them.
    """

    timeout: PositiveFloat = 25.0
    memory_mb: PositiveInt = 2048
    allow_unconfined: bool = False
    packages: tuple[str, ...] = ()

    main_settings = ("timeout", "memory_mb")
    not_in_fingerprint = ("allow_unconfined",)

    @field_validator("packages", mode="before")
    @classmethod
    def _installed(cls, packages: Any) -> Any:
        """Takes one name or several, and checks that each can be imported."""
        if isinstance(packages, str):
            packages = [packages]
        names = packages or ()
        if not isinstance(names, list | tuple):
            # Pydantic deals with any other type.
            return names
        for name in names:
            if not (isinstance(name, str) and name.isidentifier() and location(name)):
                raise ValueError(
                    f"{name} cannot be imported. Install it beside thinkrun, and give the name that imports it, "
                    "such as sklearn for scikit-learn"
                )
        return names

    def containment(self, *, with_files: bool = False) -> str:
        """Returns `landlock+seccomp`, `seccomp` or `none`.

        The last raises SandboxError unless it was allowed, and the second if programs are to come `with_files`.
        """
        level = server_for("", self.packages).containment
        if level == SECCOMP_ONLY and with_files:
            raise SandboxError(
                "This system has no Landlock, so generated programs can open no file, not even a question's own. "
                "Run on Linux 5.13 or later with Landlock enabled, or choose only strategies that run no code."
            )
        if level == UNCONFINED and not self.allow_unconfined:
            raise SandboxError(
                "This system has no seccomp, so generated programs could read your files and use the network. "
                "Run on Linux, or accept that with sandbox.allow_unconfined=true: programs then get their own "
                "process, a clean environment and the time limit, and nothing more."
            )
        return level

    def run(self, code: str, function: str | None = None, arguments: Sequence[Any] = ()) -> Execution:
        """Runs `code` as written, then calls its `function`, if it defines one, with `arguments` (JSON values).

        Within a strategy, the program finds the problem's files in its working folder. A program that fails gives an
        `Execution` with a `failure`. Only a fault of the sandbox raises SandboxError.
        """
        files = given_files()
        self.containment(with_files=bool(files))  # raises if programs may not run here
        request = {"code": code, "function": function, "calls": [list(arguments)]}
        for _ in range(ATTEMPTS - 1):
            try:
                return self._run_once(request, files)
            except SandboxError:
                time.sleep(RETRY_SECONDS)
        return self._run_once(request, files)

    def _run_once(self, request: dict[str, Any], files: Sequence[DataFile]) -> Execution:
        """Runs a request in a fresh child, once a core is free, and records it as a step."""
        server = server_for_files(self.packages) if files else server_for(request["code"], self.packages)
        with slot(), fresh_child(server, self.memory_mb, files) as child:
            started = time.time()
            execution = child.run(request, self.timeout)
        record(ProgramRun.of(request["code"], execution, started))
        return execution
