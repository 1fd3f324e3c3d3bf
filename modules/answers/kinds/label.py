"""Golds whose digits name something and are no amount: a score, a range, a code, a size or a version."""

import re
from dataclasses import dataclass
from functools import cached_property

from ..asking import case_counts
from ..markup import as_plain_words
from ..names import in_one_spelling
from ..units import known_unit
from ..words import is_direction, stem_of, unexplained_words
from .gold import OTHER_KIND, RIGHT, WRONG, Gold, Match
from .text import without_optional_words

# "0x3F", "#3f", "-0b101", "3F_{16}"
_IN_A_BASE = re.compile(r"(?P<sign>-?)(?P<prefix>0[xXbBoO]|#)?(?P<digits>[\da-fA-F]+)(?:_\{?(?:2|8|16)\}?)?")
# A run of digits, a run of letters, or one sign.
_TOKEN = re.compile(r"\d+|[^\W\d_]+|[^\w\s]")
# A span of years, in groups of two digits: "1915-16", "1999/2000".
_YEARS = re.compile(r"(?<!\d)(\d\d)(\d\d)[-/](?:(\d\d))?(\d\d)(?![-/\d])")
# Other ways to write a label, each with its replacement.
_REWRITES = (
    ('"', ""),
    # Ranges and scores get a hyphen: "between 3 and 5", "from 3 to 5", "3:1"
    (r"(?i)^between (.*\d\D*) and (?=\W?\d)", r"\1-"),
    (r"(?i)^from (?=\W?\d)", ""),
    (r"(?<=\d)(?: ?(?:--?|:|~) ?| (?:to|through|until) )(?=[$€£]?\d)", "-"),
    # Sizes: "4x6", "4 by 6"
    (r"(?<=\d) ?(?:[xX×*]|\\times|\\cdot| by ) ?(?=\d)", "×"),
    # "v2.1", "No. 5"
    (r"(?i)^(?:v\.?|version |#|no\. ?)(?=\d)", ""),
    # The stop between initials: "B.C"
    (r"(?<=\b[A-Z])\.(?=[A-Z]\b)", ""),
    # These only set letters apart from digits: "KL-418", "2*x", "H_{2}O"
    (r"(?<=[^\W\d])[-.](?=[\w ])|(?<=\d)[-*](?=[^\W\d])|[_^{}]|,(?= )|^'|'$", " "),
)


@dataclass(frozen=True)
class Label(Gold):
    """A gold that the same digits and letters in the same order match. Nothing is calculated, so 3-1 is not 2-0."""

    kind = "label"

    @cached_property
    def _tokens(self) -> list[str]:
        return _tokens_of(self.text)

    def describe(self) -> str:
        return f'"{as_plain_words(self.text)}", digit by digit and letter by letter'

    def match(self, answer: str) -> Match:
        if not re.search(r"\w", answer):
            return OTHER_KIND
        if _same_in_a_base(self.text, answer):
            return RIGHT
        question = self.rules.question
        expected, given = without_optional_words(self._tokens, _tokens_of(answer), question)
        if expected == given:
            return RIGHT
        expected = _normalized(expected)
        given = _normalized(given)
        if expected == given:
            return Match(False, "form") if case_counts(question) else RIGHT
        extra_tokens = given[len(expected) :]
        if given[: len(expected)] == expected and all(map(_is_word, extra_tokens)):
            # Words after the label may be its unit, as in "4x6 inches".
            other_words = [word for word in extra_tokens if not known_unit(word)]
            return Match(False, "words") if unexplained_words(other_words, question) else RIGHT
        if _same_long_number(expected, given):
            return Match(True, "form")
        return _mismatch(expected, given)

    def may_follow_any_words(self, answer: str) -> bool:
        return True


def _tokens_of(label: str) -> list[str]:
    """Splits a label in its usual spelling: "KL-418" gives KL and 418, and "3 to 5" gives 3, - and 5."""
    text = in_one_spelling(label).rstrip(".")
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return _TOKEN.findall(_YEARS.sub(_with_whole_years, text))


def _with_whole_years(years: re.Match[str]) -> str:
    """Writes the season 1999/00 as 1999-2000."""
    start_century, start_year, end_century, end_year = years.groups()
    if end_century is None:
        century = int(start_century)
        if end_year < start_year:
            century += 1
        end_century = f"{century:02}"
    return f"{start_century}{start_year}-{end_century}{end_year}"


def _normalized(tokens: list[str]) -> list[str]:
    """Returns the tokens in lower case, with one spelling for each unit and direction.

    The "and" of "2 h and 5 min" is left out.
    """
    normalized = []
    for token in tokens:
        word = token.casefold()
        unit = known_unit(token) if len(token) > 1 else None
        if unit:
            normalized.append(unit.casefold())
        elif is_direction(word):
            normalized.append(stem_of(word))
        elif word != "and":
            normalized.append(word)
    return normalized


def _is_word(token: str) -> bool:
    """Returns whether a token after a label is a word or a unit. A letter or two would make another code: KL418A."""
    if not token.isalpha():
        return False
    return len(token) > 2 or (len(token) == 2 and bool(known_unit(token)))


def _mismatch(expected: list[str], given: list[str]) -> Match:
    """Returns a wrong outcome. It is sure only for a label of the same shape with other digits or letters: 3-1, 2-0."""
    if sorted(expected) == sorted(given):
        return Match(False, "order")
    if list(map(_shape, expected)) != list(map(_shape, given)):
        return Match(False, "form")
    return Match(False, "form") if all(map(_may_be_the_same, expected, given)) else WRONG


def _shape(token: str) -> str:
    if token.isdecimal():
        return "digits"
    return "letters" if token.isalpha() else token


def _may_be_the_same(expected: str, given: str) -> bool:
    """Returns whether two tokens may mean the same.

    A number may have lost its zeros or its century, and a word may have a synonym.
    """
    is_word = len(expected) > 3 and expected.isalpha()
    return expected == given or len(expected) != len(given) or is_word


def _same_long_number(expected: list[str], given: list[str]) -> bool:
    """Returns whether both are one telephone or account number, and only its grouping differs."""
    expected_digits = re.sub(r"[-().]", "", "".join(expected))
    given_digits = re.sub(r"[-().]", "", "".join(given))
    return expected_digits == given_digits and bool(re.fullmatch(r"\+?\d{7,}", expected_digits))


def _same_in_a_base(gold: str, answer: str) -> bool:
    """Returns whether they are one literal, such as 0x3F and 3f. One of them may leave out the prefix."""
    expected = _IN_A_BASE.fullmatch(as_plain_words(gold))
    given = _IN_A_BASE.fullmatch(as_plain_words(answer))
    if not (expected and given) or expected["sign"] != given["sign"]:
        return False
    prefixes = {literal["prefix"].lower() for literal in (expected, given) if literal["prefix"]}
    return len(prefixes) == 1 and expected["digits"].lower().lstrip("0") == given["digits"].lower().lstrip("0")
