"""Reading one number from an answer, and comparing numbers without floating point."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from .markup import as_plain_words
from .units import Unit, asked_unit, read_unit, same_unit

_DECIMAL = r"(?:\d{1,3}(?:[, ]\d{3})+(?!\d)|\d+)(?:\.\d*)?|\.\d+"
_NUMBER = re.compile(
    rf"""(?P<sign>[-+]?)\ ?(?:(?P<currency>[$€£¥₹]|USD|Rs\.?)\ ?)?(?P<inner_sign>-?)
    (?: (?:(?P<whole>\d+)\ ?(?=\\)|(?P<spaced_whole>\d+)\ (?:and\ )?(?=\d+/))?
        (?: \\[dtc]?frac\ ?\{{(?P<top>-?\d+)\}}\ ?\{{(?P<bottom>\d+)\}} | (?P<above>\d+)\ ?/\ ?(?P<below>\d+)(?![.\d]) )
      | (?P<decimal>{_DECIMAL})
        (?: [eE](?P<exponent>[-+]?\d{{1,4}})(?!\d)
          | \ ?(?:\\times|\\cdot|[x×*])\ ?10\ ?(?:\^|\*\*)\ ?[{{(]?(?P<power>[-+]?\d{{1,4}})(?!\d)[}})]? )?
    )
    (?:\ (?P<scale>thousand|million|billion|trillion)\b)?
    (?P<percent>\ ?(?:%|percent\b))?""",
    re.VERBOSE,
)
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_NUMERATORS = {"a": 1, "one": 1, "two": 2, "three": 3}
_DENOMINATORS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4}
_PART = re.compile(rf"(?<=\d) and ({'|'.join(_NUMERATORS)})[ -]({'|'.join(_DENOMINATORS)})s?\b")
_TEXT = r"\\(?:text|mathrm)\{[^{}]{1,20}\}(?:\^\{?\d\}?)?"
_UNIT_FRACTION = re.compile(rf"\\[dt]?frac\{{({_TEXT})\}}\{{({_TEXT})\}}")
_LEAD_IN = re.compile(r"(?:[^\W\d]|[ ,:'≈]|\\approx)*")
_CHANGES_MEANING = re.compile(
    r"\b(?:not|than|least|most|negative|minus|sqrt|root|sin|cos|tan|log|ln|exp|pi|half|twice"
    r"|nicht|pas|no|não|non|niet|не|menos|moins|meno|минус)\b|n't\b|[π不负負]",
    re.IGNORECASE,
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
    unit: Unit = frozenset()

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
    answer = re.sub(r"(?<=[A-Za-z])\^\{(-?\d)\}", r"^\1", answer)
    answer = _UNIT_FRACTION.sub(r"\1/\2", answer)
    # A unit set as text is a unit, even a lone letter.
    text = as_plain_words(re.sub(r"\\(?:text|mathrm|mbox)\{ ?(?=[A-Za-z])", r" \g<0>", answer))
    text = re.sub(r"\^\{? ?(st|nd|rd|th)\}?", r"\1", text)
    if not in_prose:
        found = _NUMBER.fullmatch(text)
        return _value(found) if found else None
    text = re.sub(r"^(?:minus|negative) (?=\d)", "-", with_parts_as_fractions(_without_punctuation(text)))
    if text.lower() in NUMBER_WORDS:
        return Number(Fraction(NUMBER_WORDS.index(text.lower())))
    number = _number_among_words(text)
    left, equals, right = text.rpartition("=")
    if number is None and equals and not re.search(r"[<>!]|, |\b(?:or|and)\b|\\[lg]e", left):
        return _number_among_words(right.strip())
    return number


def with_parts_as_fractions(text: str) -> str:
    """`2 and a half` is `2 1/2`."""
    return _PART.sub(lambda part: f" {_NUMERATORS[part[1]]}/{_DENOMINATORS[part[2]]}", text)


def _without_punctuation(text: str) -> str:
    text = text.rstrip(",;").strip("\"'") if text[:1] in "\"'" else text.rstrip(",;")
    return text[1:-1] if re.fullmatch(r"\([^(),]+\)", text) else text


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
    after = text[found.end() :]
    unit = read_unit(after, symbol=found["currency"] or (found["percent"] and "%") or "")
    if unit is None or re.search(r"\bor\b.*\d", after[:300]) or not (number := _value(found)):
        return None
    return replace(number, unit=unit)


def _value(found: re.Match[str]) -> Number | None:
    factor = Fraction(SCALES.get(found["scale"], 1) * (-1) ** (found["sign"] + found["inner_sign"]).count("-"))
    if found["decimal"]:
        factor *= Fraction(10) ** int(found["exponent"] or found["power"] or 0)
        return Number.of_decimal(re.sub("[, ]", "", found["decimal"]), factor, bool(found["percent"]))
    whole, top, bottom = (
        Fraction(Decimal(found[latex] or found[plain] or 0))
        for latex, plain in (("whole", "spaced_whole"), ("top", "above"), ("bottom", "below"))
    )
    return Number((whole + top / bottom) * factor, percent=bool(found["percent"])) if bottom else None


def same_quantity(gold: Number, answer: Number, question: str, tolerance: float, *, whole_too: bool = False) -> bool:
    """The same number, and not in another unit than the gold's, or than the question asks for."""
    return same_number(gold, answer, tolerance, whole_too=whole_too) and same_unit(
        gold.unit or asked_unit(question, like=answer.unit), answer.unit
    )


def same_number(gold: Number, answer: Number, tolerance: float = 0.0, *, whole_too: bool = False) -> bool:
    """Exact, but for a decimal's floating-point noise or its rounding to six or more digits.

    `tolerance` is a further relative margin for a gold value that is not whole, or with `whole_too` for any.
    25% is both 25 and 0.25.
    """
    if gold.percent != answer.percent and _close(_as_share(gold), _as_share(answer), tolerance, whole_too):
        return True
    return _close(gold, answer, tolerance, whole_too)


def _as_share(number: Number) -> Number:
    return Number(number.value / 100, number.last_place and number.last_place / 100) if number.percent else number


def _close(gold: Number, answer: Number, tolerance: float, whole_too: bool) -> bool:
    gap, size = abs(gold.value - answer.value), abs(gold.value)
    if gap == 0 or ((whole_too or gold.value.denominator > 1) and gap <= Fraction(str(tolerance)) * size):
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
