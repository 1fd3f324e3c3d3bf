"""Golds that are mathematics: an expression, an equation, an interval, a set or a matrix."""

import re
from collections import Counter
from dataclasses import dataclass

from ..asking import asks_for_rewriting, has_variable
from ..markup import as_plain_words, in_plain_characters, unwrap
from ..number_comparison import is_rounded_to
from ..quantities import read_number
from ..symbolic_pool import symbolically_equal, value_of
from ..units import closing_unit, same_unit
from .gold import RIGHT, WRONG, Gold, Match

_FUNCTIONS = "pi|oo|inf|sqrt|sin|cos|tan|log|ln|exp|abs|mod|[a-z]rc(?:sin|cos|tan)"
# Sure signs of mathematics: a LaTeX command such as "\frac", or "x^2", "√2", "5!", "sin x".
_MATHEMATICS = re.compile(rf"\\(?!times)[A-Za-z{{]|[\^=<>≤≥√∛π∞±]|\*\*|\d!|(?<![A-Za-z])(?:{_FUNCTIONS})\b")
# A link, an e-mail address, a path, "n/a", or a bound such as "<15".
_NOT_MATHEMATICS = re.compile(r"://|\w@\w|[A-Z]:\\|^n/a$|^[<>≤≥]=? ?[$€£]?[\d.,]+(?:%| \w+)?$")
# "52_8", "1A_{16}"
_IN_A_BASE = re.compile(r"\d[\dA-F.]*_\{?\d+\}?")
# "Interval(", "math.gcd("
_CALL = re.compile(r"\b[A-Za-z][a-z.]+[A-Za-z]+\(")
# A pair or an interval: "(1, 2]".
_BRACKETED_ITEMS = re.compile(r"[\[(].*,.*[\])]")
# Digits and operators alone: "3-1", "2 x 3", "3:4".
_PLAIN_ARITHMETIC = re.compile(r"(?:[\d\s.,()%$]|[-+*/:x×·÷](?=[\s($]*\d)|\\times)+")
# A question for which those are mathematics all the same.
_ASKS_FOR_FACTORS_OR_RATIO = re.compile(r"\b(?:factor|product of prime|ratio\b|odds\b)", re.IGNORECASE)
# Signs of a code, a name or a version: "KL418", "R&D", "1.2.3".
_LABEL_SIGN = re.compile(r"[^\W\d]\d|[@#&'\"]|\d\.\d+\.")
# "a + b", "f(x)", "(a)(b)", "-x", "|x|"
_OPERATOR = re.compile(r"[\w)] ?[-+*/] ?[\w(]|\w\(|\)\(|^-|\|")
# A word of three or more letters, such as "apples", that is no function and no LaTeX command.
_PROSE = re.compile(rf"(?<![\\\w])(?!(?:{_FUNCTIONS}|and)\b)[^\W\d_]{{3,}}(?![\w(])")
# "\begin{array}{cc}", "\end{pmatrix}"
_ENVIRONMENT = re.compile(r"\\(?:begin|end)\{\w+\}(?:\{[lcr|]+\})?")
# A number, a root, a letter or a sign: "2.5", "sqrt", "x", "+".
_TOKEN = re.compile(r"\d+(?:\.\d+)?|sqrt|[A-Za-z]|[-+^,;]")
# "(x + 1)", but not the argument of a function: `sin(x + 1)`.
_BRACKETED_SUM = re.compile(r"(?<![a-z]{2})\([^()]+[-+][^()]+\)")
# The LaTeX that Python's notation has no token for: "\frac", "\left", "\cdot".
_LAYOUT = re.compile(r"\\(?:[dt]?frac|left|right|cdot|times|text|mathrm)|\\")
# Typography that changes nothing: the font of "\mathcal{O}", the backslash of "\log", the zero of "0.5".
_TYPOGRAPHY = re.compile(r"\\mathcal\{(\w)\}|\\(?=log|ln|sin|cos|tan)|(?<![\d.])0(?=\.\d)")


def is_mathematics(text: str, question: str) -> bool:
    """Returns whether algebra may be done on the text. Plain arithmetic (3-1) and codes (KL418) are labels instead."""
    words = as_plain_words(text)
    if _NOT_MATHEMATICS.search(words):
        return False
    if _MATHEMATICS.search(words) or _IN_A_BASE.fullmatch(words) or _CALL.match(words):
        return True
    if _BRACKETED_ITEMS.fullmatch(words):
        return not _PROSE.search(words)
    if _PLAIN_ARITHMETIC.fullmatch(words):
        return bool(_ASKS_FOR_FACTORS_OR_RATIO.search(question))
    names = re.findall(r"[^\W\d_]+", words)
    if not names or _LABEL_SIGN.search(words):
        return False
    if all(has_variable(question, letter) for letter in "".join(names)):
        return True
    return all(map(_may_be_variables, names)) and (len(words) == 1 or bool(_OPERATOR.search(words)))


