"""Short worked examples for each stage of IIPC. They show a weak model the form of a reply."""

from ..baselines.examples import IN_TEXT, PRODUCT, SHOPPING
from ..programs.extraction import fenced
from ..sandbox import Execution


def _solved(problem: str, propositions: str, code: str, value: str) -> dict[str, str]:
    """Returns one example with the fields of every stage outside the loops. Each stage shows only its own."""
    solution = next(example["solution"] for example in IN_TEXT if example["problem"] == problem)
    return {
        "problem": problem,
        "propositions": propositions,
        "program": fenced(code),
        "outcome": Execution(value=value, output=value).report(),
        "solution": solution,
        "written_solution": solution,
        "conclusion": f"The program computes what is asked, and its result is {value}.\n\\boxed{{{value}}}",
    }


_SHOPPING = _solved(
    SHOPPING,
    "- 5 pens cost 3 dollars each.\n- Asked: what is left of 20 dollars.",
    "# Take the cost from the payment.\nanswer = 20 - 5 * 3\nprint(answer)",
    "5",
)
_PRODUCT = _solved(
    PRODUCT,
    "- The factors are 47 and 12.\n- Asked: their product.",
    "# Multiply the factors.\nanswer = 47 * 12\nprint(answer)",
    "564",
)

SOLVED = (_SHOPPING, _PRODUCT)
REPAIRED = (
    {
        **_PRODUCT,
        "current_program": fenced("answer = 47 * factor"),
        "outcome": Execution(failure="crash", error="NameError: name 'factor' is not defined").report(),
        "mistake": "The second factor was never defined.",
    },
)
VALIDATED = (
    {
        **_SHOPPING,
        "current_program": fenced("answer = 5 * 3"),
        "outcome": Execution(value="15").report(),
        "review": "The program gives the cost, but the change is asked for.",
        "verdict": "revise",
        "mistake": "The cost was not taken from the payment.",
    },
    {
        **_PRODUCT,
        "current_program": _PRODUCT["program"],
        "review": "The program multiplies the given factors.",
        "verdict": "accept",
        "program": "",
    },
)
