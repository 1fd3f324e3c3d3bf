"""Reading a gold answer as its kind, which then decides how answers are compared with it."""

import re
from dataclasses import replace
from functools import lru_cache

from .asking import asks_for_interval, asks_for_output, asks_for_row
from .kinds.choice import Choice, YesOrNo, is_choice, truth_of
from .kinds.expression import Expression, has_prose, is_mathematics
from .kinds.gold import Gold, Rules
from .kinds.label import Label
from .kinds.lists import Grid, ItemList
from .kinds.literal import Command, Literal, is_command, is_literal
from .kinds.moment import DateOrTime
from .kinds.number import Quantity
from .kinds.text import Text
from .local_numbers import local_readings
from .markup import as_plain_words, in_plain_characters
from .options import listed_letters
from .quantities import Number, read_number
from .sequences import is_row_or_grid, read_items
from .words import is_direction, is_filler

_PARTS_OF_A_TEXT = "section|chapter|clause|verse|paragraph|article|rule"
# Questions whose answer 3.10 is not 3.1: "Which section", "What Python version".
_ASKS_FOR_LABEL = re.compile(
    rf"\b(?:which|what) (?:{_PARTS_OF_A_TEXT})\b|\b(?:which|what)(?: \w+){{0,4}} (?:version|release)\b|version number",
    re.IGNORECASE,
)
_ASKS_FOR_RATIO = re.compile(r"\b(?:ratio|odds|scale|score)\b", re.IGNORECASE)
# A negative amount as accounts write it: "(7)", "$(1,200)", "(4.5%)".
_IN_ACCOUNTS = re.compile(r"\$?\(\$?[\d,.]+%?\)%?")
# Signs that make a text with commas one mathematical object: "x = 1, 2", "(0, 1) \cup (2, 3)".
_RELATION = re.compile(r"[=<>≤≥∪]|\\(?:[lg]eq?|pm|cup|in|begin)\b")
# Golds that are no algebra even in a mathematics benchmark: "ABCD", "12-25-2020".
_CAPITALS_OR_DATE = re.compile(r"[A-Z]+|\d+([-/.])\d+\1\d+")


def equivalent(gold: str, answer: str, question: str = "") -> bool:
    """Returns whether the answer means the same as `gold`. The `question` lets an option be named by its text."""
    return read_gold(gold, Rules(question)).compare(answer).right


@lru_cache(maxsize=1024)
def read_gold(text: str, rules: Rules) -> Gold:
    """Reads a gold answer as the first kind that fits all of it."""
    question = rules.question
    if is_literal(text, question):
        return Literal(text, rules)
    if is_command(text, question):
        return Command(text, rules)
    if _is_hexadecimal(text, question):
        return Label(text, rules)
    if is_choice(text, question):
        return Choice(text, rules)
    if truth_of(text) is not None:
        return YesOrNo(text, rules)
    date_or_time = DateOrTime(text, rules)
    if date_or_time.readings and not _is_ratio(text, question):
        return date_or_time
    if number := _as_number(text, rules):
        return Quantity(text, rules, number)
    if asks_for_output(question) and not rules.is_mathematics:
        return Literal(text, rules)
    if is_row_or_grid(text):
        return Grid(text, rules)
    return _as_list(text, rules) or _as_expression_or_text(text, rules)


def read_as_text(text: str, rules: Rules) -> Gold:
    """Reads a gold answer as yes or no, as a label if it has digits, or as words, whatever else it might be."""
    if truth_of(text) is not None:
        return YesOrNo(text, rules)
    has_digits = re.search(r"\d", in_plain_characters(text))
    return Label(text, rules) if has_digits else Text(text, rules)


def _is_hexadecimal(text: str, question: str) -> bool:
    """Returns whether a gold such as AB or 1E5 is a number in base 16, written without its prefix."""
    asks_for_hex = re.search(r"\bhex(?:adecimal)?\b", question, re.IGNORECASE) and not listed_letters(question)
    return bool(asks_for_hex and re.fullmatch(r"\d*[A-Fa-f][\dA-Fa-f]*", text))


