"""Checking that a number of the right value is also said rightly: with the gold's words, in the notation asked for."""

import re

from ..markup import in_plain_characters
from ..quantities import Number
from ..words import is_direction, meaningful_words, unexplained_words
from .gold import RIGHT, WRONG, Match, Rules

# The words by which a question asks for each notation.
_NOTATIONS = {
    "fraction": r"lowest terms|simplest form|\b(?:as|to) an? (?:\w+ )?fraction",
    "mixed": r"mixed (?:number|fraction)",
    "decimal": r"\b(?:as|to) an? decimal\b(?! places?)|in decimal form",
    "scientific": r"scientific notation|standard form",
}
_ASKS_FOR_PERCENT = re.compile(r"\b(?:as|to) an? percent", re.IGNORECASE)
# "in lowest terms", "Simplify", "Reduce 18/24", "as a common fraction"
_ASKS_TO_REDUCE = re.compile(
    r"lowest terms|simplest|\bsimplif|\breduce (?:the fraction|\W*(?:\d|\\))|(?:common|reduced) fraction", re.IGNORECASE
)
# A question whose answer 6/8 is surely a fraction: "What is the probability?"
_ASKS_FOR_SHARE = re.compile(r"\b(?:probabilit|chance|fraction|share|proportion|ratio|how much)", re.IGNORECASE)
# What stands between a numerator and its denominator: a slash, or LaTeX's "}{".
_FRACTION_BAR = r"(?: ?/ ?|\} ?\{)"


def match_words(expected: Number, given: Number, question: str) -> Match:
    """Compares the words beside two equal numbers, such as what is counted, or in which direction."""
    gold_words = meaningful_words(expected.words)
    answer_words = meaningful_words(given.words)
    missing = [word for stem, word in gold_words.items() if stem not in answer_words]
    added = [word for stem, word in answer_words.items() if stem not in gold_words]
    # "3 km south" for "3 km north"
    if any(map(is_direction, added)) and any(map(is_direction, gold_words.values())):
        return WRONG if missing else Match(False, "words")
    # "5 pears" or "5 kg" for "5 apples"
    has_another_noun = missing and (added or (given.unit and not expected.unit))
    # "3 km" for "3 km north", unless the question gives the direction
    lacks_the_direction = any(map(is_direction, unexplained_words(missing, question)))
    # "12% decrease" for "12%": as a change, a plain 12% is a rise.
    unexplained_added = unexplained_words(added, question)
    is_a_fall = "down" in meaningful_words(unexplained_added) and re.search(r"\bchange\b", question)
    if has_another_noun or lacks_the_direction or (is_a_fall and given.value > 0):
        return Match(False, "words")
    # "5 furlongs" for "5 km": the word may be a unit that is not known.
    if expected.unit and not given.unit and unexplained_added:
        return Match(False, "unit")
    return Match(True, "words") if unexplained_words(missing + added, question) else RIGHT


def match_notation(expected: Number, given: Number, answer: str, rules: Rules) -> Match:
    """Compares how two equal numbers are written. An equal value may be no answer: 18/24 is none to "Reduce 18/24"."""
    question = rules.question
    if expected.notation == "unreduced":
        return RIGHT if rules.is_mathematics else _match_unreduced_gold(expected, given, question)
    if given.notation == "unreduced":
        is_to_be_reduced = not rules.is_mathematics and _ASKS_TO_REDUCE.search(question)
        return WRONG if is_to_be_reduced or _question_has_number(question, answer) else RIGHT
    if expected.percent:
        # 0.25 is no answer to "Write 0.25 as a percentage".
        is_unconverted = not given.percent and given.value != expected.value and _ASKS_FOR_PERCENT.search(question)
        return WRONG if is_unconverted and _question_has_number(question, answer) else RIGHT
    if given.notation == expected.notation:
        return RIGHT
    asks_for_gold_notation = re.search(_NOTATIONS[expected.notation], question, re.IGNORECASE)
    if not asks_for_gold_notation:
        return RIGHT
    if _question_has_number(question, answer):
        return WRONG
    return RIGHT if rules.is_mathematics else Match(False, "form")


def _match_unreduced_gold(expected: Number, given: Number, question: str) -> Match:
    """Compares with a gold such as 6/8. That may be no fraction at all, as 120/80 is not, so another form is unsure."""
    if given.denominator == expected.denominator:
        return RIGHT
    if given.notation == "unreduced":
        return Match(False, "form")
    if given.notation == "fraction":
        return Match(bool(_ASKS_FOR_SHARE.search(question)), "form")
    return Match(True, "form")


def _question_has_number(question: str, answer: str) -> bool:
    """Returns whether the question has this very number, as the same decimal or the same fraction."""
    digit_groups = re.findall(r"\d[\d.,]*\d|\d", in_plain_characters(answer))
    if not digit_groups:
        return False
    number = _FRACTION_BAR.join(map(re.escape, digit_groups))
    return bool(re.search(rf"(?<![\d.]){number}(?!\.?\d)", in_plain_characters(question)))
