"""A first policy as the paper gets it: in one conversation, first as pseudocode, then in Python, then rule by rule."""

from collections.abc import Collection

import dspy

from ..adapter import Turn
from ..problem import Problem, world_and_state
from ..stage import Stage
from ..world import visible
from .policy import FUNCTION
from .signatures import OutlineThenWrite

_IN_PYTHON = "Now write that pseudocode in Python."


class Dialogue(dspy.Module):
    """Two calls, and one more for each further step of a curriculum."""

    def __init__(self, start: str, timeout: float) -> None:
        super().__init__()
        self.start, self.timeout = start, timeout
        self.write, self.extend = Stage("policy", OutlineThenWrite), Stage("curriculum", OutlineThenWrite)

    def forward(self, sample: Problem) -> str:
        world = world_and_state(sample)[0]
        steps = world.curriculum if self.start == "curriculum" else ()
        task, pseudocode = self.task(sample, is_basic=bool(steps)), world.pseudocode * (self.start == "pseudocode")
        turns: list[Turn] = [(self.write.ask(task, pseudocode=pseudocode).text, _IN_PYTHON)]
        reply = self.write.ask_if_it_fits(task, turns, pseudocode=pseudocode)
        code = reply.code(FUNCTION) or ""
        for step, rule in enumerate(steps[1:], start=1):
            interface = _interface(sample, world.curriculum_items[step:])
            turns.append((reply.text, f"The task has gained a rule. {rule}\n{interface}\nExtend the program for it."))
            reply = self.extend.ask_if_it_fits(task, turns, pseudocode=pseudocode)
            code = reply.code(FUNCTION) or code
        return code

    def task(self, sample: Problem, *, is_basic: bool = False) -> Problem:
        """If it `is_basic`, it has only the first step of the curriculum."""
        world, state = world_and_state(sample)
        rules = world.curriculum[0] if is_basic else f"{world.rules}\nThe actions are: {', '.join(world.actions)}."
        return Problem(
            f"{rules}\n\n{_interface(sample, world.curriculum_items if is_basic else ())}\n"
            f"A call fails if it takes more than {self.timeout:g} seconds.\n\n"
            f"One instance:\n{world.example(state, is_basic=is_basic)}"
        )

    def wording(self) -> tuple[object, ...]:
        return _IN_PYTHON, Dialogue.forward, Dialogue.task, _interface


def _interface(sample: Problem, withheld: Collection[str]) -> str:
    """Without the arguments of the rules that are yet to come, and what is said of them."""
    world, state = world_and_state(sample)
    names = [name for name in visible(state) if name not in withheld]
    said = [sentence for sentence in world.arguments.split(". ") if not any(name in sentence for name in withheld)]
    return f"The function is `{FUNCTION}({', '.join(names)})`.\n{'. '.join(said)}".strip()
