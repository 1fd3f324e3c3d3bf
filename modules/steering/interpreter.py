"""A loop in which the model runs code: by writing it in its reply, or by native tool calls."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

import dspy
from dspy.lm15 import Message, ToolCallPart

from ..adapter import Turn
from ..messages import tool_calls
from ..problem import Problem, Program, Solution
from ..programs.extraction import up_to_first_code
from ..sandbox import Execution, Sandbox
from ..sandbox.session import RESTARTED, Session
from ..stage import Reply, Stage
from ..strategy import Strategy, check_budgets, check_flags
from .signatures import InCode, Interpreter, WithTool
from .tool import PYTHON, UNREADABLE, WORDING, answer_calls

_ANSWER_NOW = "Run no more code. Give your final answer now, in \\boxed{}."

RunCode = Callable[[str], Execution]  # runs code in one problem's session, and adds it to that problem's programs


class CodeInterpreter(Strategy):
    """The model runs code as it sees fit, with variables kept between turns (arXiv 2410.03524).

    Args:
        turns: The most replies that may run code. It makes at most `1 + turns` calls.
        native: Declare Python as a tool. Else the model writes a block of code in its reply.
    """

    version = 2
    prompt: ClassVar[type[dspy.Signature]] = Interpreter
    asks_for_code: ClassVar[bool] = False
    request: ClassVar[str] = ""
    """A text that is put before the question."""
    reminder: ClassVar[str] = ""
    """What is sent after a reply with neither code nor a marked answer. Without one, such a reply is final."""
    with_tool: ClassVar[tuple[type[dspy.Signature], str, str]] = (WithTool, "", "")
    """The prompt, request and reminder to use instead if calls are `native`."""

    def __init__(self, sandbox: Sandbox | None = None, turns: int = 5, native: bool = False) -> None:
        super().__init__()
        check_budgets(turns=turns)
        check_flags(native=native)
        self.sandbox = sandbox or Sandbox()
        self.turns = turns
        self.native = native
        if native:
            prompt, self._request, self._reminder = self.with_tool
        else:
            prompt = self.prompt
            self._request = self.request
            self._reminder = self.reminder
        self.act = Stage("act", prompt, route="code" if self.asks_for_code else "both")

    def most_rounds(self) -> int:
        return 1 + self.turns

    def forward(self, problem: Problem) -> Solution:
        task = replace(problem, text=f"{self._request}\n\n{problem.text}") if self._request else problem
        programs: list[Program] = []
        with Session(self.sandbox) as session:

            def run(code: str) -> Execution:
                execution = session.run(code)
                programs.append(Program(code, problem.result_of(execution.as_printed())))
                return problem.result_of(execution)

            if self.native:
                return self._loop_with_tool_calls(task, run, programs)
            return self._loop_with_code_blocks(task, run, programs)

    def wording(self) -> tuple[object, ...]:
        """Returns the texts outside the signature that can reach a prompt, for the fingerprint."""
        tool_wording = WORDING if self.native else ()
        return self._request, self._reminder, _ANSWER_NOW, RESTARTED, tool_wording

    def _loop_with_code_blocks(self, task: Problem, run: RunCode, programs: list[Program]) -> Solution:
        """Runs the first block of each reply and sends back its outcome, until the model answers."""
        history: list[Turn] = []
        for turn in range(self.turns + 1):
            is_last_turn = turn == self.turns
            reply = self.act.ask_if_it_fits(task, history)
            if reply.overflowed:
                solution = _last_result(programs) or reply.solution()
                return _with_programs(solution, programs, reply_count=max(1, turn))

            action = replace(reply, text=up_to_first_code(reply.text))
            code = action.code(bare=False)
            marked = reply.marked_solution()
            # A closing reply often shows its program again.
            is_repeat = any(code == program.code for program in programs)
            was_told_to_answer = is_last_turn and turn > 0
            if marked.answer and (not code or is_repeat or was_told_to_answer):
                return _with_programs(marked, programs, reply_count=turn + 1)
            if not code and (not self._reminder or is_last_turn):
                return _with_programs(_stated_or_last_result(reply, programs), programs, reply_count=turn + 1)

            feedback = run(code).report() if code else self._reminder
            history.append((action.text, feedback + self._closing_request(turn)))
        solution = _last_result(programs) or Solution.from_program(programs[-1])
        return _with_programs(solution, programs, reply_count=self.turns + 1)

    def _loop_with_tool_calls(self, task: Problem, run: RunCode, programs: list[Program]) -> Solution:
        """Runs the tool calls of each reply and sends back their results, until the model answers."""
        history: list[Turn] = []
        call_count = 0
        replies_with_code = 0
        for turn in range(self.turns + 1):
            is_last_turn = turn == self.turns
            options = {"tools": [PYTHON], "tool_choice": "none"} if is_last_turn else {"tools": [PYTHON]}
            reply = self.act.ask_if_it_fits(task, history, options)
            calls = _complete_calls(reply)
            # A reply can end on a call that could not be read, which counts as one.
            is_calling = bool(calls) or reply.finish_reason == "tool_call"
            if is_calling:
                call_count += max(1, len(calls))
            marked = reply.marked_solution()
            needs_reminder = bool(self._reminder) and not marked.answer
            if reply.overflowed or is_last_turn or not (is_calling or needs_reminder):
                break

            if calls:
                programs_before = len(programs)
                history.append((reply.message, answer_calls(calls, run, self._closing_request(turn))))
                if len(programs) > programs_before:
                    replies_with_code += 1
            else:
                feedback = UNREADABLE if is_calling else self._reminder
                history.append((_to_send_back(reply), feedback + self._closing_request(turn)))

        solution = marked if marked.answer else _without_marked_answer(reply, programs, is_calling)
        reply_count = max(1, turn) if reply.overflowed else turn + 1
        metrics = {
            "tool_calls": call_count,
            "calls_not_run": call_count - len(programs),
            "replies_with_code": replies_with_code / reply_count,
        }
        return _with_programs(solution, programs, reply_count).with_metrics(metrics)

    def _closing_request(self, turn: int) -> str:
        """Returns what to add to this turn's feedback: a request for the answer if the next reply is the last."""
        return f"\n\n{_ANSWER_NOW}" if turn + 1 == self.turns else ""


