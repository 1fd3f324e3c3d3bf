"""Python as a native tool: how it is declared, and what a model is told of each call."""

from collections.abc import Callable, Sequence

from dspy.lm15 import FunctionTool, Message, TextPart, ToolCallPart, ToolResultPart

from ..sandbox import Execution

_MAX_CALLS_PER_REPLY = 16

PYTHON = FunctionTool(
    "python",
    "Runs Python code in a session that keeps its variables. Returns what was printed, and the value of a closing "
    "expression.",
    {
        "type": "object",
        "properties": {"code": {"type": "string", "description": "The code to run."}},
        "required": ["code"],
        "additionalProperties": False,
    },
)
UNREADABLE = (
    'The call could not be read, and nothing was run. Call python with a JSON object such as {"code": "1 + 1"}.'
)
_UNKNOWN = "There is no such tool, and nothing was run. The only tool is python."
_TOO_MANY = "This call was not run. Make fewer calls at once."
WORDING = (PYTHON.description, UNREADABLE, _UNKNOWN, _TOO_MANY)  # for the fingerprint


def answer_calls(calls: Sequence[ToolCallPart], run: Callable[[str], Execution], closing: str) -> Message:
    """Runs one reply's tool calls, and returns the message with their results. `closing` ends the last result.

    Parallel calls run in their order, so each sees the variables of those before.
    """
    results = []
    for number, call in enumerate(calls, start=1):
        refusal = _TOO_MANY if number > _MAX_CALLS_PER_REPLY else _refusal(call)
        if refusal:
            text = refusal
            is_error = True
        else:
            execution = run(call.input["code"])
            text = _result_text(execution)
            is_error = bool(execution.failure)
        if number == len(calls):
            text += closing
        results.append(ToolResultPart(call.id, [TextPart(text)], is_error=is_error))
    return Message.tool(results)


def _result_text(execution: Execution) -> str:
    """Returns what the code printed, or the full report if it failed or printed nothing.

    A report would repeat the last line printed, and every later turn pays for it again.
    """
    if execution.failure or not execution.output.strip():
        return execution.report()
    return execution.output.rstrip()


def _refusal(call: ToolCallPart) -> str | None:
    """Returns what to tell the model if a call cannot be run, and else None."""
    # Some models use the name that they were trained with, such as `functions.python`.
    if PYTHON.name not in call.name.lower():
        return _UNKNOWN
    code = call.input.get("code")
    if not isinstance(code, str) or not code.strip():
        return UNREADABLE
    return None
