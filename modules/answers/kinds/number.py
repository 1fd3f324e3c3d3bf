"""Golds that are a number, perhaps with a unit or other words: 12, 3/4, $5.20, 3 km north."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from ..asking import asked_scale, asks_for_exact_value
from ..local_numbers import local_readings
from ..markup import as_plain_words, in_plain_characters, unwrap
from ..quantities import Number, is_rounded_to, read_number, rounds_to, same_number
from ..remarks import without_opening_words
from ..symbolic_pool import symbolically_equal, value_of
from ..units import asked_unit, same_unit, unit_text
from ..words import is_direction, meaningful, unexplained
from .expression import has_prose, is_in, is_mathematics
from .gold import OTHER_KIND, RIGHT, WRONG, Gold, Match

_LEAST_DIGITS_TO_ROUND = 3
# The words by which a question asks for each notation.
_NOTATIONS = {
    "fraction": r"lowest terms|simplest form|\breduce\b|\bsimplif|\b(?:as|to) an? (?:\w+ )?fraction",
    "mixed": r"mixed (?:number|fraction)",
    "decimal": r"\b(?:as|to) an? decimal\b(?! places?)|in decimal form",
    "percent": r"\b(?:as|to) an? percent",
    "scientific": r"scientific notation|standard form",
}
_BASES = {"0b": "binary", "0o": "octal", "0x": "hex"}
_ENGLISH = re.compile(r"\b(?:the|what|how|is|of|and|find)\b", re.IGNORECASE)
_ASKS_FOR_SHARE = re.compile(r"\b(?:probabilit|chance|fraction|share|proportion|ratio|how much)", re.IGNORECASE)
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
        if match.right and re.fullmatch(r"-?\d+,\d\d?", answer) and self._is_english():
            return match.doubting("ambiguous")
        if not match.right and any(self._match_of_number(other, answer).right for other in readings[1:]):
            return Match(True, "ambiguous")
        return match

    def lead_ins(self, answer: str) -> list[tuple[str, str]]:
        """Words before digits are read with the number, but one that is spelled out must open the text."""
        before_a_spelled_number = [] if re.search(r"\d", answer) else without_opening_words(answer)
        return [*super().lead_ins(answer), *before_a_spelled_number]

    def _is_english(self) -> bool:
        return not self.rules.question or bool(_ENGLISH.search(self.rules.question))

    def _readings(self, answer: str) -> list[Number]:
        """The usual reading first, then any other that the same signs have: 1.234 in German, or (7) in accounts."""
        plain = as_plain_words(answer[:1_000])
        usual = read_number(answer)
        texts = []
        if not self.rules.is_mathematics and (usual is None or not self._is_english()):
            texts = local_readings(plain)
        if _BASES.get(plain[:2], "no base") in self.rules.question.lower():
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
        of_words = self._match_of_words(given)
        of_notation = self._match_of_notation(given, answer)
        if not (of_words.right and of_notation.right):
            return of_notation if of_words.right else of_words
        return of_words.doubting(of_notation.doubt)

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

    def _match_of_words(self, given: Number) -> Match:
        """Compare the words beside the two numbers, such as what is counted, or in which direction."""
        wanted = meaningful(self.number.words)
        said = meaningful(given.words)
        missing = [word for sense, word in wanted.items() if sense not in said]
        added = [word for sense, word in said.items() if sense not in wanted]
        question = self.rules.question
        if any(map(is_direction, added)) and any(map(is_direction, wanted.values())):
            return WRONG if missing else Match(False, "words")
        if missing and (added or (given.unit and not self.number.unit)):
            return Match(False, "words")
        if self.number.unit and not given.unit and unexplained(added, question):
            return Match(False, "unit")
        if any(map(is_direction, unexplained(missing, question))):
            return Match(False, "words")
        return Match(True, "words") if unexplained([*missing, *added], question) else RIGHT

    def _match_of_notation(self, given: Number, answer: str) -> Match:
        """An equal value may still be no answer: 18/24 is none to "Reduce 18/24"."""
        wanted = self.number
        question = self.rules.question
        if (wanted.notation, wanted.percent) == (given.notation, given.percent) and given.notation != "unreduced":
            is_written_alike = (wanted.last_place, wanted.scale) == (given.last_place, given.scale)
            differs_in_a_digit = is_written_alike and wanted.value != given.value
            return Match(True, "rounding") if differs_in_a_digit and not self._allowed_error() else RIGHT
        is_repeated = _repeats(answer, question)
        is_asked_for = _asks_for("percent" if wanted.percent else wanted.notation, question)
        if given.notation == "unreduced" and wanted.notation != "unreduced":
            is_asked_for = is_asked_for or _asks_for("fraction", question)
        if is_repeated and (is_asked_for or given.notation == "unreduced"):
            return WRONG
        if self.rules.is_mathematics:
            return RIGHT
        if is_asked_for and not wanted.percent:
            return WRONG if given.notation == "unreduced" else Match(False, "form")
        # Such a gold may be no fraction at all, as 120/80 and 24/7 are not.
        if wanted.notation == "unreduced" and _digits(answer) != _digits(self.text):
            is_a_share = given.notation != "fraction" or _ASKS_FOR_SHARE.search(question)
            return Match(given.notation != "unreduced" and bool(is_a_share), "form")
        return RIGHT

    def _mismatch(self, given: Number) -> Match:
        """Tell a value that is surely another from one that may be the gold, rounded or in another unit."""
        wanted = self.number
        factors = [Fraction(100)] if re.search("percent|%", f"{self.rules.question[-300:]} {self.text}") else []
        if scale := asked_scale(self.rules.question):
            factors.append(scale)
        if given.unit:
            factors += map(Fraction, _USUAL_FACTORS)
        scaled = [given.times(factor**power) for factor in factors for power in (1, -1)]
        if given.is_scaled != wanted.is_scaled:
            scaled.append(given.times(wanted.scale / given.scale))
        if any(self._same_value(wanted, number) for number in scaled):
            return Match(False, "unit")
        has_sign_in_words = any(map(is_direction, [*wanted.words, *given.words])) or "(" in self.text
        if has_sign_in_words and self._same_value(wanted, given.times(Fraction(-1))):
            # "5% decrease" and -5% say the same.
            return Match(
                _points_down(wanted) != _points_down(given) and not (wanted.words and given.words), "ambiguous"
            )
        if wanted.value.denominator > 1:
            is_rounded = is_rounded_to(wanted, given) or is_rounded_to(given, wanted)
        else:
            asks_to_round = re.search(r"\b(?:nearest|round)", self.rules.question, re.IGNORECASE)
            is_rounded = bool(asks_to_round) and 2 * abs(wanted.value - given.value) <= 1
        return Match(False, "rounding") if is_rounded else WRONG

    def _match_of_expression(self, answer: str) -> Match:
        if not self.takes_expressions or not any(map(str.isnumeric, answer)):
            return OTHER_KIND
        expression = unwrap(in_plain_characters(answer))
        # "47 * 12" equals the answer to "What is 47 * 12?", but does not give it.
        if is_in(expression, self.rules.question):
            return WRONG
        is_algebra = self.rules.is_mathematics or is_mathematics(expression, self.rules.question)
        if symbolically_equal(self._bare_value(), expression):
            return self._match_of_words(Number(self.number.value)) if is_algebra else Match(False, "form")
        value = value_of(expression) if self.number.last_place and is_algebra else None
        if value:
            return self._match_of_number(value, answer)
        return Match(False, "form") if has_prose(answer) else WRONG

    def _bare_value(self) -> str:
        if self.number.unit or self.number.words:
            return str(self.number.value)
        return unwrap(in_plain_characters(self.text))


def _asks_for(notation: str, question: str) -> bool:
    return notation in _NOTATIONS and bool(re.search(_NOTATIONS[notation], question, re.IGNORECASE))


def _points_down(number: Number) -> bool:
    return number.value > 0 and "down" in meaningful(number.words)


def _digits(text: str) -> list[str]:
    return re.findall(r"\d+(?:\.\d+)?", in_plain_characters(text))


def _repeats(answer: str, question: str) -> bool:
    """Whether the question has the same digits, grouped in the same way."""
    return f" {' '.join(_digits(answer))} " in f" {' '.join(_digits(question))} "
