"""Whether two answers are the same: as numbers, options, words or mathematics."""

import re
from typing import Literal

from .markup import as_plain_words, in_plain_characters, unwrap
from .options import listed_letters, only_letters, read_choices
from .quantities import read_number, same_quantity
from .sequences import (
    asks_for_interval,
    asks_for_order,
    asks_for_row,
    is_row_or_grid,
    labelled_out_of_order,
    order_counts,
    read_grid,
    read_items,
)
from .symbolic_pool import symbolically_equal
from .units import closing_unit, same_unit

Kind = Literal["number", "choice", "text", "math"]

_WORDS = re.compile(r"(?=.*[^\W\d]{3})(?:[^\W\d]|[ ,.'&?!-])+|[A-Z]{2}|N/A|(?i:no)")
_CODE = re.compile(r"0\d+|\d{1,4}([/.-])\d{1,2}\1\d{1,4}|\d{1,2}:\d\d(?::\d\d)?(?: ?[APap]\.?[Mm]\.?)?")
_MATH_WORDS = re.compile(r"\b(?:pi|oo|sqrt|sin|cos|tan|log|exp)\b|\b[a-z] ?- ?[a-z]\b|π")
YES_OR_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}


def kind_of(gold: str, question: str = "") -> Kind:
    """How an answer like this one is compared, when the dataset does not say."""
    words = as_plain_words(gold)
    if _CODE.fullmatch(words):
        return "text"
    if read_number(gold, in_prose=False):
        return "number"
    if re.fullmatch(r"\([A-Za-z]\)|[A-Z]", words) or _names_listed_options(gold, question):
        return "choice"
    has_mathematics = re.search(r"[\\^=+*/<>(){}\[\]]|^-?\d", words) or _MATH_WORDS.search(words)
    return (
        "text"
        if _is_words(_without_brackets(words)) or (not has_mathematics and re.search(r"[^\W\d]{3}", words))
        else "math"
    )


def _names_listed_options(gold: str, question: str) -> bool:
    listed = listed_letters(question)
    return bool(letters := only_letters(gold, listed)) and listed.issuperset(letters)


def equivalent(gold: str, answer: str, question: str = "", tolerance: float = 0.0) -> bool:
    """Compare in the way that suits `gold`. The `question` lets an option be named by its text."""
    match kind_of(gold, question):
        case "choice":
            return same_choice(gold, answer, question)
        case "text":
            return same_text(gold, answer)
    return same_math(gold, answer, question, tolerance)


def same_text(gold: str, answer: str) -> bool:
    """Equal but for case, spacing, quotes and markup. A program's True and False are yes and no."""
    wanted, given = _plain(gold), _plain(answer)
    if wanted in YES_OR_NO:
        return YES_OR_NO[wanted] == YES_OR_NO.get(re.split(r"[,;]| - | \(| because ", given)[0])
    return wanted == given != ""


def same_choice(gold: str, answer: str, question: str = "") -> bool:
    """The same options, all and only. Their order counts if the question asks for one."""
    wanted, given = read_choices(gold, question), read_choices(answer, question)
    if not wanted:
        return same_text(gold, answer)
    # A set of options is written without repeats, and mostly in the alphabet's order.
    unlike_a_set = len(set(wanted)) < len(wanted) or (wanted != sorted(wanted) and order_counts(question))
    return wanted == given if unlike_a_set or asks_for_order(question) else sorted(wanted) == sorted(given)


