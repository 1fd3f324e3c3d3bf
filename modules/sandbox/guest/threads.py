"""The threads that a program starts. Models use one to get a deeper stack."""

import atexit
import sys
import threading


class Threads:
    """Watches the threads that are started from now on.

    Attributes:
        crash: The first exception that ended one of them.
    """

    def __init__(self) -> None:
        self._earlier = set(threading.enumerate())
        self.crash: BaseException | None = None
        threading.excepthook = self._note_crash

    def wait(self) -> None:
        """Waits for them to end, and for any that they start.

        The workers of a pool are left alone, since they wait for more work until the interpreter ends.
        """
        pool_workers = getattr(sys.modules.get("concurrent.futures.thread"), "_threads_queues", ())

        def is_awaited(thread: threading.Thread) -> bool:
            return not thread.daemon and thread not in self._earlier and thread not in pool_workers

        while running := list(filter(is_awaited, threading.enumerate())):
            for thread in running:
                thread.join()

    def _note_crash(self, ended: threading.ExceptHookArgs) -> None:
        if ended.exc_type is not SystemExit and not self.crash:
            self.crash = ended.exc_value


def end_as_python_does() -> None:
    """Finishes the work of every thread and pool, and then calls what was registered with `atexit`."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
