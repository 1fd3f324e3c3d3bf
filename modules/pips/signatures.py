"""The prompts of PIPS's synthesis loop."""

import dspy

_PROGRAM_RULES = """
The function must compute the answer, not state one that you worked out yourself, and must return it alone: a
number, or else a string written as the problem asks. Leave no placeholder, and do not call the function. It may import
the standard library, numpy, scipy and sympy. It has no files, network or images."""

_SYMBOL_RULES = """
The symbols are one JSON value, under a schema of your choice, that holds the entities, attributes and relations which
the problem and any image give. They may restate what is given in a handier form, but hold no step of the solution."""


class Synthesize(dspy.Signature):
    __doc__ = (
        "Solve the problem in two parts. First extract its symbols, in one ```json block. Then write a Python function "
        "`solve(symbols)`, in one ```python block; it will be called with that JSON, already parsed.\n"
        + _SYMBOL_RULES
        + _PROGRAM_RULES
    )

    problem: str = dspy.InputField()
    symbols_and_program: str = dspy.OutputField()


class SynthesizeWithoutSymbols(dspy.Signature):
    __doc__ = "Solve the problem with a Python function `solve()`, in one ```python block.\n" + _PROGRAM_RULES

    problem: str = dspy.InputField()
    program: str = dspy.OutputField()


class Critique(dspy.Signature):
    """Review this attempt to solve the problem with a program. Check that:
    - the result is computed from the problem's data and not hard-coded (logic specific to this problem is fine);
    - the function returns the answer, not None, in the form that the problem asks for, and has no demonstration calls;
    - it has no bug, and is not so needlessly complex that one could hide;
    - the symbols, if there are any, match the problem and any image, with nothing missing, wrong or derived;
    - the result is plausible.
    Report only issues that could make the answer wrong or that break these rules. Write no code."""

    problem: str = dspy.InputField()
    attempt: str = dspy.InputField()
    issues: str = dspy.OutputField(desc="the most serious first, each marked (program) or (symbols); or None")
    verdict: str = dspy.OutputField(desc="the single word pass, if there is no issue, or revise")


class Revise(dspy.Signature):
    __doc__ = (
        "Here are your attempts to solve the problem with a program, each with the issues found in it. Mend the last "
        "one. Give the whole new program in one ```python block, keeping the signature of `solve`; or, if the attempt "
        "has symbols, the whole new symbols in one ```json block; or both. A part that you leave out stays as it is. "
        "If the issues are mistaken and nothing should change, say so and give no block.\n"
        + _SYMBOL_RULES
        + _PROGRAM_RULES
    )

    problem: str = dspy.InputField()
    attempts: str = dspy.InputField()
    revision: str = dspy.OutputField()
