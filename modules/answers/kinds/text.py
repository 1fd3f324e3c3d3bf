"""Golds that are words."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from ..asking import asked_nouns, case_counts, spelling_counts
from ..markup import as_plain_words
from ..names import in_one_spelling
from ..words import is_direction, meaningful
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
        question = self.rules.question
        wanted, given = without_optional_words(self._words, _words_of(answer), question)
        if not given:
            return WRONG
        if _folded(wanted) == _folded(given):
            return _match_of_case("".join(wanted), "".join(given), question)
        if _folded(_unaccented(wanted)) == _folded(_unaccented(given)):
            return Match(not spelling_counts(question), "form")
        if "," not in answer and self._follows_a_title(wanted, given):
            return Match(True, "words")
        return Match(False, "form") if _may_mean_the_same(wanted, given) else WRONG

    def _follows_a_title(self, wanted: list[str], given: list[str]) -> bool:
        """Whether one common noun of the question stands before the gold, as in "King Henry" for "Which king?"."""
        title = given[0].casefold()
        is_a_common_noun = re.search(rf"\b{re.escape(title)}\b", self.rules.question) and not is_direction(title)
        return bool(is_a_common_noun) and given[1:] == wanted and wanted[0].istitle() and not self.doubt_about(title)


def _words_of(text: str) -> list[str]:
    plain = in_one_spelling(text)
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
        if len(words) > 2 and words[0].casefold() in optional and words[1] == "of":
            words = words[2:]
        return [word for word in words if word.casefold() not in optional] or words

    return trimmed(wanted, given), trimmed(given, wanted)


def _match_of_case(wanted: str, given: str, question: str) -> Match:
    """The outcome for two texts that differ at most in their case."""
    if wanted == given:
        return RIGHT
    # Co is cobalt, and CO is a gas.
    is_symbol = len(wanted) <= 2 and not wanted.islower() and not given.islower()
    return Match(False, "form") if is_symbol or case_counts(question) else RIGHT


def _folded(words: list[str]) -> list[str]:
    return [word.casefold() for word in words]


def _unaccented(words: list[str]) -> list[str]:
    return [_ACCENT.sub("", unicodedata.normalize("NFD", word)) for word in words]


def _may_mean_the_same(wanted: list[str], given: list[str]) -> bool:
    """Whether they share a word, one abbreviates the other, the spacing alone differs, or one is mathematics."""
    wanted = _folded(wanted)
    given = _folded(given)
    only_wanted = meaningful(wanted).keys() - meaningful(given)
    only_given = meaningful(given).keys() - meaningful(wanted)
    if any(map(is_direction, only_wanted)) and any(map(is_direction, only_given)):
        return False
    if meaningful(wanted).keys() & meaningful(given) or re.search(r"[$\\=^]", "".join([*wanted, *given])):
        return True
    shorter, longer = sorted([wanted, given], key=len)
    initials = "".join(word[0] for word in meaningful(longer).values())
    return "".join(shorter) in ("".join(longer), initials) or not set(shorter) - set(longer)
