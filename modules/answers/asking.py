"""What a question's wording says about the answer that it wants. Only English wording is recognised."""

import re
from fractions import Fraction
from functools import lru_cache

from .quantities import SCALES

_ORDER = re.compile(
    # "sort", "respectively", "alphabetically"
    r"\b(?:sort(?:ed)?|arrange|rank|reverse[d]?|respectively|ascending|descending|chronological(?:ly)?"
    # "in increasing order" and "which order", but neither `in some order` nor `in order to`
    r"|alphabetical(?:ly)?|in (?!some )(?:\w+ )?order(?! (?:to|for|that)\b)|(?:which|what) order"
    r"|(?:order|put) (?:the|these|them)"
    # "smallest to largest", "oldest first"
    r"|(?:\w{2,12}est|least|most|low|high|first) (?:to (?:\w{2,12}est|least|most|low|high|last)|first))\b"
    # "both names, surname first"
    r"|, \w+ first\b",
    re.IGNORECASE,
)
# "in any order", "the order does not matter"
_ANY_ORDER = re.compile(r"\b(?:(?:any|either|no particular) order|order (?:does not|doesn't) matter)\b", re.IGNORECASE)
# Signs that the answer is a set: "find all", "solve", "the possible values".
_SET = re.compile(
    r"\b(?:all|every|which|solve|solutions?|roots|zeros|zeroes|\w*values?|factors|divisors|set|possible)\b",
    re.IGNORECASE,
)
# Signs that it is a set of names: "who", "what colours are", "what languages does".
_NAMES = re.compile(r"\b(?:who|name|list|what (?:\w+ ){0,2}(?:are|were|\w+s (?:do|did|does|have|has)))\b", re.I)
# Signs that it is a sequence: "the route", "the first three", "who won, and who lost".
_SEQUENCE = re.compile(
    r"\b(?:sequence|route|path|itinerary|steps|stages|moves|directions|then"
    r"|(?:first|last|next|top) (?:two|three|four|five|ten|\d+)|in turn|order)\b"
    r"|\band (?:who|what|which|where)\b",
    re.IGNORECASE,
)
# "which planets are", "what two cities have"
_PLURAL = re.compile(r"\b(?:which|what) (?:\w+ ){0,2}\w+s (?:are|were|have|do)\b", re.IGNORECASE)
# "as a sorted list", "return an array", or an opening "List the primes".
_LIST = re.compile(r"\b(?:as|in|return|output|give|write|format):?(?: \w+){0,2} (?:list|array)\b|^list\b", re.I)
_FIND_ALL = re.compile(r"\b(?:find|determine|compute|list) all\b", re.IGNORECASE)
# "the domain", "for real x", "x < 3", "x \le 3"
_INTERVAL = re.compile(r"\b(?:intervals?|inequalit\w+|range|domain|real|leq?|geq?)\b|[<>≤≥]", re.IGNORECASE)
# "the exact value", "Answer exactly.", "do not round"
_EXACT = re.compile(
    r"\bexact\b|\bexactly(?:[.?!,)]|$)|\b(?:not|no|without|never|don't) round|\bunrounded\b|\bfull precision\b",
    re.IGNORECASE | re.MULTILINE,
)
# "in millions", "(USD thousands)", "how many billion", "in units of 10^{4}"
_SCALE = re.compile(
    r"(?:\bin|\bhow many|\()[ \t]*(?:(?:US|USD|EUR|GBP|[$€£¥₹]) ?){0,2}"
    rf"(?P<word>{'|'.join(SCALES)})"
    r"|\bin (?:units of )?\$?10\^\{?(?P<power>-?\d{1,3})",
    re.IGNORECASE,
)
# "simplify", "factor", "write 0.75 as a fraction", but not `write your answer as`.
_REWRITING = re.compile(
    r"\b(?:reduce|simplif\w+|simplest|factor(?:i[sz]e)?|factori[sz]ation|expand|multiply out|rationali[sz]e"
    r"|complete the square|rewrite|convert|combine|(?:write|express) (?!(?:your|the) answer).{1,80} (?:as|in))\b",
    re.IGNORECASE,
)
# A fence, "print(x)", "def f", a method call such as "s.upper()", "in Python?", or a slice such as "s[::-1]".
_CODE = re.compile(
    r"```|\b(?:print|console\.log)\(|\bdef |[\w'\")\]]\.[a-z_]+\("
    r"|(?i:\bpython (?:code|expression)|\bin python\?)|\[::?-?\d"
)
_STRING = re.compile(r"\b(?:string|output|return|evaluate|print|function|code|character|pad)", re.IGNORECASE)
# "in upper case", "case-sensitive", "the genotype", "the symbol for tin"
_CASE = re.compile(
    r"\b(?:(?:upper|lower|title|camel|snake|pascal)[ _-]?case|capital letters|capitali[sz]\w+|case[ -]sensitive"
    r"|genotype|chemical (?:symbol|formula)|(?:symbol|formula) (?:for|of))\b",
    re.IGNORECASE,
)
# "What does this code print?"
_OUTPUT = re.compile(r"(?i)\bwhat (?:does|will|would|is) .{0,300}\b(?:print|output|return|evaluate)")
_COMMAND = re.compile(r"\b(?:command|regex|regular expression|query|selector|one-liner)\b", re.IGNORECASE)
_LETTERS_THAT_ARE_WORDS = "aAI"


