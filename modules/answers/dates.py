"""Reading dates and times of day. dateutil parses them, and Babel knows the months in other languages."""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from dateutil import parser

from .markup import as_plain_words

_LANGUAGES = "de fr es it pt nl sv da pl cs ro tr id ru uk".split()
_MONTHS = "january february march april may june july august september october november december".split()
_MONTH = re.compile(rf"\b(?:{'|'.join(_MONTHS)}|{'|'.join(month[:3] for month in _MONTHS)}|sept)\b")
_DAY = r"\b\d\d?(?:st|nd|rd|th)?\b"
_TITLED_MONTH = "|".join(month.title() for month in _MONTHS)
_NAMED_DATE = re.compile(rf"(?:{_DAY} (?:of )?(?:{_TITLED_MONTH})|(?:{_TITLED_MONTH}) {_DAY})(?:,? \d{{4}}\b)?")
_YEAR_FIRST = re.compile(r"(?<![\d./-])\d{4}([-/.])\d\d?\1\d\d?(?![\d./]|-\d)")
# With a short year, only slashes make a date: 1.2.10 is a version, and 12-11-10 a part number.
_YEAR_LAST = re.compile(
    r"(?<![\d./-])(?P<first>\d\d?)(?P<sign>[-/.])(?P<second>\d\d?)(?P=sign)(?:\d{4}|(?<=/)\d\d)(?![\d/-]|\.\d)"
)
_CLOCK = re.compile(r"(?<![\d:])(?P<hour>\d\d?)(?:(?::\d\d){1,2} ?(?P<half>[ap]m\b)?| ?(?P<bare_half>[ap]m\b))")
_REWRITES = (
    (r"(?<=\d)\^\{?(?:st|nd|rd|th)\}?|(?<=\d)(?:st|nd|rd|th|er|°)\b|^the |(?<=[a-z],) the ", " "),
    (r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", r"\1-\2-\3"),
    (r"(?<![a-z])([ap])\.? ?m\b\.?", r"\1m"),
    (r"(?<=\d)(?:\.(?=\d\d ?(?:[ap]m|uhr))|h(?=\d\d\b))", ":"),
    (r"(?<![\d:])(\d\d?) (?:o'clock|uhr)", r"\1:00"),
    (r" (?:uhr|hrs|года|г\.?|r\.?)$", ""),
    (r"in the morning", "am"),
    (r"in the (?:afternoon|evening)", "pm"),
    (r"(?:12(?::00)? )?\b(?:noon|midday)\b", "12:00 pm"),
    (r"(?:12(?::00)? )?\bmidnight\b", "12:00 am"),
)
_DURATION = re.compile(
    r"^(\d\d?) ?h(?:ou)?r?s?,?(?: and)? (\d\d?) ?m(?:in(?:ute)?s?)?(?:,?(?: and)? (\d\d?) ?s(?:ec(?:ond)?s?)?)?$"
)
_ZONE = re.compile(r"(?<=[\dm])(?: ?\(?\b((?:utc|gmt)(?:[-+]\d\d?)?|[a-z]{1,2}[sd]t|[cepmw]e?t)\)?|(?<=:\d\d)(z))$")
# A part that the text does not give comes from the default, and so differs between these two.
_DEFAULTS = (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))
_DAY_FIRST = re.compile(r"\bdd?[-/. ]mm?\b(?<!yy.dd.mm)|\bday[-/, ]+month\b|\bday first\b", re.IGNORECASE)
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
        month = self.month and _MONTHS[self.month - 1].title()
        time = self.time and self.time.isoformat().removesuffix(":00")
        parts = [self.day, month, self.year, time, self.zone and self.zone.upper()]
        return " ".join(str(part) for part in parts if part)


