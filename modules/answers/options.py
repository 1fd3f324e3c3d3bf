"""Which of a question's lettered options an answer names."""

import re
from functools import lru_cache
from itertools import islice

from .markup import as_plain_words, in_plain_characters

_LISTED = re.compile(r"^[ \t]*\(?([A-Z])[).:][ \t]*(\S.*)$", re.MULTILINE)
_INLINE = re.compile(r"(?<!\w)\(([A-Z])\)")
_REASON = r"because|since|as|which|given|due|not|rather|instead|while|whereas"
_IS_RIGHT = r"(?:is|are|seems|\w+ be) (?:both |all |the )?(?:only |most )?(?:correct|right|best|true|answer|one)|fits"
# Before any other word, a letter may be an article, a pronoun or a name: "A gas", "I think", "B cells".
_AFTER_LETTER = re.compile(
    r"[.:,;!&/+](?![a-z]|\w\.)| ?$| [-(&]| [A-Z]\b| [^\x00-\u036f]"
    rf"| (?:{_REASON}|and|or|only|for|here|{_IS_RIGHT})\b"
)
_LETTER = re.compile(r"(?i:(?:options?|choices?|answer|letter):? )?(?:[(\[]([A-Za-z])[)\]]|([A-Za-z])(?![\w'])\)?)")
_BEFORE_LETTER = re.compile(
    r"^|(?<=\s)(?=\([A-Z]\)|(?i:options?|choices?) )|(?:[:是选選は]|选项|选择) |(?<=[a-z]), (?=[A-Z]$)"
    r"|\b(?i:is|are|be|it's|so|thus|hence|therefore|but|with|both|la|course|[a-z]{3,12}ly"
    r"|choose|pick|select|say|think|guess|leaves),? "
)
_AND = re.compile(r" ?(?:[,;]? ?(?:and|und|et|&|和) |[,;&+/] ?)| ?")
_REJECTED = re.compile(r"\b(?:not|rather than|instead of) (?:option )?\(?[A-Z]\b\)?(?: n?or \(?[A-Z]\b\)?)?")
_DENIAL = re.compile(
    r"\b(?:not|cannot|no|neither|none|anything|all but|except|wrong|incorrect|unlikely|eliminat\w+|out)\b|n't\b|不",
    re.I,
)
_DENIED = re.compile(
    r"[,.]? ?(?:but (?:it|that) |which )?(?:is|are|was|can)(?: ?not|n't| wrong| incorrect| false)\b"
    # Or a later clause turns it down, with no other letter before that.
    r"|(?:(?!\b(?:because|since|as|while|whereas|others?|rest)\b)[^A-Z.;]){0,80}"
    r"(?:(?: not|n't) (?:fit|match|work|apply|hold|be right)|(?:is|be|it|so) (?:wrong|incorrect|ruled out))\b"
)
_EXPLANATION = re.compile(rf"\b(?:{_REASON})\b|[.;] (?=[A-Z][a-z]|[A-Z] (?:is|and)\b)")
_OTHER_LETTER = re.compile(r"(?<![\w'])(?:[B-HJ-Z]\b|[AI]\b(?! [a-z]|'))")
_HEDGE = re.compile(
    rf"\b(?i:or|maybe|perhaps|possibly|wait|actually|as well as)\b[^.]{{0,20}}?(?:{_OTHER_LETTER.pattern}|\([a-z]\))"
)


@lru_cache(maxsize=256)
def listed_letters(question: str) -> frozenset[str]:
    """The letters of the question's options; empty if it has none."""
    question = in_plain_characters(question)
    letters = {letter for letter, _ in _LISTED.findall(question)} | set(_INLINE.findall(question))
    return frozenset(letters if {"A", "B"} <= letters else ())


def listed_options(question: str) -> list[tuple[str, str]]:
    """The letter and the text of each option that has a line of its own."""
    return [(letter, _comparable(text)) for letter, text in _LISTED.findall(in_plain_characters(question))]


