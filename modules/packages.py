"""Telling the model of the further libraries that its sandbox has."""

import re

import dspy

from .sandbox import Sandbox

# The two ways in which our prompts list the libraries that every sandbox has.
_USUAL_LIBRARIES = re.compile(r"standard\s+library(?:,\s+numpy,\s+scipy\s+and\s+sympy|\s+and\s+numpy)")
_MENTIONS_PYTHON = re.compile(r"\bpython\b", re.IGNORECASE)


def name_packages(strategy: dspy.Module) -> None:
    """Lists the sandbox's further packages in each prompt that speaks of Python. Doing it twice changes nothing."""
    packages = _sandbox_packages(strategy)
    if not packages:
        return
    *all_but_last, last = dict.fromkeys(("numpy", "scipy", "sympy", *packages))
    libraries = f"standard library, {', '.join(all_but_last)} and {last}"
    for stage in strategy.predictors():
        instructions = _USUAL_LIBRARIES.sub(libraries, stage.signature.instructions)
        if libraries not in instructions and _MENTIONS_PYTHON.search(instructions):
            instructions += f"\nA program may import the {libraries}."
        stage.signature = stage.signature.with_instructions(instructions)


def _sandbox_packages(strategy: dspy.Module) -> tuple[str, ...]:
    """Returns the further packages of the first sandbox that the strategy or a part of it holds."""
    for _, module in strategy.named_sub_modules():
        for value in vars(module).values():
            if isinstance(value, Sandbox):
                return value.packages
    return ()
