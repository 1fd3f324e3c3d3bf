"""Golds that are a number, perhaps with a unit or other words: 12, 3/4, $5.20, 3 km north."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from ..asking import asked_scale, asks_for_exact_value, is_english
from ..local_numbers import local_readings
from ..markup import as_plain_words, in_plain_characters, unwrap
from ..number_comparison import answer_rounds_to_gold, is_rounded_to, same_number
from ..quantities import Number, read_number
from ..symbolic_pool import symbolically_equal, value_of
from ..units import asked_unit, same_unit, unit_text
from ..words import is_direction, meaningful_words
from .expression import has_prose, is_mathematics, question_has_expression
from .gold import OTHER_KIND, RIGHT, WRONG, Gold, Match, combine_matches
from .number_form import match_notation, match_words

# A decimal gold with this many significant digits is taken to be rounded.
_MIN_DIGITS_TO_ROUND = 3
# The prefix of each base, and the word by which a question asks for it.
_BASES = {"0b": "binary", "0o": "octal", "0x": "hex"}
# The usual factors between two units of one measure.
_UNIT_FACTORS = (10, 60, 100, 1000)
# "3,25", which in English may be two numbers.
_DECIMAL_COMMA = re.compile(r"-?\d+,\d\d?")
# "(7)" or "$(1,200)", which in accounts is negative.
_BRACKETED_AMOUNT = re.compile(r"\$?\([^()-]+\)%?")


@dataclass(frozen=True)
class Quantity(Gold):
    """A gold that the same value matches, with no unit or word beside it that disagrees.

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
        parts = [value, unit_text(number.unit), *number.words]
        written = " ".join(part for part in parts if part)
        if allowed_error := self._allowed_error():
            return f"{written}, within {allowed_error * 100:g}%"
        if self._allows_rounding():
            return f"{written}, or what rounds to it"
        return f"{written}, exactly"

    def match(self, answer: str) -> Match:
        # The commas of a gold such as 98,118,122 may part the items of a list.
        if unwrap(answer).replace(", ", ",") == unwrap(self.text).replace(", ", ","):
            return RIGHT
        readings = self._readings(answer)
        if not readings:
            return self._match_expression(answer)
        likeliest, *other_readings = readings
        match = self._match_number(likeliest, answer)
        if match.right and _DECIMAL_COMMA.fullmatch(answer) and is_english(self.rules.question):
            return match.with_unsure("ambiguous")
        if not match.right and any(self._match_number(reading, answer).right for reading in other_readings):
            return Match(True, "ambiguous")
        return match

    def may_follow_any_words(self, answer: str) -> bool:
        """Returns True for a number that is spelled out. Words before digits are read with the number anyway."""
        return not re.search(r"\d", answer)

    def _readings(self, answer: str) -> list[Number]:
        """Returns the usual reading, then any other that the same signs have: 1.234 in German, or (7) in accounts."""
        question = self.rules.question
        plain = as_plain_words(answer[:1_000])
        usual = read_number(answer)
        if usual and _BRACKETED_AMOUNT.fullmatch(plain):
            return [usual, replace(usual, value=-usual.value)]
        readings = [usual]
        if not self.rules.is_mathematics and (usual is None or not is_english(question)):
            readings += map(read_number, local_readings(plain))
        # To a question that asks for binary, 0b101 is the gold 101.
        base = _BASES.get(plain[:2])
        if base and base in question.lower():
            readings.append(read_number(plain[2:]))
        return [number for number in readings if number]

    def _match_number(self, given: Number, answer: str) -> Match:
        """Compares one reading of the answer with the gold: its unit, its value, and then its words and notation."""
        expected = self.number
        question = self.rules.question
        same_value = self._has_gold_value(given) or self._has_gold_value_at_asked_scale(given)
        expected_unit = expected.unit or asked_unit(question, like=given.unit)
        if not same_unit(expected_unit, given.unit) and (same_value or expected.unit):
            return Match(False, "unit")
        if not same_value:
            return self._mismatch(given)
        words_match = match_words(expected, given, question)
        notation_match = match_notation(expected, given, answer, self.rules)
        match = combine_matches([words_match, notation_match])
        # Floating-point noise is forgiven, but it cannot be told from a wrong last digit.
        is_written_alike = replace(given, value=expected.value, unit=expected.unit, words=expected.words) == expected
        if is_written_alike and expected.value != given.value and not self._allowed_error():
            return match.with_unsure("rounding")
        return match

    def _allowed_error(self) -> float:
        """Returns the relative error that the dataset allows for this gold."""
        if self.number.is_whole:
            return self.rules.margin
        return max(self.rules.margin, self.rules.tolerance)

    def _allows_rounding(self) -> bool:
        """Returns whether an answer with more digits is right if it rounds to the gold."""
        has_enough_digits = self.number.significant_digits >= _MIN_DIGITS_TO_ROUND
        return self.rules.allows_rounding and has_enough_digits and not asks_for_exact_value(self.rules.question)

    def _has_gold_value(self, given: Number) -> bool:
        """Returns whether a number has the gold's value, as nearly as the rules require."""
        expected = self.number
        if self._allows_rounding() and answer_rounds_to_gold(expected, given):
            return True
        if self.rules.allows_rounding and asks_for_exact_value(self.rules.question):
            # An exact gold was not rounded, however many digits it has.
            expected = replace(expected, last_place=None)
        return same_number(expected, given, self._allowed_error())

    def _has_gold_value_at_asked_scale(self, given: Number) -> bool:
        """Returns whether the question's scale makes them equal: "in millions", 3.2 is 3.2 million."""
        if self.number.is_scaled == given.is_scaled:
            return False
        scale = asked_scale(self.rules.question)
        if not scale:
            return False
        factor = 1 / scale if given.is_scaled else scale
        return self._has_gold_value(given.times(factor))

    def _mismatch(self, given: Number) -> Match:
        """Returns the outcome for another value. It is unsure if that may be the gold in another unit, or rounded."""
        expected = self.number
        if any(self._has_gold_value(given.times(factor)) for factor in self._likely_factors(given)):
            return Match(False, "unit")
        sign_may_be_implied = any(map(is_direction, expected.words + given.words)) or "(" in self.text
        if sign_may_be_implied and self._has_gold_value(given.times(Fraction(-1))):
            means_the_same = _says_minus_in_words(expected, given) or _says_minus_in_words(given, expected)
            return Match(means_the_same, "ambiguous")
        return Match(False, "rounding") if self._differs_by_rounding(given) else WRONG

    def _likely_factors(self, given: Number) -> list[Fraction]:
        """Returns the factors by which another unit or scale might make the answer differ, and their inverses."""
        factors = []
        if re.search("percent|%", f"{self.rules.question[-300:]} {self.text}"):
            factors.append(Fraction(100))
        if scale := asked_scale(self.rules.question):
            factors.append(scale)
        if given.unit:
            factors += map(Fraction, _UNIT_FACTORS)
        if given.is_scaled != self.number.is_scaled:
            factors.append(given.scale / self.number.scale)
        return factors + [1 / factor for factor in factors]

    def _differs_by_rounding(self, given: Number) -> bool:
        """Returns whether one is the other rounded. A whole gold is taken as rounded only if the question says so."""
        expected = self.number
        if not expected.is_whole:
            return is_rounded_to(expected, given) or is_rounded_to(given, expected)
        asks_to_round = re.search(r"\b(?:nearest|round)", self.rules.question, re.IGNORECASE)
        return bool(asks_to_round) and abs(expected.value - given.value) <= Fraction(1, 2)

    def _match_expression(self, answer: str) -> Match:
        """Compares the gold with an answer that is no plain number, such as `2^{10}`, by working that out."""
        if not self.takes_expressions or not any(map(str.isnumeric, answer)):
            return OTHER_KIND
        question = self.rules.question
        expression = unwrap(in_plain_characters(answer))
        # "47 * 12" equals the answer to "What is 47 * 12?", but does not give it.
        if question_has_expression(question, expression):
            return WRONG
        is_algebra = self.rules.is_mathematics or is_mathematics(expression, question)
        if symbolically_equal(self._bare_value(), expression):
            if not is_algebra:
                return Match(False, "form")
            return match_words(self.number, Number(self.number.value), question)
        # A decimal gold may be the expression's value, rounded: 28.27 for 9π.
        value = value_of(expression) if self.number.last_place and is_algebra else None
        if value:
            return self._match_number(value, answer)
        return Match(False, "form") if has_prose(answer) else WRONG

    def _bare_value(self) -> str:
        """Returns the gold as a text without unit or words, for the symbolic comparison."""
        if self.number.unit or self.number.words:
            return str(self.number.value)
        return unwrap(in_plain_characters(self.text))


def _says_minus_in_words(worded: Number, signed: Number) -> bool:
    """Returns whether the first is like "5% decrease", and the second like -5%."""
    return worded.value > 0 and "down" in meaningful_words(worded.words) and not signed.words