def read_moments(text: str, day_first: bool | None) -> list[Moment]:
    """Each way to read the whole text as a date or a time: none, one, or two for a date such as 03/04/2021."""
    if len(text) > 200:
        return []
    text = as_plain_words(text).casefold().strip("'\". ")
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    text = _DURATION.sub(_as_clock, text)
    zone = _ZONE.search(text)
    if zone:
        text = text[: zone.start()]
    text = _with_english_month(text)
    numeric = _YEAR_LAST.search(text)
    if not numeric:
        orders = [False]
    elif numeric["sign"] == ".":
        orders = [True]
    else:
        orders = [False, True] if day_first is None else [day_first]
    moments = dict.fromkeys(_parsed(text, order) for order in orders)
    return [replace(moment, zone=zone and (zone[1] or "utc")) for moment in moments if moment]


def _as_clock(duration: re.Match[str]) -> str:
    """Write "2 hours and 5 minutes" as a stopwatch shows it."""
    return ":".join(part.zfill(2) for part in duration.groups("0"))


def last_date_in(sentence: str) -> re.Match[str] | None:
    """The last date in the sentence that names its month."""
    return next(reversed(list(_NAMED_DATE.finditer(sentence))), None)


def _parsed(text: str, day_first: bool) -> Moment | None:
    has_date = bool(_MONTH.search(text) or _YEAR_FIRST.search(text) or _YEAR_LAST.search(text))
    clocks = list(_CLOCK.finditer(text))
    if not (has_date or clocks) or len(clocks) > 1:
        return None
    try:
        one, other = (parser.parse(text, default=default, dayfirst=day_first, ignoretz=True) for default in _DEFAULTS)
    except (ValueError, ArithmeticError):
        return None
    date = {part: getattr(one, part) for part in ("year", "month", "day") if getattr(one, part) == getattr(other, part)}
    # dateutil finds a use for nearly any number, so each must be a part of the date or of the clock.
    numbers = len(re.findall(r"\d+", _CLOCK.sub("", text)))
    if numbers + bool(_MONTH.search(text)) != len(date) or len(date) == 1 or bool(date) != has_date:
        return None
    # A program's datetime gives a plain date the time 00:00:00.
    if not clocks or (date and "00:00:00" in text):
        return Moment(**date)
    clock = clocks[0]
    is_on_either_clock = 1 <= one.hour < 12 and not clock["hour"].startswith("0")
    return Moment(**date, time=one.time(), may_be_pm=is_on_either_clock and not (clock["half"] or clock["bare_half"]))


def _with_english_month(text: str) -> str:
    found = re.search(r"(?:(?<=\d)\.? |^)(?:de )?([^\W\d]{3,}) (?:del? )?(?=\d{4}\b)", text)
    if not found or _MONTH.fullmatch(found[1]) or found[1] not in _foreign_months():
        return text
    return f"{text[: found.start()]} {_foreign_months()[found[1]]} {text[found.end() :]}"


@cache
def _foreign_months() -> dict[str, str]:
    # Imported here, since most runs never meet such a date.
    from babel.dates import get_month_names

    names = (get_month_names("wide", locale=language) for language in _LANGUAGES)
    return {name.casefold(): _MONTHS[number - 1] for months in names for number, name in months.items()}


def day_first_in(texts: Iterable[str]) -> bool | None:
    """Whether these texts put the day before the month, as 25/03/2021 shows. None if they show neither, or both."""
    orders = set()
    for text in texts:
        for date in _YEAR_LAST.finditer(text):
            smaller, larger = sorted([int(date["first"]), int(date["second"])])
            if 1 <= smaller <= 12 < larger <= 31:
                orders.add(int(date["first"]) == larger)
    return orders.pop() if len(orders) == 1 else None


@lru_cache(maxsize=256)
def asks_for_day_first(question: str) -> bool | None:
    """The order that the question names, as in DD/MM/YYYY, or else the one that its own dates show."""
    day_first = bool(_DAY_FIRST.search(question))
    month_first = bool(_MONTH_FIRST.search(question))
    return day_first if day_first != month_first else day_first_in([question])
