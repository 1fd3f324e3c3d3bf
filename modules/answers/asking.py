"""What a question's wording says about the answer that it wants. Only English wording is recognised."""

import re
from fractions import Fraction
from functools import lru_cache

from .quantities import SCALES

_ORDER = re.compile(
    r"\b(?:sort(?:ed)?|arrange|rank|reverse[d]?|respectively|ascending|descending|chronological(?:ly)?"
    r"|alphabetical(?:ly)?|in (?!some )(?:\w+ )?order(?! (?:to|for|that)\b)|(?:which|what) order"
    r"|(?:order|put) (?:the|these|them)"
    r"|(?:\w{2,12}est|least|most|low|high|first) (?:to (?:\w{2,12}est|least|most|low|high|last)|first))\b"
    r"|, \w+ first\b",
    re.IGNORECASE,
)
_ANY_ORDER = re.compile(r"\b(?:(?:any|either|no particular) order|order (?:does not|doesn't) matter)\b", re.IGNORECASE)
_SET = re.compile(
    r"\b(?:all|every|which|solve|solutions?|roots|zeros|zeroes|\w*values?|factors|divisors|set|possible)\b",
    re.IGNORECASE,
)
_NAMES = re.compile(r"\b(?:who|name|list|what (?:\w+ ){0,2}(?:are|were|\w+s (?:do|did|does|have|has)))\b", re.I)
_SEQUENCE = re.compile(
    r"\b(?:sequence|route|path|itinerary|steps|stages|moves|directions|then"
    r"|(?:first|last|next|top) (?:two|three|four|five|ten|\d+)|in turn|order)\b"
    r"|\band (?:who|what|which|where)\b",
    re.IGNORECASE,
)
_PLURAL = re.compile(r"\b(?:which|what) (?:\w+ ){0,2}\w+s (?:are|were|have|do)\b", re.IGNORECASE)
_LIST = re.compile(r"\b(?:as|in|return|output|give|write|format):?(?: \w+){0,2} (?:list|array)\b|^list\b", re.I)
_FIND_ALL = re.compile(r"\b(?:find|determine|compute|list) all\b", re.IGNORECASE)
_INTERVAL = re.compile(r"\b(?:intervals?|inequalit\w+|range|domain|real|leq?|geq?)\b|[<>≤≥]", re.IGNORECASE)
_EXACT = re.compile(
    r"\bexact\b|\bexactly(?:[.?!,)]|$)|\b(?:not|no|without|never|don't) round|\bunrounded\b|\bfull precision\b",
    re.IGNORECASE | re.MULTILINE,
)
_SCALE = re.compile(
    r"(?:\bin|\bhow many|\()[ \t]*(?:(?:US|USD|EUR|GBP|[$€£¥₹]) ?){0,2}"
    rf"(?P<word>{'|'.join(SCALES)})"
    r"|\bin (?:units of )?\$?10\^\{?(?P<power>-?\d{1,3})",
    re.IGNORECASE,
)
_REWRITING = re.compile(
    r"\b(?:reduce|simplif\w+|simplest|factor(?:i[sz]e)?|factori[sz]ation|expand|multiply out|rationali[sz]e"
    r"|complete the square|rewrite|convert|combine|(?:write|express) (?!(?:your|the) answer).{1,80} (?:as|in))\b",
    re.IGNORECASE,
)
_CODE = re.compile(
    r"```|\b(?:print|console\.log)\(|\bdef |[\w'\")\]]\.[a-z_]+\("
    r"|(?i:\bpython (?:code|expression)|\bin python\?)|\[::?-?\d"
)
_STRING = re.compile(r"\b(?:string|output|return|evaluate|print|function|code|character|pad)", re.IGNORECASE)
_CASE = re.compile(
    r"\b(?:(?:upper|lower|title|camel|snake|pascal)[ _-]?case|capital letters|capitali[sz]\w+|case[ -]sensitive"
    r"|genotype|chemical (?:symbol|formula)|(?:symbol|formula) (?:for|of))\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=256)
def is_english(question: str) -> bool:
    """Whether it has English words, or is empty. Otherwise 1.234 may be a thousand and more."""
    return not question or bool(re.search(r"\b(?:the|what|how|is|of|and|find)\b", question, re.IGNORECASE))


def asks_for_order(question: str) -> bool:
    """Whether the question says that order counts. What it says before "find all" only sets the scene."""
    task = _FIND_ALL.search(question)
    start = question.rfind(".", 0, task.start()) + 1 if task else 0
    return bool(_ORDER.search(question, start)) and not allows_any_order(question)


def allows_any_order(question: str) -> bool:
    return bool(_ANY_ORDER.search(question))


def order_counts(question: str) -> bool:
    """Whether numbers must be in order: the question says so, or gives no sign of a set, as "find all" does."""
    if asks_for_order(question):
        return True
    return bool(question) and not _SET.search(question) and not allows_any_order(question)


def asks_for_names(question: str) -> bool:
    """Whether it asks for a set of things, as "who" and "which" do."""
    return bool(_NAMES.search(question) or _SET.search(question))


def hints_at_a_sequence(question: str) -> bool:
    """Whether the order may matter although the question does not say so, as with a route or two roles."""
    return bool(_SEQUENCE.search(question))


def asks_for_several(question: str) -> bool:
    """Whether a whole list is the answer: it asks for a list, an order, or things in the plural."""
    return asks_for_list(question) or bool(_PLURAL.search(question))


def asks_for_list(question: str) -> bool:
    return asks_for_order(question) or bool(_LIST.search(question))


def asks_for_interval(question: str) -> bool:
    return bool(_INTERVAL.search(question))


def asks_for_row(question: str) -> bool:
    """Whether `1 200 300` would be three numbers, and not one."""
    return asks_for_order(question) or bool(re.search(r"\b(?:row|grid|sequence|list|array|spaces?)\b", question))


@lru_cache(maxsize=256)
def asks_for_exact_value(question: str) -> bool:
    return bool(_EXACT.search(question))


@lru_cache(maxsize=256)
def asked_scale(question: str) -> Fraction | None:
    """What "in millions" or "in 10^4 J" multiplies the answer by. Of several, the last counts."""
    found = list(_SCALE.finditer(question))
    if not found:
        return None
    last = found[-1]
    return Fraction(SCALES[last["word"].lower()]) if last["word"] else Fraction(10) ** int(last["power"])


def asks_for_rewriting(question: str) -> bool:
    """Whether the task is to put a value in another form, so that an equal value is not yet an answer."""
    return bool(_REWRITING.search(question))


def shows_code(question: str) -> bool:
    return bool(_CODE.search(question))


def asks_for_output(question: str) -> bool:
    """Whether it shows code, and asks what that prints or returns."""
    asks = re.search(r"(?i)\bwhat (?:does|will|would|is) .{0,300}\b(?:print|output|return|evaluate)", question)
    return bool(asks) and shows_code(question)


def speaks_of_strings(question: str) -> bool:
    """Whether quotation marks round a gold answer would be a programming language's."""
    return shows_code(question) or bool(_STRING.search(question))


def case_counts(question: str) -> bool:
    return shows_code(question) or bool(_CASE.search(question))


def spelling_counts(question: str) -> bool:
    """Whether it is about language, so that an accent is part of the answer."""
    return bool(re.search(r"\b(?:conjugat|plural|spell|translat|accent|diacritic)", question, re.IGNORECASE))


def asks_for_command(question: str) -> bool:
    return bool(
        re.search(r"\b(?:command|regex|regular expression|query|selector|one-liner)\b", question, re.IGNORECASE)
    )


def asked_nouns(question: str) -> set[str]:
    """The words that name what is asked for, such as "lake" in "Which lake is it?"."""
    return set(re.findall(r"\b(?:which|what) (?:(?:is|was) the )?(\w+)", question.casefold()))


def has_variable(question: str, letter: str) -> bool:
    """Whether the question uses this letter as mathematics does, and not only as a word such as "a"."""
    beside_a_sign = rf"(?<![A-Za-z]){letter} ?[-+*/^=<>)$]|[-+*/^=<>($\d] ?{letter}(?![A-Za-z])"
    alone = rf"(?<![\w']){letter}(?![\w'])"
    return bool(re.search(beside_a_sign if letter in "aAI" else f"{beside_a_sign}|{alone}", question))
