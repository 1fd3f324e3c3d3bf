"""Running programs inside the confined child: a JSON request a line in, and a JSON reply for each call out.

A request has these keys, of which only the first is needed:
    code: The program.
    function: The function to call once the program has run.
    calls: The arguments of each call. The program is run afresh for each.
    interactive: Whether this is a turn of a session, which is run like a notebook's cell.

A reply has `value`, `data` and `type`; or `failure` and `error`; or nothing, if the program gave no value.
"""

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
from .values import as_data, as_text, materialized

_FILE_NAME = "program"
_MAX_FRAMES = 8


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Says that the child is ready, and then answers requests until their pipe ends."""
    # A real module, since dataclasses and pickle look classes up through sys.modules.
    module = types.ModuleType("__main__")
    sys.modules["__main__"] = module
    sys.modules[_FILE_NAME] = module
    _seed()
    # The server's exit handlers came with the fork, and are not the program's to run.
    atexit._clear()
    _send(replies, {"ready": True})
    for turn, line in enumerate(requests, start=1):
        request = json.loads(line)
        # Each turn of a session has a name of its own, so that a traceback can quote an earlier turn's lines.
        is_later_turn = request.get("interactive") and turn > 1
        file_name = f"{_FILE_NAME} {turn}" if is_later_turn else _FILE_NAME
        for index, arguments in enumerate(request.get("calls", [[]])):
            if index > 0:
                vars(module).clear()
                module.__name__ = "__main__"
                _seed()
            reply = _run_call(request, arguments, vars(module), file_name)
            # The program may have closed or replaced its output.
            with contextlib.suppress(Exception):
                sys.stdout.flush()
            _send(replies, reply)


def _run_call(
    request: dict[str, Any], arguments: list[Any], namespace: dict[str, Any], file_name: str
) -> dict[str, Any]:
    """Returns the reply to one call, whatever the program raises."""
    try:
        try:
            compiled = _compile(request["code"], file_name, request.get("interactive", False))
        except (SyntaxError, ValueError) as error:
            return {"failure": "syntax_error", "error": _describe(error)}
        value = materialized(_evaluate(compiled, namespace, request, arguments))
        if value is None:
            return {}
        return {"value": as_text(value), "data": as_data(value), "type": type(value).__name__}
    except MemoryError:
        namespace.clear()
        return {"failure": "memory_limit", "error": "MemoryError: the program used more memory than is allowed."}
    except BaseException as error:
        return {"failure": "crash", "error": _describe(error)}


@functools.lru_cache(maxsize=1)
def _compile(code: str, file_name: str, interactive: bool) -> types.CodeType:
    """Compiles a program, and registers its source so that tracebacks can quote it."""
    linecache.cache[file_name] = (0, None, code.splitlines(keepends=True), file_name)
    if not interactive:
        return compile(code, file_name, "exec", dont_inherit=True)
    # As in a notebook, a closing expression is shown.
    tree = ast.parse(code, file_name)
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr):
        show = ast.parse("__import__('sys').displayhook", mode="eval").body
        last.value = ast.copy_location(ast.Call(show, [last.value], []), last.value)
    return compile(tree, file_name, "exec", dont_inherit=True)


def _evaluate(
    compiled: types.CodeType, namespace: dict[str, Any], request: dict[str, Any], arguments: list[Any]
) -> Any:
    """Runs the program. Returns what the requested function returns, else the variable `answer`, else None."""
    function = request.get("function")
    if function in compiled.co_names:
        # The function is called below, so a demonstration under `if __name__ == "__main__"` must not run as well.
        namespace["__name__"] = _FILE_NAME
    threads = Threads()
    try:
        exec(compiled, namespace)
        if function and callable(namespace.get(function)):
            value = namespace[function](*arguments)
            if value is not None:
                return value
    except SystemExit as stop:
        if stop.code not in (None, 0):
            raise

    def answer() -> Any:
        """Returns the variable as it is now, since a thread may yet set it."""
        if request.get("interactive") and "answer" not in compiled.co_names:
            # An `answer` left by an earlier turn is not this turn's result.
            return None
        variable = namespace.get("answer")
        return None if isinstance(variable, types.FunctionType) else variable

    # A turn of a session has no `calls`, and is never the only one.
    is_only_call = len(request.get("calls", ())) == 1
    if is_only_call:
        end_as_python_does()
    elif answer() is None:
        # More calls follow in this process, so its threads are waited for only if one may yet set the answer.
        threads.wait()
    if threads.crash and answer() is None:
        # What was printed before the crash is no answer.
        raise threads.crash
    return answer()


def _describe(error: BaseException) -> str:
    """Returns a traceback of the program's own lines, free of library paths that would differ between machines."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(_FILE_NAME)]
    lines = []
    if frames:
        lines.append("Traceback (most recent call last):\n")
    for frame in frames[-_MAX_FRAMES:]:
        lines.append(f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}\n    {frame.line}\n')
    lines += traceback.format_exception_only(error)
    return "".join(lines).rstrip()


def _seed() -> None:
    """Makes a program's output repeatable, so that the prompts which quote it hit the reply cache."""
    random.seed(0)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(0)
    if sympy_random := sys.modules.get("sympy.core.random"):
        sympy_random.seed(0)


def _send(replies: BinaryIO, message: dict[str, Any]) -> None:
    replies.write(json.dumps(message).encode() + b"\n")
    replies.flush()
