"""Whether a number of the right value is also said rightly: with the gold's words, and in the notation asked for."""

import re

from ..markup import in_plain_characters
from ..quantities import Number
from ..words import is_direction, meaningful, unexplained
from .gold import RIGHT, WRONG, Match, Rules

# The words by which a question asks for each notation.
_NOTATIONS = {
    "fraction": r"lowest terms|simplest form|\b(?:as|to) an? (?:\w+ )?fraction",
    "mixed": r"mixed (?:number|fraction)",
    "decimal": r"\b(?:as|to) an? decimal\b(?! places?)|in decimal form",
    "scientific": r"scientific notation|standard form",
}
_ASKS_FOR_PERCENT = re.compile(r"\b(?:as|to) an? percent", re.IGNORECASE)
_ASKS_TO_REDUCE = re.compile(
    r"lowest terms|simplest|\bsimplif|\breduce (?:the fraction|\W*(?:\d|\\))|(?:common|reduced) fraction", re.IGNORECASE
)
_ASKS_FOR_SHARE = re.compile(r"\b(?:probabilit|chance|fraction|share|proportion|ratio|how much)", re.IGNORECASE)


def match_of_words(wanted: Number, given: Number, question: str) -> Match:
    """Compare the words beside two numbers, such as what is counted, or in which direction."""
    of_gold = meaningful(wanted.words)
    of_answer = meaningful(given.words)
    missing = [word for sense, word in of_gold.items() if sense not in of_answer]
    added = [word for sense, word in of_answer.items() if sense not in of_gold]
    if any(map(is_direction, added)) and any(map(is_direction, of_gold.values())):
        return WRONG if missing else Match(False, "words")
    has_another_noun = missing and (added or (given.unit and not wanted.unit))
    lacks_the_direction = any(map(is_direction, unexplained(missing, question)))
    # As a change, a plain 12% is a rise.
    is_a_fall = "down" in meaningful(unexplained(added, question)) and re.search(r"\bchange\b", question)
    if has_another_noun or lacks_the_direction or (is_a_fall and given.value > 0):
        return Match(False, "words")
    if wanted.unit and not given.unit and unexplained(added, question):
        return Match(False, "unit")
    return Match(True, "words") if unexplained([*missing, *added], question) else RIGHT


def match_of_notation(wanted: Number, given: Number, answer: str, rules: Rules) -> Match:
    """An equal value may still be no answer: 18/24 is none to "Reduce 18/24"."""
    question = rules.question
    if wanted.notation == "unreduced":
        return RIGHT if rules.is_mathematics else _match_with_unreduced(wanted, given, question)
    if given.notation == "unreduced":
        is_to_be_reduced = not rules.is_mathematics and _ASKS_TO_REDUCE.search(question)
        return WRONG if is_to_be_reduced or _is_in(answer, question) else RIGHT
    if wanted.percent:
        is_given_back = not given.percent and _ASKS_FOR_PERCENT.search(question) and _is_in(answer, question)
        return WRONG if is_given_back and given.value != wanted.value else RIGHT
    if given.notation == wanted.notation or not re.search(_NOTATIONS[wanted.notation], question, re.IGNORECASE):
        return RIGHT
    if _is_in(answer, question):
        return WRONG
    return RIGHT if rules.is_mathematics else Match(False, "form")


def _match_with_unreduced(wanted: Number, given: Number, question: str) -> Match:
    """Such a gold may be no fraction at all, as 120/80 and 24/7 are not."""
    if given.denominator == wanted.denominator:
        return RIGHT
    if given.notation == "unreduced":
        return Match(False, "form")
    return Match(given.notation != "fraction" or bool(_ASKS_FOR_SHARE.search(question)), "form")


def _is_in(answer: str, question: str) -> bool:
    """Whether the question has this very number, as the same decimal or the same fraction."""
    parts = re.findall(r"\d[\d.,]*\d|\d", in_plain_characters(answer))
    number = r"(?: ?/ ?|\} ?\{)".join(map(re.escape, parts))
    return bool(parts and re.search(rf"(?<![\d.]){number}(?!\.?\d)", in_plain_characters(question)))
