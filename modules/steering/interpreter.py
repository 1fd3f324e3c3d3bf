"""A loop in which the model runs code: by writing it in its reply, or by native tool calls."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

import dspy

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


class CodeInterpreter(Strategy):
    """The model runs code as it sees fit, with variables kept between turns (arXiv 2410.03524).

    Args:
        turns: The most replies that may run code. It makes at most `1 + turns` calls.
        native: Declare Python as a tool. Else the model writes a block of code in its reply.
    """

    version = 2
    prompt: ClassVar[type[dspy.Signature]] = Interpreter
    request: ClassVar[str] = ""
    """Put before the question."""
    reminder: ClassVar[str] = ""
    """Sent after a reply with neither code nor a marked answer. Without one, such a reply is final."""
    with_tool: ClassVar[tuple[type[dspy.Signature], str, str]] = (WithTool, "", "")
    """What stands for these three if calls are `native`."""

    def __init__(self, sandbox: Sandbox | None = None, turns: int = 5, native: bool = False) -> None:
        super().__init__()
        check_budgets(turns=turns)
        check_flags(native=native)
        self.sandbox, self.turns, self.native = sandbox or Sandbox(), turns, native
        prompt, self._request, self._reminder = self.with_tool if native else (self.prompt, self.request, self.reminder)
        self.act = Stage("act", prompt)

    def forward(self, problem: Problem) -> Solution:
        asked = replace(problem, text=f"{self._request}\n\n{problem.text}") if self._request else problem
        programs: list[Program] = []
        with Session(self.sandbox) as session:

            def run(code: str) -> Execution:
                execution = session.run(code)
                programs.append(Program(code, problem.result_of(execution.as_printed())))
                return problem.result_of(execution)

            return (self._by_calls if self.native else self._by_text)(asked, run, programs)

    def _by_text(self, asked: Problem, run: Callable[[str], Execution], programs: list[Program]) -> Solution:
        history: list[Turn] = []
        for turn in range(self.turns + 1):
            reply = self.act.ask_if_it_fits(asked, history)
            if reply.overflowed:
                return _measured(_last_result(programs) or reply.solution(), programs, max(1, turn))
            action = replace(reply, text=up_to_first_code(reply.text))
            code, marked = action.code(bare=False), reply.marked_solution()
            # A closing reply often shows its program again.
            if marked.answer and (not code or any(code == old.code for old in programs) or 0 < turn == self.turns):
                return _measured(marked, programs, turn + 1)
            if not code and (not self._reminder or turn == self.turns):
                return _measured(_last_words(reply, programs), programs, turn + 1)
            history.append((action.text, (run(code).report() if code else self._reminder) + self._closing(turn)))
        return _measured(_last_result(programs) or Solution.from_program(programs[-1]), programs, self.turns + 1)

    def _by_calls(self, asked: Problem, run: Callable[[str], Execution], programs: list[Program]) -> Solution:
        history: list[Turn] = []
        made = with_code = 0
        for turn in range(self.turns + 1):
            options = {"tools": [PYTHON]} | ({"tool_choice": "none"} if turn == self.turns else {})
            reply = self.act.ask_if_it_fits(asked, history, options)
            # A call that was cut off might run, and give a wrong value.
            calls = tool_calls(reply.message) if reply.message and not reply.truncated else []
            is_calling, marked = bool(calls) or reply.finish_reason == "tool_call", reply.marked_solution()
            made += len(calls) or is_calling
            if reply.overflowed or turn == self.turns or not (is_calling or (self._reminder and not marked.answer)):
                break
            if calls:
                ran = len(programs)
                history.append((reply.message, answer_calls(calls, run, self._closing(turn))))
                with_code += len(programs) > ran
            else:
                sent_back = reply.message if reply.message and reply.message.continuation else reply.text
                history.append((sent_back, (UNREADABLE if is_calling else self._reminder) + self._closing(turn)))
        if marked.answer or is_calling:
            solution = marked if marked.answer else _last_result(programs) or Solution(None, "no_answer")
        else:
            solution = _last_words(reply, programs)
        replies = max(1, turn + 1 - reply.overflowed)
        metrics = {"tool_calls": made, "calls_not_run": made - len(programs), "replies_with_code": with_code / replies}
        return _measured(solution, programs, replies).with_metrics(metrics)

    def _closing(self, turn: int) -> str:
        return f"\n\n{_ANSWER_NOW}" * (turn + 1 == self.turns)

    def wording(self) -> tuple[object, ...]:
        return self._request, self._reminder, _ANSWER_NOW, RESTARTED, WORDING if self.native else ()


def _last_result(programs: list[Program]) -> Solution | None:
    """What a loop that cannot go on has to show."""
    return next((Solution.from_program(program) for program in reversed(programs) if not program.failure), None)


def _last_words(reply: Reply, programs: list[Program]) -> Solution:
    stated = reply.solution()
    return stated if stated.answer else _last_result(programs) or stated


def _measured(solution: Solution, programs: list[Program], replies: int) -> Solution:
    # Each turn builds on the earlier ones, so together they are the program.
    whole = Program("\n\n".join(program.code for program in programs), programs[-1].execution) if programs else None
    metrics = {"used_code": bool(programs), "replies_with_code": len(programs) / replies}
    return replace(solution, program=whole).with_metrics(metrics)


class CodeInterpreterPlus(CodeInterpreter):
    """`CodeInterpreter`, in which the model is told to use code (arXiv 2410.03524)."""

    request, asks_for_code = InCode.instructions, True
    with_tool = (WithTool, "Answer by writing code, and running it with the python tool.", "")


class PythonTool(CodeInterpreter):
    """Declares Python as a tool, which the model calls in mid-thought. It makes at most `1 + turns` calls."""

    def __init__(self, sandbox: Sandbox | None = None, turns: int = 20) -> None:
        super().__init__(sandbox, turns, native=True)
