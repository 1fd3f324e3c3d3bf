"""The words beside an answer: which add nothing, which point a way, and which cannot be passed over."""

import re
from collections.abc import Iterable
from functools import lru_cache

# Each pair holds the words for one direction, and those for its opposite. The first word of each is its name.
_OPPOSITES = (
    ("north northward northwards", "south southward southwards"),
    ("east eastward eastwards", "west westward westwards"),
    ("northeast", "southwest"),
    ("northwest", "southeast"),
    ("left leftward leftwards", "right rightward rightwards"),
    ("clockwise", "anticlockwise counterclockwise"),
    ("forward forwards ahead", "backward backwards behind"),
    (
        "up upward upwards increase increased increases rise rose gain gained growth grew higher more greater profit",
        "down downward downwards decrease decreased decreases fall fell drop dropped decline reduction lower less"
        " fewer loss",
    ),
    ("above over", "below under"),
    ("later late after", "earlier early before ago"),
    ("faster quicker", "slower"),
    ("longer taller", "shorter"),
    ("ad ce", "bc bce"),
)
_DIRECTION = {word: side.split()[0] for pair in _OPPOSITES for side in pair for word in side.split()}
_NAMED_PAIRS = [(one.split()[0], other.split()[0]) for one, other in _OPPOSITES]
_OPPOSITE = dict(_NAMED_PAIRS) | {other: one for one, other in _NAMED_PAIRS}

_FILLERS = frozenset(
    """a an the of to in on at by for from with is are was were be has have had it its it's there that this he she they
    we so thus hence therefore then answer result value final total all altogether each only just exactly precisely
    about around roughly approximately approx clearly simply equal equals unit units option choice letter correct
    个 人 元 つ 本 개 명 です 입니다 选项""".split()
)
NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|cannot|wrong|incorrect|nicht|kein\w*|pas|não|non|niet|не)\b|n't\b|不",
    re.IGNORECASE,
)
_CHANGES_A_VALUE = re.compile(
    r"\b(?:than|least|most|over|under|above|below|before|after|until|since|up to|negative|minus|half|twice|or"
    r"|sqrt|root|sin|cos|tan|log|ln|exp|pi|menos|moins|meno|минус)\b|[π负負]",
    re.IGNORECASE,
)
_DOUBTING = frozenset(
    "or if unless maybe perhaps possibly probably might could guess think believe assuming but except".split()
)
_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|\d+")
_COMPOUND_DIRECTION = re.compile(r"\b(north|south|anti|counter)[ -](east|west|clockwise)\b")
_ENDING = re.compile(r"(?<=\w\w)(?:ies|es|[sey])$")
_ALTERNATIVES = re.compile(r"(\w+),? or (?:an? |the )?(?=(\w+))")


def words_in(text: str) -> list[str]:
    """The words and numbers in lower case. "North-east" is one word."""
    return _WORD.findall(_COMPOUND_DIRECTION.sub(r"\1\2", text.casefold()))


def is_direction(word: str) -> bool:
    return word.casefold() in _DIRECTION


def changes_a_value(words: str) -> bool:
    """Whether these words before a value would deny it, bound it or make another of it."""
    return bool(_CHANGES_A_VALUE.search(words) or NEGATION.search(words))


def is_filler(word: str) -> bool:
    return word.casefold() in _FILLERS


def sense(word: str) -> str:
    """One spelling for a word's singular and plural, and for all the words that point one way."""
    return _DIRECTION.get(word) or _ENDING.sub("", word)


def meaningful(words: Iterable[str]) -> dict[str, str]:
    """The words that are not mere filling, by their senses."""
    return {sense(word): word for word in words if not is_filler(word)}


def unexplained(words: Iterable[str], question: str) -> list[str]:
    """Of words beside an answer, those that might change it. A word that only repeats the question does not."""
    doubtful = meaningful(words).values()
    return [word for word in doubtful if not _only_repeats(word, question)]


def _only_repeats(word: str, question: str) -> bool:
    if word.isdecimal() or word in _DOUBTING or NEGATION.search(word):
        return False
    # Chinese and Japanese set no spaces, so their words are looked for anywhere.
    if word[0] > "\u3000":
        return word in question
    return sense(word) in _settled_senses(question)


@lru_cache(maxsize=256)
def _settled_senses(question: str) -> frozenset[str]:
    """The senses of the question's words, less those between which it leaves the choice open."""
    senses = set(map(sense, words_in(question)))
    offered = {sense(word) for pair in _ALTERNATIVES.findall(question.casefold()) for word in pair}
    return frozenset(one for one in senses - offered if _OPPOSITE.get(one) not in senses)
