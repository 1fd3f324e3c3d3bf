"""Reading one number from an answer, exactly, with its unit and the words beside it."""

import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from .markup import as_plain_words
from .spelled import with_opening_number_in_digits
from .units import Unit, read_unit, words_beside_unit
from .words import NEGATION, changes_a_value, is_direction, is_filler, words_in

_MAX_CHARACTERS = 200_000

SCALES = {"thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7, "billion": 10**9, "trillion": 10**12}
_OTHER_SCALES = {"mn": 10**6, "bn": 10**9, "millionen": 10**6, "millones": 10**6, "milliarden": 10**9}
_OTHER_SCALES |= dict.fromkeys("万萬만", 10**4) | dict.fromkeys("亿億억", 10**8)
# These letters are a scale only in an amount of money.
_MONEY_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_ALL_SCALES = SCALES | _OTHER_SCALES | _MONEY_SCALES

# "1,250", "1 250", "12.5", ".5"
_DECIMAL = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,3}(?:\ \d{3})+(?!\d)|\d+)(?:\.\d*)?|\.\d+"
_NUMBER = re.compile(
    rf"""
    # A sign and a currency, in either order: -$5, $-5, USD 5
    (?P<sign>[-+]?)\ ?(?:(?P<currency>(?:US)?\$|[€£¥₹]|USD|EUR|GBP|Rs\.?)\ ?)?(?P<inner_sign>-?)
    (?:
        # A fraction in LaTeX or with a slash, perhaps after a whole part: 3/4, 2 1/2, 2 and 1/2
        (?:(?P<whole>\d+)\ ?(?=\\)|(?P<spaced_whole>\d+)\ (?:and\ )?(?=\d+/))?
        (?: \\[dtc]?frac\ ?\{{(?P<top>-?\d+)\}}\ ?\{{(?P<bottom>\d+)\}} | (?P<above>\d+)\ ?/\ ?(?P<below>\d+)(?![.\d]) )
        # Or a decimal, perhaps with a power of ten: 1,250.5, 2e-3, 2 x 10^3
      | (?P<decimal>{_DECIMAL})
        (?: [eE](?P<exponent>[-+]?\d{{1,4}})(?!\d)
          | \ ?(?:\\times|\\cdot|[x×*·])\ ?10\ ?(?:\^|\*\*)\ ?[{{(]?(?P<power>[-+]?\d{{1,4}})(?!\d)[}})]? )?
    )
    # A scale, which may be one letter if there was a currency: 3.2 million, $3.2m
    (?i:\ ?(?P<scale>(?:{"|".join(SCALES | _OTHER_SCALES)})(?=s?(?![a-z]))|(?(currency)[kmb]\b|(?!)))s?)?
    (?P<percent>\ ?(?:%|per\ ?cent\b))?
    """,
    re.VERBOSE,
)
_LATEX_UNIT = r"\\(?:text|mathrm)\{[^{}]{1,20}\}(?:\^\{?\d\}?)?"
# "\frac{\text{m}}{\text{s}^2}"
_UNIT_FRACTION = re.compile(rf"\\[dt]?frac\{{({_LATEX_UNIT})\}}\{{({_LATEX_UNIT})\}}")
# What may stand before a number: "She has about ", "Total: ", "\approx ".
_LEAD_IN = re.compile(r"(?:[^\W\d]|[ ,:'≈]|\\approx)*")
# Brackets around all of one number: "(7)", "$(1,200)", "(4.5)%", "[7]".
_BRACKETED = re.compile(r"(\$?)\(((?:[^(),]|,\d{3})+)\)(%?)|\[([^\[\],]+)\]")
# What shows, left of the last equals sign, that the text is no single equation: "x <", "x = 1 or x", "x = 1, y".
_NOT_ONE_EQUATION = re.compile(r"[<>!]|, |\b(?:or|and)\b|\\[lg]e")


