"""The prompts of IIPC."""

import dspy

_PROGRAM_RULES = """
Rules for any program that you write:
- Import only the standard library, numpy, scipy and sympy. There is no input, file or network.
- Use no recursion and no list comprehensions; write plain loops.
- Comment each step with the reasoning behind it, and print the intermediate values with labels.
- Compute the result; never work it out by hand and type it in. Keep it exact unless a decimal is asked for.
- Store the final answer, and nothing else, in a variable named `answer`. An option, words or a list in a set form go
  in as a string, written as the problem asks.
- End with a section that checks the answer against the problem and prints whether it holds."""

_WHOLE_PROGRAM = "the whole program, in one ```python block"


class ListPropositions(dspy.Signature):
    """List the facts that a solver of this problem needs, one a line: what is given, what follows at once from it,
    the definitions and theorems that apply, and exactly what is asked. Do not solve the problem."""

    problem: str = dspy.InputField()
    propositions: str = dspy.OutputField()


class WriteProgram(dspy.Signature):
    __doc__ = "Write a Python program that solves the problem, in one ```python block.\n" + _PROGRAM_RULES

    problem: str = dspy.InputField()
    propositions: str = dspy.InputField()
    program: str = dspy.OutputField()


class RepairProgram(dspy.Signature):
    __doc__ = (
        "This program failed to give a result. Find the cause and mend it. Keep the method, unless it was too slow "
        "or cannot work. If earlier mistakes are listed, repeat none of them.\n" + _PROGRAM_RULES
    )

    problem: str = dspy.InputField()
    propositions: str = dspy.InputField()
    current_program: str = dspy.InputField()
    outcome: str = dspy.InputField()
    earlier_mistakes: str = dspy.InputField()
    mistake: str = dspy.OutputField(desc="one or two sentences on what was wrong and how to avoid it")
    program: str = dspy.OutputField(desc=_WHOLE_PROGRAM)


class ValidateProgram(dspy.Signature):
    __doc__ = (
        "Check whether this program solves the problem as it is stated. Look for a misread condition, a flawed step, "
        "a missed case, and output that contradicts the problem. Accept a sound program whatever its style, "
        "but an answer that is merely typed in only if there is nothing to compute and it is right. "
        "Otherwise revise it. If earlier mistakes are listed, repeat none of them.\n" + _PROGRAM_RULES
    )

    problem: str = dspy.InputField()
    propositions: str = dspy.InputField()
    current_program: str = dspy.InputField()
    outcome: str = dspy.InputField()
    earlier_mistakes: str = dspy.InputField()
    review: str = dspy.OutputField(desc="your check of the logic and of the output")
    verdict: str = dspy.OutputField(desc="the single word accept or revise")
    mistake: str = dspy.OutputField(desc="only to revise: one or two sentences on the flaw")
    program: str = dspy.OutputField(desc=f"only to revise: {_WHOLE_PROGRAM}")


class SolveInText(dspy.Signature):
    r"""Solve the problem by reasoning step by step from the propositions, without writing code.
    End with the final answer in \boxed{}."""

    problem: str = dspy.InputField()
    propositions: str = dspy.InputField()
    solution: str = dspy.OutputField()


class Merge(dspy.Signature):
    r"""This problem was attempted twice, separately: by a program and by a written solution. Either or both may be
    wrong. Compare them; where they differ, find the step at fault. Then decide the answer yourself, and end with it
    in \boxed{}, in the form that the problem asks for. Write no code."""

    problem: str = dspy.InputField()
    propositions: str = dspy.InputField()
    program: str = dspy.InputField()
    outcome: str = dspy.InputField()
    written_solution: str = dspy.InputField()
    conclusion: str = dspy.OutputField()


class SolveFromProgram(dspy.Signature):
    r"""A program was written for this problem, and it may be wrong. Using it and its outcome as you see fit, solve the
    problem step by step, without writing code. End with the final answer in \boxed{}."""

    problem: str = dspy.InputField()
    propositions: str = dspy.InputField()
    program: str = dspy.InputField()
    outcome: str = dspy.InputField()
    conclusion: str = dspy.OutputField()
