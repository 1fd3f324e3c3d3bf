"""Golds that are mathematics: an expression, an equation, an interval, a set or a matrix."""

import re
from collections import Counter
from dataclasses import dataclass

from ..asking import asks_for_rewriting, has_variable
from ..markup import as_plain_words, in_plain_characters, unwrap
from ..quantities import is_rounded_to, read_number
from ..symbolic_pool import symbolically_equal, value_of
from ..units import closing_unit, same_unit
from .gold import RIGHT, WRONG, Gold, Match

_FUNCTIONS = "pi|oo|inf|sqrt|sin|cos|tan|log|ln|exp|abs|mod|[a-z]rc(?:sin|cos|tan)"
_MATHEMATICS = re.compile(rf"\\(?!times)[A-Za-z{{]|[\^=<>≤≥√∛π∞±]|\*\*|\d!|(?<![A-Za-z])(?:{_FUNCTIONS})\b")
# A link, an e-mail address, a path, "n/a", or a bound such as "<15".
_NOT_MATHEMATICS = re.compile(r"://|\w@\w|[A-Z]:\\|^n/a$|^[<>≤≥]=? ?[$€£]?[\d.,]+(?:%| \w+)?$")
_IN_A_BASE = re.compile(r"\d[\dA-F.]*_\{?\d+\}?")
_CALL = re.compile(r"\b[A-Za-z][a-z.]+[A-Za-z]+\(")
_PLAIN_ARITHMETIC = re.compile(r"(?:[\d\s.,()%$]|[-+*/:x×·÷](?=[\s($]*\d)|\\times)+")
_PROSE = re.compile(rf"(?<![\\\w])(?!(?:{_FUNCTIONS}|and)\b)[^\W\d_]{{3,}}(?![\w(])")
_PIECE = re.compile(r"\d+(?:\.\d+)?|sqrt|[A-Za-z]|[-+^,;]")
_BRACKETED_SUM = re.compile(r"(?<![a-z]{2})\([^()]+[-+][^()]+\)")
_LAYOUT = re.compile(r"\\(?:[dt]?frac|left|right|cdot|times|text|mathrm)|\\")


def is_mathematics(text: str, question: str) -> bool:
    """Whether algebra may be done on it. Plain arithmetic such as 3-1, and codes such as KL418, are labels."""
    words = as_plain_words(text)
    if _NOT_MATHEMATICS.search(words):
        return False
    if _MATHEMATICS.search(words) or _IN_A_BASE.fullmatch(words) or _CALL.match(words):
        return True
    if re.fullmatch(r"[\[(].*,.*[\])]", words):
        return not _PROSE.search(words)
    if _PLAIN_ARITHMETIC.fullmatch(words):
        return bool(re.search(r"\b(?:factor|product of prime|ratio\b|odds\b)", question, re.IGNORECASE))
    names = re.findall(r"[^\W\d_]+", words)
    if not names or re.search(r"[^\W\d]\d|[@#&'\"]|\d\.\d+\.", words):
        return False
    if all(has_variable(question, letter) for name in names for letter in name):
        return True
    has_operator = re.search(r"[\w)] ?[-+*/] ?[\w(]|\w\(|\)\(|^-|\|", words)
    are_variables = all(_may_be_variables(name) for name in names)
    return are_variables and bool(has_operator or len(words) == 1)


def _may_be_variables(name: str) -> bool:
    """A product of variables is short, and written in the alphabet's order."""
    return name.islower() and len(name) <= 3 and list(name) == sorted(name)


@dataclass(frozen=True)
class Expression(Gold):
    """An equal object in any form, unless the question asks for the form."""

    kind = "expression"

    def describe(self) -> str:
        return f"{as_plain_words(self.text)}, in any equal form"

    def match(self, answer: str) -> Match:
        gold = unwrap(in_plain_characters(self.text))
        answer = unwrap(in_plain_characters(answer))
        if ":" in gold:
            answer = answer.replace(" to ", ":")
        if _as_typed(gold) == _as_typed(answer) != "":
            return RIGHT
        if not (_same_closing_unit(gold, answer) and symbolically_equal(gold, answer)):
            return _mismatch(gold, answer)
        return self._match_of_form(gold, answer)

    def _match_of_form(self, gold: str, answer: str) -> Match:
        """An equal value is no answer if the task was to rewrite it, and it is not rewritten."""
        wanted = _pieces(gold)
        given = _pieces(answer)
        if _unsigned(wanted) == _unsigned(given):
            return RIGHT
        is_rewriting = asks_for_rewriting(self.rules.question)
        if is_in(answer, self.rules.question):
            return WRONG if is_rewriting else Match(True, "form")
        if self.rules.is_mathematics or not is_rewriting:
            return RIGHT
        sums = len(_BRACKETED_SUM.findall(answer)) - len(_BRACKETED_SUM.findall(gold))
        is_factoring = "factor" in self.rules.question.lower()
        is_as_short = sums <= 0 and len(given) <= len(wanted)
        is_finished = sums >= 0 if is_factoring else is_as_short
        return Match(is_finished and _largest(given) <= _largest(wanted), "form")


def is_in(expression: str, question: str) -> bool:
    """Whether the question has this very expression, in any notation."""
    pieces = _pieces(expression)
    return len(pieces) > 1 and f" {' '.join(pieces)} " in f" {' '.join(_pieces(question))} "


def _pieces(text: str) -> list[str]:
    """The numbers, letters, roots and signs in their order, which LaTeX and Python write alike."""
    plain = _LAYOUT.sub(" ", in_plain_characters(text)).replace("**", "^").replace("√", "sqrt").replace("π", "pi")
    return _PIECE.findall(plain)


def _largest(pieces: list[str]) -> float:
    return max((float(piece) for piece in pieces if piece[0].isdigit()), default=0)


def _unsigned(pieces: list[str]) -> Counter[str]:
    return Counter(piece for piece in pieces if piece.isalnum() or "." in piece)


def _as_typed(text: str) -> str:
    """The text without fonts, or spaces other than those between digits, where `1 23` is not `12 3`."""
    text = re.sub(r"\\mathcal\{(\w)\}|\\(?=log|ln|sin|cos|tan)|(?<![\d.])0(?=\.\d)", r"\1", text)
    text = re.sub(r"\s+", lambda space: "\n" if "\n" in space[0] else " ", text)
    return re.sub(r"(?<!\d)\s|\s(?!\d)", "", text)


def _same_closing_unit(gold: str, answer: str) -> bool:
    units = [closing_unit(as_plain_words(text.replace("\\text", " \\text"))) for text in (gold, answer)]
    return same_unit(*units)


def _mismatch(gold: str, answer: str) -> Match:
    """No rule compares mathematics with words, and a decimal may be the gold rounded."""
    if has_prose(gold) or has_prose(answer):
        return Match(False, "form")
    given = read_number(answer)
    if given is None or given.last_place is None:
        return WRONG
    wanted = value_of(gold)
    return Match(False, "rounding") if wanted and is_rounded_to(wanted, given) else WRONG


def has_prose(text: str) -> bool:
    """Whether it has words, apart from the names of functions and of LaTeX's commands and environments."""
    words = re.sub(r"\\(?:begin|end)\{\w+\}(?:\{[lcr|]+\})?", "", as_plain_words(text[:5_000]))
    return bool(_PROSE.search(words))
