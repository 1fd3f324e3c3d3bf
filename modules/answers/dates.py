"""Reading dates and times of day. dateutil parses them, and Babel knows the months in other languages."""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from dateutil import parser

from .markup import as_plain_words

_MAX_CHARACTERS = 200
_LANGUAGES = "de fr es it pt nl sv da pl cs ro tr id ru uk".split()
_MONTHS = "january february march april may june july august september october november december".split()
# "march", "mar"
_MONTH = re.compile(rf"\b(?:{'|'.join(_MONTHS)}|{'|'.join(month[:3] for month in _MONTHS)}|sept)\b")
_DAY = r"\b\d\d?(?:st|nd|rd|th)?\b"
_TITLED_MONTH = "|".join(month.title() for month in _MONTHS)
# "3rd of March", "March 3, 1902"
_NAMED_DATE = re.compile(rf"(?:{_DAY} (?:of )?(?:{_TITLED_MONTH})|(?:{_TITLED_MONTH}) {_DAY})(?:,? \d{{4}}\b)?")
# "2021-04-09", "2021/4/9"
_YEAR_FIRST = re.compile(r"(?<![\d./-])\d{4}([-/.])\d\d?\1\d\d?(?![\d./]|-\d)")
# "09.04.2021", "4/9/21". With a short year, only slashes make a date: 1.2.10 is a version, and 12-11-10 a part number.
_YEAR_LAST = re.compile(
    r"(?<![\d./-])(?P<first>\d\d?)(?P<sign>[-/.])(?P<second>\d\d?)(?P=sign)(?:\d{4}|(?<=/)\d\d)(?![\d/-]|\.\d)"
)
# "17:05", "5:05:30 pm", "5pm"
_CLOCK = re.compile(r"(?<![\d:])(?P<hour>\d\d?)(?:(?::\d\d){1,2} ?(?P<half>[ap]m\b)?| ?(?P<bare_half>[ap]m\b))")
# Spellings that dateutil does not know, in lower case, each with its replacement.
_REWRITES = (
    # "the 3rd", "3^{rd}", "1er"
    (r"(?<=\d)\^\{?(?:st|nd|rd|th)\}?|(?<=\d)(?:st|nd|rd|th|er|°)\b|^the |(?<=[a-z],) the ", " "),
    # "2021年4月9日"
    (r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", r"\1-\2-\3"),
    # "p.m."
    (r"(?<![a-z])([ap])\.? ?m\b\.?", r"\1m"),
    # "5.30 pm", "17h30"
    (r"(?<=\d)(?:\.(?=\d\d ?(?:[ap]m|uhr))|h(?=\d\d\b))", ":"),
    # "5 o'clock"
    (r"(?<![\d:])(\d\d?) (?:o'clock|uhr)", r"\1:00"),
    # "17:30 hrs", "2021 года"
    (r" (?:uhr|hrs|года|г\.?|r\.?)$", ""),
    (r"in the morning", "am"),
    (r"in the (?:afternoon|evening)", "pm"),
    (r"(?:12(?::00)? )?\b(?:noon|midday)\b", "12:00 pm"),
    (r"(?:12(?::00)? )?\bmidnight\b", "12:00 am"),
)
# "2 hours and 5 minutes", "2h 5m 30s"
_DURATION = re.compile(
    r"^(\d\d?) ?h(?:ou)?r?s?,?(?: and)? (\d\d?) ?m(?:in(?:ute)?s?)?(?:,?(?: and)? (\d\d?) ?s(?:ec(?:ond)?s?)?)?$"
)
# The zone that ends "17:05 utc+2", "5 pm (est)" or "17:05z".
_ZONE = re.compile(r"(?<=[\dm])(?: ?\(?\b((?:utc|gmt)(?:[-+]\d\d?)?|[a-z]{1,2}[sd]t|[cepmw]e?t)\)?|(?<=:\d\d)(z))$")
# What may be a month in another language, before its year: "3. märz 2021", "3 de marzo de 2021".
_WORD_BEFORE_YEAR = re.compile(r"(?:(?<=\d)\.? |^)(?:de )?([^\W\d]{3,}) (?:del? )?(?=\d{4}\b)")
# A part that the text does not give comes from the default, and so differs between these two.
_DEFAULTS = (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))
# "DD/MM/YYYY", "day, month, year"
_DAY_FIRST = re.compile(r"\bdd?[-/. ]mm?\b(?<!yy.dd.mm)|\bday[-/, ]+month\b|\bday first\b", re.IGNORECASE)
# "MM/DD/YYYY" and "month first", but not `YYYY-MM-DD`.
_MONTH_FIRST = re.compile(r"(?<!yy.)\bmm?[-/. ]dd?\b|(?<!year.)\bmonth[-/, ]+day\b|\bmonth first\b", re.IGNORECASE)


@dataclass(frozen=True)
class Moment:
    """A date, a time of day, or both. A part that was not given is None.

    Attributes:
        may_be_pm: Whether the time, such as 4:30, was written so that it could be twelve hours later.
    """

    year: int | None = None
    month: int | None = None
    day: int | None = None
    time: datetime.time | None = None
    zone: str | None = None
    may_be_pm: bool = False

    def __str__(self) -> str:
        parts = []
        if self.day:
            parts.append(str(self.day))
        if self.month:
            parts.append(_MONTHS[self.month - 1].title())
        if self.year:
            parts.append(str(self.year))
        if self.time is not None:
            parts.append(self.time.isoformat().removesuffix(":00"))
        if self.zone:
            parts.append(self.zone.upper())
        return " ".join(parts)


