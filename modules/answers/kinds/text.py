"""Golds that are words."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from ..asking import asked_nouns, case_counts
from ..markup import as_plain_words
from ..words import is_direction, sense
from .gold import RIGHT, WRONG, Gold, Match

_TOKEN = re.compile(r"\w+(?:'\w+)*|[^\w\s]")
# A hyphen parts words only between two of them: "A-" is a grade.
_PUNCTUATION = re.compile(r"""[.,;:!?"()\[\]]|(?<=\w)-(?=\w)| - |(?<!\w)'|'(?!\w)""")
_ARTICLES = ("the", "a", "an")
_ACCENT = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Text(Gold):
    """The same words, whatever their case, spacing, punctuation and markup."""

    kind = "text"

    @cached_property
    def _words(self) -> list[str]:
        return _words_of(self.text)

    def describe(self) -> str:
        case = "in this case" if case_counts(self.rules.question) else "in any case"
        return f'"{as_plain_words(self.text)}", {case}'

    def match(self, answer: str) -> Match:
        wanted, given = without_optional_words(self._words, _words_of(answer), self.rules.question)
        if not given:
            return WRONG
        if _folded(wanted) == _folded(given):
            return match_of_case("".join(wanted), "".join(given), self.rules.question)
        if _folded(_unaccented(wanted)) == _folded(_unaccented(given)):
            return Match(True, "form")
        return Match(False, "form") if _may_mean_the_same(wanted, given) else WRONG


def _words_of(text: str) -> list[str]:
    plain = as_plain_words(text.replace("\\left", "").replace("\\right", "")).replace(" & ", " and ")
    # Where there is no word, the signs are the answer, as in ") ]".
    if re.search(r"\w", plain):
        plain = _PUNCTUATION.sub(" ", plain)
    return _TOKEN.findall(plain.rstrip("."))


def without_optional_words(wanted: list[str], given: list[str], question: str) -> tuple[list[str], list[str]]:
    """Drop an opening article, or the noun that the question asks for, if only one of the two has it."""
    if len(wanted) == len(given):
        return wanted, given
    nouns = asked_nouns(question)

    def trimmed(words: list[str], others: list[str]) -> list[str]:
        if len(words) > len(others) and words[0].casefold() in _ARTICLES:
            words = words[1:]
        optional = nouns.difference(_folded(others))
        return [word for word in words if word.casefold() not in optional] or words

    return trimmed(wanted, given), trimmed(given, wanted)


def match_of_case(wanted: str, given: str, question: str) -> Match:
    """The outcome for two texts that differ at most in their case."""
    if wanted == given:
        return RIGHT
    if case_counts(question):
        return Match(False, "form")
    # Co is cobalt, and CO is a gas.
    is_symbol = wanted.isalpha() and len(wanted) <= 2
    return Match(True, "form") if is_symbol else RIGHT


def _folded(words: list[str]) -> list[str]:
    return [word.casefold() for word in words]


def _unaccented(words: list[str]) -> list[str]:
    return [_ACCENT.sub("", unicodedata.normalize("NFD", word)) for word in words]


def _may_mean_the_same(wanted: list[str], given: list[str]) -> bool:
    """Whether one holds the other's words, the spacing alone differs, or one is mathematics."""
    senses = set(map(sense, _folded(wanted)))
    other_senses = set(map(sense, _folded(given)))
    if senses <= other_senses or other_senses <= senses:
        return True
    if any(map(is_direction, senses ^ other_senses)):
        return False
    is_mathematics = re.search(r"[$\\=^]", "".join([*wanted, *given]))
    return bool(is_mathematics) or "".join(_folded(wanted)) == "".join(_folded(given))
