"""Golds that pick from what the question offers: lettered options, or yes and no."""

import re
from dataclasses import dataclass
from functools import cached_property

from ..asking import asks_for_order, order_counts
from ..markup import as_plain_words
from ..options import listed_letters, listed_options, only_letters, read_choices
from ..remarks import alternative_in, find_retraction
from ..words import meaningful_words, words_in
from .gold import OTHER_KIND, RIGHT, WRONG, Gold, Match

# The letter and the text of an option that shares its line with others: "a) oak, b) elm".
_OPTION_WITHIN_A_LINE = re.compile(r"\b([A-Za-z]) ?\) ?(.*?)(?=\W+[A-Za-z] ?\)|$)", re.MULTILINE)
_TRUTH = {"yes": True, "true": True, "no": False, "false": False}


def is_choice(gold: str, question: str) -> bool:
    """Returns whether the gold is one letter, such as `B` or `(b)`, or else only letters that the question lists."""
    if re.fullmatch(r"\([A-Za-z]\)|[A-Z]", as_plain_words(gold)):
        return True
    listed = listed_letters(question)
    letters = only_letters(gold, listed)
    return bool(letters) and listed.issuperset(letters)


@dataclass(frozen=True)
class Choice(Gold):
    """A gold of one or several options. The answer must name all of them, and no other."""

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
        """Returns whether the letters are a sequence. A set has no repeats, and is mostly in the alphabet's order."""
        has_repeats = len(set(self.letters)) < len(self.letters)
        if has_repeats or asks_for_order(self.rules.question):
            return True
        return self.letters != sorted(self.letters) and order_counts(self.rules.question)

    def _has_other_words(self, answer: str) -> bool:
        """Returns whether the answer says more than the letters and their texts, as another option's text would."""
        question = self.rules.question
        options = listed_options(question) or _OPTION_WITHIN_A_LINE.findall(question)
        option_texts = [text for letter, text in options if letter.upper() in self.letters]
        understood = {"and", "both", "options"}
        understood.update(words_in(" ".join(self.letters + option_texts)))
        other_words = [word for word in words_in(as_plain_words(answer)) if word not in understood]
        # The letters run together, as in AC, are no other word.
        return any(sorted(word.upper()) != sorted(self.letters) for word in meaningful_words(other_words).values())


def truth_of(text: str) -> bool | None:
    """Returns True for a text that is just yes or true, False for no or false, and None for any other."""
    return _TRUTH.get(as_plain_words(text[:200]).casefold().strip("'\" .!,;"))


@dataclass(frozen=True)
class YesOrNo(Gold):
    """A gold that is yes or no. A program's True and False are the same, and a reason may follow: "Yes, it is even"."""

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
        has_second_answer = truth_of(reason.partition(",")[0]) is not None
        if has_second_answer or find_retraction(reason) or alternative_in(reason):
            return Match(False, "hedge")
        return Match(given == truth_of(self.text), self.unsure_of_words(reason))
