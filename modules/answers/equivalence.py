"""Whether two answers are the same: as numbers, options, words or mathematics."""

import re
from typing import Literal

from .markup import as_words, unwrap
from .quantities import read_number, same_number
from .symbolic_pool import symbolically_equal

Kind = Literal["number", "choice", "text", "math"]

_CHOICE = re.compile(
    r"(?i:(?:option|choice|answer):? )?(?:[(\[]([A-Za-z])[)\]]|([A-Za-z])(?:[).:](?!\S)|\)|$|(?= [-(])))"
)
_OTHER_OPTION = re.compile(r"(?:\bor|\band|[,/&]) ?\(?[A-Z]\)?(?![\w' ]*\w)|\([A-Z]\)")
_LISTED_OPTION = re.compile(r"^[ \t]*\(?([A-Z])[).:][ \t]*(\S.*)$", re.MULTILINE)
_WORDS = re.compile(r"(?=.*[^\W\d]{3})(?:[^\W\d]|[ ,.'&?!-])+|[A-Z]{2}|N/A|(?i:no)")
_CODE = re.compile(r"0\d+|\d{1,4}([/.-])\d{1,2}\1\d{1,4}|\d{1,2}:\d\d(?::\d\d)?(?: ?[APap]\.?[Mm]\.?)?")
_MATH_WORDS = re.compile(r"\b(?:pi|oo|sqrt|sin|cos|tan|log|exp)\b|\b[a-z] ?- ?[a-z]\b|π")
_YES_OR_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}


def kind_of(gold: str) -> Kind:
    """How an answer like this one is compared, when the dataset does not say."""
    words = as_words(gold)
    if _CODE.fullmatch(words):
        return "text"
    if read_number(gold, in_prose=False):
        return "number"
    if re.fullmatch(r"\([A-Za-z]\)|[A-Z]", words):
        return "choice"
    has_mathematics = re.search(r"[\\^=+*/<>(){}\[\]]|^-?\d", words) or _MATH_WORDS.search(words)
    return (
        "text"
        if _is_words(_without_brackets(words)) or (not has_mathematics and re.search(r"[^\W\d]{3}", words))
        else "math"
    )


def equivalent(gold: str, answer: str, question: str = "", tolerance: float = 0.0) -> bool:
    """Compare in the way that suits `gold`. The `question` lets an option be named by its text."""
    match kind_of(gold):
        case "choice":
            return same_choice(gold, answer, question)
        case "text":
            return same_text(gold, answer)
    return same_math(gold, answer, question, tolerance)


def same_text(gold: str, answer: str) -> bool:
    """Equal but for case, spacing, quotes and markup. A program's True and False are yes and no."""
    wanted, given = _plain(gold), _plain(answer)
    if wanted in _YES_OR_NO:
        return _YES_OR_NO[wanted] == _YES_OR_NO.get(re.split(r"[,;]| - | \(| because ", given)[0])
    return wanted == given != ""


def read_choice(answer: str, question: str = "") -> str | None:
    """The one option letter that an answer names, by itself or by the option's text."""
    words = as_words(answer).strip("'\"")
    if found := _CHOICE.match(words):
        return None if _OTHER_OPTION.search(words, found.end()) else (found[1] or found[2]).upper()
    if (
        len(letters := set(re.findall(r"(?<!\w)\(([A-Z])\)|\b[Oo]ption ([A-Z])\b", words))) == 1
        and " not " not in f" {words}"
    ):
        return "".join(letters.pop())
    named = {letter for letter, text in _LISTED_OPTION.findall(question) if _plain(text) == _plain(answer)}
    return named.pop() if len(named) == 1 else None


def same_choice(gold: str, answer: str, question: str = "") -> bool:
    wanted = read_choice(gold, question)
    return wanted == read_choice(answer, question) if wanted else same_text(gold, answer)


def same_math(gold: str, answer: str, question: str = "", tolerance: float = 0.0) -> bool:
    """Equal as numbers where both are numbers, else as mathematical objects."""
    if "".join(unwrap(gold).split()) == "".join(unwrap(answer).split()) != "":
        return True
    # In gold, "x = 5" may be a line and "2,500" is a number, but "1, 250" is a list.
    wanted = None if "=" in gold else read_number(gold)
    if wanted and (given := read_number(answer)):
        return same_number(wanted, given, tolerance)
    # "47 * 12" equals the answer to "What is 47 * 12?", but does not give it.
    if wanted and _compact(answer) in _compact(question):
        return False
    words = as_words(gold)
    if re.fullmatch(r"\([A-Z]\)", words) or ("\\text" in gold and re.fullmatch("[A-Z]", words)):
        return same_choice(gold, answer)
    # As algebra, a word would be a product of letters, and equal to its anagrams.
    if _is_words(words) or (_CODE.fullmatch(words) and not wanted and not re.fullmatch(r"\d+:\d+", words)):
        return same_text(gold, answer)
    return symbolically_equal(unwrap(gold), unwrap(answer))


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
    text = _without_brackets(as_words(answer)).casefold().strip("'\" ").rstrip(".!")
    return re.sub(r"(?<=\d) ?([ap])\.?m$", r" \1m", re.sub(r" ?, ?", ",", text))
