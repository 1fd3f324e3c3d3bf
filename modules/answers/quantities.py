"""Reading one number from an answer, and comparing numbers without floating point."""

import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from .markup import as_plain_words
from .spelled import in_digits
from .units import Unit, read_unit, words_beside_unit
from .words import NEGATION, changes_a_value, is_direction, is_filler, words_in

SCALES = {"thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7, "billion": 10**9, "trillion": 10**12}
_OTHER_SCALES = {"mn": 10**6, "bn": 10**9, "millionen": 10**6, "millones": 10**6, "milliarden": 10**9}
_OTHER_SCALES |= dict.fromkeys("万萬만", 10**4) | dict.fromkeys("亿億억", 10**8)
# These letters are a scale only in an amount of money.
_MONEY_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_ALL_SCALES = SCALES | _OTHER_SCALES | _MONEY_SCALES

_DECIMAL = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,3}(?:\ \d{3})+(?!\d)|\d+)(?:\.\d*)?|\.\d+"
_NUMBER = re.compile(
    rf"""(?P<sign>[-+]?)\ ?(?:(?P<currency>(?:US)?\$|[€£¥₹]|USD|EUR|GBP|Rs\.?)\ ?)?(?P<inner_sign>-?)
    (?: (?:(?P<whole>\d+)\ ?(?=\\)|(?P<spaced_whole>\d+)\ (?:and\ )?(?=\d+/))?
        (?: \\[dtc]?frac\ ?\{{(?P<top>-?\d+)\}}\ ?\{{(?P<bottom>\d+)\}} | (?P<above>\d+)\ ?/\ ?(?P<below>\d+)(?![.\d]) )
      | (?P<decimal>{_DECIMAL})
        (?: [eE](?P<exponent>[-+]?\d{{1,4}})(?!\d)
          | \ ?(?:\\times|\\cdot|[x×*·])\ ?10\ ?(?:\^|\*\*)\ ?[{{(]?(?P<power>[-+]?\d{{1,4}})(?!\d)[}})]? )?
    )
    (?i:\ ?(?P<scale>(?:{"|".join(SCALES | _OTHER_SCALES)})(?=s?(?![a-z]))|(?(currency)[kmb]\b|(?!)))s?)?
    (?P<percent>\ ?(?:%|per\ ?cent\b))?""",
    re.VERBOSE,
)
_TEXT = r"\\(?:text|mathrm)\{[^{}]{1,20}\}(?:\^\{?\d\}?)?"
_UNIT_FRACTION = re.compile(rf"\\[dt]?frac\{{({_TEXT})\}}\{{({_TEXT})\}}")
_LEAD_IN = re.compile(r"(?:[^\W\d]|[ ,:'≈]|\\approx)*")
_MAX_CHARACTERS = 200_000
_FLOAT_NOISE = Fraction(1, 10**9)
_ROUNDED_DIGITS = 6


@dataclass(frozen=True)
class Number:
    """An exact value, and how it was written.

    Attributes:
        last_place: What its last digit is worth, if it was written with a decimal point.
        words: The words before and after it, apart from its unit.
        notation: `decimal`, `scientific`, `mixed`, `fraction`, or `unreduced` for a fraction such as 6/8.
        denominator: That of a fraction, as it was written.
        scale: What a word such as "million", or a power of ten, multiplied the written digits by.
    """

    value: Fraction
    last_place: Fraction | None = None
    percent: bool = False
    unit: Unit = frozenset()
    words: tuple[str, ...] = ()
    notation: str = "decimal"
    denominator: int | None = None
    scale: Fraction = Fraction(1)

    @classmethod
    def of_decimal(cls, text: str) -> "Number":
        # Decimal, unlike int, reads any number of digits.
        decimal = Decimal(text)
        has_point = "." in text.rstrip(".")
        return cls(Fraction(decimal), Fraction(10) ** int(decimal.as_tuple().exponent) if has_point else None)

    @property
    def is_scaled(self) -> bool:
        return self.scale != 1

    @property
    def significant_digits(self) -> int:
        """How many digits it has from the first that is not 0; none unless it has a decimal point."""
        if not self.last_place or not self.value:
            return 0
        return Decimal(int(abs(self.value) / self.last_place)).adjusted() + 1

    def times(self, factor: Fraction) -> "Number":
        return replace(self, value=self.value * factor, last_place=self.last_place and self.last_place * abs(factor))


def read_number(answer: str, *, in_prose: bool = True) -> Number | None:
    """The number that an answer consists of, apart from currency and units. None if it is anything more.

    With `in_prose`, a few words may surround it, and it may be the right side of an equation.
    """
    if len(answer) > _MAX_CHARACTERS:
        return None
    answer = re.sub(r"(?<=[A-Za-z])\^\{(-?\d)\}", r"^\1", answer)
    answer = re.sub(r",\\!\s+", ",", answer)
    answer = _UNIT_FRACTION.sub(r"\1/\2", answer)
    # A unit set as text is a unit, even a lone letter.
    text = as_plain_words(re.sub(r"\\(?:text|mathrm|mbox)\{ ?(?=[A-Za-z])", r" \g<0>", answer))
    text = re.sub(r"\^\{? ?(st|nd|rd|th)\}?", r"\1", text)
    if not in_prose:
        found = _NUMBER.fullmatch(text)
        return _value(found) if found else None
    sign, text = _sign_in_words(_without_punctuation(text))
    text = sign + in_digits(text)
    number = _number_among_words(text)
    left, equals, right = text.rpartition("=")
    if number is None and equals and not re.search(r"[<>!]|, |\b(?:or|and)\b|\\[lg]e", left):
        return _number_among_words(right.strip())
    return number