def same_math(gold: str, answer: str, question: str = "", tolerance: float = 0.0) -> bool:
    """Equal as numbers where both are numbers, else as lists or mathematical objects."""
    gold, answer = in_plain_characters(gold), in_plain_characters(answer)
    if _without_spaces(gold) == _without_spaces(answer) != "":
        return True
    # In gold, "x = 5" may be a line and "2,500" is a number, but "1, 250" is a list.
    wanted = None if "=" in gold or (is_row_or_grid(gold) and asks_for_row(question)) else read_number(gold)
    if wanted and (given := read_number(answer)):
        return same_quantity(wanted, given, question, tolerance)
    if is_row_or_grid(gold) or (is_row_or_grid(answer) and not read_number(answer)):
        return (grid := read_grid(gold)) is not None and grid == read_grid(answer)
    # "47 * 12" equals the answer to "What is 47 * 12?", but does not give it.
    if wanted and _compact(answer) in _compact(question):
        return False
    words = as_plain_words(gold)
    if re.fullmatch(r"\([A-Z]\)", words) or ("\\text" in gold and re.fullmatch("[A-Z]", words)):
        return same_choice(gold, answer)
    # As algebra, a word would be a product of letters, and equal to its anagrams.
    if _is_words(words) or (_CODE.fullmatch(words) and not wanted and not re.fullmatch(r"\d+:\d+", words)):
        return same_text(gold, answer)
    if not wanted and (in_order := _same_sequence(gold, answer, question, tolerance)) is not None:
        return in_order
    units = (closing_unit(as_plain_words(text.replace("\\text", " \\text"))) for text in (gold, answer))
    return same_unit(*units) and symbolically_equal(unwrap(gold), unwrap(answer))


def within_margin(gold: str, answer: str, question: str, margin: float) -> bool:
    """Whether a number, or each of a list in turn, is within this share of the gold's, whole or not."""
    pairs = [(read_number(gold), read_number(answer))]
    (brackets, wanted), (given_brackets, given) = read_items(gold), read_items(answer)
    is_other_interval = brackets != given_brackets and asks_for_interval(question)
    if pairs[0][0] is None and len(wanted) == len(given) and not is_other_interval:
        pairs = [(read_number(one), read_number(other)) for one, other in zip(wanted, given, strict=True)]
    return all(one and other and same_quantity(one, other, question, margin, whole_too=True) for one, other in pairs)


def _same_sequence(gold: str, answer: str, question: str, tolerance: float) -> bool | None:
    """Item by item; None unless the gold is a list whose order counts."""
    (brackets, wanted), (given_brackets, given) = read_items(gold), read_items(answer)
    if (
        len(wanted) < 2
        or brackets == "{}"
        or re.search(r"[=<>]|\\(?:[lg]eq?|pm)\b", gold)
        or not order_counts(question)
    ):
        return None
    # [2, 9] and (2, 9) may be intervals, and then they differ.
    if brackets and (asks_for_interval(question) or (given_brackets and not asks_for_order(question))):
        return None
    if len(wanted) == len(given):
        if not re.search("[a-z]", gold) and labelled_out_of_order(given, question):
            return False
        if all(equivalent(*pair, "", tolerance) for pair in zip(wanted, given, strict=True)):
            return True
    # As mathematics, a bare list loses its order, and [4, 4] is 4.
    return None if brackets and not read_number(answer) else False


def _without_spaces(text: str) -> str:
    """But for those between digits, where `1 23` is not `12 3`."""
    text = re.sub(r"\s+", lambda space: "\n" if "\n" in space[0] else " ", unwrap(text))
    return re.sub(r"(?<!\d)\s|\s(?!\d)", "", text)


def _compact(text: str) -> str:
    return re.sub(r"\\times|\\cdot|[×·]", "*", re.sub(r"[\s$]", "", unwrap(text)))


def _is_words(text: str) -> bool:
    return bool(_WORDS.fullmatch(text)) and not _MATH_WORDS.search(text)


def _without_brackets(text: str) -> str:
    """A list of words reads the same in brackets, in quotes as Python writes it, or bare."""
    if found := re.fullmatch(r"\[(.+)\]", text.replace("\\left[", "[").replace("\\right]", "]")):
        return ", ".join(item.strip(" '\"") for item in found[1].split(","))
    return text


def _plain(answer: str) -> str:
    text = _without_brackets(as_plain_words(answer)).casefold().strip("'\" ").rstrip(".!")
    return re.sub(r"(?<=\d) ?([ap])\.?m$", r" \1m", re.sub(r" ?, ?", ",", text))