def read_choice(answer: str, question: str = "") -> str | None:
    """The one option letter that an answer names, by itself or by the option's text."""
    letters = read_choices(answer, question)
    return letters[0] if len(letters) == 1 else None


def read_choices(answer: str, question: str = "") -> list[str]:
    """The letters that an answer commits to, in its order. A hedge, such as "A or B", commits to none."""
    options = listed_options(question)
    if (words := _comparable(answer)) and len(words) > 1 and (letters := _by_text([words], options)):
        return letters
    listed = listed_letters(question)
    if letters := only_letters(answer, listed or frozenset("ABCDEFGHIJ")):
        return letters
    return _by_letter(words, options, listed) or _by_text(re.split(r",? and |, ?", words), options)


def only_letters(answer: str, listed: frozenset[str]) -> list[str]:
    """The letters of an answer that holds nothing else: `B`, `(a), (c)`, `['A', 'C']`, or `AC` if both are listed."""
    words = re.sub(r"\band\b|[][(){}'\"$,;&\\]", " ", _comparable(answer)).split()
    if len(words) == 1 and words[0].isupper() and len(set(words[0]) & listed) == len(words[0]):
        return list(words[0])
    return [word.upper() for word in words] if all(re.fullmatch("[A-Za-z]", word) for word in words) else []


def _comparable(text: str) -> str:
    return as_plain_words(text[:5_000]).strip("'\" ").rstrip(".!")


def _by_text(items: list[str], options: list[tuple[str, str]]) -> list[str]:
    named = [{letter for letter, text in options if _squeezed(text) == _squeezed(item)} for item in items]
    return [letters.pop() for letters in named] if all(len(letters) == 1 for letters in named) else []


def _squeezed(text: str) -> str:
    return re.sub(" ?, ?", ",", text.casefold())


def _by_letter(words: str, options: list[tuple[str, str]], listed: frozenset[str]) -> list[str]:
    words = _REJECTED.sub("", re.sub(r"[$\"](?=[A-Z]\b)|(?<=\b[A-Z])[$\"]", "", words))
    denied: set[str] = set()
    for lead in islice(_BEFORE_LETTER.finditer(words), 50):
        letters, end = _run_of_letters(words, lead.end(), options)
        before, after = words[: lead.end()], words[end:]
        if _DENIAL.search(re.split(r"[,;] ?(?!\(?[A-Z]\b|$)", before)[-1]) or _DENIED.match(after):
            denied.update(letters)
        elif letters and not denied.intersection(letters):
            unexplained = _EXPLANATION.split(after, maxsplit=1)[0]
            others = set(_OTHER_LETTER.findall(f"{before} {unexplained}")) & listed | set(_INLINE.findall(unexplained))
            in_own_text = _OTHER_LETTER.findall(" ".join(text for letter, text in options if letter in letters))
            hedged = _HEDGE.search(after) or others.difference(letters, denied, in_own_text)
            return [] if hedged else list(dict.fromkeys(letters))
    return []


def _run_of_letters(words: str, position: int, options: list[tuple[str, str]]) -> tuple[list[str], int]:
    """Letters joined by commas or "and", each perhaps with its option's text, and where they end."""
    letters, end = [], position
    while found := _LETTER.match(words, position):
        letter = (found[1] or found[2]).upper()
        texts = [rf"[ .:,-]*\(?{re.escape(text)}(?!\w)\)?" for own, text in options if own == letter]
        quoted = re.compile("|".join(texts) or "(?!)", re.IGNORECASE).match(words, found.end())
        if not (found[1] or found[0].endswith(")")):
            stands_alone = quoted or len(found[0]) > 1 or _AFTER_LETTER.match(words, found.end())
            if not stands_alone or (found[2].islower() and (position or words[found.end() :][:1] == " ")):
                break
        letters.append(letter)
        end = (quoted or found).end()
        position = joint.end() if (joint := _AND.match(words, end)) else end
    return letters, end
