"""Golds that are a number, perhaps with a unit or other words: 12, 3/4, $5.20, 3 km north."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from ..asking import asked_scale, asks_for_exact_value, is_english
from ..local_numbers import local_readings
from ..markup import as_plain_words, in_plain_characters, unwrap
from ..quantities import Number, is_rounded_to, read_number, rounds_to, same_number
from ..symbolic_pool import symbolically_equal, value_of
from ..units import asked_unit, same_unit, unit_text
from ..words import is_direction, meaningful
from .expression import has_prose, is_in, is_mathematics
from .gold import OTHER_KIND, RIGHT, WRONG, Gold, Match, together
from .number_form import match_of_notation, match_of_words

_LEAST_DIGITS_TO_ROUND = 3
_BASES = {"0b": "binary", "0o": "octal", "0x": "hex"}
_USUAL_FACTORS = (10, 60, 100, 1000)


@dataclass(frozen=True)
class Quantity(Gold):
    """The same value, with no unit or word beside it that disagrees.

    Attributes:
        number: The gold's value, with its unit and other words.
        takes_expressions: Whether an answer such as `2^{10}` or `9\\pi` is worked out.
    """

    kind = "number"
    number: Number
    takes_expressions: bool = True

    def describe(self) -> str:
        number = self.number
        value = str(number.value) if number.last_place is None else f"{float(number.value):.15g}"
        written = " ".join(filter(None, [value, unit_text(number.unit), *number.words]))
        if share := self._allowed_error():
            return f"{written}, within {share * 100:g}%"
        return f"{written}, or what rounds to it" if self._allows_rounding() else f"{written}, exactly"

    def match(self, answer: str) -> Match:
        # The commas of a gold such as 98,118,122 may part the items of a list.
        if unwrap(answer).replace(", ", ",") == unwrap(self.text).replace(", ", ","):
            return RIGHT
        readings = self._readings(answer)
        if not readings:
            return self._match_of_expression(answer)
        match = self._match_of_number(readings[0], answer)
        if match.right and re.fullmatch(r"-?\d+,\d\d?", answer) and is_english(self.rules.question):
            return match.doubting("ambiguous")
        if not match.right and any(self._match_of_number(other, answer).right for other in readings[1:]):
            return Match(True, "ambiguous")
        return match

    def may_follow_any_words(self, answer: str) -> bool:
        """Words before digits are read with the number, but one that is spelled out must open the text."""
        return not re.search(r"\d", answer)

    def _readings(self, answer: str) -> list[Number]:
        """The usual reading first, then any other that the same signs have: 1.234 in German, or (7) in accounts."""
        plain = as_plain_words(answer[:1_000])
        usual = read_number(answer)
        texts = []
        if not self.rules.is_mathematics and (usual is None or not is_english(self.rules.question)):
            texts = local_readings(plain)
        base = _BASES.get(plain[:2])
        if base and base in self.rules.question.lower():
            texts.append(plain[2:])
        if usual and re.fullmatch(r"\$?\([^()-]+\)%?", plain):
            return [usual, replace(usual, value=-usual.value)]
        return [number for number in (usual, *map(read_number, texts)) if number]

    def _match_of_number(self, given: Number, answer: str) -> Match:
        wanted = self.number
        question = self.rules.question
        same_value = self._same_value(wanted, given) or self._same_at_the_asked_scale(given)
        if not same_unit(wanted.unit or asked_unit(question, like=given.unit), given.unit):
            return Match(False, "unit") if same_value or wanted.unit else self._mismatch(given)
        if not same_value:
            return self._mismatch(given)
        match = together(
            [match_of_words(wanted, given, question), match_of_notation(wanted, given, answer, self.rules)]
        )
        # Floating-point noise is forgiven, but it cannot be told from a wrong last digit.
        is_written_alike = replace(given, value=wanted.value, unit=wanted.unit, words=wanted.words) == wanted
        if is_written_alike and wanted.value != given.value and not self._allowed_error():
            return match.doubting("rounding")
        return match

    def _allowed_error(self) -> float:
        is_whole = self.number.value.denominator == 1
        return self.rules.margin if is_whole else max(self.rules.margin, self.rules.tolerance)

    def _allows_rounding(self) -> bool:
        has_enough_digits = self.number.significant_digits >= _LEAST_DIGITS_TO_ROUND
        return self.rules.allows_rounding and has_enough_digits and not asks_for_exact_value(self.rules.question)

    def _same_value(self, wanted: Number, given: Number) -> bool:
        if self._allows_rounding() and rounds_to(wanted, given):
            return True
        if self.rules.allows_rounding and asks_for_exact_value(self.rules.question):
            wanted = replace(wanted, last_place=None)
        return same_number(wanted, given, self._allowed_error())

    def _same_at_the_asked_scale(self, given: Number) -> bool:
        """If the question says "in millions", 3.2 is 3.2 million."""
        wanted = self.number
        if wanted.is_scaled == given.is_scaled or not (scale := asked_scale(self.rules.question)):
            return False
        if given.is_scaled:
            return self._same_value(wanted, given.times(1 / scale))
        return self._same_value(wanted, given.times(scale))

    def _mismatch(self, given: Number) -> Match:
        """Tell a value that is surely another from one that may be the gold, rounded or in another unit."""
        wanted = self.number
        if any(self._same_value(wanted, given.times(factor)) for factor in self._likely_factors(given)):
            return Match(False, "unit")
        has_sign_in_words = any(map(is_direction, [*wanted.words, *given.words])) or "(" in self.text
        if has_sign_in_words and self._same_value(wanted, given.times(Fraction(-1))):
            return Match(_says_minus_in_words(wanted, given) or _says_minus_in_words(given, wanted), "ambiguous")
        if wanted.value.denominator > 1:
            is_rounded = is_rounded_to(wanted, given) or is_rounded_to(given, wanted)
        else:
            asks_to_round = re.search(r"\b(?:nearest|round)", self.rules.question, re.IGNORECASE)
            is_rounded = bool(asks_to_round) and 2 * abs(wanted.value - given.value) <= 1
        return Match(False, "rounding") if is_rounded else WRONG

    def _likely_factors(self, given: Number) -> list[Fraction]:
        """The factors by which another unit or scale might make the answer differ."""
        factors = []
        if re.search("percent|%", f"{self.rules.question[-300:]} {self.text}"):
            factors.append(Fraction(100))
        if scale := asked_scale(self.rules.question):
            factors.append(scale)
        if given.unit:
            factors += map(Fraction, _USUAL_FACTORS)
        if given.is_scaled != self.number.is_scaled:
            factors.append(given.scale / self.number.scale)
        return [*factors, *(1 / factor for factor in factors)]

    def _match_of_expression(self, answer: str) -> Match:
        if not self.takes_expressions or not any(map(str.isnumeric, answer)):
            return OTHER_KIND
        expression = unwrap(in_plain_characters(answer))
        # "47 * 12" equals the answer to "What is 47 * 12?", but does not give it.
        if is_in(expression, self.rules.question):
            return WRONG
        is_algebra = self.rules.is_mathematics or is_mathematics(expression, self.rules.question)
        if symbolically_equal(self._bare_value(), expression):
            bare = Number(self.number.value)
            return match_of_words(self.number, bare, self.rules.question) if is_algebra else Match(False, "form")
        value = value_of(expression) if self.number.last_place and is_algebra else None
        if value:
            return self._match_of_number(value, answer)
        return Match(False, "form") if has_prose(answer) else WRONG

    def _bare_value(self) -> str:
        if self.number.unit or self.number.words:
            return str(self.number.value)
        return unwrap(in_plain_characters(self.text))


def _says_minus_in_words(one: Number, other: Number) -> bool:
    """Whether the first is as "5% decrease", and the second as -5%."""
    return one.value > 0 and "down" in meaningful(one.words) and not other.words
