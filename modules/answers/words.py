"""Judging the words beside an answer: which add nothing, which give a direction, and which cannot be passed over."""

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
# Words that add nothing to an answer.
_FILLERS = frozenset(
    """a an the of to in on at by for from with is are was were be has have had it its it's there that this he she they
    we so thus hence therefore then answer result value final total all altogether each only just exactly precisely
    about around roughly approximately approx clearly simply equal equals unit units option choice letter correct
    个 人 元 つ 本 개 명 です 입니다 选项""".split()
)
# "not", "isn't", "wrong", and the same in other languages: "nicht".
NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|cannot|wrong|incorrect|nicht|kein\w*|pas|não|non|niet|не)\b|n't\b|不",
    re.IGNORECASE,
)
# Words that make a bound or another value of the one after them: "more than", "twice", "the root of".
_CHANGES_A_VALUE = re.compile(
    r"\b(?:than|least|most|over|under|above|below|before|after|until|since|up to|negative|minus|half|twice|or"
    r"|sqrt|root|sin|cos|tan|log|ln|exp|pi|menos|moins|meno|минус)\b|[π负負]",
    re.IGNORECASE,
)
# Words that weaken an answer, even where the question has them too.
_HEDGING_WORDS = frozenset(
    "or if unless maybe perhaps possibly probably might could guess think believe assuming but except".split()
)
# "apples", "it's", "42"
_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|\d+")
# "north-east", "counter clockwise"
_COMPOUND_DIRECTION = re.compile(r"\b(north|south|anti|counter)[ -](east|west|clockwise)\b")
# An ending that differs between singular and plural: "city" and "cities" both become `cit`.
_ENDING = re.compile(r"(?<=\w\w)(?:ies|es|[sey])$")
# The two words between which a question leaves the choice: "heavier or lighter", "a gain or a loss".
_ALTERNATIVES = re.compile(r"(\w+),? or (?:an? |the )?(?=(\w+))")
# Chinese and Japanese characters come after this one.
_IDEOGRAPHIC_SPACE = "\u3000"


def _direction_tables() -> tuple[dict[str, str], dict[str, str]]:
    """Returns the name of the direction for each word, and the name of its opposite for each direction."""
    names = {}
    opposites = {}
    for pair in _OPPOSITES:
        words, opposite_words = map(str.split, pair)
        name = words[0]
        opposite_name = opposite_words[0]
        names.update(dict.fromkeys(words, name))
        names.update(dict.fromkeys(opposite_words, opposite_name))
        opposites[name] = opposite_name
        opposites[opposite_name] = name
    return names, opposites


_DIRECTION, _OPPOSITE = _direction_tables()


def words_in(text: str) -> list[str]:
    """Returns the words and numbers of a text in lower case. "North-east" is one word."""
    return _WORD.findall(_COMPOUND_DIRECTION.sub(r"\1\2", text.casefold()))


def is_direction(word: str) -> bool:
    """Returns whether the word says which way an amount counts, as "north", "loss" and "BC" do."""
    return word.casefold() in _DIRECTION


def changes_a_value(words: str) -> bool:
    """Returns whether these words before a value would deny it, bound it or make another of it."""
    return bool(_CHANGES_A_VALUE.search(words) or NEGATION.search(words))


def is_filler(word: str) -> bool:
    """Returns whether the word adds nothing to an answer, as "the" and "exactly" do not."""
    return word.casefold() in _FILLERS


def stem_of(word: str) -> str:
    """Returns one spelling for a word's singular and plural, and for all words of a direction: "down" for "fell"."""
    return _DIRECTION.get(word) or _ENDING.sub("", word)


def meaningful_words(words: Iterable[str]) -> dict[str, str]:
    """Returns the words that are no fillers, by their stems."""
    return {stem_of(word): word for word in words if not is_filler(word)}


def unexplained_words(words: Iterable[str], question: str) -> list[str]:
    """Returns the words beside an answer that might change it. A word that only repeats the question does not."""
    return [word for word in meaningful_words(words).values() if not _only_repeats(word, question)]


def _only_repeats(word: str, question: str) -> bool:
    """Returns whether the word only repeats the question. A number, a hedge or a negation always says more."""
    if word.isdecimal() or word in _HEDGING_WORDS or NEGATION.search(word):
        return False
    # Chinese and Japanese set no spaces, so their words are looked for anywhere.
    if word[0] > _IDEOGRAPHIC_SPACE:
        return word in question
    return stem_of(word) in _settled_stems(question)


@lru_cache(maxsize=256)
def _settled_stems(question: str) -> frozenset[str]:
    """Returns the stems of the question's words, less those between which it leaves the choice open.

    It leaves a choice open with "or", and by naming both a direction and its opposite.
    """
    stems = set(map(stem_of, words_in(question)))
    alternatives = {stem_of(word) for pair in _ALTERNATIVES.findall(question.casefold()) for word in pair}
    return frozenset(stem for stem in stems - alternatives if _OPPOSITE.get(stem) not in stems)