@lru_cache(maxsize=256)
def is_english(question: str) -> bool:
    """Returns whether the question has English words, or is empty. Otherwise 1.234 may be a thousand and more."""
    return not question or bool(re.search(r"\b(?:the|what|how|is|of|and|find)\b", question, re.IGNORECASE))


def asks_for_order(question: str) -> bool:
    """Returns whether the question says that order counts. Sentences before "find all" only set the scene."""
    start = 0
    if find_all := _FIND_ALL.search(question):
        start = question.rfind(".", 0, find_all.start()) + 1
    return bool(_ORDER.search(question, start)) and not allows_any_order(question)


def allows_any_order(question: str) -> bool:
    return bool(_ANY_ORDER.search(question))


def order_counts(question: str) -> bool:
    """Returns whether numbers must be in order: the question says so, or has no sign of a set, such as "find all"."""
    if asks_for_order(question):
        return True
    return bool(question) and not _SET.search(question) and not allows_any_order(question)


def asks_for_names(question: str) -> bool:
    """Returns whether the question asks for a set of things, as "who" and "which" do."""
    return bool(_NAMES.search(question) or _SET.search(question))


def hints_at_a_sequence(question: str) -> bool:
    """Returns whether the order may matter although the question does not say so, as with a route or two roles."""
    return bool(_SEQUENCE.search(question))


def asks_for_several(question: str) -> bool:
    """Returns whether a whole list is the answer: the question asks for a list, an order, or things in the plural."""
    return asks_for_list(question) or bool(_PLURAL.search(question))


def asks_for_list(question: str) -> bool:
    return asks_for_order(question) or bool(_LIST.search(question))


def asks_for_interval(question: str) -> bool:
    return bool(_INTERVAL.search(question))


def asks_for_row(question: str) -> bool:
    """Returns whether `1 200 300` would be three numbers as an answer to this question, and not one."""
    return asks_for_order(question) or bool(re.search(r"\b(?:row|grid|sequence|list|array|spaces?)\b", question))


@lru_cache(maxsize=256)
def asks_for_exact_value(question: str) -> bool:
    return bool(_EXACT.search(question))


@lru_cache(maxsize=256)
def asked_scale(question: str) -> Fraction | None:
    """Returns the factor that "in millions" or "in 10^4 J" multiplies the answer by. Of several, the last counts."""
    scales = list(_SCALE.finditer(question))
    if not scales:
        return None
    scale = scales[-1]
    if scale["word"]:
        return Fraction(SCALES[scale["word"].lower()])
    return Fraction(10) ** int(scale["power"])


def asks_for_rewriting(question: str) -> bool:
    """Returns whether the task is to put a value in another form, so that an equal value is not yet an answer."""
    return bool(_REWRITING.search(question))


def shows_code(question: str) -> bool:
    return bool(_CODE.search(question))


def asks_for_output(question: str) -> bool:
    """Returns whether the question shows code, and asks what that prints or returns."""
    return bool(_OUTPUT.search(question)) and shows_code(question)


def speaks_of_strings(question: str) -> bool:
    """Returns whether quotation marks around a gold answer would be a programming language's."""
    return shows_code(question) or bool(_STRING.search(question))


def case_counts(question: str) -> bool:
    """Returns whether upper and lower case make different answers, as in code or a chemical formula."""
    return shows_code(question) or bool(_CASE.search(question))


def spelling_counts(question: str) -> bool:
    """Returns whether the question is about language, so that an accent is part of the answer."""
    return bool(re.search(r"\b(?:conjugat|plural|spell|translat|accent|diacritic)", question, re.IGNORECASE))


def asks_for_command(question: str) -> bool:
    """Returns whether the question asks for a line of code, such as a shell command or a query."""
    return bool(_COMMAND.search(question))


def asked_nouns(question: str) -> set[str]:
    """Returns the words that name what is asked for, such as "lake" in "Which lake is it?"."""
    return set(re.findall(r"\b(?:which|what) (?:(?:is|was) the )?(\w+)", question.casefold()))


def has_variable(question: str, letter: str) -> bool:
    """Returns whether the question uses this letter as mathematics does: "x + 1", "2x" or "solve for x"."""
    beside_a_sign = rf"(?<![A-Za-z]){letter} ?[-+*/^=<>)$]|[-+*/^=<>($\d] ?{letter}(?![A-Za-z])"
    if letter in _LETTERS_THAT_ARE_WORDS:
        return bool(re.search(beside_a_sign, question))
    alone = rf"(?<![\w']){letter}(?![\w'])"
    return bool(re.search(f"{beside_a_sign}|{alone}", question))
