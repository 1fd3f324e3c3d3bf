"""The threads that a program starts. Models use one to get a deeper stack."""

import atexit
import sys
import threading


class Threads:
    """Those started from now on. `crash` is the first exception that ended one."""

    def __init__(self) -> None:
        self._earlier = set(threading.enumerate())
        self.crash: BaseException | None = None
        threading.excepthook = self._note

    def _note(self, ended: threading.ExceptHookArgs) -> None:
        if ended.exc_type is not SystemExit:
            self.crash = self.crash or ended.exc_value

    def wait(self) -> None:
        """The workers of a pool are left alone, since they wait for more work until the interpreter ends."""
        pooled = getattr(sys.modules.get("concurrent.futures.thread"), "_threads_queues", ())
        while running := [t for t in threading.enumerate() if not (t.daemon or t in self._earlier or t in pooled)]:
            for thread in running:
                thread.join()


def end_as_python_does() -> None:
    """Finish the work of every thread and pool, and then call what was registered with `atexit`."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
