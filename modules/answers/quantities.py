"""Reading one number from an answer, and comparing numbers without floating point."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from .markup import as_words

_DECIMAL = r"(?:\d{1,3}(?:[, ]\d{3})+(?!\d)|\d+)(?:\.\d*)?|\.\d+"
_NUMBER = re.compile(
    rf"""(?P<sign>[-+]?)\ ?(?:[$€£¥₹]\ ?|(?:USD|Rs\.?)\ ?)?(?P<inner_sign>-?)
    (?: (?:(?P<whole>\d+)\ ?(?=\\)|(?P<spaced_whole>\d+)\ (?=\d+/))?
        (?: \\[dtc]?frac\ ?\{{(?P<top>-?\d+)\}}\ ?\{{(?P<bottom>\d+)\}} | (?P<above>\d+)\ ?/\ ?(?P<below>\d+)(?![.\d]) )
      | (?P<decimal>{_DECIMAL})
        (?: [eE](?P<exponent>[-+]?\d{{1,4}})(?!\d)
          | \ ?(?:\\times|\\cdot|[x×*])\ ?10\ ?(?:\^|\*\*)\ ?[{{(]?(?P<power>[-+]?\d{{1,4}})(?!\d)[}})]? )?
    )
    (?:\ (?P<scale>thousand|million|billion|trillion)\b)?
    (?P<percent>\ ?(?:%|percent\b))?""",
    re.VERBOSE,
)
_SCALES = {None: 1, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_SHORT_UNITS = "cm|mm|km|kg|mg|ml|mL|ft|lbs?|oz|mph|min|hrs?|sec|st|nd|rd|th"
_UNIT = re.compile(
    # A lone letter is a unit only after a space: `5 m` is a length and `5m` a product.
    rf"(?:\ ?(?:\^\{{?\\circ\}}?|°|\\degree)[ CF]*|\ ?[$€£]|(?:{_SHORT_UNITS})\b"
    r"|\ (?:[msglhLJKNVW]|[^\W\d]{2,})\b|/[a-z]{2,}|$)"
    r"(?:[^\W\d]|[ .'/-]|\^\{?[23]\}?)*"
)
_NOT_A_UNIT = re.compile(
    r"\b(?:or|pi|sqrt|root|squared|cubed|factorial|plus|minus|over|halves|thirds|quarters of|half|hundred|dozen"
    r"|sin|cos|tan|log|ln|[xyzab]{2,3})\b|π"
)
_AFTERTHOUGHT = re.compile(
    r",? (?:because|since|which|as|so|for|per|in|after|when|if|with|at|on|by|from|out of|each|every|during|than)\b"
    r"|,? \((?=[A-Za-z]{2})|[,;] (?=[A-Za-z]{3})(?!and\b)"
)
_LEAD_IN = re.compile(r"(?:[^\W\d]|[ ,:'≈]|\\approx)*")
_CHANGES_MEANING = re.compile(
    r"\b(?:not|than|least|most|negative|minus|sqrt|root|sin|cos|tan|log|ln|exp|pi|half|twice)\b|π", re.IGNORECASE
)
_MAX_CHARACTERS = 200_000
_FLOAT_NOISE = Fraction(1, 10**9)
_ROUNDED_DIGITS = 6


@dataclass(frozen=True)
class Number:
    """An exact value, and how finely it was written if it was written as a decimal."""

    value: Fraction
    last_place: Fraction | None = None
    percent: bool = False

    @classmethod
    def of_decimal(cls, text: str, factor: Fraction = Fraction(1), percent: bool = False) -> "Number":
        # Decimal, unlike int, reads any number of digits.
        decimal = Decimal(text)
        place = Fraction(10) ** int(decimal.as_tuple().exponent) * abs(factor) if "." in text.rstrip(".") else None
        return cls(Fraction(decimal) * factor, place, percent)


def read_number(answer: str, *, in_prose: bool = True) -> Number | None:
    """The number that an answer consists of, apart from currency and units. None if it is anything more.

    With `in_prose`, a few words may surround it, and it may be the right side of an equation.
    """
    if len(answer) > _MAX_CHARACTERS:
        return None
    # A unit set as text is a unit, even a lone letter.
    text = as_words(re.sub(r"\\(?:text|mathrm|mbox)\{ ?(?=[A-Za-z])", r" \g<0>", answer))
    text = re.sub(r"\^\{? ?(st|nd|rd|th)\}?", r"\1", text)
    if not in_prose:
        found = _NUMBER.fullmatch(text)
        return _value(found) if found else None
    if text.lower() in NUMBER_WORDS:
        return Number(Fraction(NUMBER_WORDS.index(text.lower())))
    number = _number_among_words(text)
    left, equals, right = text.rpartition("=")
    if number is None and equals and not re.search(r"[<>!]|, |\b(?:or|and)\b|\\[lg]e", left):
        return _number_among_words(right.strip())
    return number


def _number_among_words(text: str) -> Number | None:
    found = _NUMBER.search(text)
    if not found:
        return None
    before = text[: found.start()]
    spaced = not before or before[-1] in " :≈" or found[0].startswith(" ")
    if not (spaced and _LEAD_IN.fullmatch(before)) or _CHANGES_MEANING.search(before):
        return None
    if before and (re.fullmatch(r"[A-Za-z]{1,2} ?", before) or found[0].startswith(("- ", "+ "))):
        return None
    after = _AFTERTHOUGHT.split(text[found.end() :], maxsplit=1)[0]
    hedged = re.search(r"\bor\b.*\d", text[found.end() :][:300])
    return _value(found) if _UNIT.fullmatch(after) and not _NOT_A_UNIT.search(after) and not hedged else None


def _value(found: re.Match[str]) -> Number | None:
    factor = Fraction(_SCALES[found["scale"]] * (-1) ** (found["sign"] + found["inner_sign"]).count("-"))
    if found["decimal"]:
        factor *= Fraction(10) ** int(found["exponent"] or found["power"] or 0)
        return Number.of_decimal(re.sub("[, ]", "", found["decimal"]), factor, bool(found["percent"]))
    whole, top, bottom = (
        Fraction(Decimal(found[latex] or found[plain] or 0))
        for latex, plain in (("whole", "spaced_whole"), ("top", "above"), ("bottom", "below"))
    )
    return Number((whole + top / bottom) * factor, percent=bool(found["percent"])) if bottom else None


def same_number(gold: Number, answer: Number, tolerance: float = 0.0) -> bool:
    """Exact, but for a decimal's floating-point noise or its rounding to six or more digits.

    `tolerance` is a further relative margin for a gold value that is not whole. 25% is both 25 and 0.25.
    """
    if gold.percent != answer.percent and _close(_as_share(gold), _as_share(answer), tolerance):
        return True
    return _close(gold, answer, tolerance)


def _as_share(number: Number) -> Number:
    return Number(number.value / 100, number.last_place and number.last_place / 100) if number.percent else number


def _close(gold: Number, answer: Number, tolerance: float) -> bool:
    gap, size = abs(gold.value - answer.value), abs(gold.value)
    if gap == 0 or (gold.value.denominator > 1 and gap <= Fraction(tolerance) * size):
        return True
    places = [(number.last_place, number.value) for number in (gold, answer) if number.last_place]
    if not places or gold.value.denominator == answer.value.denominator == 1:
        return False
    # Noise shows far down the digits; a short decimal that differs is a different number.
    if gap <= _FLOAT_NOISE * size and gap < 0.005 and any(place * 10**12 <= size for place, _ in places):
        return True
    return gold.value.denominator > 1 and any(
        gap <= place / 2 and place < 1 and abs(value) >= place * 10 ** (_ROUNDED_DIGITS - 1) for place, value in places
    )