def _complete_calls(reply: Reply) -> list[ToolCallPart]:
    """Returns the reply's tool calls, unless it was cut off. A partial call might run, and give a wrong value."""
    if not reply.message or reply.truncated:
        return []
    return tool_calls(reply.message)


def _to_send_back(reply: Reply) -> str | Message:
    """Returns a reply for the history: the whole message if its provider wants state back, else only the text."""
    if reply.message and reply.message.continuation:
        return reply.message
    return reply.text


def _last_result(programs: list[Program]) -> Solution | None:
    """Returns the result of the last program that gave one, which is all that a loop that cannot go on has to show."""
    for program in reversed(programs):
        if not program.failure:
            return Solution.from_program(program)
    return None


def _stated_or_last_result(reply: Reply, programs: list[Program]) -> Solution:
    """Returns the answer that the reply states in any form, else the last result, else why there is no answer."""
    stated = reply.solution()
    if stated.answer:
        return stated
    return _last_result(programs) or stated


def _without_marked_answer(reply: Reply, programs: list[Program], is_calling: bool) -> Solution:
    """Returns the solution when the last reply marks no answer. The words beside a tool call are not read as one."""
    if is_calling:
        return _last_result(programs) or Solution(None, "no_answer")
    return _stated_or_last_result(reply, programs)


def _with_programs(solution: Solution, programs: list[Program], reply_count: int) -> Solution:
    """Returns the solution with the session's code as its program, and with the metrics of how much code was used."""
    combined = None
    if programs:
        # Each turn builds on the earlier ones, so together they are the program.
        code = "\n\n".join(program.code for program in programs)
        combined = Program(code, programs[-1].execution)
    metrics = {"used_code": bool(programs), "replies_with_code": len(programs) / reply_count}
    return replace(solution, program=combined).with_metrics(metrics)


class CodeInterpreterPlus(CodeInterpreter):
    """`CodeInterpreter`, in which the model is told to use code (arXiv 2410.03524)."""

    request = InCode.instructions
    asks_for_code = True
    with_tool = (WithTool, "Answer by writing code, and running it with the python tool.", "")


class PythonTool(CodeInterpreter):
    """Declares Python as a tool, which the model calls in mid-thought. It makes at most `1 + turns` calls."""

    def __init__(self, sandbox: Sandbox | None = None, turns: int = 20) -> None:
        super().__init__(sandbox, turns, native=True)
