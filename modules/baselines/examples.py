"""Short worked examples for the baselines. They show a model the form of a reply."""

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

# Cumulative Reasoning shows four examples to any model: they are part of the method.
CUMULATIVE = (
    {
        "problem": "The roots of x^2 - 7x + 5 are r and s. Find r^2 + s^2.",
        "hints": "Vieta's formulas give the sum and product of the roots. r^2 + s^2 = (r + s)^2 - 2rs.",
        "subquestions": "What is r + s? It is 7.\nWhat is rs? It is 5.",
        "solution": "r^2 + s^2 = (r + s)^2 - 2rs = 49 - 10 = 39.",
        "answer": "\\boxed{39}",
    },
    {
        "problem": "How many positive divisors of 360 are even?",
        "hints": "Count divisors from the prime factorization. An even divisor has at least one factor of 2.",
        "subquestions": "How does 360 factor? As 2^3 * 3^2 * 5.\nWhich powers of 2 may occur? The first to the third.",
        "solution": "There are 3 choices for the power of 2, 3 for that of 3 and 2 for that of 5: 3 * 3 * 2 = 18.",
        "answer": "\\boxed{18}",
    },
    {
        "problem": "Two fair dice are rolled. What is the probability that their product is even?",
        "hints": "The complement is easier. A product is odd only if both factors are.",
        "subquestions": "How likely is one die to be odd? 1/2.\nHow likely are both to be odd? 1/4.",
        "solution": "The product is odd with probability 1/4, so it is even with probability 3/4.",
        "answer": "\\boxed{\\frac{3}{4}}",
    },
    {
        "problem": "A right triangle has legs 9 and 12. Find the area of its inscribed circle.",
        "hints": "Use Pythagoras. A triangle's area is its inradius times its semiperimeter.",
        "subquestions": "How long is the hypotenuse? 15.\nWhat are the area and the semiperimeter? 54 and 18.",
        "solution": "The inradius is 54 / 18 = 3, so the circle's area is 9 pi.",
        "answer": "\\boxed{9\\pi}",
    },
)
