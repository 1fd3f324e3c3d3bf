"""Comparing the values of two numbers, without floating point."""

from fractions import Fraction

from .quantities import Number

# Floating-point noise is at most this share of a value, is below this size, and shows only in a decimal this long.
_NOISE_SHARE = Fraction(1, 10**9)
_NOISE_LIMIT = 0.005
_NOISE_DIGITS = 12
# A decimal with this many significant digits stands for the value that it was rounded from.
_ROUNDED_DIGITS = 6


def same_number(gold: Number, answer: Number, allowed_error: float = 0.0) -> bool:
    """Returns whether they are equal, but for floating-point noise, rounding to six digits, or this relative error."""
    return any(_are_close(expected, given, allowed_error) for expected, given in _pairs_to_compare(gold, answer))


def answer_rounds_to_gold(gold: Number, answer: Number) -> bool:
    """Returns whether the answer gives the gold when rounded to its last place, a half up: 503.2712 for 503.27."""
    for expected, given in _pairs_to_compare(gold, answer):
        half_place = (expected.last_place or Fraction(0)) / 2
        have_same_sign = expected.value * given.value > 0
        if have_same_sign and -half_place <= abs(given.value) - abs(expected.value) < half_place:
            return True
    return False


def is_rounded_to(number: Number, rounded: Number) -> bool:
    """Returns whether `rounded` is a decimal that rounding `number` gives, a half either way: 0.67 for 2/3."""
    for exact, decimal in _pairs_to_compare(number, rounded):
        if decimal.last_place and abs(exact.value - decimal.value) <= decimal.last_place / 2:
            return True
    return False


def _pairs_to_compare(gold: Number, answer: Number) -> list[tuple[Number, Number]]:
    """Returns the two as written, and also as shares if only one is a percentage: 25% is both 25 and 0.25."""
    pairs = [(gold, answer)]
    if gold.percent and not answer.percent:
        pairs.append((gold.times(Fraction(1, 100)), answer))
    elif answer.percent and not gold.percent:
        pairs.append((gold, answer.times(Fraction(1, 100))))
    return pairs


def _are_close(gold: Number, answer: Number, allowed_error: float) -> bool:
    gap = abs(gold.value - answer.value)
    size = abs(gold.value)
    if gap <= Fraction(str(allowed_error)) * size:
        return True
    if gold.is_whole and answer.is_whole:
        return False
    for number in (gold, answer):
        if _is_noise(gap, size, number) or (not gold.is_whole and _is_fine_rounding(gap, number)):
            return True
    return False


def _is_noise(gap: Fraction, size: Fraction, number: Number) -> bool:
    """Returns whether the gap may be floating-point noise in this number, as in 0.30000000000000004.

    Noise shows far down the digits. A short decimal that differs is a different number.
    """
    if not number.last_place:
        return False
    is_tiny = gap <= _NOISE_SHARE * size and gap < _NOISE_LIMIT
    return is_tiny and number.last_place * 10**_NOISE_DIGITS <= size


def _is_fine_rounding(gap: Fraction, number: Number) -> bool:
    """Returns whether the gap comes of rounding to this number, which keeps enough digits: 0.333333 for 1/3."""
    place = number.last_place
    if not place or place >= 1:
        return False
    return gap <= place / 2 and abs(number.value) >= place * 10 ** (_ROUNDED_DIGITS - 1)
