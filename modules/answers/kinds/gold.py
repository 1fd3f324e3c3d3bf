"""What all kinds of gold answer share: the rules of a comparison, its outcome, and the words round an answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from ..markup import in_plain_characters, unwrap
from ..quantities import read_number
from ..remarks import alternative_in, taking_back, without_lead_in, without_opening_words, without_remarks
from ..words import unexplained, words_in


@dataclass(frozen=True)
class Rules:
    """All that bears on a comparison, besides the two answers.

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
        doubt: Why that is unsure, in one of the words that docs/grading.md lists. None if it is sure.
        is_other_kind: Whether the answer could not be read as the gold's kind at all.
    """

    right: bool
    doubt: str | None = None
    is_other_kind: bool = False

    def doubting(self, doubt: str | None) -> "Match":
        """The same outcome, with this doubt unless it has one already."""
        return Match(self.right, self.doubt or doubt, self.is_other_kind)


RIGHT = Match(True)
WRONG = Match(False)
OTHER_KIND = Match(False, "form", is_other_kind=True)


def together(matches: Iterable[Match]) -> Match:
    """Right if all are. One part that is surely wrong makes the whole surely wrong."""
    outcome = RIGHT
    for match in matches:
        if match == WRONG:
            return WRONG
        outcome = Match(outcome.right and match.right, outcome.doubt or match.doubt)
    return outcome


@dataclass(frozen=True)
class Gold:
    """A gold answer that has been read as one kind. Subclasses write `describe` and `match`."""

    kind: ClassVar[str]
    text: str
    rules: Rules

    def describe(self) -> str:
        """Say how it was read, for a person to check."""
        raise NotImplementedError

    def match(self, answer: str) -> Match:
        """Compare with the whole of this text."""
        raise NotImplementedError

    def compare(self, answer: str) -> Match:
        """Compare with an answer that may have other words before and after it."""
        whole = self.match(answer)
        if whole.right:
            return whole
        plain = unwrap(in_plain_characters(answer))
        match = self._match_before_a_remark(plain)
        lead_ins = without_lead_in(plain)
        if self.may_follow_any_words(plain):
            lead_ins += without_opening_words(plain)
        for lead_in, rest in lead_ins:
            match = match or self._match_after(lead_in, rest)
        return match or whole

    def may_follow_any_words(self, answer: str) -> bool:
        """Whether it stands out from words before it, as in "Rovers won 3-1". A name does not: "New York"."""
        return False

    def doubt_about(self, words: str) -> str | None:
        """The doubt that comes of passing over these words."""
        return "words" if unexplained(words_in(words), self.rules.question) else None

    def _match_after(self, lead_in: str, rest: str) -> Match | None:
        whole = self.match(rest)
        match = whole if whole.right else self._match_before_a_remark(rest)
        return match and match.doubting(self.doubt_about(lead_in))

    def _match_before_a_remark(self, answer: str) -> Match | None:
        """None unless the answer opens with the gold."""
        for opening, remark in without_remarks(answer):
            match = self.match(opening)
            if not match.right:
                continue
            if taking_back(remark):
                return Match(False, "hedge")
            if alternative := alternative_in(remark):
                return self._despite(opening, alternative).doubting(match.doubt)
            return match.doubting(self.doubt_about(remark))
        return None

    def _despite(self, answer: str, alternative: str) -> Match:
        """A second answer is harmless if it is the same one again, perhaps rounded or in another unit."""
        other = self.match(alternative)
        if other.right:
            return other
        units = {number.unit for number in map(read_number, (answer, alternative)) if number and number.unit}
        return Match(other.doubt in ("rounding", "unit") or len(units) == 2, "hedge")
