"""Golds that are a date or a time of day."""

from dataclasses import dataclass
from functools import cached_property

from ..dates import Moment, asks_for_day_first, read_moments
from .gold import RIGHT, WRONG, Gold, Match

_DATE_PARTS = ("year", "month", "day")


@dataclass(frozen=True)
class DateOrTime(Gold):
    """A gold that the same day or time matches, in any usual spelling."""

    kind = "date or time"

    @cached_property
    def _day_first(self) -> bool | None:
        """Returns whether the day comes before the month, by the question or else by the dataset's other golds."""
        asked = asks_for_day_first(self.rules.question)
        return self.rules.day_first if asked is None else asked

    @cached_property
    def readings(self) -> list[Moment]:
        """Returns the ways to read the gold: none if it is no date or time, and two for one such as 03/04/2021."""
        has_digits = any(map(str.isdecimal, self.text))
        if not (has_digits or self.text.casefold() in ("noon", "midday", "midnight")):
            return []
        return read_moments(self.text, self._day_first)

    def describe(self) -> str:
        if len(self.readings) > 1:
            return f"{self.readings[0]} or {self.readings[1]}. To settle it, name the order, as in DD/MM/YYYY"
        return f"{self.readings[0]}, in any usual spelling"

    def match(self, answer: str) -> Match:
        answer_readings = read_moments(answer, self._day_first)
        if not answer_readings:
            return Match(False, "form")
        # Written alike, they mean the same whichever order that is.
        if answer_readings == self.readings:
            return RIGHT
        if len(self.readings) > 1 and len(answer_readings) > 1:
            is_swapped = answer_readings[::-1] == self.readings
            return Match(False, "ambiguous") if is_swapped else WRONG
        matches = [_match_moments(expected, given) for expected in self.readings for given in answer_readings]
        best = max(matches, key=lambda match: (match.right, bool(match.unsure)))
        return best.with_unsure("ambiguous") if best.right and len(matches) > 1 else best

    def may_follow_any_words(self, answer: str) -> bool:
        return True


def _match_moments(expected: Moment, given: Moment) -> Match:
    """Compares two readings. An answer that lacks a part of the gold is wrong, and one that adds a part is unsure."""
    gold_parts = _known_parts(expected)
    answer_parts = _known_parts(given)
    shared_date_parts = gold_parts.intersection(answer_parts, _DATE_PARTS)
    if any(getattr(expected, part) != getattr(given, part) for part in shared_date_parts):
        return WRONG
    if expected.zone and given.zone and expected.zone != given.zone:
        return Match(False, "unit")
    missing_parts = gold_parts - answer_parts - {"zone"}
    if missing_parts:
        return Match(False, "form")
    match = _match_times(expected, given)
    added_parts = answer_parts - gold_parts
    return match.with_unsure("words") if added_parts else match


def _known_parts(moment: Moment) -> set[str]:
    return {part for part in (*_DATE_PARTS, "time", "zone") if getattr(moment, part) is not None}


def _match_times(expected: Moment, given: Moment) -> Match:
    """Compares the times of day, if both have one. 5:05 is right for 17:05, but unsure."""
    if expected.time is None or given.time is None or expected.time == given.time:
        return RIGHT
    twelve_hours_apart = given.time.replace(hour=(given.time.hour + 12) % 24) == expected.time
    if twelve_hours_apart and (expected.may_be_pm or given.may_be_pm):
        return Match(True, "ambiguous")
    return WRONG
