"""Golds whose digits name something and are no amount: a score, a range, a code, a size or a version."""

import re
from dataclasses import dataclass
from functools import cached_property

from ..asking import case_counts
from ..markup import as_plain_words
from ..names import in_one_spelling
from ..units import known_unit
from ..words import is_direction, sense, unexplained
from .gold import OTHER_KIND, RIGHT, WRONG, Gold, Match
from .text import without_optional_words

_IN_A_BASE = re.compile(r"(?P<sign>-?)(?P<prefix>0[xXbBoO]|#)?(?P<digits>[\da-fA-F]+)(?:_\{?(?:2|8|16)\}?)?")
_TOKEN = re.compile(r"\d+|[^\W\d_]+|[^\w\s]")
_YEARS = re.compile(r"(?<!\d)(\d\d)(\d\d)[-/](?:(\d\d))?(\d\d)(?![-/\d])")
_REWRITES = (
    ('"', ""),
    (r"(?i)^between (.*\d\D*) and (?=\W?\d)", r"\1-"),
    (r"(?i)^from (?=\W?\d)", ""),
    (r"(?<=\d)(?: ?(?:--?|:|~) ?| (?:to|through|until) )(?=[$€£]?\d)", "-"),
    (r"(?<=\d) ?(?:[xX×*]|\\times|\\cdot| by ) ?(?=\d)", "×"),
    (r"(?i)^(?:v\.?|version |#|no\. ?)(?=\d)", ""),
    (r"(?<=\b[A-Z])\.(?=[A-Z]\b)", ""),
    # These only set letters apart from digits: KL-418, 2*x, H_{2}O.
    (r"(?<=[^\W\d])[-.](?=[\w ])|(?<=\d)[-*](?=[^\W\d])|[_^{}]|,(?= )|^'|'$", " "),
)


@dataclass(frozen=True)
class Label(Gold):
    """The same digits and letters in the same order. Nothing is calculated, so 3-1 is not 2-0."""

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
        wanted, given = without_optional_words(self._tokens, _tokens_of(answer), self.rules.question)
        if wanted == given:
            return RIGHT
        wanted = _comparable(wanted)
        given = _comparable(given)
        if wanted == given:
            return Match(False, "form") if case_counts(self.rules.question) else RIGHT
        if given[: len(wanted)] == wanted and _are_words(given[len(wanted) :]):
            return self._despite_words(given[len(wanted) :])
        if _is_one_long_number(wanted, given):
            return Match(True, "form")
        return self._mismatch(wanted, given)

    def may_follow_any_words(self, answer: str) -> bool:
        return True

    def _despite_words(self, words: list[str]) -> Match:
        """Words after the label may be its unit, as in "4x6 inches"."""
        doubtful = unexplained([word for word in words if not known_unit(word)], self.rules.question)
        return Match(False, "words") if doubtful else RIGHT

    def _mismatch(self, wanted: list[str], given: list[str]) -> Match:
        """Only a label of the same shape, with other digits or letters in their places, is surely another one."""
        if sorted(wanted) == sorted(given):
            return Match(False, "order")
        same_shape = list(map(_shape, wanted)) == list(map(_shape, given))
        if not same_shape:
            return Match(False, "form")
        differing = [pair for pair in zip(wanted, given, strict=True) if pair[0] != pair[1]]
        # A number may have lost its zeros or its century, and a word may have a synonym.
        may_be_the_same = all(len(one) != len(other) or (len(one) > 3 and one.isalpha()) for one, other in differing)
        return Match(False, "form") if may_be_the_same else WRONG


def _tokens_of(label: str) -> list[str]:
    text = in_one_spelling(label).rstrip(".")
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return _TOKEN.findall(_YEARS.sub(_with_whole_years, text))


def _with_whole_years(years: re.Match[str]) -> str:
    """Write the season 1999/00 as 1999-2000."""
    century, first, next_century, second = years.groups()
    if next_century is None:
        next_century = f"{int(century) + (second < first):02}"
    return f"{century}{first}-{next_century}{second}"


def _comparable(tokens: list[str]) -> list[str]:
    """In lower case, with one spelling for each unit and direction, and without the "and" of "2 h and 5 min"."""
    comparable = []
    for token in tokens:
        word = token.casefold()
        unit = known_unit(token) if len(token) > 1 else None
        if unit:
            comparable.append(unit.casefold())
        elif word != "and":
            comparable.append(sense(word) if is_direction(word) else word)
    return comparable


def _are_words(tokens: list[str]) -> bool:
    """A letter or two more would make another code, as in KL418A."""
    return all(token.isalpha() and (len(token) > 2 or (len(token) == 2 and known_unit(token))) for token in tokens)


def _shape(token: str) -> str:
    if token.isdecimal():
        return "digits"
    return "letters" if token.isalpha() else token


def _is_one_long_number(wanted: list[str], given: list[str]) -> bool:
    """Whether both are one telephone or account number, and only its grouping differs."""
    numbers = {re.sub(r"[-().]", "", "".join(tokens)) for tokens in (wanted, given)}
    return len(numbers) == 1 and bool(re.fullmatch(r"\+?\d{7,}", numbers.pop()))


def _same_in_a_base(gold: str, answer: str) -> bool:
    """Whether they are one literal, such as 0x3F and 3f. Either may leave out the prefix."""
    wanted = _IN_A_BASE.fullmatch(as_plain_words(gold))
    given = _IN_A_BASE.fullmatch(as_plain_words(answer))
    if not (wanted and given) or wanted["sign"] != given["sign"]:
        return False
    prefixes = {found["prefix"].lower() for found in (wanted, given) if found["prefix"]}
    return len(prefixes) == 1 and wanted["digits"].lower().lstrip("0") == given["digits"].lower().lstrip("0")
