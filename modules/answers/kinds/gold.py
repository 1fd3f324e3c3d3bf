"""What all kinds of gold answer share: the rules of a comparison, its outcome, and the words around an answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from ..markup import in_plain_characters, unwrap
from ..quantities import read_number
from ..remarks import (
    alternative_in,
    find_retraction,
    splits_after_a_lead_in,
    splits_after_opening_words,
    splits_before_a_remark,
)
from ..words import unexplained_words, words_in


@dataclass(frozen=True)
class Rules:
    """The settings of a comparison: all that bears on it, besides the two answers.

    Attributes:
        question: The question, with the answer format.
        tolerance: The relative error that is allowed for a gold number that is not whole.
        margin: The relative error that is allowed for any gold number.
        allows_rounding: Whether an answer that rounds to a decimal gold is right.
        is_mathematics: Whether to grade as mathematics benchmarks do: by value alone, and `3-1` is a subtraction.
        day_first: Whether the dataset's other golds write the day before the month. None if they do not show it.
    """

    question: str = ""
    tolerance: float = 0.0
    margin: float = 0.0
    allows_rounding: bool = False
    is_mathematics: bool = False
    day_first: bool | None = None


@dataclass(frozen=True)
class Match:
    """The outcome of a comparison.

    Attributes:
        right: Whether the answer counts as right.
        unsure: Why that is unsure, in one of the words that docs/grading.md lists. None if it is sure.
        is_other_kind: Whether the answer could not be read as the gold's kind at all.
    """

    right: bool
    unsure: str | None = None
    is_other_kind: bool = False

    def with_unsure(self, reason: str | None) -> "Match":
        """Returns the same outcome, unsure for this reason unless it has a reason already. None changes nothing."""
        return Match(self.right, self.unsure or reason, self.is_other_kind)


# The two sure outcomes, and that of an answer such as "many" for the gold 7.
RIGHT = Match(True)
WRONG = Match(False)
OTHER_KIND = Match(False, "form", is_other_kind=True)


def combine_matches(matches: Iterable[Match]) -> Match:
    """Returns an outcome that is right if all are. One part that is surely wrong makes the whole surely wrong."""
    outcome = RIGHT
    for match in matches:
        if match == WRONG:
            return WRONG
        outcome = Match(outcome.right and match.right, outcome.unsure or match.unsure)
    return outcome


@dataclass(frozen=True)
class Gold:
    """A gold answer that has been read as one kind. Subclasses write `describe` and `match`; callers use `compare`.

    Attributes:
        kind: The name of the kind, as users see it.
        text: The gold answer as the dataset has it.
        rules: All else that bears on a comparison.
    """

    kind: ClassVar[str]
    text: str
    rules: Rules

    def describe(self) -> str:
        """Says how the gold was read, for a person to check."""
        raise NotImplementedError

    def match(self, answer: str) -> Match:
        """Compares the gold with the whole of this text."""
        raise NotImplementedError

    def compare(self, answer: str) -> Match:
        """Compares the gold with an answer that may have other words around it: "It is 7, because 3 + 4 = 7"."""
        whole_match = self.match(answer)
        if whole_match.right:
            return whole_match
        plain = unwrap(in_plain_characters(answer))
        if match := self._match_before_a_remark(plain):
            return match
        splits = splits_after_a_lead_in(plain)
        if self.may_follow_any_words(plain):
            splits += splits_after_opening_words(plain)
        for lead_in, remainder in splits:
            if match := self._match_opening(remainder):
                return match.with_unsure(self.unsure_of_words(lead_in))
        return whole_match

    def may_follow_any_words(self, answer: str) -> bool:
        """Returns whether this kind stands out from words before it: "Rovers won 3-1". A name does not: "New York"."""
        return False

    def unsure_of_words(self, skipped: str) -> str | None:
        """Returns the reason `words` if passing over these words makes a match unsure, and else None."""
        return "words" if unexplained_words(words_in(skipped), self.rules.question) else None

    def _match_opening(self, answer: str) -> Match | None:
        """Returns the outcome if the answer is the gold, with or without a remark after it, and else None."""
        match = self.match(answer)
        return match if match.right else self._match_before_a_remark(answer)

    def _match_before_a_remark(self, answer: str) -> Match | None:
        """Returns the outcome if the answer is the gold and then a remark, which may take it back, and else None."""
        for opening, remark in splits_before_a_remark(answer):
            match = self.match(opening)
            if not match.right:
                continue
            if find_retraction(remark):
                return Match(False, "hedge")
            if alternative := alternative_in(remark):
                return self._match_with_alternative(opening, alternative).with_unsure(match.unsure)
            return match.with_unsure(self.unsure_of_words(remark))
        return None

    def _match_with_alternative(self, answer: str, alternative: str) -> Match:
        """Returns the outcome for a right answer that a second one follows.

        That is harmless if it is the same again, perhaps rounded or in another unit: "2 hours, or 120 minutes".
        """
        match = self.match(alternative)
        if match.right:
            return match
        numbers = [read_number(answer), read_number(alternative)]
        units = {number.unit for number in numbers if number and number.unit}
        may_be_the_same = match.unsure in ("rounding", "unit") or len(units) == 2
        return Match(may_be_the_same, "hedge")