def _may_be_variables(name: str) -> bool:
    """Returns whether letters may be a product of variables, which is short and in the alphabet's order, as xy is."""
    return name.islower() and len(name) <= 3 and list(name) == sorted(name)


def has_prose(text: str) -> bool:
    """Returns whether the text has words, apart from the names of functions, LaTeX commands and environments."""
    words = _ENVIRONMENT.sub("", as_plain_words(text[:5_000]))
    return bool(_PROSE.search(words))


def question_has_expression(question: str, expression: str) -> bool:
    """Returns whether the question has this very expression, in any notation. One number or letter does not count."""
    tokens = _tokens(expression)
    return len(tokens) > 1 and f" {' '.join(tokens)} " in f" {' '.join(_tokens(question))} "


@dataclass(frozen=True)
class Expression(Gold):
    """A gold that any equal mathematical object matches, in any form, unless the question asks for the form."""

    kind = "expression"

    def describe(self) -> str:
        return f"{as_plain_words(self.text)}, in any equal form"

    def match(self, answer: str) -> Match:
        gold = unwrap(in_plain_characters(self.text))
        answer = unwrap(in_plain_characters(answer))
        # The ratio 3:4 may be written "3 to 4".
        if ":" in gold:
            answer = answer.replace(" to ", ":")
        typed_gold = _without_typography(gold)
        if typed_gold and typed_gold == _without_typography(answer):
            return RIGHT
        if _same_closing_unit(gold, answer) and symbolically_equal(gold, answer):
            return self._match_form(gold, answer)
        return _mismatch(gold, answer)

    def _match_form(self, gold: str, answer: str) -> Match:
        """Returns the outcome for an equal value, which is no answer if the task was to rewrite it and it is not."""
        if _operands(gold) == _operands(answer):
            return RIGHT
        question = self.rules.question
        is_rewriting = asks_for_rewriting(question)
        if question_has_expression(question, answer):
            return WRONG if is_rewriting else Match(True, "form")
        if self.rules.is_mathematics or not is_rewriting:
            return RIGHT
        return Match(_is_fully_rewritten(gold, answer, question), "form")


def _is_fully_rewritten(gold: str, answer: str, question: str) -> bool:
    """Guesses whether an equal answer is taken as far as the gold: with as many factors, or else as short."""
    gold_tokens = _tokens(gold)
    answer_tokens = _tokens(answer)
    # A larger number is one that could still be cancelled or taken out, as in 2x + 4 for 2(x + 2).
    if _largest_number(answer_tokens) > _largest_number(gold_tokens):
        return False
    gold_sums = len(_BRACKETED_SUM.findall(gold))
    answer_sums = len(_BRACKETED_SUM.findall(answer))
    if "factor" in question.lower():
        return answer_sums >= gold_sums
    return answer_sums <= gold_sums and len(answer_tokens) <= len(gold_tokens)


def _tokens(text: str) -> list[str]:
    """Returns the numbers, letters, roots and signs in their order, which LaTeX and Python write alike."""
    plain = _LAYOUT.sub(" ", in_plain_characters(text))
    plain = plain.replace("**", "^").replace("√", "sqrt").replace("π", "pi")
    return _TOKEN.findall(plain)


def _operands(text: str) -> Counter[str]:
    """Counts the numbers, letters and roots. They stay the same when terms only change places."""
    return Counter(token for token in _tokens(text) if token.isalnum() or "." in token)


def _largest_number(tokens: list[str]) -> float:
    return max((float(token) for token in tokens if token[0].isdigit()), default=0)


def _without_typography(text: str) -> str:
    """Removes fonts, and all spaces but those between digits, where `1 23` is not `12 3`."""
    text = _TYPOGRAPHY.sub(r"\1", text)
    text = re.sub(r"\s+", lambda space: "\n" if "\n" in space[0] else " ", text)
    return re.sub(r"(?<!\d)\s|\s(?!\d)", "", text)


def _same_closing_unit(gold: str, answer: str) -> bool:
    """Returns whether the units after two expressions agree, since the symbolic comparison drops them."""
    units = [closing_unit(as_plain_words(text.replace("\\text", " \\text"))) for text in (gold, answer)]
    return same_unit(*units)


def _mismatch(gold: str, answer: str) -> Match:
    """Returns a wrong outcome. It is unsure if either has words, or the answer may be the gold rounded: 1.41 for √2."""
    if has_prose(gold) or has_prose(answer):
        return Match(False, "form")
    given = read_number(answer)
    if given is None or given.last_place is None:
        return WRONG
    expected = value_of(gold)
    return Match(False, "rounding") if expected and is_rounded_to(expected, given) else WRONG