def read_moments(text: str, day_first: bool | None) -> list[Moment]:
    """Returns each way to read the whole text as a date or a time: none, one, or two for a date such as 03/04/2021."""
    if len(text) > _MAX_CHARACTERS:
        return []
    text = as_plain_words(text).casefold().strip("'\". ")
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    text = _DURATION.sub(_duration_as_clock, text)
    zone = None
    if written_zone := _ZONE.search(text):
        zone = written_zone[1] or "utc"
        text = text[: written_zone.start()]
    text = _with_english_month(text)
    moments = dict.fromkeys(_parse(text, order) for order in _possible_orders(text, day_first))
    return [replace(moment, zone=zone) for moment in moments if moment]


def _possible_orders(text: str, day_first: bool | None) -> list[bool]:
    """Returns the values of `day_first` to parse with. A date with dots, such as 03.04.2021, has the day first."""
    numeric_date = _YEAR_LAST.search(text)
    if not numeric_date:
        return [False]
    if numeric_date["sign"] == ".":
        return [True]
    return [False, True] if day_first is None else [day_first]


def _duration_as_clock(duration: re.Match[str]) -> str:
    """Writes "2 hours and 5 minutes" as a stopwatch shows it: 02:05:00."""
    return ":".join(part.zfill(2) for part in duration.groups("0"))


def last_date_in(sentence: str) -> re.Match[str] | None:
    """Returns the last date in the sentence that names its month."""
    dates = list(_NAMED_DATE.finditer(sentence))
    return dates[-1] if dates else None


def _parse(text: str, day_first: bool) -> Moment | None:
    """Parses a text that has been rewritten for dateutil. Returns None unless all of it is one date or time."""
    has_date = bool(_MONTH.search(text) or _YEAR_FIRST.search(text) or _YEAR_LAST.search(text))
    clocks = list(_CLOCK.finditer(text))
    if not (has_date or clocks) or len(clocks) > 1:
        return None
    try:
        parsed = parser.parse(text, default=_DEFAULTS[0], dayfirst=day_first, ignoretz=True)
        reparsed = parser.parse(text, default=_DEFAULTS[1], dayfirst=day_first, ignoretz=True)
    except (ValueError, ArithmeticError):
        return None
    given_parts = [part for part in ("year", "month", "day") if getattr(parsed, part) == getattr(reparsed, part)]
    # dateutil finds a use for nearly any number, so each must be a part of the date or of the clock.
    if _count_date_parts(text) != len(given_parts) or len(given_parts) == 1 or bool(given_parts) != has_date:
        return None
    date = {part: getattr(parsed, part) for part in given_parts}
    # A program's datetime gives a plain date the time 00:00:00.
    if not clocks or (date and "00:00:00" in text):
        return Moment(**date)
    clock = clocks[0]
    fits_either_clock = 1 <= parsed.hour < 12 and not clock["hour"].startswith("0")
    has_am_or_pm = clock["half"] or clock["bare_half"]
    return Moment(**date, time=parsed.time(), may_be_pm=fits_either_clock and not has_am_or_pm)


def _count_date_parts(text: str) -> int:
    """Counts the numbers outside the time of day, and the name of a month: "3 march 5pm" has two parts."""
    count = len(re.findall(r"\d+", _CLOCK.sub("", text)))
    if _MONTH.search(text):
        count += 1
    return count


def _with_english_month(text: str) -> str:
    """Writes "3 de marzo de 2021" as "3 march 2021"."""
    word = _WORD_BEFORE_YEAR.search(text)
    if not word or _MONTH.fullmatch(word[1]) or word[1] not in _foreign_months():
        return text
    month = _foreign_months()[word[1]]
    return f"{text[: word.start()]} {month} {text[word.end() :]}"


@cache
def _foreign_months() -> dict[str, str]:
    """Returns the English name for each month's name in the other languages."""
    # Imported here, since most runs never meet such a date.
    from babel.dates import get_month_names

    english_names = {}
    for language in _LANGUAGES:
        for number, name in get_month_names("wide", locale=language).items():
            english_names[name.casefold()] = _MONTHS[number - 1]
    return english_names


def day_first_in(texts: Iterable[str]) -> bool | None:
    """Returns whether the texts put the day before the month, as 25/03/2021 does; None if they show neither or both."""
    orders = set()
    for text in texts:
        for date in _YEAR_LAST.finditer(text):
            smaller, larger = sorted([int(date["first"]), int(date["second"])])
            larger_must_be_the_day = 1 <= smaller <= 12 < larger <= 31
            if larger_must_be_the_day:
                orders.add(int(date["first"]) == larger)
    return orders.pop() if len(orders) == 1 else None


@lru_cache(maxsize=256)
def asks_for_day_first(question: str) -> bool | None:
    """Returns whether the question puts the day first, by naming the order (DD/MM/YYYY) or else in its own dates."""
    day_first = bool(_DAY_FIRST.search(question))
    month_first = bool(_MONTH_FIRST.search(question))
    return day_first if day_first != month_first else day_first_in([question])