@dataclass(frozen=True)
class Number:
    """An exact value, and how it was written.

    Attributes:
        value: The value with its sign and scale. That of 25% is 25.
        last_place: What its last digit is worth, if it was written with a decimal point: 1/100 for 3.14.
        percent: Whether it was written as a percentage.
        unit: Its unit, which is empty if it has none.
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
    def from_decimal(cls, text: str) -> "Number":
        """Reads plain digits, such as "3.14"."""
        # Decimal, unlike int, reads any number of digits.
        decimal = Decimal(text)
        has_point = "." in text.rstrip(".")
        last_place = Fraction(10) ** int(decimal.as_tuple().exponent) if has_point else None
        return cls(Fraction(decimal), last_place)

    @property
    def is_scaled(self) -> bool:
        return self.scale != 1

    @property
    def is_whole(self) -> bool:
        return self.value.denominator == 1

    @property
    def significant_digits(self) -> int:
        """Counts its digits from the first that is not 0. A number without a decimal point has none."""
        if not self.last_place or not self.value:
            return 0
        digits = int(abs(self.value) / self.last_place)
        return Decimal(digits).adjusted() + 1

    def times(self, factor: Fraction) -> "Number":
        """Returns the number multiplied by a factor, with as many significant digits as before."""
        last_place = None if self.last_place is None else self.last_place * abs(factor)
        return replace(self, value=self.value * factor, last_place=last_place)


def read_number(answer: str, *, in_prose: bool = True) -> Number | None:
    """Returns the number that an answer consists of, apart from currency and units, or None if it is anything more.

    With `in_prose`, a few words may surround it, and it may be the right side of an equation.
    """
    if len(answer) > _MAX_CHARACTERS:
        return None
    text = _without_latex(answer)
    if not in_prose:
        written = _NUMBER.fullmatch(text)
        return _to_number(written) if written else None
    sign, text = _split_spelled_sign(_without_punctuation(text))
    text = sign + with_opening_number_in_digits(text)
    if number := _number_among_words(text):
        return number
    left_side, equals_sign, right_side = text.rpartition("=")
    if equals_sign and not _NOT_ONE_EQUATION.search(left_side):
        return _number_among_words(right_side.strip())
    return None


def _without_latex(answer: str) -> str:
    """Returns the answer in plain words, after rewriting the LaTeX in which numbers and units are set."""
    # The power of a unit: m^{2}
    answer = re.sub(r"(?<=[A-Za-z])\^\{(-?\d)\}", r"^\1", answer)
    # A thousands separator: 1,\! 250
    answer = re.sub(r",\\!\s+", ",", answer)
    answer = _UNIT_FRACTION.sub(r"\1/\2", answer)
    # A unit set as text is a unit, even a lone letter, so it gets a space before it: 5\text{m}
    answer = re.sub(r"\\(?:text|mathrm|mbox)\{ ?(?=[A-Za-z])", r" \g<0>", answer)
    # The raised ending of an ordinal: 4^{th}
    return re.sub(r"\^\{? ?(st|nd|rd|th)\}?", r"\1", as_plain_words(answer))


def _split_spelled_sign(text: str) -> tuple[str, str]:
    """Returns the sign that "minus" or "below zero" gives a number, and the text without those words."""
    unsigned = re.sub(r"^(?:minus|negative) |(?<!^) below zero$", "", text, flags=re.IGNORECASE)
    sign = "" if unsigned == text else "-"
    return sign, unsigned


def _without_punctuation(text: str) -> str:
    """Removes a closing comma, and quotation marks or brackets around the whole text."""
    text = text.rstrip(",;")
    if text.startswith(('"', "'")):
        text = text.strip("\"'")
    bracketed = _BRACKETED.fullmatch(text)
    return "".join(bracketed.groups("")) if bracketed else text


def _number_among_words(text: str) -> Number | None:
    """Reads the first number with its unit and words. Returns None if what surrounds it would change its value."""
    written = _NUMBER.search(text)
    if not written:
        return None
    before = text[: written.start()]
    after = text[written.end() :]
    if not _only_introduces(before, written[0]):
        return None
    unit = read_unit(after, _unit_symbol(written))
    number = _to_number(written)
    if unit is None or number is None or NEGATION.search(after):
        return None
    words = words_in(before.replace("\\approx", "")) + words_beside_unit(after)
    return replace(number, unit=unit, words=tuple(words))


def _unit_symbol(written: re.Match[str]) -> str:
    """Returns the currency or percent sign that is written as part of the number, if any."""
    if written["currency"]:
        return written["currency"].replace("US$", "$")
    return "%" if written["percent"] else ""


def _only_introduces(before: str, number: str) -> bool:
    """Returns whether the text before a number is a few words, and no part of an expression or a code."""
    if not before:
        return True
    is_spaced = before[-1] in " :≈" or number.startswith(" ")
    is_operand = number.startswith(("- ", "+ "))
    if not is_spaced or is_operand or not _LEAD_IN.fullmatch(before):
        return False
    word = before.strip()
    is_variable = re.fullmatch(r"[A-Za-z]{1,2}", word) and not (is_direction(word) or is_filler(word))
    return not (is_variable or changes_a_value(before))


def _to_number(written: re.Match[str]) -> Number | None:
    """Returns the number that a match of `_NUMBER` spells, or None for a division by zero."""
    number = _unsigned_decimal(written) if written["decimal"] else _unsigned_fraction(written)
    if number is None:
        return None
    power = int(written["exponent"] or written["power"] or 0)
    scale = Fraction(10) ** power
    if written["scale"]:
        scale *= _ALL_SCALES.get(written["scale"].lower(), 1)
    minus_signs = (written["sign"] + written["inner_sign"]).count("-")
    factor = -scale if minus_signs == 1 else scale
    return replace(number.times(factor), scale=scale, percent=bool(written["percent"]))


def _unsigned_decimal(written: re.Match[str]) -> Number:
    number = Number.from_decimal(re.sub("[, ]", "", written["decimal"]))
    is_scientific = (written["exponent"] or written["power"]) and 1 <= number.value < 10
    return replace(number, notation="scientific") if is_scientific else number


def _unsigned_fraction(written: re.Match[str]) -> Number | None:
    whole = int(Decimal(written["whole"] or written["spaced_whole"] or 0))
    numerator = int(Decimal(written["top"] or written["above"]))
    denominator = int(Decimal(written["bottom"] or written["below"]))
    if denominator == 0:
        return None
    if math.gcd(numerator, denominator) > 1:
        notation = "unreduced"
    elif whole:
        notation = "mixed"
    else:
        notation = "fraction"
    return Number(whole + Fraction(numerator, denominator), notation=notation, denominator=denominator)
