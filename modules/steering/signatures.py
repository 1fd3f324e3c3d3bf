"""The prompts of the steering methods."""

import dspy

_PRINTING = "Give one complete Python program in a ```python block. It must end by printing the final answer."

FOLLOW_UP = (
    "Check your work so far. If it can be improved, give the whole improved solution. "
    "If the answer is final, reply with the single word TERMINATE."
)


# The fields of a prompt with one question and one reply. Each subclass's docstring is its instructions.
class Bare(dspy.Signature):
    """These instructions are never sent."""

    problem: str = dspy.InputField()
    reply: str = dspy.OutputField()


class InText(Bare):
    r"""Answer by reasoning step by step in words. Write no code. End with the final answer in \boxed{}."""


class InCode(Bare):
    __doc__ = f"Answer by writing code. {_PRINTING}"


class ReasonThenCode(Bare):
    __doc__ = f"First analyse the problem step by step in words, and then answer by writing code. {_PRINTING}"


class Agent(Bare):
    r"""You are an assistant who solves tasks with both coding and language skills.
    Make a plan first if the task needs one, and say for each step whether it uses code or language.
    Use code when something must be computed or searched, and your own reasoning when that is enough.
    The user can only run your code, and cannot change it. So give at most one ```python block in a reply, make it
    complete, and have it print its result on the last line.
    If a run shows an error, mend it and give the whole program again. If the task is still unsolved, question your
    assumptions and try another way.
    When you have an answer, check it. If you reached it without code, put it in \boxed{}.
    When everything is done, end your reply with the word TERMINATE."""


class EstimateThenSolve(Bare):
    __doc__ = (
        "This problem can be solved by code or by reasoning in text. First rate, from 0 to 10, your confidence that "
        "each would give the right answer, on two lines: `Code score: N` and `Text score: N`. Then solve it by the "
        "route that scores clearly higher, or in text if they are close. Last, consider briefly whether the other "
        "route would do better after all, and take it if so.\n"
        rf"For text, write no code, and end with the final answer in \boxed{{}}. For code: {_PRINTING}"
    )


class Summarize(dspy.Signature):
    __doc__ = (
        "Two solvers answered this problem independently, one in text and one by code. Either or both may be wrong. "
        r"Weigh them, then choose one or solve it afresh. Reply in one of two ways."
        "\nIn text: write no code, not even as a quotation, and end with the final answer in \\boxed{}."
        f"\nBy new code, which is run and whose output is your answer: {_PRINTING}"
    )

    problem: str = dspy.InputField()
    text_reply: str = dspy.InputField()
    code_reply: str = dspy.InputField()
    code_outcome: str = dspy.InputField()
    conclusion: str = dspy.OutputField()


class Interpreter(Bare):
    r"""You have a Python interpreter, which you may use or not. To use it, end your reply with one ```python block;
    the next message gives its output. Variables persist between runs. It has the standard library, numpy, scipy and
    sympy, and no network. To finish, reply with no code and put the final answer in \boxed{}."""


class WithTool(Bare):
    r"""Solve the problem, reasoning step by step. Call the python tool whenever it helps to compute, search or check.
    It has the standard library, numpy, scipy and sympy, and no network. End with the final answer in \boxed{}."""
