"""What the switch asks about a problem. The last criterion of each list is the overall one."""

_FROM_THE_PAPER = (
    "The task can be turned into a short, deterministic program.",
    "A first draft of that program would run and be right.",
    "An exhaustive search would find the answer, with no constraint overlooked.",
    "Everything that must be tracked fits in plain lists, dictionaries and numbers.",
    "The knowledge that is needed can be written down as rules or data.",
    "A program would invent fewer false steps than reasoning in prose.",
    "There is enough arithmetic or data handling for prose to slip.",
    "There are enough special cases for prose to skip one.",
    "Following a fixed procedure works better here than intuition.",
)
# The paper mentions ten more for reasoning models but does not list them. These are ours.
_FOR_REASONING_MODELS = (
    "The input is too long to be followed reliably, even with lengthy thinking.",
    "The input can be copied into structured data with nothing lost or misread.",
    "More candidates must be tried than could be checked one by one in thought.",
    "A long chain of state changes must be simulated exactly.",
    "The answer needs more numeric precision than mental arithmetic gives.",
    "No shortcut or insight would make the computation unnecessary.",
    "The wording can be read literally, with no tone or intent to interpret.",
    "A program could check its own result against the stated conditions.",
    "A program would finish within a few seconds.",
    "Rereading your own reasoning would fail to catch a slip in it.",
)
_OVERALL = "All things considered, a program is more likely than prose to give the right answer."

CRITERIA = {
    "ten": (*_FROM_THE_PAPER, _OVERALL),
    "twenty": (*_FROM_THE_PAPER, *_FOR_REASONING_MODELS, _OVERALL),
}
