"""Running programs inside the confined child: a JSON request a line in, and a JSON reply for each call out."""

import ast
import atexit
import contextlib
import functools
import json
import linecache
import random
import sys
import traceback
import types
from typing import Any, BinaryIO

from .threads import Threads, end_as_python_does
from .values import as_data, as_text, settled

_FILE_NAME = "program"
_MAX_FRAMES = 8


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    # A real module, since dataclasses and pickle look classes up through sys.modules.
    module = sys.modules["__main__"] = sys.modules[_FILE_NAME] = types.ModuleType("__main__")
    _seed()
    atexit._clear()
    _send(replies, {"ready": True})
    for turn, line in enumerate(requests, start=1):
        request = json.loads(line)
        file_name = f"{_FILE_NAME} {turn}" if request.get("interactive") and turn > 1 else _FILE_NAME
        for number, arguments in enumerate(request.get("calls", [[]])):
            if number:
                vars(module).clear()
                module.__name__ = "__main__"
                _seed()
            reply = _attempt(request, arguments, vars(module), file_name)
            # The program may have closed or replaced its output.
            with contextlib.suppress(Exception):
                sys.stdout.flush()
            _send(replies, reply)


def _attempt(
    request: dict[str, Any], arguments: list[Any], namespace: dict[str, Any], file_name: str
) -> dict[str, Any]:
    try:
        try:
            compiled = _compile(request["code"], file_name, request.get("interactive", False))
        except (SyntaxError, ValueError) as error:
            return {"failure": "syntax_error", "error": _describe(error)}
        value = settled(_evaluate(compiled, namespace, request, arguments))
        return {} if value is None else {"value": as_text(value), "data": as_data(value), "type": type(value).__name__}
    except MemoryError:
        namespace.clear()
        return {"failure": "memory_limit", "error": "MemoryError: the program used more memory than is allowed."}
    except BaseException as error:
        return {"failure": "crash", "error": _describe(error)}


@functools.lru_cache(maxsize=1)
def _compile(code: str, file_name: str, interactive: bool) -> types.CodeType:
    linecache.cache[file_name] = (0, None, code.splitlines(keepends=True), file_name)
    if not interactive:
        return compile(code, file_name, "exec", dont_inherit=True)
    # As in a notebook, a closing expression is shown.
    tree = ast.parse(code, file_name)
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        show = ast.parse("__import__('sys').displayhook", mode="eval").body
        last.value = ast.copy_location(ast.Call(show, [last.value], []), last.value)
    return compile(tree, file_name, "exec", dont_inherit=True)


def _evaluate(
    compiled: types.CodeType, namespace: dict[str, Any], request: dict[str, Any], arguments: list[Any]
) -> Any:
    function, interactive = request.get("function"), request.get("interactive")
    if function in compiled.co_names:
        # The function is called below, so a demonstration under `if __name__ == "__main__"` must not run as well.
        namespace["__name__"] = _FILE_NAME
    threads = Threads()
    try:
        exec(compiled, namespace)
        if function and callable(namespace.get(function)) and (value := namespace[function](*arguments)) is not None:
            return value
    except SystemExit as stop:
        if stop.code not in (None, 0):
            raise

    def answer() -> Any:
        # An `answer` left by an earlier turn is not this turn's result.
        found = None if interactive and "answer" not in compiled.co_names else namespace.get("answer")
        return None if isinstance(found, types.FunctionType) else found

    if len(request.get("calls", ())) == 1:
        end_as_python_does()
    elif answer() is None:
        # More is to come in this process. As in a notebook, what has its answer may leave threads running.
        threads.wait()
    if threads.crash and answer() is None:
        # What was printed before the crash is no answer.
        raise threads.crash
    return answer()


def _describe(error: BaseException) -> str:
    """A traceback of the program's own lines, free of library paths that would differ between machines."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(_FILE_NAME)]
    lines = [f'  File "{f.filename}", line {f.lineno}, in {f.name}\n    {f.line}\n' for f in frames[-_MAX_FRAMES:]]
    heading = ["Traceback (most recent call last):\n"] if lines else []
    return "".join([*heading, *lines, *traceback.format_exception_only(error)]).rstrip()


def _seed() -> None:
    """Make a program's output repeatable, so that the prompts which quote it hit the reply cache."""
    random.seed(0)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(0)
    if sympy_random := sys.modules.get("sympy.core.random"):
        sympy_random.seed(0)


def _send(replies: BinaryIO, message: dict[str, Any]) -> None:
    replies.write(json.dumps(message).encode() + b"\n")
    replies.flush()