def _is_ratio(text: str, question: str) -> bool:
    """Returns whether a gold such as 1:20 is a ratio or a score, and no time of day."""
    return bool(re.fullmatch(r"[\d:]+", text) and _ASKS_FOR_RATIO.search(question))


def _as_number(text: str, rules: Rules) -> Number | None:
    """Reads the gold as an amount. Returns None if it is none, or if its digits are a label's, as in 007."""
    question = rules.question
    words = as_plain_words(text)
    # In a gold, "x = 5" may be a line, and "1 200 300" a row.
    if "=" in words or (is_row_or_grid(text) and asks_for_row(question)):
        return None
    if rules.is_mathematics:
        return read_number(text)
    is_version = re.fullmatch(r"\d+\.\d+", words) and _ASKS_FOR_LABEL.search(question)
    has_leading_zero = re.fullmatch(r"0\d+", words)
    if is_version or has_leading_zero:
        return None
    number = read_number(text) or _as_local_number(words)
    if number is None or _is_a_name(words, number):
        return None
    has_numbered_options = "(1)" in question and "(2)" in question
    if _IN_ACCOUNTS.fullmatch(words) and not has_numbered_options:
        return replace(number, value=-number.value)
    return number


def _as_local_number(words: str) -> Number | None:
    """Reads a number in another country's spelling, if it can be no list and no label.

    So 1.234,5 and 3,25 € count, but 3,25 and 1.234.567 do not.
    """
    may_be_list_or_label = re.fullmatch(r"-?[\d,]+|[\d.]+", words)
    return None if may_be_list_or_label else _first_local_reading(words)


def _first_local_reading(text: str) -> Number | None:
    readings = local_readings(text)
    return read_number(readings[0]) if readings else None


def _is_a_name(words: str, number: Number) -> bool:
    """Returns whether the words beside a number make it a name: "Apollo 11", "10 Downing Street", "Seven Sisters"."""
    is_spelled_out = not re.search(r"\d", words)
    if is_spelled_out:
        return bool(number.words or number.unit)
    before_digits = re.split(r"\d", words)[0]
    opening_words = re.findall(r"[^\W\d]+", before_digits)
    capitalised_words = re.findall(r"\b[A-Z]\w+", words)
    candidates = [word for word in [*opening_words, *capitalised_words] if word.casefold() in number.words]
    return any(not is_direction(word) and not is_filler(word) for word in candidates)


def _as_list(text: str, rules: Rules) -> ItemList | None:
    """Reads the gold as a list. Returns None for one item, and for a set, an interval or a relation."""
    brackets, items = read_items(text)
    is_interval = bool(brackets) and len(items) == 2 and asks_for_interval(rules.question)
    is_one_object = brackets == "{}" or is_interval or _RELATION.search(text)
    if is_one_object and not has_prose(text):
        return None
    if not all(items) or (len(items) == 1 and not brackets):
        return None
    # The coordinates of a point are mathematics, even with no sign of it in the question.
    item_rules = replace(rules, is_mathematics=rules.is_mathematics or brackets == "()")
    golds = tuple(read_gold(item, item_rules) for item in items)
    return ItemList(text, rules, golds, brackets, _as_one_value(text, rules))


def _as_one_value(text: str, rules: Rules) -> Gold | None:
    """Reads a gold with commas as what it would be if it were no list: "Smith, John" as text, "3,25" as a number."""
    if has_prose(text):
        return read_as_text(text, rules)
    if rules.is_mathematics:
        return None
    number = _first_local_reading(text)
    return Quantity(text, rules, number) if number else None


def _as_expression_or_text(text: str, rules: Rules) -> Gold:
    """Reads a gold that fits no earlier kind. In a mathematics benchmark, nearly all but words is an expression."""
    if is_mathematics(text, rules.question):
        return Expression(text, rules)
    words = as_plain_words(text)
    if rules.is_mathematics and not has_prose(words) and not _CAPITALS_OR_DATE.fullmatch(words):
        return Expression(text, rules)
    return read_as_text(text, rules)
