"""Telling the model of the further libraries that its sandbox has."""

import re

import dspy

from .sandbox import Sandbox

_USUAL = re.compile(r"standard\s+library(?:,\s+numpy,\s+scipy\s+and\s+sympy|\s+and\s+numpy)")
_OF_CODE = re.compile(r"\bpython\b", re.IGNORECASE)


def name_packages(strategy: dspy.Module) -> None:
    """In each prompt that speaks of Python. Doing it twice changes nothing."""
    held = (value for _, module in strategy.named_sub_modules() for value in vars(module).values())
    if not (packages := next((value.packages for value in held if isinstance(value, Sandbox)), ())):
        return
    *most, last = dict.fromkeys(("numpy", "scipy", "sympy", *packages))
    listed = f"standard library, {', '.join(most)} and {last}"
    for stage in strategy.predictors():
        text = _USUAL.sub(listed, stage.signature.instructions)
        if listed not in text and _OF_CODE.search(text):
            text += f"\nA program may import the {listed}."
        stage.signature = stage.signature.with_instructions(text)
