"""A tool loop of our own, which emulates a vendor's code interpreter."""

from dataclasses import replace
from typing import ClassVar

import dspy

from ..adapter import Turn
from ..problem import Problem, Program, Solution
from ..programs.extraction import up_to_first_code
from ..sandbox import Sandbox
from ..sandbox.session import RESTARTED, Session
from ..stage import Reply, Stage
from ..strategy import Strategy, check_budgets
from .signatures import InCode, Interpreter

_ANSWER_NOW = "Run no more code. Give your final answer now, in \\boxed{}."


class CodeInterpreter(Strategy):
    """The model runs code as it sees fit, with variables kept between turns. At most `1 + turns` calls."""

    prompt: ClassVar[type[dspy.Signature]] = Interpreter
    request: ClassVar[str] = ""
    """Put before the question."""
    reminder: ClassVar[str] = ""
    """Sent after a reply with neither code nor a marked answer. Without one, such a reply is final."""

    def __init__(self, sandbox: Sandbox | None = None, turns: int = 5) -> None:
        super().__init__()
        check_budgets(turns=turns)
        self.sandbox, self.turns = sandbox or Sandbox(), turns
        self.act = Stage("act", self.prompt)

    def forward(self, problem: Problem) -> Solution:
        asked = replace(problem, text=f"{self.request}\n\n{problem.text}") if self.request else problem
        history: list[Turn] = []
        programs: list[Program] = []
        with Session(self.sandbox) as session:
            for turn in range(self.turns + 1):
                reply = self.act.ask_if_it_fits(asked, history)
                if reply.overflowed:
                    return _measured(_last_result(programs) or reply.solution(), programs, max(1, turn))
                action = replace(reply, text=up_to_first_code(reply.text))
                code, marked = action.code(bare=False), reply.marked_solution()
                # A closing reply often shows its program again.
                if marked.answer and (
                    not code or any(code == earlier.code for earlier in programs) or 0 < turn == self.turns
                ):
                    return _measured(marked, programs, turn + 1)
                if not code and (not self.reminder or turn == self.turns):
                    return _measured(_last_words(reply, programs), programs, turn + 1)
                feedback = self.reminder
                if code:
                    programs.append(Program(code, problem.result_of(session.run(code))))
                    feedback = programs[-1].execution.report()
                history.append((action.text, feedback + f"\n\n{_ANSWER_NOW}" * (turn + 1 == self.turns)))
        return _measured(_last_result(programs) or Solution.from_program(programs[-1]), programs, self.turns + 1)

    def wording(self) -> tuple[object, ...]:
        return self.request, self.reminder, _ANSWER_NOW, RESTARTED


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
    """The same, with the instruction of All Code."""

    request, asks_for_code = InCode.instructions, True
