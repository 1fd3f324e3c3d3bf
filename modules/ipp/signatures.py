"""The prompts of IPP."""

import dspy

_POLICY_RULES = """
Give the whole program in one ```python block. The function gets one instance of the task and returns the entire plan,
as a list of action names. It will be run on many other instances, so it must be general and score as high as it can on
average. Aim for a few hundredths of a second; a call that takes seconds fails. It may import the standard library
and numpy. Do not call it."""


class WritePolicy(dspy.Signature):
    __doc__ = (
        "Write a Python function that plans for this task. If pseudocode is given, start from it and improve on it."
        + _POLICY_RULES
    )

    problem: str = dspy.InputField()
    pseudocode: str = dspy.InputField()
    program: str = dspy.OutputField()


class OutlineThenWrite(dspy.Signature):
    """You will write a Python function that plans for this task. It gets one instance and returns the entire plan, as a
    list of action names. It will be run on many other instances, so it must be general and score as high as it can on
    average. It may import the standard library and numpy.

    In your first reply, work out a strategy and give it as pseudocode, with no Python yet. If pseudocode is given,
    start from it and improve on it. In each later reply, give the whole program in one ```python block, and do not
    call the function."""

    problem: str = dspy.InputField()
    pseudocode: str = dspy.InputField()
    reply: str = dspy.OutputField()


class ExtendPolicy(dspy.Signature):
    __doc__ = "The task has gained a rule. Extend the current program to do well under it too." + _POLICY_RULES

    problem: str = dspy.InputField()
    new_rule: str = dspy.InputField()
    current_program: str = dspy.InputField()
    program: str = dspy.OutputField()


class RefinePolicy(dspy.Signature):
    __doc__ = (
        "Here is a program for this task, with the instances on which it did worst. A low score may be the best "
        "that an instance allows, so first work out which plans fall short, and why; if none does, look for a weakness "
        "in the program itself. Then write a better program that mends the cause and not only those instances."
        + _POLICY_RULES
    )

    problem: str = dspy.InputField()
    current_program: str = dspy.InputField()
    results: str = dspy.InputField()
    program: str = dspy.OutputField()
