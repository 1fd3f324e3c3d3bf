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
    """A conversation that yields a first policy. It takes two calls, and one for each further step of a curriculum.

    Args:
        start: As for `IPP`: `direct`, `pseudocode` or `curriculum`.
        timeout: The seconds that the model is told a policy has for one problem.
    """

    def __init__(self, start: str, timeout: float) -> None:
        super().__init__()
        self.start = start
        self.timeout = timeout
        self.write = Stage("policy", OutlineThenWrite)
        self.extend = Stage("curriculum", OutlineThenWrite)

    def forward(self, sample: Problem) -> str:
        """Returns a policy for the world of the `sample` problem, or an empty text if no reply held a program."""
        world, _ = world_and_state(sample)
        curriculum = world.curriculum if self.start == "curriculum" else ()
        pseudocode = world.pseudocode if self.start == "pseudocode" else ""
        task = self.task(sample, is_basic=bool(curriculum))

        outline = self.write.ask(task, pseudocode=pseudocode).text
        turns: list[Turn] = [(outline, _IN_PYTHON)]
        reply = self.write.ask_if_it_fits(task, turns, pseudocode=pseudocode)
        code = reply.code(FUNCTION) or ""
        for step, rule in enumerate(curriculum[1:], start=1):
            interface = _interface(sample, withheld=world.curriculum_items[step:])
            turns.append((reply.text, f"The task has gained a rule. {rule}\n{interface}\nExtend the program for it."))
            reply = self.extend.ask_if_it_fits(task, turns, pseudocode=pseudocode)
            code = reply.code(FUNCTION) or code
        return code

    def task(self, sample: Problem, *, is_basic: bool = False) -> Problem:
        """Returns the task of writing a policy. If it `is_basic`, it has only the first step of the curriculum."""
        world, state = world_and_state(sample)
        if is_basic:
            rules = world.curriculum[0]
            withheld = world.curriculum_items
        else:
            rules = f"{world.rules}\nThe actions are: {', '.join(world.actions)}."
            withheld = ()
        return Problem(
            f"{rules}\n\n{_interface(sample, withheld)}\n"
            f"A call fails if it takes more than {self.timeout:g} seconds.\n\n"
            f"One instance:\n{world.example(state, is_basic=is_basic)}"
        )

    def wording(self) -> tuple[object, ...]:
        """Returns the texts that can reach a prompt, and the functions that hold some, for the fingerprint."""
        return _IN_PYTHON, Dialogue.forward, Dialogue.task, _interface


def _interface(sample: Problem, withheld: Collection[str]) -> str:
    """Describes the policy's arguments, without a word of those `withheld` for rules that are yet to come."""
    world, state = world_and_state(sample)
    arguments = [name for name in visible(state) if name not in withheld]
    sentences = []
    for sentence in world.arguments.split(". "):
        if not any(name in sentence for name in withheld):
            sentences.append(sentence)
    return f"The function is `{FUNCTION}({', '.join(arguments)})`.\n{'. '.join(sentences)}".strip()
