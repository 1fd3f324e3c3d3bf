"""IIPC: a program is the editable reasoning trace, prose is written apart from it, and the two meet at the end."""

from ..problem import Problem, Solution
from ..programs.extraction import fenced
from ..sandbox import Sandbox
from ..stage import Reply, Stage
from ..steps import in_branch
from ..strategy import Background, Strategy
from .examples import SOLVED
from .refinement import Draft, Refinement
from .signatures import ListPropositions, Merge, SolveFromProgram, SolveInText, WriteProgram
from .style import style_breaches


class IIPC(Strategy):
    """Iteratively Improved Program Construction (arXiv 2602.03950).

    It refines a program, solves the problem apart in text, and merges the two, in at most
    `4 + validations * (corrections + 1)` calls.

    Args:
        validations: The most reviews of the program's logic.
        corrections: The most repairs of a failing program before each review.
        refine: False is the ablation with neither loop.
        memory: False is the ablation in which no stage sees earlier mistakes.
        separate_branches: False is the ablation in which one stage sees the program, reasons and answers.
    """

    main_settings = ("refine", "memory", "separate_branches")

    def __init__(
        self,
        sandbox: Sandbox | None = None,
        validations: int = 2,
        corrections: int = 2,
        refine: bool = True,
        memory: bool = True,
        separate_branches: bool = True,
        examples: bool = False,
    ) -> None:
        super().__init__()
        demos = SOLVED if examples else ()
        self.sandbox = sandbox or Sandbox()
        self.list_propositions = Stage("propositions", ListPropositions, demos)
        self.write_program = Stage("program", WriteProgram, demos, route="code")
        self.refinement = Refinement(self.sandbox, validations if refine else 0, corrections, memory, examples)
        self.solve_in_text = Stage("text", SolveInText, demos, route="text") if separate_branches else None
        self.merge = Stage("merge", Merge if separate_branches else SolveFromProgram, demos)

    def most_rounds(self) -> int:
        return 3 + self.refinement.most_rounds()

    def forward(self, problem: Problem) -> Solution:
        propositions = self.list_propositions.ask(problem).text
        solve_in_text = self.solve_in_text
        if solve_in_text is None:
            draft = self._program_branch(problem, propositions)
            text_reply = None
        else:
            text_branch = Background(lambda: solve_in_text.ask_if_it_fits(problem, propositions=propositions), "text")
            with text_branch, in_branch("code"):
                draft = self._program_branch(problem, propositions)
            text_reply = text_branch.result()
        return conclude(self.merge, self.sandbox, problem, propositions, draft, text_reply)

    def _program_branch(self, problem: Problem, propositions: str) -> Draft:
        """Writes a first program, runs it, and refines it."""
        program = self.write_program.ask_if_it_fits(problem, propositions=propositions).run(self.sandbox)
        draft: Draft = self.refinement(problem=problem, propositions=propositions, program=program)
        return draft


def conclude(
    merge: Stage, sandbox: Sandbox, problem: Problem, propositions: str, draft: Draft, text_reply: Reply | None
) -> Solution:
    """Asks the `merge` stage for the final answer, given the program and any written solution.

    Should it state none, the program's result stands, and then the written solution's.
    """
    program, outcome = draft.final()
    inputs = {"propositions": propositions, "program": fenced(program.code), "outcome": outcome}
    if text_reply is not None:
        inputs["written_solution"] = text_reply.text
    merged = merge.ask_if_it_fits(problem, **inputs).solution()

    answer = merged.answer or program.answer
    if not answer:
        answer = None if text_reply is None else text_reply.solution().answer
    failure = None if answer else merged.failure
    packages = (*sandbox.packages, "pandas") if problem.files else sandbox.packages
    metrics = {
        **draft.metrics(),
        **style_breaches(program.code, packages),
        "merge_unreadable": float(merged.answer is None),
    }
    return Solution(answer, failure, program, metrics).after(draft.answers, "merge")
