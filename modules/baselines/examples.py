"""Short worked examples for the one-call methods. They show a weak model the form of a reply."""

from ..programs.extraction import fenced

PRODUCT = "What is 47 * 12?"
SHOPPING = "A pen costs 3 dollars. Ana buys 5 pens and pays with 20 dollars. How much change does she get?"
LETTERS = "How many times does the letter a occur in banana?"

IN_TEXT = (
    {"problem": SHOPPING, "solution": "The pens cost 5 * 3 = 15 dollars. The change is 20 - 15 = 5.\n\\boxed{5}"},
    {"problem": LETTERS, "solution": "The letters are b, a, n, a, n, a. Three of them are a.\n\\boxed{3}"},
    {"problem": PRODUCT, "solution": "47 * 10 = 470 and 47 * 2 = 94. Together, 470 + 94 = 564.\n\\boxed{564}"},
)
IN_CODE = (
    {"problem": SHOPPING, "program": fenced("answer = 20 - 5 * 3")},
    {"problem": LETTERS, "program": fenced('answer = "banana".count("a")')},
    {"problem": PRODUCT, "program": fenced("answer = 47 * 12")},
)
