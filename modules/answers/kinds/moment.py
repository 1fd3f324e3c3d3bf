"""Golds that are a date or a time of day."""

from dataclasses import dataclass
from functools import cached_property

from ..dates import Moment, asks_for_day_first, read_moments
from .gold import RIGHT, WRONG, Gold, Match


@dataclass(frozen=True)
class DateOrTime(Gold):
    """The same day or time, in any usual spelling."""

    kind = "date or time"

    @cached_property
    def _day_first(self) -> bool | None:
        asked = asks_for_day_first(self.rules.question)
        return self.rules.day_first if asked is None else asked

    @cached_property
    def readings(self) -> list[Moment]:
        """Empty if the gold is no date or time."""
        has_digits = any(map(str.isdecimal, self.text))
        if not (has_digits or self.text.casefold() in ("noon", "midday", "midnight")):
            return []
        return read_moments(self.text, self._day_first)

    def describe(self) -> str:
        if self.readings[1:]:
            return f"{self.readings[0]} or {self.readings[1]}. To settle it, name the order, as in DD/MM/YYYY"
        return f"{self.readings[0]}, in any usual spelling"

    def match(self, answer: str) -> Match:
        given = read_moments(answer, self._day_first)
        if not given:
            return Match(False, "form")
        # Written alike, they mean the same whichever order that is.
        if given == self.readings:
            return RIGHT
        if self.readings[1:] and given[1:]:
            return Match(False, "ambiguous") if given[::-1] == self.readings else WRONG
        matches = [_match_of(wanted, other) for wanted in self.readings for other in given]
        best = max(matches, key=lambda match: (match.right, bool(match.doubt)))
        return best.doubting("ambiguous") if best.right and matches[1:] else best

    def may_follow_any_words(self, answer: str) -> bool:
        return True


def _match_of(wanted: Moment, given: Moment) -> Match:
    parts = [(getattr(wanted, part), getattr(given, part)) for part in ("year", "month", "day")]
    if any(one and other and one != other for one, other in parts):
        return WRONG
    if wanted.zone and given.zone and wanted.zone != given.zone:
        return Match(False, "unit")
    parts.append((wanted.time, given.time))
    if any(one and not other for one, other in parts):
        return Match(False, "form")
    says_more = any(other and not one for one, other in parts) or (given.zone and not wanted.zone)
    return _match_of_times(wanted, given).doubting("words" if says_more else None)


def _match_of_times(wanted: Moment, given: Moment) -> Match:
    if wanted.time is None or given.time is None or wanted.time == given.time:
        return RIGHT
    twelve_hours_apart = given.time.replace(hour=(given.time.hour + 12) % 24) == wanted.time
    if twelve_hours_apart and (wanted.may_be_pm or given.may_be_pm):
        return Match(True, "ambiguous")
    return WRONG
