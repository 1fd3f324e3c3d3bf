"""Golds that pick from what the question offers: lettered options, or yes and no."""

import re
from dataclasses import dataclass
from functools import cached_property

from ..asking import asks_for_order, order_counts
from ..markup import as_plain_words
from ..options import listed_letters, listed_options, only_letters, read_choices
from ..remarks import alternative_in, taking_back
from ..words import meaningful, words_in
from .gold import OTHER_KIND, RIGHT, WRONG, Gold, Match

_OPTION_WITHIN_A_LINE = re.compile(r"\b([A-Za-z]) ?\) ?(.*?)(?=\W+[A-Za-z] ?\)|$)", re.MULTILINE)
_TRUTH = {"yes": True, "true": True, "no": False, "false": False}


def is_choice(gold: str, question: str) -> bool:
    if re.fullmatch(r"\([A-Za-z]\)|[A-Z]", as_plain_words(gold)):
        return True
    listed = listed_letters(question)
    letters = only_letters(gold, listed)
    return bool(letters) and listed.issuperset(letters)


@dataclass(frozen=True)
class Choice(Gold):
    """One or several options. The answer must name all of them, and no other."""

    kind = "choice"

    @cached_property
    def letters(self) -> list[str]:
        return read_choices(self.text, self.rules.question)

    def describe(self) -> str:
        return f"the option {' and '.join(self.letters)}, by letter or by text"

    def match(self, answer: str) -> Match:
        given = read_choices(answer, self.rules.question)
        if not given:
            return OTHER_KIND
        if sorted(given) != sorted(self.letters):
            return WRONG
        if given != self.letters and self._is_ordered():
            return Match(False, "order")
        return Match(True, "words") if self._has_other_words(answer) else RIGHT

    def _is_ordered(self) -> bool:
        """A set of options is written without repeats, and mostly in the alphabet's order."""
        if asks_for_order(self.rules.question) or len(set(self.letters)) < len(self.letters):
            return True
        return self.letters != sorted(self.letters) and order_counts(self.rules.question)

    def _has_other_words(self, answer: str) -> bool:
        """Whether it says more than the letters and their own texts. The text of another option would be more."""
        question = self.rules.question
        options = listed_options(question) or _OPTION_WITHIN_A_LINE.findall(question)
        own_texts = [text for letter, text in options if letter.upper() in self.letters]
        understood = {"and", "both", "options", *words_in(" ".join([*self.letters, *own_texts]))}
        others = [word for word in words_in(as_plain_words(answer)) if word not in understood]
        return any(sorted(word.upper()) != sorted(self.letters) for word in meaningful(others).values())


def truth_of(text: str) -> bool | None:
    return _TRUTH.get(as_plain_words(text[:200]).casefold().strip("'\" .!,;"))


@dataclass(frozen=True)
class YesOrNo(Gold):
    """A program's True and False are yes and no."""

    kind = "yes or no"

    def describe(self) -> str:
        return "yes, or true" if truth_of(self.text) else "no, or false"

    def match(self, answer: str) -> Match:
        given = truth_of(answer)
        if given is not None:
            return Match(given == truth_of(self.text))
        opening, _, reason = answer.replace(";", ",").partition(",")
        given = truth_of(opening)
        if given is None:
            return Match(False, "form")
        if taking_back(reason) or alternative_in(reason) or truth_of(reason.partition(",")[0]) is not None:
            return Match(False, "hedge")
        return Match(given == truth_of(self.text)).doubting(self.doubt_about(reason))
