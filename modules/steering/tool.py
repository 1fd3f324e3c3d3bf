"""Python as a native tool: how it is declared, and what a model is told of each call."""

from collections.abc import Callable, Sequence

from dspy.lm15 import FunctionTool, Message, TextPart, ToolCallPart, ToolResultPart

from ..sandbox import Execution

MOST_CALLS_A_REPLY = 16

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
WORDING = (PYTHON.description, UNREADABLE, _UNKNOWN, _TOO_MANY)


def answer_calls(calls: Sequence[ToolCallPart], run: Callable[[str], Execution], closing: str) -> Message:
    """Parallel calls run in their order, so each sees the variables of those before. `closing` ends the last result."""
    results = []
    for number, call in enumerate(calls, start=1):
        if not (refusal := _TOO_MANY if number > MOST_CALLS_A_REPLY else _objection(call)):
            execution = run(call.input["code"])
        text = (refusal or _shown(execution)) + closing * (number == len(calls))
        results.append(ToolResultPart(call.id, [TextPart(text)], is_error=bool(refusal or execution.failure)))
    return Message.tool(results)


def _shown(execution: Execution) -> str:
    """A report would repeat the last line printed, and every later turn pays for it again."""
    return execution.output.rstrip() if execution.output.strip() and not execution.failure else execution.report()


def _objection(call: ToolCallPart) -> str | None:
    # Some models use the name that they were trained with, such as `functions.python`.
    if PYTHON.name not in call.name.lower():
        return _UNKNOWN
    code = call.input.get("code")
    return None if isinstance(code, str) and code.strip() else UNREADABLE
