"""Golds that are words."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from ..asking import asked_nouns, case_counts, spelling_counts
from ..markup import as_plain_words
from ..names import in_one_spelling
from ..words import is_direction, meaningful_words
from .gold import RIGHT, WRONG, Gold, Match

# A word such as "o'clock", or one sign.
_TOKEN = re.compile(r"\w+(?:'\w+)*|[^\w\s]")
# Punctuation that only parts words. A hyphen does so only between two of them, as in "father-in-law": `A-` is a grade.
_PUNCTUATION = re.compile(r"""[.,;:!?"()\[\]]|(?<=\w)-(?=\w)| - |(?<!\w)'|'(?!\w)""")
_ARTICLES = ("the", "a", "an")
# The combining marks, into which Unicode can split the accent of a letter.
_ACCENT = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Text(Gold):
    """A gold that the same words match, whatever their case, spacing, punctuation and markup."""

    kind = "text"

    @cached_property
    def _words(self) -> list[str]:
        return _words_of(self.text)

    def describe(self) -> str:
        case = "in this case" if case_counts(self.rules.question) else "in any case"
        return f'"{as_plain_words(self.text)}", {case}'

    def match(self, answer: str) -> Match:
        question = self.rules.question
        expected, given = without_optional_words(self._words, _words_of(answer), question)
        if not given:
            return WRONG
        if _folded(expected) == _folded(given):
            return _match_case("".join(expected), "".join(given), question)
        if _folded(_unaccented(expected)) == _folded(_unaccented(given)):
            return Match(not spelling_counts(question), "form")
        if "," not in answer and self._follows_a_title(expected, given):
            return Match(True, "words")
        return Match(False, "form") if _may_mean_the_same(expected, given) else WRONG

    def _follows_a_title(self, expected: list[str], given: list[str]) -> bool:
        """Returns whether one common noun of the question stands before the gold: "King Henry" for "Which king?"."""
        if not expected or given[1:] != expected:
            return False
        title = given[0].casefold()
        is_a_common_noun = re.search(rf"\b{re.escape(title)}\b", self.rules.question) and not is_direction(title)
        return bool(is_a_common_noun) and expected[0].istitle() and not self.unsure_of_words(title)


def _words_of(text: str) -> list[str]:
    """Splits a text in its usual spelling into words and signs, without punctuation."""
    plain = in_one_spelling(text)
    # Where there is no word, the signs are the answer, as in ") ]".
    if re.search(r"\w", plain):
        plain = _PUNCTUATION.sub(" ", plain)
    return _TOKEN.findall(plain.rstrip("."))


def without_optional_words(expected: list[str], given: list[str], question: str) -> tuple[list[str], list[str]]:
    """Drops an opening article, or the noun that the question asks for, if only one of the two has it.

    For "Which lake?", both "the Lake of Geneva" and "Lake Geneva" then equal "Geneva".
    """
    if len(expected) == len(given):
        return expected, given
    nouns = asked_nouns(question)
    return _trimmed(expected, given, nouns), _trimmed(given, expected, nouns)


def _trimmed(words: list[str], other_words: list[str], nouns: set[str]) -> list[str]:
    """Returns `words` without the optional ones that `other_words` lack, unless nothing would be left."""
    if len(words) > len(other_words) and words[0].casefold() in _ARTICLES:
        words = words[1:]
    optional_nouns = nouns.difference(_folded(other_words))
    if len(words) > 2 and words[0].casefold() in optional_nouns and words[1] == "of":
        words = words[2:]
    required = [word for word in words if word.casefold() not in optional_nouns]
    return required or words


def _match_case(expected: str, given: str, question: str) -> Match:
    """Returns the outcome for two texts that differ at most in their case."""
    if expected == given:
        return RIGHT
    # Co is cobalt, and CO is a gas.
    is_symbol = len(expected) <= 2 and not expected.islower() and not given.islower()
    return Match(False, "form") if is_symbol or case_counts(question) else RIGHT


def _folded(words: list[str]) -> list[str]:
    return [word.casefold() for word in words]


def _unaccented(words: list[str]) -> list[str]:
    return [_ACCENT.sub("", unicodedata.normalize("NFD", word)) for word in words]


def _may_mean_the_same(expected: list[str], given: list[str]) -> bool:
    """Returns whether two different texts have enough in common to make the mismatch unsure."""
    expected = _folded(expected)
    given = _folded(given)
    gold_stems = set(meaningful_words(expected))
    answer_stems = set(meaningful_words(given))
    # "North Korea" is surely not "South Korea".
    if any(map(is_direction, gold_stems - answer_stems)) and any(map(is_direction, answer_stems - gold_stems)):
        return False
    share_a_word = gold_stems & answer_stems
    has_mathematics = re.search(r"[$\\=^]", "".join(expected + given))
    if share_a_word or has_mathematics:
        return True
    shorter, longer = sorted([expected, given], key=len)
    only_spacing_differs = "".join(shorter) == "".join(longer)
    initials = "".join(word[0] for word in meaningful_words(longer).values())
    is_abbreviation = "".join(shorter) == initials
    return only_spacing_differs or is_abbreviation or set(shorter) <= set(longer)