def _sign_in_words(text: str) -> tuple[str, str]:
    """The sign that "minus" or "below zero" gives a number, and the text without those words."""
    unsigned = re.sub(r"^(?:minus|negative) |(?<!^) below zero$", "", text, flags=re.IGNORECASE)
    return "" if unsigned == text else "-", unsigned


def _without_punctuation(text: str) -> str:
    text = text.rstrip(",;")
    if text[:1] in "\"'":
        text = text.strip("\"'")
    bracketed = re.fullmatch(r"(\$?)\(((?:[^(),]|,\d{3})+)\)(%?)|\[([^\[\],]+)\]", text)
    return "".join(bracketed.groups("")) if bracketed else text


def _number_among_words(text: str) -> Number | None:
    found = _NUMBER.search(text)
    if not found or not _only_introduces(text[: found.start()], found[0]):
        return None
    after = text[found.end() :]
    symbol = (found["currency"] or "").replace("US$", "$") or ("%" if found["percent"] else "")
    unit = read_unit(after, symbol)
    number = _value(found)
    if unit is None or number is None or NEGATION.search(after):
        return None
    before = text[: found.start()].replace("\\approx", "")
    return replace(number, unit=unit, words=(*words_in(before), *words_beside_unit(after)))


def _only_introduces(before: str, number: str) -> bool:
    """Whether the text before a number is a few words, and no part of an expression or a code."""
    if not before:
        return True
    is_spaced = before[-1] in " :≈" or number.startswith(" ")
    if not is_spaced or not _LEAD_IN.fullmatch(before) or number.startswith(("- ", "+ ")):
        return False
    word = before.strip()
    is_variable = re.fullmatch(r"[A-Za-z]{1,2}", word) and not (is_direction(word) or is_filler(word))
    return not (is_variable or changes_a_value(before))


def _value(found: re.Match[str]) -> Number | None:
    number = _of_decimal(found) if found["decimal"] else _of_fraction(found)
    if number is None:
        return None
    power = int(found["exponent"] or found["power"] or 0)
    scale = _ALL_SCALES.get((found["scale"] or "").lower(), 1) * Fraction(10) ** power
    sign = (-1) ** (found["sign"] + found["inner_sign"]).count("-")
    return replace(number.times(sign * scale), scale=scale, percent=bool(found["percent"]))


def _of_decimal(found: re.Match[str]) -> Number:
    number = Number.of_decimal(re.sub("[, ]", "", found["decimal"]))
    is_scientific = (found["exponent"] or found["power"]) and 1 <= number.value < 10
    return replace(number, notation="scientific") if is_scientific else number


def _of_fraction(found: re.Match[str]) -> Number | None:
    whole = int(Decimal(found["whole"] or found["spaced_whole"] or 0))
    top = int(Decimal(found["top"] or found["above"]))
    bottom = int(Decimal(found["bottom"] or found["below"]))
    if not bottom:
        return None
    notation = "mixed" if whole else "fraction"
    if math.gcd(top, bottom) > 1:
        notation = "unreduced"
    return Number(whole + Fraction(top, bottom), notation=notation, denominator=bottom)


def same_number(gold: Number, answer: Number, allowed_error: float = 0.0) -> bool:
    """Whether they are equal, but for floating-point noise, rounding to six or more digits, or this relative error."""
    return any(_close(*pair, allowed_error) for pair in _comparable(gold, answer))


def rounds_to(gold: Number, answer: Number) -> bool:
    """Whether rounding the answer to the gold's last place, with a half rounded up, gives the gold."""
    for wanted, given in _comparable(gold, answer):
        half = (wanted.last_place or Fraction(0)) / 2
        if wanted.value * given.value > 0 and -half <= abs(given.value) - abs(wanted.value) < half:
            return True
    return False


def is_rounded_to(number: Number, rounded: Number) -> bool:
    """Whether the second is a decimal that the first gives, with a half rounded either way."""
    pairs = _comparable(number, rounded)
    return any(2 * abs(exact.value - short.value) <= short.last_place for exact, short in pairs if short.last_place)


def _comparable(gold: Number, answer: Number) -> list[tuple[Number, Number]]:
    """The pairs to compare, since 25% is both 25 and 0.25."""
    if gold.percent == answer.percent:
        return [(gold, answer)]
    hundredth = Fraction(1, 100)
    as_shares = (gold.times(hundredth), answer) if gold.percent else (gold, answer.times(hundredth))
    return [(gold, answer), as_shares]


def _close(gold: Number, answer: Number, allowed_error: float) -> bool:
    gap = abs(gold.value - answer.value)
    size = abs(gold.value)
    if gap <= Fraction(str(allowed_error)) * size:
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
